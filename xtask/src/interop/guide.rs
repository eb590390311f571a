//! The set-ups of `docs/testing.md`, run as it says. The Rust one is a test of `crdplane-testing`.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::project::{self, output};
use crate::tools::{self, ACTIONLINT, KUBECTL, MAVEN};

/// Fails unless the guide's code in `language` is cut from one of `files`.
fn ensure_quoted(language: &str, files: &[&str]) -> Result<()> {
    let sources = files.iter().map(|file| fs::read_to_string(project::path(file))).collect::<Result<Vec<_>, _>>()?;
    for block in project::blocks("docs/testing.md", language)? {
        ensure!(
            sources.iter().any(|source| source.contains(&block)),
            "docs/testing.md has code that is not run:\n{block}"
        );
    }
    Ok(())
}

pub fn go() -> Result<()> {
    ensure_quoted("rust", &["crates/testing/tests/main.rs"])?;
    ensure_quoted("go", &["examples/tests/go/plain/plain_test.go"])?;
    ensure_quoted("make", &["examples/tests/go/Makefile"])?;
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("test.yml"), project::blocks("docs/testing.md", "yaml")?.concat())?;
    project::run(ACTIONLINT.command("actionlint")?.current_dir(&folder).arg("test.yml"))?;
    let assets = output(Command::new(project::binary()?).arg("envtest").env("XDG_CACHE_HOME", tools::cache()?))?;
    let mut go = tools::with_crdplane("go", tools::go_unless_installed())?;
    go.env("CGO_ENABLED", "0");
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
    let mut existing = tools::with_crdplane("crdplane", tools::go_unless_installed())?;
    existing
        .current_dir(project::path("examples/tests/go"))
        .envs([("USE_EXISTING_CLUSTER", "true"), ("CGO_ENABLED", "0")]);
    existing.args(["run", "--no-garbage-collection", "--no-namespace-deletion", "--"]);
    project::run(existing.args(["go", "test", "-count=1", "-p", "1", "."]))?;

    let mut make = tools::with_crdplane("make", tools::go_unless_installed())?;
    project::run(make.current_dir(project::path("examples/tests/go")).env("CGO_ENABLED", "0"))
}

pub fn java() -> Result<()> {
    ensure_quoted("java", &["examples/tests/java/src/test/java/com/example/CronTabTest.java"])?;
    let mut maven = tools::with_crdplane("mvn", &Vec::from_iter(tools::unless_installed(MAVEN, "mvn")))?;
    maven.current_dir(project::path("examples/tests/java")).env("KUBECONFIG", "/dev/null");
    project::run(maven.args(["-q", "-B", "checkstyle:check", "test"]))
}

pub fn python() -> Result<()> {
    ensure_quoted("python", &["examples/tests/python/test_handlers.py"])?;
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
    // The plugin comes from the checkout, since a wheel takes long to build. The check `release` tries one.
    let mut pytest = tools::with_crdplane(&python, &[KUBECTL])?;
    pytest.current_dir(&example).env("PYTHONPATH", project::path("packaging/python"));
    pytest.args([
        "-B",
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-p",
        "crdplane.pytest_plugin",
        "-c",
        "pytest.ini",
        ".",
    ]);
    pytest.arg(project::path("packaging/python/tests"));
    // It stands for the user's own cluster, in which the operator would give the CronTab a status.
    let own = project::serve(&["--apply", &project::path("examples/crontab.yaml").to_string_lossy()])?;
    let crontabs = || anyhow::Ok(own.client()?.get("/apis/stable.example.com/v1/crontabs").body()["items"].clone());
    let before = crontabs()?;
    project::run(pytest.env("KUBECONFIG", own.kubeconfig()))?;
    ensure!(!before.items().is_empty() && crontabs()? == before, "the tests changed the cluster of KUBECONFIG");
    Ok(())
}
