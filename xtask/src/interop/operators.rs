//! The operators' own suites on other servers and at full size, and what `crdplane new` writes.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, iter};

use anyhow::Result;
use tempfile::TempDir;

use crate::tools::{self, KUBECTL, Tool};
use crate::{project, reference};

const SERVER: &str = "OPERATOR_TEST_KUBECONFIG";
pub const POSTGRES: [Tool; 3] = [Tool("postgresql=14.5"), Tool("postgresql=14.23"), Tool("postgresql=15.18")];

fn cargo_test(arguments: &str) -> Command {
    let mut cargo = project::cargo();
    cargo.arg("test").args(arguments.split(' ')).env_remove(SERVER);
    cargo
}

fn on_the_reference(tests: &mut Command) -> Result<()> {
    println!("-- on kube-apiserver");
    let server = reference::start(&[])?;
    project::run(tests.env(SERVER, server.kubeconfig()))
}

fn on_both(tests: &mut Command) -> Result<()> {
    println!("-- on crdplane");
    project::run(tests)?;
    on_the_reference(tests)
}

/// `cargo test` runs the same suites on crdplane.
pub fn on_reference() -> Result<()> {
    let packages = "-p crdplane-operator -p foo-operator -p crontab-operator -p database-operator";
    on_the_reference(&mut cargo_test(&format!("{packages} --test main -- --nocapture")))
}

pub fn thousand_foos() -> Result<()> {
    let mut test = cargo_test("-p foo-operator --test main -- --nocapture --test-threads=1 many_foos a_standby");
    on_both(test.env("FOO_COUNT", "1000").env("FOO_QUIET_SECONDS", "60").env("FOO_LEASE_SECONDS", "15"))
}

pub fn postgres() -> Result<()> {
    let releases = install_postgres(&POSTGRES)?;
    on_both(cargo_test("-p database-operator --test story -- --nocapture").env("POSTGRES_RELEASES", releases.path()))
}

/// The Foo operator with nothing but what a Pod is given.
pub fn in_cluster() -> Result<()> {
    project::run(project::cargo().args(["build", "--package", "foo-operator"]))?;
    for server in [project::serve(&[])?, reference::start(&[])?] {
        let mut script = tools::command(project::path("operators/foo/tests/in-cluster"), &[KUBECTL])?;
        project::run(script.arg(project::target()?.join("debug/foo-operator")).env("KUBECONFIG", server.kubeconfig()))?;
    }
    Ok(())
}

/// A command outside the checkout, with our binary on its PATH. It builds into our target folder, where most of a
/// project's dependencies are already.
fn outside(program: &str, folder: &Path) -> Result<Command> {
    let mut command = tools::with_crdplane(program, &[KUBECTL])?;
    command.current_dir(folder).env_remove("KUBECONFIG");
    command.env("CARGO_TARGET_DIR", project::target()?);
    Ok(command)
}

/// Each project must build without warnings, and pass its test, as generated.
pub fn new() -> Result<()> {
    let ours = [
        "examples/foo.yaml",
        "examples/crontab.yaml",
        "examples/database.yaml",
        "crates/scaffold/fixtures/awkward.yaml",
    ];
    // Other projects' definitions, such as Gateway API's, are not ours to ship.
    let more = env::var_os("CRDPLANE_NEW_CRDS");
    let more = more.iter().flat_map(env::split_paths);
    let folder = tempfile::tempdir()?;
    for (index, crd) in iter::zip(1.., ours.map(project::path).into_iter().chain(more)) {
        println!("-- {}", crd.display());
        let name = format!("generated-{index}");
        project::run(outside("crdplane", folder.path())?.args(["new", &name, "--crd"]).arg(std::path::absolute(crd)?))?;
        let manifest = folder.path().join(&name).join("Cargo.toml");
        fs::write(&manifest, fs::read_to_string(&manifest)? + "\n[lints.rust]\nwarnings = \"deny\"\n")?;
        project::run(outside("cargo", &folder.path().join(&name))?.args(["test", "--quiet"]))?;
    }
    Ok(())
}

/// Runs the guide's `sh` blocks in one shell, in an empty folder.
pub fn guide() -> Result<()> {
    let script = project::shell_script("docs/writing-an-operator.md")?;
    let folder = tempfile::tempdir()?;
    // The guide runs the binary by its usual path.
    fs::create_dir(folder.path().join("greeter"))?;
    symlink(project::target()?, folder.path().join("greeter/target"))?;
    project::run(outside("bash", folder.path())?.args(["-c", &script]))
}

/// Not in the tools' cache: under root, PostgreSQL runs as a user who cannot enter our home.
pub fn install_postgres(releases: &[Tool]) -> Result<TempDir> {
    let folder = TempDir::new()?;
    fs::set_permissions(folder.path(), Permissions::from_mode(0o755))?;
    for release in releases {
        release.install(&folder.path().join(release.0.trim_start_matches("postgresql=")))?;
    }
    Ok(folder)
}

/// Builds one of `operators/`, and returns its binary.
pub fn build(name: &str) -> Result<PathBuf> {
    project::run(project::cargo().args(["build", "--quiet", &format!("--package={name}-operator")]))?;
    Ok(project::target()?.join(format!("debug/{name}-operator")))
}

/// The flag with which a node runs that binary for its image.
pub fn image_flag(name: &str) -> Result<String> {
    Ok(format!("--image={name}-operator={}", build(name)?.display()))
}
