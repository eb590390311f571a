//! Records what concurrent clients see while things break, and checks it. `docs/storage.md` says what is checked.

mod check;
#[cfg(test)]
mod check_tests;
pub mod damage;
mod history;
pub mod replicas;
pub mod single;
mod slow_link;
mod upkeep;
mod workload;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use crdplane_conformance::{Client, Process};
use tempfile::TempDir;

use crate::project::{self, wait_until};

/// The seed of every choice of operation and fault: `SEED`, or 1.
fn seeded() -> Result<fastrand::Rng> {
    let seed = std::env::var("SEED").map_or(Ok(1), |seed| seed.parse()).context("SEED must be a number")?;
    println!("seed {seed}");
    Ok(fastrand::Rng::with_seed(seed))
}

/// A crdplane that can be killed and started again.
struct Node {
    command: Command,
    process: Option<Process>,
    folder: TempDir,
}

impl Node {
    fn new(configure: impl FnOnce(&mut Command, &Path)) -> Result<Self> {
        let (mut command, folder) = (Command::new(project::binary()?), TempDir::new()?);
        command.args(["serve", "--listen", "127.0.0.1:0", "--write-kubeconfig"]).arg(folder.path().join("kubeconfig"));
        configure(&mut command, folder.path());
        Ok(Self { command, process: None, folder })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn kubeconfig(&self) -> PathBuf {
        self.path("kubeconfig")
    }

    fn client(&self) -> Result<Client> {
        Client::new(&self.kubeconfig())
    }

    fn is_ready(&self) -> bool {
        self.client().is_ok_and(|mut client| client.get("/readyz").status == 200)
    }

    fn start(&mut self) -> Result<()> {
        let log = self.path("log");
        let mut process = Process::spawn(&mut self.command, &log)?;
        wait_until("the server is ready", || {
            ensure!(process.0.try_wait()?.is_none(), "the server ended:\n{}", std::fs::read_to_string(&log)?);
            Ok(self.is_ready())
        })?;
        self.process = Some(process);
        Ok(())
    }

    /// With SIGKILL. The kubeconfig goes too, since its port is free for others.
    fn kill(&mut self) -> Result<()> {
        std::fs::remove_file(self.kubeconfig())?;
        let mut process = self.process.take().context("the server is not running")?;
        ensure!(process.0.try_wait()?.is_none(), "the server ended:\n{}", std::fs::read_to_string(self.path("log"))?);
        Ok(())
    }
}
