//! Creating, locking and opening the file.

use std::fmt::Display;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::ffi::SQLITE_IOERR_SHORT_READ;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::contents::Contents;
use super::receipt::{self, Receipt};
use super::rows::{self, Rows};
use super::{log, reseal};
use crate::{Durability, Error, FIRST_REVISION, FORMAT, Keyring, Object, OpenError, Revision};

/// "crdp", in the header of every store.
const APPLICATION_ID: u32 = 0x6372_6470;
pub(super) const PAGE_BYTES: usize = 8192;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    /// It has no sums and no receipt.
    First,
    Current,
}

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Store(Durability),
    /// It has no write-ahead log, so it is one file and can be read from a read-only disk.
    Snapshot,
}

pub(super) fn sibling(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A store holds Secrets, so only its owner may read it. SQLite gives its own files the mode of the main one.
pub(super) fn private() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600).write(true).create(true);
    options
}

/// Makes this process the only writer until the result is dropped or the process ends.
pub(crate) fn lock(path: &Path) -> Result<File, OpenError> {
    let made = fs::DirBuilder::new().mode(0o700).recursive(true).create(folder(path));
    let file = made.and_then(|()| private().open(sibling(path, ".lock")));
    let file = file.map_err(|error| unavailable(path, error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(OpenError::InUse(path.into())),
        Err(TryLockError::Error(error)) => Err(unavailable(path, error)),
    }
}

/// What remains of a store is reported: SQLite would start an empty one and discard the log.
pub(crate) fn exists(path: &Path) -> Result<bool, OpenError> {
    match fs::metadata(path) {
        Ok(file) if file.len() == 0 => Err(damaged(path, "the file is empty")),
        Ok(_) => Ok(true),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(unavailable(path, error)),
        Err(_) if sibling(path, "-wal").exists() => Err(damaged(path, "its log is there, but the file is missing")),
        Err(_) => Ok(false),
    }
}

/// Builds a file beside `path` and renames it, so that a crash leaves all of it or nothing. No file is replaced.
///
/// The objects are in the order of their revisions, of which none exceeds `revision`.
pub(crate) fn create(
    path: &Path,
    purpose: Purpose,
    objects: &[Arc<Object>],
    revision: Revision,
    keyring: &Keyring,
) -> Result<(), OpenError> {
    let build = || -> Result<(), Box<dyn std::error::Error>> {
        let draft = tempfile::NamedTempFile::new_in(folder(path))?;
        let connection = connect(draft.path(), Access::Write)?;
        connection.execute_batch(&format!(
            "PRAGMA page_size = {PAGE_BYTES}; PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; BEGIN;
             PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; {}",
            rows::SCHEMA
        ))?;
        if let fingerprint @ [_, ..] = &keyring.fingerprint()[..] {
            reseal::record(&connection, fingerprint)?;
        }
        let mut contents = Contents { keyring: keyring.clone(), ..Contents::default() };
        let mut rows = Rows::new(&connection, &mut contents)?;
        objects.iter().try_for_each(|object| rows.insert(object))?;
        rows.mark_file(revision)?;
        drop(rows);
        connection.execute_batch("COMMIT")?;
        if purpose != Purpose::Snapshot {
            connection.execute_batch("PRAGMA journal_mode = WAL")?;
        }
        connection.close().map_err(|(_, error)| error)?;
        let sync = || draft.as_file().sync_all();
        match purpose {
            Purpose::Snapshot => sync()?,
            Purpose::Store(Durability::Unsynced) => Receipt::create(path, FIRST_REVISION, Durability::Unsynced)?,
            // A first start waits for both syncs, and the file system can make them one.
            Purpose::Store(Durability::Synced) => thread::scope(|scope| {
                let synced = thread::Builder::new().spawn_scoped(scope, sync)?;
                Receipt::create(path, FIRST_REVISION, Durability::Synced)?;
                synced.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })?,
        }
        // SQLite syncs the folder, and so this name, along with the first commit.
        draft.persist_noclobber(path)?;
        Ok(())
    };
    build().map_err(|error| unavailable(path, error))
}

pub(crate) fn sync_folder(path: &Path) -> Result<(), OpenError> {
    File::open(folder(path)).and_then(|folder| folder.sync_all()).map_err(|error| unavailable(path, error))
}

pub(crate) fn connect(path: &Path, access: Access) -> rusqlite::Result<Connection> {
    let access = match access {
        Access::Read => OpenFlags::SQLITE_OPEN_READ_ONLY,
        Access::Write => OpenFlags::SQLITE_OPEN_READ_WRITE,
    };
    // A leading dot keeps SQLite from reading a relative path as a URI or as `:memory:`.
    Connection::open_with_flags(Path::new(".").join(path), access | OpenFlags::SQLITE_OPEN_NO_MUTEX)
}

/// Connects to a store or a snapshot. Closing the connection leaves the files as they are.
pub(crate) fn open(path: &Path, access: Access) -> Result<(Connection, Format), OpenError> {
    let identify = || {
        let connection = connect(path, access)?;
        connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let header = |field| connection.pragma_query_value(None, field, |row| row.get::<_, u32>(0));
        Ok((header("application_id")?, header("user_version")?, connection))
    };
    match identify().map_err(|error| open_error(path, error))? {
        (APPLICATION_ID, 1, connection) => Ok((connection, Format::First)),
        (APPLICATION_ID, found, connection) if found == u32::from(FORMAT) => Ok((connection, Format::Current)),
        (APPLICATION_ID, found @ 1.., _) => Err(OpenError::NewerFormat { place: path.display().to_string(), found }),
        _ => Err(damaged(path, "it has another program's header")),
    }
}

pub(crate) fn is_snapshot(connection: &Connection) -> rusqlite::Result<bool> {
    connection.pragma_query_value(None, "journal_mode", |row| Ok(row.get::<_, String>(0)? != "wal"))
}

/// Opens the store, or a new one, in the current format. One that lacks an acknowledged write is left as it is.
pub(super) fn open_for_writing(
    path: &Path,
    durability: Durability,
    keyring: &Keyring,
) -> Result<(Connection, Contents, Receipt), OpenError> {
    if !exists(path)? {
        if Receipt::read(path).is_ok_and(|acknowledged| acknowledged > FIRST_REVISION) {
            return Err(damaged(path, "its receipt is there, but the file is missing"));
        }
        create(path, Purpose::Store(durability), &[], FIRST_REVISION, keyring)?;
    }
    let (connection, format) = open(path, Access::Write)?;
    if is_snapshot(&connection).map_err(|error| open_error(path, error))? {
        return Err(OpenError::IsSnapshot(path.into()));
    }
    let prepare = || -> Result<_, Error> {
        let synchronous = if durability == Durability::Synced { "FULL" } else { "OFF" };
        connection.execute_batch(&format!(
            "PRAGMA synchronous = {synchronous}; PRAGMA fullfsync = ON; PRAGMA cache_size = -1024;
             PRAGMA journal_size_limit = 16777216"
        ))?;
        let mut contents = Contents::read(&connection, format, keyring)?;
        let acknowledged = acknowledged(path, format)?;
        receipt::check(contents.revision, acknowledged)?;
        log::check(&connection, path, format)?;
        if format == Format::First {
            Receipt::create(path, contents.revision, durability)?;
            rows::upgrade(&connection, &mut contents)?;
        }
        reseal::bring_in_step(&connection, &contents)?;
        let mut receipt = Receipt::open(path)?;
        // A write that a crash kept from being acknowledged is about to be served.
        if contents.revision > acknowledged {
            receipt.record(contents.revision)?;
        }
        Ok((contents, receipt))
    };
    let (contents, receipt) = prepare().map_err(|error| OpenError::at(path.display(), error))?;
    Ok((connection, contents, receipt))
}

/// The revision that the store must have reached. In format 1 it has a receipt only if an upgrade has begun.
pub(crate) fn acknowledged(path: &Path, format: Format) -> Result<Revision, Error> {
    Receipt::read(path).or_else(|error| if format == Format::First { Ok(0) } else { Err(error) })
}

/// Makes closing the connection move the log into the file.
pub(super) fn checkpoint_on_close(connection: &Connection) -> rusqlite::Result<()> {
    connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).map(drop)
}

/// Tells a fault of the machine, which may pass, from a fault in the file.
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        // SQLite reads the pages of a large value straight from the file, and does not call a missing end corruption.
        if error.sqlite_error().is_some_and(|error| error.extended_code.get() == SQLITE_IOERR_SHORT_READ) {
            return Self::Damaged("the file is cut short".into());
        }
        match error.sqlite_error_code() {
            None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) => {
                Self::Damaged(error.to_string())
            }
            Some(_) => Self::Unavailable(error.to_string()),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

pub(crate) fn open_error(path: &Path, error: rusqlite::Error) -> OpenError {
    OpenError::at(path.display(), error.into())
}

fn damaged(path: &Path, reason: &str) -> OpenError {
    OpenError::Damaged { place: path.display().to_string(), reason: reason.into() }
}

pub(crate) fn unavailable(path: &Path, reason: impl Display) -> OpenError {
    OpenError::Unavailable { place: path.display().to_string(), reason: reason.to_string() }
}
