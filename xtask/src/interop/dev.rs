//! `crdplane dev`: with a small program of our own, and with real operators from their unedited manifests.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::project::{self, output};
use crate::tools::{self, KUBECTL};

/// Built together, so that Kubernetes' client libraries are compiled once.
const MODULES: [&str; 3] =
    ["sigs.k8s.io/controller-runtime@v0.22.5", "sigs.k8s.io/jobset@v0.10.1", "sigs.k8s.io/lws@v0.8.0"];

pub fn pods() -> Result<()> {
    project::run(tools::command(project::path("conformance/clients/dev"), &[KUBECTL])?.arg(project::binary()?))
}

pub fn jobset() -> Result<()> {
    let script = "kubectl -n jobset-system rollout status deployment --timeout=120s
        kubectl create -f \"$0/jobset.yaml\"
        kubectl wait jobset/pair --for=condition=Completed --timeout=120s";
    run_operator(MODULES[1], "", script)
}

pub fn leader_worker_set() -> Result<()> {
    let script = "kubectl -n lws-system rollout status deployment --timeout=120s
        kubectl create -f \"$0/leader-worker-set.yaml\"
        kubectl wait leaderworkerset/pair --for=jsonpath={.status.readyReplicas}=2 --timeout=120s";
    run_operator(MODULES[2], "/cmd", script)
}

/// Builds the module's main `package`, installs its `config/default`, and runs `script` with the fixtures as `$0`.
fn run_operator(module: &str, package: &str, script: &str) -> Result<()> {
    let workspace = tools::cache()?.join("go-operators");
    fs::create_dir_all(&workspace)?;
    let go = |arguments: &[&str]| output(tools::go("go")?.current_dir(&workspace).args(arguments));
    if !workspace.join("go.mod").exists() {
        go(&["mod", "init", "operators"])?;
    }
    go(&[&["get"], &MODULES[..]].concat())?;
    let (path, _) = module.split_once('@').context("a module needs a version")?;
    let name = path.rsplit('/').next().unwrap_or(path);
    go(&[
        "build",
        "-mod=mod",
        "-gcflags=all=-N -l -dwarf=false",
        "-ldflags=-s -w",
        "-o",
        name,
        &format!("{path}{package}"),
    ])?;
    let source = crdplane_object::json::parse(go(&["mod", "download", "-json", module])?.as_bytes())?;

    let mut dev = tools::command(project::binary()?, &[KUBECTL])?;
    dev.arg("dev").arg(format!("--image={name}={}", workspace.join(name).display()));
    dev.arg("--apply").arg(PathBuf::from(source["Dir"].text()).join("config/default"));
    project::run(dev.args(["--", "sh", "-ec", script]).arg(project::path("conformance/clients/fixtures/dev")))
}
