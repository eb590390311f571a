//! The set-ups of `docs/testing.md`, run as it says. The Rust one is a test of `crdplane-testing`.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::project::{self, output};
use crate::tools;

/// Fails unless the guide's code in `language` is cut from one of `files`.
fn ensure_quoted(language: &str, files: &[&str]) -> Result<()> {
    let sources = files.iter().map(|file| fs::read_to_string(project::path(file))).collect::<Result<Vec<_>, _>>()?;
    let (guide, fence) = (fs::read_to_string(project::path("docs/testing.md"))?, format!("```{language}\n"));
    for block in guide.split(&fence).skip(1).filter_map(|rest| rest.split("```").next()) {
        ensure!(
            sources.iter().any(|source| source.contains(block)),
            "docs/testing.md has code that is not run:\n{block}"
        );
    }
    Ok(())
}

pub fn go() -> Result<()> {
    ensure_quoted("rust", &["crates/testing/tests/main.rs"])?;
    let assets = output(Command::new(project::binary()?).arg("envtest").env("XDG_CACHE_HOME", tools::cache()?))?;
    let mut go = tools::go("go")?;
    go.current_dir(project::path("examples/tests/go")).args(["test", "-count=1", "-v", "./..."]);
    for overriding in ["USE_EXISTING_CLUSTER", "TEST_ASSET_ETCD", "TEST_ASSET_KUBE_APISERVER"] {
        go.env_remove(overriding);
    }
    go.env("KUBEBUILDER_ASSETS", assets.trim_end()).env("KUBEBUILDER_ATTACH_CONTROL_PLANE_OUTPUT", "true");
    let result = go.output()?;
    let log = String::from_utf8_lossy(&[result.stdout, result.stderr].concat()).into_owned();
    print!("{log}");
    ensure!(result.status.success(), "the tests failed");
    ensure!(log.contains("+crdplane"), "another server than crdplane served the tests");
    ensure!(!log.contains("crdplane ignores"), "envtest's own flags caused a warning");

    // The recipe for suites that would download their server.
    let mut existing = tools::command(project::binary()?, tools::go_unless_installed())?;
    existing
        .current_dir(project::path("examples/tests/go"))
        .envs([("USE_EXISTING_CLUSTER", "true"), ("CGO_ENABLED", "0")]);
    existing.args(["run", "--no-garbage-collection", "--no-namespace-deletion", "--"]);
    project::run(existing.args(["go", "test", "-count=1", "-p", "1", "./..."]))
}

pub fn python() -> Result<()> {
    ensure_quoted("python", &["examples/tests/python/conftest.py", "examples/tests/python/test_handlers.py"])?;
    let (example, environment) = (project::path("examples/tests/python"), tools::cache()?.join("guide-python"));
    let python = environment.join("bin/python");
    if !python.exists() {
        project::run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
    }
    project::run(Command::new(&python).current_dir(&example).args([
        "-m",
        "pip",
        "install",
        "-qr",
        "requirements.txt",
    ]))?;
    let folder = project::binary()?.parent().context("the binary is in no folder")?;
    let mut pytest = Command::new(&python);
    pytest.current_dir(&example).env("PATH", folder).args(["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]);
    // It stands for the user's own cluster, in which the operator would give the CronTab a status.
    let own = project::serve(&["--apply", &project::path("examples/crontab.yaml").to_string_lossy()])?;
    let crontabs = || anyhow::Ok(own.client()?.get("/apis/stable.example.com/v1/crontabs").body()["items"].clone());
    let before = crontabs()?;
    project::run(pytest.env("KUBECONFIG", own.kubeconfig()))?;
    ensure!(!before.items().is_empty() && crontabs()? == before, "the tests changed the cluster of KUBECONFIG");
    Ok(())
}
