//! The compressed headers of a session's streams. `fuzz` compiles this file too, so it uses nothing else of the server.

use std::io;

use bytes::{Buf, Bytes};
use flate2::{Decompress, FlushDecompress};
use foldhash::HashMap;

/// What the protocol fixes as the history that compressed headers start from.
const DICTIONARY: &[u8] = include_bytes!("dictionary");
/// A zlib header, and the checksum of the dictionary.
const ZLIB_PREFIX: usize = 6;
const MAX_HEADER_BYTES: usize = 8 * 1024;

#[derive(Default)]
pub struct HeaderReader {
    /// `None` before the first headers.
    inflater: Option<Decompress>,
}

impl HeaderReader {
    /// The names are in lower case.
    pub fn read(&mut self, compressed: &[u8]) -> io::Result<HashMap<String, String>> {
        parse(self.inflate(compressed)?.into())
    }

    fn inflate(&mut self, mut compressed: &[u8]) -> io::Result<Vec<u8>> {
        let mut plain = Vec::with_capacity(MAX_HEADER_BYTES);
        let inflater = match &mut self.inflater {
            Some(inflater) => inflater,
            none => {
                // This inflater takes no dictionary, so that goes in as a block of stored data.
                let (inflater, length) = (none.insert(Decompress::new(false)), DICTIONARY.len() as u16);
                let block = [&[0][..], &length.to_le_bytes(), &(!length).to_le_bytes(), DICTIONARY].concat();
                inflater.decompress_vec(&block, &mut plain, FlushDecompress::Sync)?;
                plain.clear();
                compressed = compressed.get(ZLIB_PREFIX..).unwrap_or_default();
                inflater
            }
        };
        inflater.decompress_vec(compressed, &mut plain, FlushDecompress::Sync)?;
        Ok(plain)
    }
}

fn parse(mut block: Bytes) -> io::Result<HashMap<String, String>> {
    let count = block.try_get_u32()?;
    let mut text = || {
        let length = block.try_get_u32()? as usize;
        let bytes = (length <= block.len()).then(|| block.split_to(length)).ok_or(io::ErrorKind::UnexpectedEof)?;
        io::Result::Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    (0..count).map(|_| Ok((text()?.to_lowercase(), text()?))).collect()
}
