//! Files that hold keys.

use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use crate::error::Error;

fn create_private_folder(path: &Path) -> Result<(), Error> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(Error::file(path))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// The file can be made again, so a crash may lose it.
    UntilCrash,
    Durably,
}

/// Writes a file that only its owner can read. Readers see all of it or nothing.
pub fn write_private(path: &Path, content: &[u8], keep: Keep) -> Result<(), Error> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    create_private_folder(folder)?;
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(content)?;
        if keep == Keep::Durably {
            file.as_file().sync_all()?;
        }
        file.persist(path)?;
        if keep == Keep::Durably { File::open(folder)?.sync_all() } else { Ok(()) }
    };
    write().map_err(Error::file(path))
}
