//! Outside programs at pinned versions, installed from conda-forge on first use.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::project;

/// Packages of conda-forge that are installed together, each as `name=version`.
#[derive(Debug, Clone, Copy)]
pub struct Tool(pub &'static str);

pub const KUBECTL: Tool = Tool("kubernetes-client=1.34.3");
pub const KUBERNETES: Tool = Tool("kubernetes-server=1.34.3");
pub const HELM: Tool = Tool("kubernetes-helm=4.2.0");
pub const ETCD: Tool = Tool("etcd=3.4.16");
pub const GO: Tool = Tool("go-nocgo=1.26.3");
pub const MAVEN: Tool = Tool("maven=3.9");
pub const NODE: Tool = Tool("nodejs=22");
pub const MYPY: Tool = Tool("mypy=2.3.0 pytest=9");
pub const ACTIONLINT: Tool = Tool("actionlint=1.7.12");
pub const RUFF: Tool = Tool("ruff=0.16.9");

/// Where tools are kept between runs.
pub fn cache() -> Result<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache = base.context("set XDG_CACHE_HOME or HOME")?.join("crdplane-tools");
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    Ok(cache)
}

impl Tool {
    /// The folder of its programs.
    pub fn folder(self) -> Result<PathBuf> {
        let prefix = cache()?.join(self.0.replace(['=', ' '], "-"));
        let finished = prefix.join(".installed");
        if !finished.exists() {
            let lock = File::create(cache()?.join("lock"))?;
            lock.lock()?;
            if !finished.exists() {
                self.install(&prefix)?;
                File::create(finished)?;
            }
        }
        Ok(prefix.join("bin"))
    }

    /// Installs it into `prefix`, apart from the cache.
    pub fn install(self, prefix: &Path) -> Result<()> {
        eprintln!("installing {} into {}", self.0, prefix.display());
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
        project::run(micromamba.arg(prefix).args(self.0.split(' '))).with_context(|| {
            format!("cannot install {}: that needs micromamba on the PATH, and conda-forge within reach", self.0)
        })
    }

    /// One of its programs.
    pub fn command(self, program: &str) -> Result<Command> {
        command(self.folder()?.join(program), &[self])
    }
}

/// A command that finds `tools` first on its PATH.
pub fn command(program: impl AsRef<OsStr>, tools: &[Tool]) -> Result<Command> {
    command_from(program, Vec::new(), tools)
}

fn command_from(program: impl AsRef<OsStr>, mut folders: Vec<PathBuf>, tools: &[Tool]) -> Result<Command> {
    folders.extend(tools.iter().map(|tool| tool.folder()).collect::<Result<Vec<_>>>()?);
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let mut command = Command::new(program);
    command.env("PATH", env::join_paths(folders)?);
    Ok(command)
}

/// A command that also finds the binary under test on its PATH.
pub fn with_crdplane(program: impl AsRef<OsStr>, tools: &[Tool]) -> Result<Command> {
    command_from(program, vec![project::binary()?.with_file_name("")], tools)
}

/// `tool`, unless the machine has a `program` of its own.
pub fn unless_installed(tool: Tool, program: &str) -> Option<Tool> {
    Command::new(program).arg("--version").output().is_err().then_some(tool)
}

/// The machine's own Go is preferred: it fetches the toolchain that a module asks for.
pub fn go_unless_installed() -> &'static [Tool] {
    if Command::new("go").arg("version").output().is_ok() { &[] } else { &[GO] }
}

/// `go` or `gofmt`.
pub fn go(program: &str) -> Result<Command> {
    let mut command = command(program, go_unless_installed())?;
    command.env("CGO_ENABLED", "0");
    Ok(command)
}
