//! Files that hold keys.

use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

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

/// A [`write_private`] whose syncs overlap other work. Dropping it waits too, so that no half-written file is left.
#[derive(Default)]
pub struct Saving(Option<JoinHandle<Result<(), Error>>>);

impl Saving {
    pub fn begin(path: PathBuf, content: String, keep: Keep) -> Result<Self, Error> {
        let target = path.clone();
        let thread = thread::Builder::new().spawn(move || write_private(&target, content.as_bytes(), keep));
        thread.map(Some).map(Self).map_err(Error::file(&path))
    }

    pub fn finish(mut self) -> Result<(), Error> {
        self.0.take().map_or(Ok(()), |thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl Drop for Saving {
    fn drop(&mut self) {
        drop(self.0.take().map(JoinHandle::join));
    }
}
