use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process_group};

use super::files;
use crate::error::{Doing, Error, Result};

/// A folder in which only we are at work.
///
/// The lock also keeps out a leader that has lost its Lease and does not know it yet. A program that we run inherits
/// it, so if the operator is killed, the next one waits for that program to finish and does not pull its files away.
pub struct Workspace {
    pub folder: PathBuf,
    lock: File,
}

impl Workspace {
    /// The folder must exist: if it has just gone, so may its volume have.
    pub fn lock(folder: PathBuf) -> Result<Self> {
        let lock = files::create(&folder.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { folder, lock }),
            Err(TryLockError::WouldBlock) => Err(Error::Busy(folder.display().to_string())),
            Err(TryLockError::Error(error)) => Err(error).doing("lock", &folder),
        }
    }

    /// Runs a program to its end, and returns what it printed.
    pub async fn run(&self, command: &mut Command) -> Result<String> {
        self.run_with(command, None, None).await
    }

    /// A program that is given `input` does not hold the lock, which travels as standard input.
    pub async fn run_with(&self, command: &mut Command, input: Option<File>, output: Option<File>) -> Result<String> {
        self.supervise(command, input, output, std::future::pending()).await
    }

    /// Kills the program, and its children, if `give_up` comes first.
    pub async fn run_until(&self, command: &mut Command, give_up: impl Future<Output = ()>) -> Result<String> {
        self.supervise(command, None, None, give_up).await
    }

    async fn supervise(
        &self,
        command: &mut Command,
        input: Option<File>,
        output: Option<File>,
        give_up: impl Future<Output = ()>,
    ) -> Result<String> {
        let program = PathBuf::from(command.get_program());
        let name = program.file_name().map(Path::new).unwrap_or(&program);
        // A file and not a pipe, so that the program outlives us.
        let log_path = self.folder.join(name).with_extension("log");
        let log = files::create(&log_path)?;
        command.stdin(input.map_or_else(|| self.lock.try_clone(), Ok).doing("share the lock of", &self.folder)?);
        command.stdout(output.map_or_else(|| log.try_clone(), Ok).doing("share", &log_path)?).stderr(log);
        let mut command = tokio::process::Command::from(std::mem::replace(command, Command::new(&program)));
        let mut child = command.spawn().doing("run", &program)?;
        tokio::select! {
            _ = child.wait() => {}
            () = give_up => {
                if let Some(group) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
                    kill_process_group(group, Signal::KILL).ok();
                }
            }
        }
        let status = child.wait().await.doing("run", &program)?;
        if !status.success() {
            let output = format!("{} ({status})", files::tail(&log_path));
            return Err(Error::Program { program: name.display().to_string(), output });
        }
        Ok(String::from_utf8_lossy(&std::fs::read(&log_path).doing("read", &log_path)?).into_owned())
    }
}
