//! The first steps of a new user: the README's commands, and each way to install the binary.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use crdplane_object::json;
use tempfile::TempDir;

use crate::project::{self, output};
use crate::tools::{self, KUBECTL};

/// The server gets the other terminal, and the build is not optimised, which would take most of CI's time.
const TERMINALS: &str = r#"
cargo() { (cd "$CHECKOUT" && command cargo "$@" --debug); }
crdplane() {
  if [ "$1" != serve ]; then command crdplane "$@"; return; fi
  coproc server { exec crdplane "$@"; }
  read -r _ <&"${server[0]}"
}
"#;

pub fn readme() -> Result<()> {
    let home = TempDir::new()?;
    symlink(project::path("examples"), home.path().join("examples"))?;
    let script = format!("PATH=$PWD/bin:$PATH\n{TERMINALS}{}", project::shell_script("README.md")?);
    let mut bash = tools::command("bash", &[&[KUBECTL], tools::go_unless_installed()].concat())?;
    bash.current_dir(&home).args(["-c", &script]).env("KUBECONFIG", home.path().join("none"));
    bash.env("CARGO_INSTALL_ROOT", home.path()).env("CHECKOUT", project::path("")).env("CGO_ENABLED", "0");
    project::run(&mut bash)
}

/// `cargo install --git` on what is committed.
pub fn install() -> Result<()> {
    let root = TempDir::new()?;
    let mut cargo = project::cargo();
    cargo.current_dir(&root).args(["install", "--locked", "crdplane", "--git"]);
    cargo.arg(format!("file://{}", project::path("").display())).arg("--root").arg(root.path());
    // A new folder, since cargo would take what it built from an earlier commit for up to date.
    project::run(cargo.arg("--target-dir").arg(root.path().join("target")))?;
    try_out(&root.path().join("bin/crdplane"), "crdplane-operator = { path = ")
}

/// `cargo package` builds each crate from its archive and those of the others alone.
pub fn packages() -> Result<()> {
    let workspace = output(project::cargo().args(["metadata", "--no-deps", "--format-version=1"]))?;
    // A new folder, since cargo would reuse what it unpacked from an earlier archive of the same version.
    let (workspace, target) = (json::parse(workspace.as_bytes())?, TempDir::new()?);
    let mut cargo = project::cargo();
    cargo.args(["package", "--locked", "--allow-dirty", "--target-dir"]).arg(target.path());
    for published in workspace["packages"].items().iter().filter(|package| package["publish"].is_null()) {
        cargo.args(["--package", published["name"].text()]);
    }
    // An application chooses this by a feature, and a library on k8s-openapi must not.
    project::run(cargo.env("K8S_OPENAPI_ENABLED_VERSION", "1.34"))?;
    try_out(&target.path().join("debug/crdplane"), "crdplane-operator = \"")
}

/// Runs a copy of `binary` in an empty folder. A project that it writes must name the kit as `dependency` does.
fn try_out(binary: &Path, dependency: &str) -> Result<()> {
    let folder = TempDir::new()?;
    let copy = folder.path().join("crdplane");
    fs::copy(binary, &copy).with_context(|| format!("cannot copy {}", binary.display()))?;
    fs::copy(project::path("examples/foo.yaml"), folder.path().join("foo.yaml"))?;
    let crdplane = |arguments: &str| {
        let mut command = tools::command(&copy, &[KUBECTL])?;
        output(command.current_dir(&folder).env("HOME", folder.path()).args(arguments.split(' ')))
    };
    crdplane("validate foo.yaml")?;
    let listed = crdplane("run --data-dir data --apply foo.yaml -- kubectl get foos -o name")?;
    ensure!(listed.starts_with("foo.crd.example.com/"), "kubectl listed {listed:?}");
    crdplane("new operator --crd foo.yaml")?;
    let manifest = fs::read_to_string(folder.path().join("operator/Cargo.toml"))?;
    ensure!(manifest.contains(dependency), "the new project has another source:\n{manifest}");
    Ok(())
}
