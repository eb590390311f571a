//! A Backup's folder. It is all that a restore needs, on this host or another.
//!
//! ```text
//! NAMESPACE/DATABASE/BACKUP/
//!     TIME-VERSION/snapshot.json     what the snapshot holds
//!     TIME-VERSION/base/             the physical copy, as pg_basebackup writes it
//!     TIME-VERSION/roles.sql  N.dump the logical copy: the roles, and each database
//!     TIME-VERSION.dump              a snapshot that is only a dump of the database `app`
//!     log/DATA-ID-MAJOR/             the archived log
//!     draft/                         a snapshot that is being taken or erased
//! ```
//!
//! A snapshot gets its real name only when it has been verified.

pub mod archive;
pub mod base;
mod take;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Seek;
use std::path::{Path, PathBuf};

pub use self::take::take;
use crate::error::{Doing, Error, Result};
use crate::host::files;
use crate::plan::backups::Snapshot;
use crate::version::Version;

const CONTENTS: &str = "snapshot.json";
pub const ROLES: &str = "roles.sql";

pub fn dump_name(index: usize) -> String {
    format!("{index}.dump")
}

/// Oldest first.
pub fn list(folder: &Path) -> Result<Vec<Snapshot>> {
    let mut all = Vec::new();
    for path in files::list(folder)? {
        let (file, dump) = (files::name(&path), files::name(&path).strip_suffix(".dump"));
        let name = dump.unwrap_or(file);
        let Some(version) = name.split_once('-').and_then(|(_, version)| Version::parse(version)) else { continue };
        // One that is retired just now has no contents any more.
        let contents = if dump.is_some() { None } else { files::load(&path.join(CONTENTS))? };
        if dump.is_some() || contents.is_some() {
            all.push(Snapshot { name: name.to_owned(), version, contents });
        }
    }
    Ok(all)
}

/// The files of a snapshot that came from [`list`].
fn paths(folder: &Path, snapshot: &Snapshot) -> Result<Vec<PathBuf>> {
    let own = folder.join(&snapshot.name);
    if snapshot.contents.is_none() {
        return Ok(vec![folder.join(format!("{}.dump", snapshot.name))]);
    }
    let paths = [files::list(&own)?, files::list(&own.join(base::FOLDER))?].concat();
    Ok(paths.into_iter().filter(|path| path.is_file()).collect())
}

pub fn bytes(folder: &Path, snapshot: &Snapshot) -> Result<u64> {
    Ok(paths(folder, snapshot)?.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum())
}

/// A snapshot's files by name. Being open, they outlast its retirement, and PostgreSQL needs no right to read them.
pub struct Opened(BTreeMap<String, File>);

impl Opened {
    pub fn new(folder: &Path, snapshot: &Snapshot) -> Result<Self> {
        let open = |path: &PathBuf| {
            let name = if snapshot.contents.is_some() { files::name(path).to_owned() } else { dump_name(0) };
            Ok((name, File::open(path).doing("open", path)?))
        };
        paths(folder, snapshot)?.iter().map(open).collect::<Result<_>>().map(Self)
    }

    /// The file, from its start.
    pub fn file(&self, name: &str) -> Result<File> {
        let file = self.0.get(name).ok_or_else(|| Error::Refused(format!("the snapshot has no file {name}")))?;
        file.try_clone().and_then(|mut file| file.rewind().map(|()| file)).doing("read", Path::new(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_layouts_are_listed_and_drafts_are_not() {
        let folder = tempfile::tempdir().unwrap();
        let contents = r#"{"data_id": "a", "finished": "2026-02-01T00:00:01Z", "first_segment": 2, "databases": []}"#;
        for name in ["20260201T000000Z-15.18", "draft"] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
            std::fs::write(folder.path().join(name).join(CONTENTS), contents).unwrap();
        }
        std::fs::write(folder.path().join("20260101T000000Z-14.5.dump"), "PGDMP").unwrap();

        let [dump, whole] = list(folder.path()).unwrap().try_into().unwrap();
        assert_eq!((&*dump.name, dump.log_name()), ("20260101T000000Z-14.5", None));
        assert_eq!((&*whole.name, whole.log_name()), ("20260201T000000Z-15.18", Some("a-15".to_owned())));
        let file = Opened::new(folder.path(), &dump).unwrap().file(&dump_name(0)).unwrap();
        assert_eq!(std::io::read_to_string(file).unwrap(), "PGDMP");
    }
}
