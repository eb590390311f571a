//! Servers as child processes, which end when their handle is dropped.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::Client;

/// Longer than a busy machine needs.
const PATIENCE: Duration = Duration::from_secs(120);

/// A program in the background. Dropping it kills it.
pub struct Process(pub Child);

impl Process {
    /// Its output is appended to `log`.
    pub fn spawn(command: &mut Command, log: &Path) -> Result<Self> {
        let log = File::options().create(true).append(true).open(log)?;
        let child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn();
        child.map(Self).with_context(|| format!("cannot start {}", command.get_program().display()))
    }

    /// Of all its threads so far, as Linux's `/proc` tells it. A thread that has ended no longer counts.
    pub fn cpu_time(&self) -> Result<Duration> {
        let mut total = Duration::ZERO;
        for thread in fs::read_dir(format!("/proc/{}/task", self.0.id()))? {
            let Ok(figures) = fs::read_to_string(thread?.path().join("schedstat")) else { continue };
            total += Duration::from_nanos(figures.split(' ').next().unwrap_or_default().parse()?);
        }
        Ok(total)
    }

    pub fn resident_bytes(&self) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("the process has ended")?;
        Ok(line.trim().trim_end_matches(" kB").parse::<u64>()? << 10)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// An API server's processes, and a folder for its files.
pub struct Server {
    pub processes: Vec<Process>,
    folder: TempDir,
}

impl Server {
    /// A folder, and no process yet.
    pub fn prepare() -> Result<Self> {
        Ok(Self { processes: Vec::new(), folder: TempDir::new()? })
    }

    /// Runs `crdplane serve` with `flags` on a free port, and waits until it is ready.
    pub fn crdplane(binary: &Path, flags: &[impl AsRef<OsStr>]) -> Result<Self> {
        Self::prepare()?.serve(binary, flags)
    }

    /// [`Self::crdplane`] on a new data folder, which goes with it.
    pub fn durable_crdplane(binary: &Path) -> Result<Self> {
        let server = Self::prepare()?;
        let data = server.folder().join("data");
        server.serve(binary, &[Path::new("--data-dir"), &data])
    }

    /// [`Self::crdplane`] beside the processes that it has.
    pub fn serve(mut self, binary: &Path, flags: &[impl AsRef<OsStr>]) -> Result<Self> {
        let mut command = Command::new(binary);
        command.args(["serve", "--listen", "127.0.0.1:0", "--write-kubeconfig"]).arg(self.kubeconfig()).args(flags);
        self.spawn(&mut command)?;
        self.wait_until_ready()?;
        Ok(self)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder().join("kubeconfig")
    }

    pub fn client(&self) -> Result<Client> {
        Client::new(&self.kubeconfig())
    }

    pub fn spawn(&mut self, command: &mut Command) -> Result<()> {
        self.processes.push(Process::spawn(command, &self.folder().join("log"))?);
        Ok(())
    }

    /// Asks its processes to end, and waits until they have.
    pub fn terminate(&mut self) -> Result<()> {
        for Process(child) in &mut self.processes {
            kill_process(Pid::from_child(child), Signal::TERM)?;
            child.wait()?;
        }
        Ok(())
    }

    /// The last lines that its processes printed.
    pub fn log_tail(&self) -> String {
        let log = fs::read_to_string(self.folder().join("log")).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(20)..].join("\n")
    }

    pub fn wait_until_ready(&mut self) -> Result<()> {
        let start = Instant::now();
        while start.elapsed() < PATIENCE && self.processes.iter_mut().all(|it| matches!(it.0.try_wait(), Ok(None))) {
            if self.kubeconfig().exists() {
                let mut client = self.client()?;
                if ["/readyz", "/api/v1/namespaces/default"].iter().all(|path| client.get(path).status == 200) {
                    return Ok(());
                }
            }
            std::thread::sleep((start.elapsed() / 50).max(Duration::from_millis(1)));
        }
        bail!("the server did not become ready:\n{}", self.log_tail())
    }
}

pub fn wait_until(what: &str, mut condition: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !condition()? {
        anyhow::ensure!(start.elapsed() < PATIENCE, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}
