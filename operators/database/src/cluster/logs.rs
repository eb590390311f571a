//! The instances' logs. PostgreSQL starts a new file by size and age, and we drop the old ones.

use std::fs::{File, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use super::{Cluster, Instance};
use crate::error::{Doing, Error, Result};
use crate::host::files;

const FILES_PER_INSTANCE: usize = 10;
const START_LOG_BYTES: u64 = 1 << 20;

impl Cluster<'_> {
    pub(super) fn log_folder(&self) -> PathBuf {
        self.workspace.folder.join("logs")
    }

    pub fn drop_old_logs(&self) -> Result<()> {
        for &id in &self.record.members {
            self.instance(id).logs()?.iter().rev().skip(FILES_PER_INSTANCE).try_for_each(|old| files::remove(old))?;
        }
        Ok(())
    }
}

impl Instance<'_> {
    /// Oldest first.
    fn logs(&self) -> Result<Vec<PathBuf>> {
        let (all, start) = (files::list(&self.cluster.log_folder())?, format!("{}-", self.label()));
        Ok(all.into_iter().filter(|log| files::name(log).starts_with(&start)).collect())
    }

    /// Takes what a server says before it has opened its own log.
    pub(super) fn open_start_log(&self) -> Result<File> {
        let path = self.own_file("log");
        if self.member.is_none() {
            files::remove(&path)?;
        } else if path.metadata().is_ok_and(|file| file.len() > START_LOG_BYTES) {
            files::rename(&path, &self.own_file("log.old"))?;
        }
        OpenOptions::new().create(true).append(true).mode(0o600).open(&path).doing("open", &path)
    }

    /// For a server that has ended by itself: the end of the log that it wrote last.
    pub(super) fn last_words(&self) -> Error {
        let logs = [self.own_file("log")].into_iter().chain(self.logs().unwrap_or_default().pop());
        let last = logs.max_by_key(|log| log.metadata().and_then(|file| file.modified()).ok());
        Error::Program { program: "postgres".to_owned(), output: files::tail(&last.unwrap_or_default()) }
    }
}
