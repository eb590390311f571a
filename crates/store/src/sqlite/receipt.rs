//! A small file beside the store with the latest revision that was acknowledged.
//!
//! SQLite reads its log up to the first frame that is damaged or missing, and takes that for the end. The receipt shows
//! that there was more. It is written after each commit and not synced: it may lag after a power failure, but is never
//! ahead.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::file::{private, sibling};
use crate::{Durability, Error, Revision};

/// A revision and its CRC-32. The file has two, written in turn, so that a failed write leaves one whole.
const SLOT_BYTES: usize = 12;

pub(crate) struct Receipt {
    file: File,
    next_slot: u64,
}

fn path_beside(store: &Path) -> PathBuf {
    sibling(store, "-receipt")
}

fn encode(revision: Revision) -> [u8; SLOT_BYTES] {
    let (mut slot, number) = ([0; SLOT_BYTES], revision.to_le_bytes());
    slot[..number.len()].copy_from_slice(&number);
    slot[number.len()..].copy_from_slice(&crc32fast::hash(&number).to_le_bytes());
    slot
}

fn decode(slot: &[u8]) -> Option<Revision> {
    Some(Revision::from_le_bytes(*slot.first_chunk()?)).filter(|&revision| encode(revision) == slot)
}

impl Receipt {
    /// The revision that the store must have reached.
    pub fn read(store: &Path) -> Result<Revision, Error> {
        let path = path_beside(store);
        let damaged = |state| Error::Damaged(format!("{} {state}, so writes may be missing", path.display()));
        let bytes = fs::read(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => damaged("is not there"),
            _ => Error::Unavailable(format!("{}: {error}", path.display())),
        })?;
        let latest = bytes.chunks(SLOT_BYTES).filter_map(decode).max();
        latest.filter(|_| bytes.len() == 2 * SLOT_BYTES).ok_or_else(|| damaged("cannot be read"))
    }

    /// Must come before the store that it vouches for.
    pub fn create(store: &Path, revision: Revision, durability: Durability) -> io::Result<()> {
        let mut file = private().truncate(true).open(path_beside(store))?;
        file.write_all([encode(revision); 2].as_flattened())?;
        if durability == Durability::Synced { file.sync_all() } else { Ok(()) }
    }

    pub fn open(store: &Path) -> io::Result<Self> {
        let (file, mut first) = (private().read(true).open(path_beside(store))?, [0; SLOT_BYTES]);
        file.read_exact_at(&mut first, 0)?;
        // If one slot is torn, the other must stay until that one is whole again.
        Ok(Self { file, next_slot: decode(&first).is_some().into() })
    }

    pub fn record(&mut self, revision: Revision) -> io::Result<()> {
        self.file.write_all_at(&encode(revision), self.next_slot * SLOT_BYTES as u64)?;
        self.next_slot ^= 1;
        Ok(())
    }
}

/// Fails if a store at `revision` lacks what was `acknowledged`.
pub(crate) fn check(revision: Revision, acknowledged: Revision) -> Result<(), Error> {
    if revision < acknowledged {
        let reason = format!("it ends at resourceVersion {revision}, but {acknowledged} was acknowledged");
        return Err(Error::Damaged(reason));
    }
    Ok(())
}
