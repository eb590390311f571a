//! A server is started on data folders in which one file has a flipped bit or is cut short.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use crdplane_conformance::{Client, Process};
use crdplane_object::{Value, value};
use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::seeded;
use super::workload::{REGISTERS, define};
use crate::project;
use crate::reference::free_port;

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
/// The server's own objects are among them, since it would make lost ones anew.
const LISTS: [&str; 5] = [
    MAPS,
    REGISTERS,
    "/api/v1/namespaces",
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
];

type Files = BTreeMap<OsString, Vec<u8>>;

/// Every server has the same port, so that the credentials from before the damage are tried too.
struct Site {
    folder: TempDir,
    port: u16,
}

struct Acknowledged {
    lists: Vec<Value>,
    revision: u64,
}

/// Damages each file at up to `places` places, of which half are flips and half are cuts.
pub fn check(places: usize) -> Result<()> {
    let (site, mut random) = (Site { folder: TempDir::new()?, port: free_port()? }, seeded()?);
    for (ending, signal) in [("a clean stop", Signal::TERM), ("a kill", Signal::KILL)] {
        let acknowledged = site.write(&mut random, signal)?;
        let whole = read_files(&site.path("data"))?;
        ensure!(site.serves(&whole, &acknowledged)?, "the undamaged folder is refused");
        for (name, bytes) in whole.iter().filter(|(_, bytes)| !bytes.is_empty()) {
            let (mut files, mut served, tries) = (whole.clone(), 0, places.min(2 * bytes.len()));
            for index in 0..tries {
                let (mut spoiled, place, bit) = (bytes.clone(), random.usize(..bytes.len()), random.u8(..8));
                let fault = if index % 2 == 0 {
                    spoiled[place] ^= 1 << bit;
                    format!("bit {bit} of byte {place} flipped")
                } else {
                    spoiled.truncate(place);
                    format!("cut at byte {place}")
                };
                files.insert(name.clone(), spoiled);
                let outcome = site.serves(&files, &acknowledged);
                served += usize::from(outcome.with_context(|| format!("{} after {ending}, {fault}", name.display()))?);
            }
            println!("{} after {ending}: {served} served whole, {} refused", name.display(), tries - served);
        }
    }
    Ok(())
}

fn read_files(folder: &Path) -> Result<Files> {
    fs::read_dir(folder)?.map(|entry| Ok(entry.and_then(|it| Ok((it.file_name(), fs::read(it.path())?)))?)).collect()
}

impl Site {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `None` if the server refuses to start.
    fn start(&self) -> Result<Option<Process>> {
        let mut command = Command::new(project::binary()?);
        command.args(["serve", "--listen", &format!("127.0.0.1:{}", self.port), "--data-dir"]).arg(self.path("data"));
        let mut server = Process(command.stdout(Stdio::piped()).stderr(File::create(self.path("log"))?).spawn()?);
        if BufReader::new(server.0.stdout.as_mut().context("no output")?).read_line(&mut String::new())? > 0 {
            return Ok(Some(server));
        }
        let (status, log) = (server.0.wait()?, fs::read_to_string(self.path("log"))?);
        let names_the_cause =
            ["snapshot restore", "newer crdplane", "ca.pem"].iter().any(|advice| log.contains(advice));
        ensure!(status.code() == Some(3) && names_the_cause, "the server ended with {status}:\n{log}");
        Ok(None)
    }

    /// Adds to the folder, and stops the server with `signal`.
    fn write(&self, random: &mut Rng, signal: Signal) -> Result<Acknowledged> {
        let is_new = !self.path("data").exists();
        let mut server = self.start()?.context("the server does not start")?;
        fs::copy(self.path("data/kubeconfig"), self.path("kubeconfig"))?;
        let mut client = Client::new(&self.path("kubeconfig"))?;
        if is_new {
            define(&mut client)?;
        }
        for _ in 0..150 {
            let (list, name) = (LISTS[random.usize(..2)], format!("o{}", random.u8(..60)));
            let (path, size) = (format!("{list}/{name}"), if random.u8(..20) == 0 { 20_000 } else { 200 });
            let mut object = value!({"metadata": {"name": name}, "data": {"text": "x".repeat(random.usize(..size))}});
            if list == REGISTERS {
                object.set("apiVersion", "robustness.example.com/v1");
                object.set("kind", "Register");
            }
            let found = client.get(&path);
            let reply = if found.status == 404 {
                client.call("POST", list, Some(&object))
            } else if random.bool() {
                object.metadata_mut().set("resourceVersion", found.body().resource_version());
                client.call("PUT", &path, Some(&object))
            } else {
                client.call("DELETE", &path, None)
            };
            ensure!(matches!(reply.status, 200 | 201), "{path}: {}", reply.body());
        }
        let lists = LISTS.map(|path| client.get(path).body());
        let revision = lists[0].resource_version().parse()?;
        kill_process(Pid::from_child(&server.0), signal)?;
        server.0.wait()?;
        Ok(Acknowledged { lists: lists.map(|list| list["items"].clone()).into(), revision })
    }

    /// True if a server on `files` serves what was acknowledged, false if it refuses, and otherwise an error.
    fn serves(&self, files: &Files, acknowledged: &Acknowledged) -> Result<bool> {
        let trial = Self { folder: TempDir::new()?, port: self.port };
        fs::create_dir(trial.path("data"))?;
        files.iter().try_for_each(|(name, bytes)| fs::write(trial.path("data").join(name), bytes))?;
        let Some(_server) = trial.start()? else { return Ok(false) };
        let mut client = Client::new(&self.path("kubeconfig"))?;
        let has_stopped = |client: &mut Client| {
            let said = fs::read_to_string(trial.path("log"))?;
            ensure!(
                client.get("/readyz").status == 500 && said.contains("snapshot restore"),
                "a request failed:\n{said}"
            );
            Ok(false)
        };
        for (path, items) in LISTS.iter().zip(&acknowledged.lists) {
            let reply = client.get(path);
            if reply.status != 200 {
                return has_stopped(&mut client);
            }
            ensure!(reply.body()["items"] == *items, "{path} is not what was acknowledged");
        }
        let Ok(next) = client.create(MAPS, &value!({"metadata": {"name": "next"}})) else {
            return has_stopped(&mut client);
        };
        ensure!(next.resource_version().parse::<u64>()? > acknowledged.revision, "a resourceVersion is used twice");
        Ok(true)
    }
}
