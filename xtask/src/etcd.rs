//! etcd clusters on loopback, in the oldest version that crdplane supports and in a current one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use crdplane_conformance::Process;
use tempfile::TempDir;

use crate::reference::free_port;
use crate::{project, tools};

const CURRENT: &str = "v3.7.5";

pub fn oldest() -> Result<PathBuf> {
    Ok(tools::ETCD.folder()?.join("etcd"))
}

pub fn current() -> Result<PathBuf> {
    built("etcd", "go.etcd.io/etcd/server/v3")
}

/// A program of the current version, built from its Go module on first use.
fn built(name: &str, module: &str) -> Result<PathBuf> {
    let program = tools::cache()?.join(format!("{name}-{CURRENT}"));
    if !program.exists() {
        let folder = TempDir::new_in(tools::cache()?)?;
        let go = |arguments: &[&str]| project::run(tools::go("go")?.current_dir(&folder).args(arguments));
        go(&["mod", "init", "current"])?;
        go(&["get", &format!("{module}@{CURRENT}")])?;
        go(&["build", "-o", name, module])?;
        fs::rename(folder.path().join(name), &program)?;
    }
    Ok(program)
}

pub fn with_both(check: impl Fn(&Path) -> Result<()>) -> Result<()> {
    check(&oldest()?)?;
    check(&current()?)
}

pub struct Cluster {
    members: Vec<(Command, Option<Process>)>,
    urls: Vec<String>,
    peers: Vec<String>,
    folder: TempDir,
}

impl Cluster {
    /// Returns once every member listens.
    pub fn start(program: &Path, size: usize) -> Result<Self> {
        Self::start_with(program, size, &[])
    }

    pub fn start_with(program: &Path, size: usize, flags: &[&str]) -> Result<Self> {
        let urls = || (0..size).map(|_| Ok(format!("http://127.0.0.1:{}", free_port()?))).collect::<Result<Vec<_>>>();
        let (urls, peers, folder) = (urls()?, urls()?, TempDir::new()?);
        let named: Vec<_> = peers.iter().enumerate().map(|(index, peer)| format!("m{index}={peer}")).collect();
        let member = |index: usize| {
            let mut command = Command::new(program);
            command.current_dir(&folder).args(["--name", &format!("m{index}"), "--initial-cluster", &named.join(",")]);
            command.args(["--listen-client-urls", &urls[index], "--advertise-client-urls", &urls[index]]);
            command.args(["--listen-peer-urls", &peers[index], "--initial-advertise-peer-urls", &peers[index]]);
            command.args(flags);
            (command, None)
        };
        let mut cluster = Self { members: (0..size).map(member).collect(), urls, peers, folder };
        (0..size).try_for_each(|index| cluster.revive(index))?;
        for url in &cluster.urls {
            let address = url.trim_start_matches("http://");
            project::wait_until("etcd listens", || Ok(std::net::TcpStream::connect(address).is_ok()))?;
        }
        Ok(cluster)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn urls(&self) -> &[String] {
        &self.urls
    }

    pub fn process(&self, index: usize) -> Option<&Process> {
        self.members[index].1.as_ref()
    }

    pub fn kill(&mut self, index: usize) {
        self.members[index].1 = None;
    }

    pub fn revive(&mut self, index: usize) -> Result<()> {
        let (command, process) = &mut self.members[index];
        *process = Some(Process::spawn(command, &self.folder.path().join("log"))?);
        Ok(())
    }

    /// What etcdctl prints. Files are in the cluster's folder.
    pub fn control(&self, arguments: &[&str]) -> Result<String> {
        self.control_at(&self.urls[0], arguments)
    }

    fn control_at(&self, url: &str, arguments: &[&str]) -> Result<String> {
        self.run(tools::ETCD.command("etcdctl")?.args(["--endpoints", url, "--command-timeout=60s"]).args(arguments))
    }

    fn run(&self, command: &mut Command) -> Result<String> {
        let output = command.current_dir(&self.folder).output()?;
        ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    pub fn revision(&self) -> Result<i64> {
        self.revision_at(&self.urls[0])
    }

    fn revision_at(&self, url: &str) -> Result<i64> {
        let reply = crdplane_object::json::parse(self.control_at(url, &["get", "any", "-w", "json"])?.as_bytes())?;
        reply["header"]["revision"].as_i64().context("etcd named no revision")
    }

    /// Restores a cluster of one member as etcd's manual advises for Kubernetes.
    pub fn restore_with_bump(&mut self, snapshot: &str) -> Result<()> {
        let (reached, program) = (self.revision()?, PathBuf::from(self.members[0].0.get_program()));
        self.kill(0);
        fs::remove_dir_all(self.folder.path().join("m0.etcd"))?;
        let peer = &self.peers[0];
        let member =
            ["--name=m0", &format!("--initial-cluster=m0={peer}"), &format!("--initial-advertise-peer-urls={peer}")];
        let restore = [&["snapshot", "restore", snapshot, "--data-dir=m0.etcd"], &member[..]].concat();
        if program == oldest()? {
            // This version has no such flags. So writes and a compaction do the same, where no replica sees them.
            self.control(&restore)?;
            let aside = format!("http://127.0.0.1:{}", free_port()?);
            let mut command = Command::new(program);
            command.current_dir(&self.folder).args(member).args(["--listen-peer-urls", peer]);
            command.args(["--listen-client-urls", &aside, "--advertise-client-urls", &aside]);
            let _aside = Process::spawn(&mut command, &self.folder.path().join("log"))?;
            project::wait_until("the revision is bumped", || {
                Ok(self.control_at(&aside, &["put", "bump", "1"]).is_ok() && self.revision_at(&aside)? > reached + 10)
            })?;
            self.control_at(&aside, &["compact", "--physical", &self.revision_at(&aside)?.to_string()])?;
        } else {
            let mut utility = Command::new(built("etcdutl", "go.etcd.io/etcd/etcdutl/v3")?);
            self.run(utility.args(restore).args(["--bump-revision=1000000000", "--mark-compacted"]))?;
        }
        self.revive(0)
    }
}
