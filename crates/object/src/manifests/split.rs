//! Cutting a stream between its documents, without parsing them.

use std::io::{self, BufRead};

use super::Chunk;
use crate::encoding::Encoding;

/// The pieces of a stream, cut where kubectl cuts it: so a broken document does not hide the next.
pub struct Chunks<R> {
    input: R,
    /// Unknown until the first read.
    encoding: Option<Encoding>,
    /// The start of the next piece, if it has been read already.
    carried: Vec<u8>,
    next_line: usize,
    /// The input has ended, or failed.
    is_over: bool,
}

impl<R: BufRead> Chunks<R> {
    pub const fn new(input: R) -> Self {
        Self { input, encoding: None, carried: Vec::new(), next_line: 1, is_over: false }
    }

    fn encoding(&mut self) -> io::Result<Encoding> {
        if let Some(encoding) = self.encoding {
            return Ok(encoding);
        }
        let (encoding, mark) = Encoding::detect(self.input.fill_buf()?);
        self.input.consume(mark);
        Ok(*self.encoding.insert(encoding))
    }

    fn read(&mut self) -> io::Result<Option<Chunk>> {
        let encoding = self.encoding()?;
        let mut bytes = std::mem::take(&mut self.carried);
        let first_line = self.next_line;
        // The first and the last byte that is no comment, marker or space.
        let mut content = None;
        let (mut start, mut bad_separator) = (0, None);
        loop {
            if start == bytes.len() {
                encoding.read_line(&mut self.input, &mut bytes)?;
                // kubectl ends the last line too, which shows in a block scalar.
                if start < bytes.len() && !bytes.ends_with(b"\n") {
                    bytes.push(b'\n');
                }
            }
            let line = &bytes[start..];
            let after_marker = line.strip_prefix(b"---");
            let starts_json = line.starts_with(b"{") && content == Some((b'{', b'}'));
            if line.is_empty() || content.is_some() && after_marker.is_some() || starts_json {
                self.is_over = line.is_empty();
                self.carried = bytes.split_off(start);
                return Ok(content.map(|_| Chunk::new(bytes, first_line, bad_separator)));
            }
            let text = after_marker.unwrap_or(line).trim_ascii();
            // A carriage return ends a comment, but to kubectl it does not end the line.
            if let (Some(first), Some(last)) = (text.first(), text.last())
                && (*first != b'#' || text.contains(&b'\r'))
            {
                content = Some((content.map_or(*first, |(first, _)| first), *last));
                bad_separator = bad_separator.or(after_marker.map(|_| start));
            }
            if after_marker.is_some() && bad_separator.is_none() {
                bytes[start..start + 3].fill(b' ');
            }
            start = bytes.len();
            self.next_line += 1;
        }
    }
}

impl<R: BufRead> Iterator for Chunks<R> {
    type Item = io::Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = if self.is_over { Ok(None) } else { self.read() };
        self.is_over |= next.is_err();
        next.transpose()
    }
}
