//! An administrator who, after an accident, follows only the tools' own advice gets the cluster back as it was and can
//! upgrade again, or is told what is lost. `SEED` picks other sequences.

use std::path::Path;

use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use crdplane_conformance::Client;
use crdplane_object::{Value, json, value};
use fastrand::Rng;
use tempfile::TempDir;

use super::release::Product;
use super::snapshot::{self, Snapshot};
use crate::tools::{self, HELM, KUBECTL, Tool};
use crate::{project, reference};

const HELM_3: Tool = Tool("kubernetes-helm=3.19.0");
const AT_ONCE: usize = 4;
const KUBECTL_APPLIES: [&str; 2] = ["kubectl apply", "kubectl apply --server-side"];

#[derive(Debug, Clone, Copy)]
enum Installer {
    Kubectl(&'static str),
    Helm(Tool),
}

impl Installer {
    fn name(self) -> &'static str {
        let (Self::Kubectl(name) | Self::Helm(Tool(name))) = self;
        name
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Accident {
    Downgrade,
    /// A controller writes one object before anybody notices.
    DowngradeAndWrite,
    Delete,
    Uninstall,
}

const INSTALLERS: [Installer; 4] = [
    Installer::Kubectl(KUBECTL_APPLIES[0]),
    Installer::Kubectl(KUBECTL_APPLIES[1]),
    Installer::Helm(HELM_3),
    Installer::Helm(HELM),
];
const ACCIDENTS: [Accident; 4] =
    [Accident::Downgrade, Accident::DowngradeAndWrite, Accident::Delete, Accident::Uninstall];
/// Each installer meets each accident twice.
const SEQUENCES: u64 = 32;

pub fn check() -> Result<()> {
    let first = env::var("SEED").map_or(Ok(0), |seed| seed.parse::<u64>()).context("SEED is no number")? * SEQUENCES;
    let (server, next) = (reference::start(&[])?, AtomicU64::new(first));
    let (kubeconfig, binary) = (server.kubeconfig(), project::binary()?);
    let work = || {
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|seed| *seed < first + SEQUENCES);
        let fails = |&seed: &u64| {
            let played = Sequence::new(&kubeconfig, binary, seed).and_then(|mut sequence| {
                let (installer, accident) = (sequence.installer, sequence.accident);
                let outcome = sequence.play().with_context(|| sequence.transcript.clone())?;
                println!("sequence {seed}: {}, {accident:?}: {outcome}", installer.name());
                Ok(())
            });
            played.inspect_err(|error| println!("sequence {seed} FAILED:\n{error:#}")).is_err()
        };
        seeds.filter(fails).count()
    };
    let failed: usize = thread::scope(|scope| {
        [(); AT_ONCE].map(|()| scope.spawn(work)).into_iter().map(|it| it.join().unwrap_or(1)).sum()
    });
    ensure!(failed == 0, "{failed} of {SEQUENCES} sequences failed");
    Ok(())
}

struct Sequence<'a> {
    rng: Rng,
    installer: Installer,
    accident: Accident,
    /// Also the name of the namespace and of the Helm release.
    id: String,
    product: Product,
    kubeconfig: &'a Path,
    client: Client,
    folder: TempDir,
    transcript: String,
    /// What the commands that did not exit 0 said of losses.
    confessions: String,
}

impl<'a> Sequence<'a> {
    fn new(kubeconfig: &'a Path, binary: &Path, seed: u64) -> Result<Self> {
        let (mut rng, id, folder) = (Rng::with_seed(seed), format!("s{seed}x"), TempDir::new()?);
        let product = Product::new(&id, &mut rng);
        product.write(folder.path())?;
        fs::create_dir(folder.path().join("bin"))?;
        std::os::unix::fs::symlink(binary, folder.path().join("bin/crdplane"))?;
        let (installer, accident) = (INSTALLERS[(seed % 4) as usize], ACCIDENTS[(seed / 4 % 4) as usize]);
        let (client, transcript, confessions) = (Client::new(kubeconfig)?, String::new(), String::new());
        Ok(Self { rng, installer, accident, id, product, kubeconfig, client, folder, transcript, confessions })
    }

