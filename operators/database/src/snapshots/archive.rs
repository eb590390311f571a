//! The archived log. PostgreSQL fills it, so it stays whole while the operator is down.
//!
//! A Backup subscribes with a link, `archives/MAJOR/BACKUP` in the database's folder.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{Doing, Error, Result};
use crate::host::{Host, files};
use crate::plan::backups::{self, Snapshot};
use crate::record::Record;
use crate::sql::Socket;
use crate::wal::{self, SEGMENT_BYTES, Segment};

const LOGS: &str = "log";
const LINKS: &str = "archives";
const SCRIPT: &str = "archive.sh";
const FLUSH_PATIENCE: Duration = Duration::from_secs(120);

/// PostgreSQL's `archive_command` for the database in this folder.
pub fn command(database: &Path, major: u16) -> String {
    format!("sh {0}/{SCRIPT} {0}/{LINKS}/{major} %p %f", database.display())
}

pub fn install_script(database: &Path) -> Result<()> {
    files::replace(&database.join(SCRIPT), include_bytes!("archive.sh"), 0o644)
}

/// The links of all Backups. Each has its Backup's name.
pub fn links(database: &Path) -> Result<Vec<PathBuf>> {
    files::list_two_deep(&database.join(LINKS))
}

pub fn unsubscribe(database: &Path, backup: &str) -> Result<()> {
    links(database)?.iter().filter(|link| files::name(link) == backup).try_for_each(|link| files::remove(link))
}

/// Commits an empty transaction. A recovery only knows that it has reached a time when it meets a later commit.
pub async fn mark_time(primary: Socket<'_>) -> Result<()> {
    primary.ask("SELECT set_config('synchronous_commit', 'local', true), txid_current()").await.map(drop)
}

/// One Backup's archive of the log that a database writes now.
pub struct Archive<'a> {
    pub host: &'a Host,
    pub source: &'a Record,
    /// The database's folder.
    pub database: &'a Path,
    /// The Backup's folder.
    pub backup: &'a Path,
}

impl Archive<'_> {
    fn log_name(&self) -> String {
        backups::log_name(&self.source.tag, self.source.version)
    }

    fn folder(&self) -> PathBuf {
        self.backup.join(LOGS).join(self.log_name())
    }

    fn link(&self) -> PathBuf {
        self.database.join(LINKS).join(self.source.version.major.to_string()).join(files::name(self.backup))
    }

    /// Whether this log continues any of the snapshots.
    pub fn continues(&self, snapshots: &[Snapshot]) -> bool {
        backups::needed_from(snapshots, &self.log_name()).is_some()
    }

    /// Has the database archive here from now on.
    pub fn open(&self) -> Result<()> {
        self.host.make_private_folder(&self.folder())?;
        files::link(&self.folder(), &self.link())
    }

    /// Drops all log that none of the Backup's `snapshots` needs.
    pub(super) fn trim(&self, snapshots: &[Snapshot]) -> Result<()> {
        if !self.continues(snapshots) {
            unsubscribe(self.database, files::name(self.backup))?;
        }
        for log in files::list(&self.backup.join(LOGS))? {
            let Some(first) = backups::needed_from(snapshots, files::name(&log)) else {
                files::remove(&log)?;
                continue;
            };
            let mut old = files::list(&log)?.into_iter().filter(|file| segment(file).is_some_and(|one| one < first));
            old.try_for_each(|file| files::remove(&file))?;
        }
        Ok(())
    }

    /// Fails if the primary's last attempt to archive did.
    pub async fn check(&self) -> Result<()> {
        const QUERY: &str = "SELECT (SELECT last_failed_wal FROM pg_stat_archiver
                                     WHERE last_failed_time > coalesce(last_archived_time, '-infinity'))";
        match self.source.primary_socket(self.host).ask(QUERY).await?.try_get::<_, Option<&str>>(0)? {
            Some(file) => Err(Error::Refused(format!("the primary cannot archive {file}; its log says why"))),
            None => Ok(()),
        }
    }

    /// Brings the archive up to this moment, if it is the one that continues `snapshot`.
    pub async fn flush(&self, snapshot: &Snapshot) -> Result<()> {
        if !self.link().exists() || !self.continues(std::slice::from_ref(snapshot)) {
            return Ok(());
        }
        let primary = self.source.primary_socket(self.host);
        mark_time(primary).await?;
        let end = primary.ask("SELECT (pg_switch_wal() - '0/1')::int8").await?.try_get::<_, i64>(0)?;
        let (last, began) = (end.unsigned_abs() / SEGMENT_BYTES, Instant::now());
        while !segments(&self.folder())?.contains(&last) {
            if began.elapsed() > FLUSH_PATIENCE {
                return Err(Error::Timeout("the log to be archived"));
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    }
}

/// Of an archived file, or of a draft that a killed instance left.
fn segment(file: &Path) -> Option<Segment> {
    Some(wal::parse_file_name(file.file_stem()?.to_str()?)?.1)
}

fn archived(log: &Path) -> Result<impl Iterator<Item = PathBuf>> {
    Ok(files::list(log)?.into_iter().filter(|file| file.extension().is_some_and(|extension| extension == "gz")))
}

fn segments(log: &Path) -> Result<BTreeSet<Segment>> {
    Ok(archived(log)?.filter_map(|file| segment(&file)).collect())
}

/// The archived log from a snapshot onwards.
pub struct Sequel {
    log: PathBuf,
    first: Segment,
}

impl Sequel {
    pub fn of(backup: &Path, snapshot: &Snapshot) -> Result<Self> {
        let (name, contents) = snapshot.log_name().zip(snapshot.contents.as_ref()).ok_or(backups::Unfit::NoLog)?;
        Ok(Self { log: files::join_names(backup, &[LOGS, &name])?, first: contents.first_segment })
    }

    /// PostgreSQL would take a gap for the end of the log.
    pub fn ensure_whole(&self) -> Result<()> {
        let segments = segments(&self.log)?;
        if !self.log.exists() || segments.last() > Some(&backups::first_missing(&segments, self.first)) {
            return Err(Error::Refused(format!("a part of the log in {} is missing", self.log.display())));
        }
        Ok(())
    }

    /// Copies it to where PostgreSQL can read it, and returns the `restore_command`.
    pub fn provide(&self, host: &Host, folder: &Path) -> Result<String> {
        files::remove(folder)?;
        files::make_folder(folder)?;
        for file in archived(&self.log)?.filter(|file| segment(file).is_none_or(|one| one >= self.first)) {
            host.give(File::open(&file).doing("open", &file)?, &folder.join(files::name(&file)))?;
        }
        // Status 1 means that there is no such file. One above 125 ends the recovery, as a damaged file must.
        Ok(format!("test -e {0}/%f.gz || exit 1; gzip -dc <{0}/%f.gz >%p || exit 255", folder.display()))
    }
}
