//! What rustfmt and clippy do not see.

mod layers;

use std::process::Command;

use anyhow::{Result, ensure};

use crate::page;
use crate::project::{self, output};
use crate::tools::{self, ACTIONLINT, MYPY, RUFF};

/// They bring a second TLS library: a slower start, a C build of their own, and two providers for rustls to choose from.
const BANNED_CRATES: [&str; 2] = ["aws-lc-sys", "openssl-sys"];

const TYPED_PYTHON: [&str; 3] = ["packaging/python/crdplane", "conformance/planted", "tools/generated-scenarios"];

pub fn run(quick: bool) -> Result<()> {
    let graph = output(project::cargo().args(["tree", "--workspace", "--all-features", "--prefix=none"]))?;
    for banned in BANNED_CRATES {
        let is_built = graph.lines().any(|line| line.split(' ').next() == Some(banned));
        ensure!(!is_built, "{banned} is in the dependency graph: `cargo tree --workspace --invert {banned}` says why");
    }

    layers::check()?;

    let root = project::path("");
    let modules = output(Command::new("git").current_dir(&root).args(["ls-files", ":(glob)**/go.mod"]))?;
    for module in modules.lines().map(|file| root.join(file).with_file_name("")) {
        let unformatted = output(tools::go("gofmt")?.current_dir(&module).args(["-l", "."]))?;
        ensure!(unformatted.is_empty(), "run gofmt in {} on:\n{unformatted}", module.display());
        // Vetting compiles every dependency, and Kubernetes' server libraries take many minutes.
        if quick && std::fs::read_to_string(module.join("go.mod"))?.contains("k8s.io/apiserver ") {
            println!("{} is vetted by the full interop run", module.display());
        } else {
            project::run(tools::go("go")?.current_dir(&module).args(["vet", "./..."]))?;
        }
    }

    project::run(RUFF.command("ruff")?.current_dir(&root).args(["check", "--no-cache"]))?;
    for folder in TYPED_PYTHON {
        project::run(MYPY.command("mypy")?.current_dir(&root).args(["--strict", "--cache-dir=/dev/null", folder]))?;
    }
    project::run(ACTIONLINT.command("actionlint")?.current_dir(&root))?;
    page::lint()
}