    fn play(&mut self) -> Result<String> {
        let Self { id, product: Product { group, .. }, .. } = self;
        let (id, crds) = (id.clone(), format!("vaults.{group} shelfs.{group}"));
        self.must(&format!("kubectl create namespace {id} && kubectl annotate namespace {id} team=a"))?;
        self.install(2)?;
        self.must(&format!("kubectl wait --for=condition=Established crd {crds}"))?;
        let manifests = self.populate()?;
        let is_protected = self.rng.u8(..4) == 0;
        if is_protected {
            self.must(&format!("crdplane protect {crds}"))?;
        }
        let has_backup = matches!(self.accident, Accident::Delete | Accident::Uninstall) || self.rng.bool();
        if has_backup {
            self.must(&format!("crdplane export {crds} --to backup"))?;
        }
        let before = self.snapshot()?;
        self.cause_accident(&crds)?;
        let was_harmed = self.snapshot()? != before;
        ensure!(was_harmed || is_protected, "the accident did no harm");
        self.recover(has_backup)?;

        let after = self.snapshot()?;
        let lost = snapshot::differences(&before, &after);
        for name in &lost {
            let is_confessed =
                name.split_once(' ').is_some_and(|(_, name)| self.confessions.contains(&format!("{id}/{name} ")));
            let is_beyond_help = self.accident == Accident::DowngradeAndWrite && !has_backup;
            ensure!(
                is_confessed && is_beyond_help,
                "{name} was\n{:?}\nand is\n{:?}",
                before.get(*name).map(Value::to_string),
                after.get(*name).map(Value::to_string)
            );
        }
        self.upgrade(manifests)?;
        Ok(match (was_harmed, lost.is_empty()) {
            (false, _) => "prevented".into(),
            (true, true) => "all came back".into(),
            (true, false) => format!("a command named the loss in {lost:?}"),
        })
    }

