//! The log's file and its rotation.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crdplane_object::time::{self, Timestamp};
use parking_lot::Mutex;

use crate::config::AuditLog;
use crate::error::Error;

pub struct LogFile {
    config: AuditLog,
    /// With its size; `None` for standard output.
    current: Option<Mutex<(File, u64)>>,
}

impl LogFile {
    pub fn open(config: &AuditLog) -> Result<Self, Error> {
        let current = (config.path != Path::new("-")).then(|| open(&config.path)).transpose();
        Ok(Self { current: current.map_err(Error::file(&config.path))?.map(Mutex::new), config: config.clone() })
    }

    /// A log that cannot be written does not stop the server, as in Kubernetes.
    pub fn append(&self, line: &[u8]) {
        let Some(current) = &self.current else {
            return report(io::stdout().write_all(line), "write");
        };
        let mut current = current.lock();
        if current.1 > 0 && current.1 + line.len() as u64 > self.config.max_bytes {
            report(self.rotate().map(|fresh| *current = fresh), "rotate");
            report(self.remove_old_files(), "prune");
        }
        current.1 += line.len() as u64;
        report(current.0.write_all(line), "write");
    }

    fn rotate(&self) -> io::Result<(File, u64)> {
        let (start, end) = self.name_around_time();
        let time = format!("{:.6}", Timestamp::now()).replace(':', "-");
        match fs::rename(&self.config.path, self.config.path.with_file_name(format!("{start}{time}{end}"))) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => open(&self.config.path),
        }
    }

    fn name_around_time(&self) -> (String, String) {
        let path = &self.config.path;
        let extension = path.extension().map(|extension| format!(".{}", extension.display()));
        (format!("{}-", path.file_stem().unwrap_or_default().display()), extension.unwrap_or_default())
    }

    /// Newest first. Only a name that holds a time of ours counts.
    fn rotated_files(&self) -> io::Result<Vec<(Timestamp, PathBuf)>> {
        let (start, end) = self.name_around_time();
        let time_of = |path: &Path| {
            let (date, clock) =
                path.file_name()?.to_str()?.strip_prefix(&start)?.strip_suffix(&end)?.split_once('T')?;
            time::parse(&format!("{date}T{}", clock.replace('-', ":")))
        };
        let folder = self.config.path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let paths = fs::read_dir(folder.unwrap_or(Path::new(".")))?.flatten().map(|entry| entry.path());
        let mut files: Vec<_> = paths.filter_map(|path| Some((time_of(&path)?, path))).collect();
        files.sort_by(|a, b| b.cmp(a));
        Ok(files)
    }

    fn remove_old_files(&self) -> io::Result<()> {
        for (rank, (time, path)) in self.rotated_files()?.into_iter().enumerate() {
            let age = Timestamp::now().duration_since(time).unsigned_abs();
            if self.config.max_files.is_some_and(|most| rank >= most)
                || self.config.max_age.is_some_and(|most| age > most)
            {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

fn open(path: &Path) -> io::Result<(File, u64)> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let file = OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
    let size = file.metadata()?.len();
    Ok((file, size))
}

fn report(outcome: io::Result<()>, attempt: &str) {
    if let Err(error) = outcome {
        tracing::error!(%error, "cannot {attempt} the audit log");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotation_keeps_the_newest_files_and_spares_strangers() {
        let folder = tempfile::tempdir().unwrap();
        let (path, stranger) = (folder.path().join("audit.log"), folder.path().join("audit-notes.log"));
        fs::write(&stranger, "mine").unwrap();
        let config =
            AuditLog { path: path.clone(), policy_file: None, max_bytes: 4, max_files: Some(2), max_age: None };
        let log = LogFile::open(&config).unwrap();
        (0..9).for_each(|number| log.append(format!("{number}\n").as_bytes()));
        let kept: Vec<_> =
            log.rotated_files().unwrap().iter().map(|(_, path)| fs::read_to_string(path).unwrap()).collect();
        assert_eq!(kept, ["6\n7\n", "4\n5\n"]);
        assert_eq!(fs::read_to_string(path).unwrap(), "8\n");
        assert!(stranger.exists());
    }
}
