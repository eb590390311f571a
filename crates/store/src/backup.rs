//! Snapshots: a consistent copy of a store in one file, which restores to either back end.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

#[cfg(feature = "etcd")]
use crate::etcd::space::Space;
use crate::sqlite::contents::{self, Contents};
use crate::sqlite::file::{self, Access, Purpose};
use crate::sqlite::receipt::{self, Receipt};
use crate::{Durability, Error, EtcdConfig, Keyring, Object, OpenError, Revision};

/// A store that outlives its process.
#[derive(Clone, Debug)]
pub enum Location {
    /// The file, not its folder.
    Sqlite(PathBuf),
    Etcd(EtcdConfig),
}

/// Copies a store, which may be in use, to a new file. Returns how many objects it holds.
///
/// This and [`restore`] block on the disk, and hold all objects in memory. Both read and write with `keyring`.
pub async fn save(from: &Location, to: &Path, keyring: &Keyring) -> Result<usize, OpenError> {
    ensure_free(to)?;
    let (objects, revision) = match from {
        Location::Sqlite(path) => read(path, keyring)?,
        #[cfg(feature = "etcd")]
        Location::Etcd(config) => {
            let contents = Space::open(config, keyring, false).await?.contents().await;
            contents.map(|contents| (contents.objects, contents.revision)).map_err(|e| OpenError::at(config, e))?
        }
        #[cfg(not(feature = "etcd"))]
        Location::Etcd(_) => return Err(OpenError::BuiltWithoutEtcd),
    };
    write(to, Purpose::Snapshot, objects, revision, keyring)
}

/// Copies what can still be read of a damaged SQLite store to a new snapshot. Returns how many objects it holds.
pub fn salvage(from: &Path, to: &Path, keyring: &Keyring) -> Result<usize, OpenError> {
    ensure_free(to)?;
    let read = || contents::salvage(&file::connect(from, Access::Read)?, keyring);
    let objects = read().map_err(|error| match error {
        Error::Undecryptable(_) => OpenError::at(from.display(), error),
        _ => file::unavailable(from, error),
    })?;
    write(to, Purpose::Snapshot, objects, Receipt::read(from).unwrap_or(0), keyring)
}

fn ensure_free(path: &Path) -> Result<(), OpenError> {
    if path.is_symlink() || path.exists() { Err(OpenError::Occupied(path.display().to_string())) } else { Ok(()) }
}

/// Makes a new store from a snapshot, with revisions that no client has seen. Returns how many objects it holds.
pub async fn restore(from: &Path, to: &Location, keyring: &Keyring) -> Result<usize, OpenError> {
    let (objects, revision) = read(from, keyring)?;
    let floor = unused_after(revision, SystemTime::now());
    match to {
        Location::Sqlite(path) => {
            let _lock = file::lock(path)?;
            if file::exists(path)? {
                return Err(OpenError::Occupied(path.display().to_string()));
            }
            let renumbered = objects.iter().zip(floor + 1..).map(|(object, revision)| Arc::new(object.at(revision)));
            write(path, Purpose::Store(Durability::Synced), renumbered.collect(), floor, keyring)?;
        }
        #[cfg(feature = "etcd")]
        Location::Etcd(config) => Space::restore(config, keyring, &objects, floor).await?,
        #[cfg(not(feature = "etcd"))]
        Location::Etcd(_) => return Err(OpenError::BuiltWithoutEtcd),
    }
    Ok(objects.len())
}

/// A revision that the store cannot have reached since it was at `revision`.
///
/// The margin covers the writes after the snapshot. The clock, which runs faster than a store is written for long,
/// covers those after an earlier restore of the same snapshot.
fn unused_after(revision: Revision, now: SystemTime) -> Revision {
    const MARGIN: Revision = 1_000_000_000;
    const START_OF_2026: Duration = Duration::from_secs(1_767_225_600);
    const REVISIONS_A_SECOND: f64 = 10_000.0;
    let elapsed = now.duration_since(SystemTime::UNIX_EPOCH + START_OF_2026).unwrap_or_default();
    MARGIN + revision.max((elapsed.as_secs_f64() * REVISIONS_A_SECOND) as Revision)
}

fn read(path: &Path, keyring: &Keyring) -> Result<(Vec<Arc<Object>>, Revision), OpenError> {
    if !file::exists(path)? {
        return Err(file::unavailable(path, "there is no such file"));
    }
    let (connection, format) = file::open(path, Access::Read)?;
    let read = || -> Result<_, Error> {
        // Read first, since a running server moves on.
        let acknowledged = if file::is_snapshot(&connection)? { 0 } else { file::acknowledged(path, format)? };
        // One transaction, so that all types are read at one revision.
        connection.execute_batch("BEGIN")?;
        let Contents { revision, types, .. } = Contents::read(&connection, format, keyring)?;
        receipt::check(revision, acknowledged)?;
        let mut objects = Vec::new();
        for (resource, stored) in types {
            objects.extend(contents::load(&connection, &resource, stored, keyring)?.objects);
        }
        objects.sort_unstable_by_key(|object| object.revision());
        Ok((objects, revision))
    };
    read().map_err(|error| OpenError::at(path.display(), error))
}

/// The file's revision is at least `floor`. Returns how many objects it holds.
fn write(
    path: &Path,
    purpose: Purpose,
    mut objects: Vec<Arc<Object>>,
    floor: Revision,
    keyring: &Keyring,
) -> Result<usize, OpenError> {
    objects.sort_unstable_by_key(|object| object.revision());
    file::create(path, purpose, &objects, objects.last().map_or(floor, |last| last.revision().max(floor)), keyring)?;
    file::sync_folder(path).map(|()| objects.len())
}
