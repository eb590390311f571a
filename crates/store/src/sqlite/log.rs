//! Looks at the part of SQLite's write-ahead log that SQLite would discard.
//!
//! A crash tears only the last transaction. So a whole one after the place where SQLite stopped reading shows damage,
//! also where the [receipt](super::receipt) cannot: in format 1, and after a power failure.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rusqlite::Connection;

use super::file::{Format, PAGE_BYTES, sibling};
use crate::Error;

const HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: usize = 24;
const FRAME_BYTES: usize = FRAME_HEADER_BYTES + PAGE_BYTES;

type Checksum = [u32; 2];

pub(super) fn check(connection: &Connection, store: &Path, format: Format) -> Result<(), Error> {
    let accepted: u32 = connection.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| row.get(1))?;
    match File::open(sibling(store, "-wal")).and_then(|log| is_broken(&log, accepted.into(), format)) {
        Ok(true) => Err(Error::Damaged("its log is broken before the end".into())),
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error.into()),
        _ => Ok(()),
    }
}

fn is_broken(log: &File, accepted: u64, format: Format) -> io::Result<bool> {
    let mut header = [0; HEADER_BYTES];
    log.read_exact_at(&mut header, 0)?;
    let word = if header[3] & 1 == 1 { u32::from_be_bytes } else { u32::from_le_bytes };
    if checksum([0, 0], &header[..24], word) != stored_checksum(&header) {
        // A failing disk can tear the header of a log that begins anew. Only a receipt tells that from a loss.
        return Ok(format == Format::First);
    }
    let mut frame = vec![0; FRAME_BYTES];
    // Set while the frames since the last commit follow from it.
    let mut chain = None;
    for index in accepted.. {
        log.read_exact_at(&mut frame, HEADER_BYTES as u64 + index * FRAME_BYTES as u64)?;
        let (head, page) = frame.split_at(FRAME_HEADER_BYTES);
        // A frame from an earlier use of the file has two other salts. Damage changes one.
        if head[8..12] != header[16..20] && head[12..16] != header[20..24] {
            break;
        }
        let follows =
            |&before: &Checksum| checksum(checksum(before, &head[..8], word), page, word) == stored_checksum(head);
        let (is_whole, commits) = (chain.as_ref().is_some_and(follows), head[4..8] != [0; 4]);
        if is_whole && commits {
            return Ok(true);
        }
        chain = (is_whole || commits).then(|| stored_checksum(head));
    }
    Ok(false)
}

/// The last eight bytes of a header.
fn stored_checksum(header: &[u8]) -> Checksum {
    let words = header.as_chunks().0;
    [words[words.len() - 2], words[words.len() - 1]].map(u32::from_be_bytes)
}

fn checksum(start: Checksum, bytes: &[u8], word: fn([u8; 4]) -> u32) -> Checksum {
    bytes.as_chunks().0.as_chunks().0.iter().fold(start, |[first, second], &[left, right]| {
        let first = first.wrapping_add(word(left)).wrapping_add(second);
        [first, second.wrapping_add(word(right)).wrapping_add(first)]
    })
}
