//! The checkout, its binary, and running commands in it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use crdplane_conformance::Server;
pub use crdplane_conformance::wait_until;

/// A path from the root of the checkout.
pub fn path(relative: &str) -> PathBuf {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask).join(relative)
}

pub fn target() -> Result<PathBuf> {
    Ok(std::path::absolute(env::var_os("CARGO_TARGET_DIR").map_or_else(|| path("target"), PathBuf::from))?)
}

/// The content of a page's code blocks in `language`.
pub fn blocks(page: &str, language: &str) -> Result<Vec<String>> {
    let (page, fence) = (std::fs::read_to_string(path(page))?, format!("```{language}\n"));
    Ok(page.split(&fence).skip(1).filter_map(|rest| Some(rest.split_once("```\n")?.0.to_owned())).collect())
}

/// The `sh` blocks of a page as one bash script, which stops at a failure and ends what it started.
pub fn shell_script(page: &str) -> Result<String> {
    let blocks = blocks(page, "sh")?.concat();
    Ok(format!("set -euo pipefail\ntrap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\n{blocks}"))
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(path(""));
    cargo
}

/// Builds the binary in a cargo profile, unless `CRDPLANE_BIN` names one.
pub fn build(profile: &str) -> Result<PathBuf> {
    if let Some(binary) = env::var_os("CRDPLANE_BIN") {
        return std::fs::canonicalize(binary).context("CRDPLANE_BIN names no file");
    }
    let mut cargo = cargo();
    cargo.args(["build", "--package", "crdplane", "--message-format=json-render-diagnostics", "--profile", profile]);
    let messages = output(&mut cargo)?;
    let mut messages = messages.lines().rev().filter_map(|line| crdplane_object::json::parse(line.as_bytes()).ok());
    messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).context("cargo built no binary")
}

/// The debug binary, built once.
pub fn binary() -> Result<&'static Path> {
    static BINARY: OnceLock<PathBuf> = OnceLock::new();
    let binary = BINARY.get().cloned().map_or_else(|| build("dev"), Ok)?;
    Ok(BINARY.get_or_init(|| binary))
}

/// A fresh crdplane that keeps its objects in memory.
pub fn serve(flags: &[&str]) -> Result<Server> {
    Server::crdplane(binary()?, &[&["--in-memory"], flags].concat())
}

/// Runs a command with its output shown, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    output(command.stdin(Stdio::inherit()).stdout(Stdio::inherit())).map(drop)
}

/// What a command prints, if it succeeds. Its errors are shown.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {program}"))?;
    let arguments: Vec<_> = command.get_args().map(|argument| argument.to_string_lossy()).collect();
    ensure!(output.status.success(), "`{program} {}` failed ({})", arguments.join(" "), output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
