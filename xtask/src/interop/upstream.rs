//! Kubernetes' own `[sig-api-machinery]` conformance tests, unedited, on `crdplane dev`.
//!
//! `FOCUS` is a regular expression that chooses among them. The logs stay in `target/api-machinery`.

use std::fs::{self, File};
use std::path::Path;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use crdplane_object::{Release, json};

use super::dev::with_images;
use super::suites::outcome::Outcome;
use crate::programs::Workspace;
use crate::{etcd, project};

/// A test that is left out, and why.
const LEFT_OUT: &[(&str, &str)] =
    &[("the original version has been compacted away", "it expects other writes, and an idle crdplane makes none")];
/// The tests spend their time waiting. Each of these sets gets a server of its own, and all run at once.
const SETS: [&str; 5] = ["AdmissionWebhook", "CustomResource", "Garbage collector|Namespace", "ResourceQuota", ""];

pub fn api_machinery() -> Result<()> {
    let (workspace, logs) = (Workspace::kubernetes(Release::NEWEST)?, project::target()?.join("api-machinery"));
    let suite = workspace.build_tests("k8s.io/kubernetes/test/e2e", "e2e")?;
    let agnhost = workspace.build("k8s.io/kubernetes/test/images/agnhost", "agnhost")?;
    let sample_server = workspace.build("k8s.io/sample-apiserver", "sample-apiserver")?;
    let images = [&*agnhost, &sample_server, &etcd::oldest()?];
    fs::create_dir_all(&logs)?;

    let run = |set| run_set(set, &suite, &images, &logs);
    let reports = thread::scope(|scope| {
        let runs = Vec::from_iter((0..SETS.len()).map(|set| scope.spawn(move || run(set))));
        runs.into_iter().map(|it| it.join().ok().context("a run panicked")?).collect::<Result<Vec<_>>>()
    });
    let mut outcome = Outcome::default();
    for report in reports? {
        outcome.add_ginkgo_report(&json::parse(&report)?);
    }
    LEFT_OUT.iter().for_each(|(name, why)| println!("left out: {name}, because {why}"));
    outcome.failed.iter().for_each(|(name, why)| println!("failed: {name}: {why}"));
    println!("{} passed, {} failed", outcome.passed.len(), outcome.failed.len());
    ensure!(outcome.failed.is_empty() && !outcome.passed.is_empty(), "the logs are in {}", logs.display());
    Ok(())
}

/// Returns Ginkgo's report. A test belongs to the first set whose words begin its name.
fn run_set(set: usize, suite: &Path, images: &[&Path], logs: &Path) -> Result<Vec<u8>> {
    let (folder, log) = (tempfile::tempdir()?, File::create(logs.join(format!("{set}.log")))?);
    let beginning = |words: &&str| format!(r"\[sig-api-machinery\] ({words})");
    let focus = format!(r"{}.*({}).*\[Conformance\]", beginning(&SETS[set]), env::var("FOCUS").unwrap_or_default());
    let skipped = SETS[..set].iter().map(beginning).chain(LEFT_OUT.iter().map(|(name, _)| (*name).to_owned()));
    let mut dev = with_images(images)?;
    dev.current_dir(&folder).env("KUBECACHEDIR", folder.path().join("cache")).args(["--write-kubeconfig=config", "--"]);
    dev.arg(suite).args([
        "--kubeconfig=config",
        "--provider=skeleton",
        "--ginkgo.no-color",
        "--ginkgo.json-report=report",
    ]);
    dev.arg(format!("--ginkgo.focus={focus}")).args(skipped.map(|it| format!("--ginkgo.skip={it}")));
    // The report tells more than the exit code.
    dev.stdout(log.try_clone()?).stderr(log).status()?;
    fs::read(folder.path().join("report")).with_context(|| format!("set {set} left no report; see {}", logs.display()))
}