    /// Runs a line of shell, and returns whether it succeeded and what it printed.
    fn run(&mut self, line: &str) -> Result<(bool, String, String)> {
        let helm = if let Installer::Helm(tool) = self.installer { tool } else { HELM };
        let mut shell = tools::command("sh", &[KUBECTL, helm])?;
        shell.arg("-c").arg(format!("PATH=$PWD/bin:$PATH; {line}")).current_dir(&self.folder);
        for variable in ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"] {
            shell.env(variable, self.folder.path());
        }
        let output = shell.env("KUBECONFIG", self.kubeconfig).output()?;
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let shown = if line.contains("-o json") { "" } else { &out };
        self.transcript += &format!("$ {line}\n{shown}{err}");
        Ok((output.status.success(), out, err))
    }

    fn must(&mut self, line: &str) -> Result<()> {
        ensure!(self.run(line)?.0, "`{line}` failed");
        Ok(())
    }

    fn install_line(&self, release: u8) -> String {
        match self.installer {
            Installer::Kubectl(apply) => format!("{apply} -f {release}/templates"),
            Installer::Helm(_) => format!("helm upgrade --install {} ./{release}", self.id),
        }
    }

    fn install(&mut self, release: u8) -> Result<()> {
        self.must(&self.install_line(release))
    }

    fn snapshot(&mut self) -> Result<Snapshot> {
        snapshot::take(&mut self.client, &self.product.group, &self.id)
    }

    fn apply(&mut self, apply: &str, manifest: &Value) -> Result<Value> {
        fs::write(self.folder.path().join("object.json"), manifest.to_string())?;
        let (is_applied, out, _) = self.run(&format!("{apply} -n {} -f object.json -o json", self.id))?;
        ensure!(is_applied, "{} was not applied", manifest.name());
        Ok(json::parse(out.as_bytes())?)
    }

    fn path(&self, kind: &str) -> String {
        let root = if matches!(kind, "Vault" | "Shelf") {
            format!("/apis/{}/v1", self.product.group)
        } else {
            "/api/v1".into()
        };
        format!("{root}/namespaces/{}/{}s", self.id, kind.to_lowercase())
    }

    /// Each Vault comes from Git, has a status, and owns a chain of objects. Returns how each was applied.
    fn populate(&mut self) -> Result<Vec<(&'static str, Value)>> {
        let mut manifests = Vec::new();
        for number in 0..self.rng.usize(2..4) {
            let (name, apply) = (format!("vault-{number}"), KUBECTL_APPLIES[self.rng.usize(..2)]);
            let manifest = self.product.manifest("Vault", &name, &mut self.rng);
            let mut owner = self.apply(apply, &manifest)?;
            owner.set("status", value!({"id": format!("outside-{}", self.rng.u32(..)), "zone": "a"}));
            let reply = self.client.call(
                "PUT",
                &format!("{}/{name}/status?fieldManager=operator", self.path("Vault")),
                Some(&owner),
            );
            ensure!(reply.status == 200, "{}", reply.body());
            for depth in 0..self.rng.usize(1..4) {
                let (kind, name) =
                    (["Secret", "ConfigMap", "Shelf"][self.rng.usize(..3)], format!("child-{number}-{depth}"));
                let mut child = match kind {
                    "Shelf" => self.product.manifest(kind, &name, &mut self.rng),
                    _ => {
                        value!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "data": {"key": "bWFkZS11cA=="}})
                    }
                };
                let reference = value!({"apiVersion": owner.api_version(), "kind": owner.kind(), "name": owner.name(), "uid": owner.uid(), "controller": true});
                child.metadata_mut().set("ownerReferences", vec![reference]);
                owner = self.client.create(&format!("{}?fieldManager=operator", self.path(kind)), &child)?;
            }
            manifests.push((apply, manifest));
        }
        Ok(manifests)
    }

    /// Protection may refuse any of it.
    fn cause_accident(&mut self, crds: &str) -> Result<()> {
        let id = self.id.clone();
        let line = match (self.accident, self.installer) {
            (Accident::Downgrade | Accident::DowngradeAndWrite, _) => self.install_line(1),
            (Accident::Delete, _) => format!(
                "kubectl delete crd {}",
                if self.rng.bool() { crds } else { crds.split(' ').next().unwrap_or(crds) }
            ),
            (Accident::Uninstall, Installer::Helm(_)) => format!("helm uninstall {id} --wait"),
            (Accident::Uninstall, Installer::Kubectl(_)) => {
                format!("kubectl delete namespace {id}; kubectl delete -f 2/templates")
            }
        };
        let went_through = self.run(&line)?.0;
        if went_through && matches!(self.accident, Accident::Downgrade | Accident::DowngradeAndWrite) {
            let path = format!("{}/vault-0", self.path("Vault"));
            project::wait_until(
                "the field is hidden",
                || Ok(self.client.get(&path).body()["spec"]["owner"].is_null()),
            )?;
            if self.accident == Accident::DowngradeAndWrite {
                self.must(&format!(
                    "kubectl patch vaults.{} vault-0 -n {id} --type=merge -p '{{}}'",
                    self.product.group
                ))?;
            }
            // What an administrator in a hurry tries first must do no harm.
            self.run(&format!("crdplane migrate vaults.{}", self.product.group))?;
        } else if went_through && self.rng.bool() {
            // The garbage collector learns of new types only twice a minute. Otherwise it races with the restore.
            self.must(&format!("kubectl delete secrets,configmaps --all -n {id}"))?;
        }
        Ok(())
    }

    fn recover(&mut self, has_backup: bool) -> Result<()> {
        self.follow_doctor()?;
        let mut line = "crdplane restore backup";
        for _ in (0..4).filter(|_| has_backup) {
            let (is_done, _, said) = self.run(line)?;
            if is_done {
                return self.follow_doctor();
            } else if said.contains("--overwrite") {
                line = "crdplane restore backup --overwrite";
            } else if !said.contains("run the command again") {
                break;
            }
        }
        ensure!(!has_backup, "restore did not succeed");
        Ok(())
    }

    fn follow_doctor(&mut self) -> Result<()> {
        for _ in 0..4 {
            let (_, report, _) = self.run("crdplane doctor -o json")?;
            let report = json::parse(report.as_bytes())?;
            // The server is shared. Protecting a CRD is good advice, but no part of getting back to what was.
            let is_due = |finding: &&Value| {
                finding["level"] == "problem"
                    && finding["check"] != "helm-would-delete"
                    && finding["subject"].text().contains(&self.id)
            };
            let Some(finding) = report["findings"].items().iter().find(is_due) else { return Ok(()) };
            let (is_done, _, said) =
                self.run(&finding["fix"][0].text().replace("PATH-TO-THE-NEWER-RELEASE", "2/templates"))?;
            if !is_done {
                self.confessions.extend(
                    said.lines().filter(|line| line.contains("has lost .spec.owner")).map(|line| format!("{line}\n")),
                );
            }
        }
        bail!("the doctor's advice does not end")
    }

    /// The tool that installed the product upgrades it, and Git removes a field from each object.
    fn upgrade(&mut self, manifests: Vec<(&str, Value)>) -> Result<()> {
        if self.accident == Accident::Uninstall {
            self.install(2)?;
        }
        self.install(3)?;
        let schema = &self.snapshot()?["CRD vaults"]["spec"];
        ensure!(schema.to_string().contains("tier"), "the upgrade did not reach the CRD");
        for (apply, mut manifest) in manifests {
            manifest.entry("spec").remove("note");
            manifest.entry("spec").set("size", 1000);
            let applied = self.apply(apply, &manifest)?;
            ensure!(
                applied["spec"] == manifest["spec"],
                "after an apply of {manifest}, the spec is {}",
                applied["spec"]
            );
        }
        Ok(())
    }
}
