//! The operator's process, and that of a test.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::error::Error;

const SHOWN_OUTPUT_BYTES: usize = 16 * 1024;

/// A program with all that it starts. It ends when this is dropped.
#[derive(Debug)]
pub struct Process {
    command: Vec<OsString>,
    kubeconfig: PathBuf,
    log: PathBuf,
    child: Option<Child>,
}

impl Process {
    pub fn new(command: Vec<OsString>, kubeconfig: &Path, log: PathBuf) -> Self {
        Self { command, kubeconfig: kubeconfig.to_owned(), log, child: None }
    }

    pub fn start(&mut self) -> Result<(), Error> {
        let Some((program, arguments)) = self.command.split_first() else { return Ok(()) };
        let log = File::options().create(true).append(true).open(&self.log)?;
        let mut command = Command::new(program);
        command.args(arguments).env("KUBECONFIG", &self.kubeconfig).process_group(0);
        // With these, some clients would take the cluster that crdplane itself runs in.
        command.env_remove("KUBERNETES_SERVICE_HOST").env_remove("KUBERNETES_SERVICE_PORT");
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        self.child =
            Some(command.spawn().map_err(|source| Error::Spawn { program: program.display().to_string(), source })?);
        Ok(())
    }

    pub fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            // These fail only if it has ended already.
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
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

    /// Adds a line of ours to its output.
    pub fn remark(&self, line: &str) {
        let _ = File::options().append(true).open(&self.log).and_then(|mut log| writeln!(log, "--- {line}"));
    }

    /// The end of it.
    pub fn output(&self) -> String {
        let output = std::fs::read(&self.log).unwrap_or_default();
        String::from_utf8_lossy(&output[output.len().saturating_sub(SHOWN_OUTPUT_BYTES)..]).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
