//! A command's process, and the file that takes its output.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;

use crdplane_node::Network;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::TempDir;

use crate::error::Error;

const SHOWN_OUTPUT_BYTES: usize = 16 * 1024;

#[derive(Clone)]
pub struct Log {
    pub file: Arc<File>,
    path: PathBuf,
}

impl Log {
    pub fn create(path: PathBuf) -> io::Result<Self> {
        Ok(Self { file: File::options().create(true).append(true).open(&path)?.into(), path })
    }

    /// Adds a line of ours.
    pub fn remark(&self, line: &str) {
        let _ = self.file.as_ref().write_all(format!("--- {line}\n").as_bytes());
    }

    pub fn tail(&self) -> String {
        let output = std::fs::read(&self.path).unwrap_or_default();
        String::from_utf8_lossy(&output[output.len().saturating_sub(SHOWN_OUTPUT_BYTES)..]).into_owned()
    }
}

/// A wrapper such as `timeout` leaves the process group. Only Linux tells these.
fn descendants(parent: Pid) -> Vec<Pid> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero())).into_iter().flatten().flatten();
    let listed: String =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect();
    let children = listed.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?));
    children.flat_map(|child| descendants(child).into_iter().chain([child])).collect()
}

/// A program with all that it starts. It ends when this is dropped.
pub struct Process {
    pub network: Option<Network>,
    /// For the files that it keeps from one start to the next.
    pub own_folder: Option<TempDir>,
    command: Vec<OsString>,
    kubeconfig: PathBuf,
    log: Log,
    child: Option<Child>,
}

impl Process {
    pub fn new(command: Vec<OsString>, kubeconfig: &Path, log: Log) -> Self {
        Self { network: None, own_folder: None, command, kubeconfig: kubeconfig.to_owned(), log, child: None }
    }

    pub fn start(&mut self) -> Result<(), Error> {
        let Some((program, arguments)) = self.command.split_first() else { return Ok(()) };
        let mut command = match &self.network {
            Some(network) => network.command(program)?,
            None => Command::new(program),
        };
        command.args(arguments).env("KUBECONFIG", &self.kubeconfig).process_group(0);
        command.envs(self.own_folder.iter().map(|folder| ("CRDPLANE_RUN_DIR", folder.path())));
        // With these, some clients would take the cluster that crdplane itself runs in.
        command.env_remove("KUBERNETES_SERVICE_HOST").env_remove("KUBERNETES_SERVICE_PORT");
        command.stdin(Stdio::null()).stdout(self.log.file.try_clone()?).stderr(self.log.file.try_clone()?);
        self.child =
            Some(command.spawn().map_err(|source| Error::Spawn { program: program.display().to_string(), source })?);
        Ok(())
    }

    pub fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            let leader = Pid::from_child(&child);
            // These fail only if it has ended already. It is stopped first, since a death orphans its children.
            let _ = kill_process_group(leader, Signal::STOP);
            for descendant in descendants(leader) {
                let _ = kill_process(descendant, Signal::KILL);
            }
            let _ = kill_process_group(leader, Signal::KILL);
            let _ = child.wait();
        }
    }

    /// How it ended, if it has done so by itself.
    pub fn exit(&mut self) -> Option<ExitStatus> {
        let status = self.child.as_mut()?.try_wait().ok()??;
        self.kill();
        Some(status)
    }

    pub const fn is_running(&self) -> bool {
        self.child.is_some()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
