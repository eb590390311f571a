//! The page's own checks, which npm runs.

use std::process::Command;

use anyhow::Result;

use crate::project;
use crate::tools::{self, KUBECTL, NODE};

fn command() -> Result<Command> {
    let needed = Vec::from_iter([KUBECTL].into_iter().chain(tools::unless_installed(NODE, "npm")));
    let mut npm = tools::command("npm", &needed)?;
    npm.current_dir(project::path("crates/console/page"));
    Ok(npm)
}

fn install() -> Result<()> {
    project::run(command()?.args(["ci", "--silent", "--no-audit", "--no-fund"]))
}

/// Types, lints, and that the committed bundle is what its source gives.
pub fn lint() -> Result<()> {
    install()?;
    project::run(command()?.args(["run", "check"]))
}

/// In Chromium, live and from a saved file.
pub fn test() -> Result<()> {
    install()?;
    project::run(command()?.arg("test").env("CRDPLANE_BIN", project::binary()?))
}
