//! Cutting a stream between its documents, without parsing them.

use std::io::{self, BufRead};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::Chunk;
use crate::encoding::Encoding;

static NEXT_MARKER: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n---"));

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

    /// Appends the whole lines that are buffered, up to one that starts with `---`.
    fn read_up_to_marker(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        let buffer = self.input.fill_buf()?;
        let last_break = || NEXT_MARKER.find(buffer).or_else(|| memchr::memrchr(b'\n', buffer));
        let length = if buffer.starts_with(b"---") { 0 } else { last_break().map_or(0, |at| at + 1) };
        self.is_over = buffer.is_empty();
        self.next_line += memchr::memchr_iter(b'\n', &buffer[..length]).count();
        bytes.extend_from_slice(&buffer[..length]);
        self.input.consume(length);
        Ok(())
    }

    fn read(&mut self) -> io::Result<Option<Chunk>> {
        let encoding = self.encoding()?;
        let mut bytes = std::mem::take(&mut self.carried);
        let first_line = self.next_line;
        // The first and the last byte that is no comment, marker or space.
        let mut content = None;
        let (mut start, mut bad_separator) = (0, None);
        loop {
            if start == bytes.len() && !self.is_over {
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
            // Only a marker ends YAML, so the lines before it need no look.
            if encoding == Encoding::Utf8 && content.is_some_and(|(first, _)| first != b'{') {
                self.read_up_to_marker(&mut bytes)?;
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

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;

    #[test]
    fn the_cuts_do_not_depend_on_where_the_buffer_ends() {
        let text = "# top\na: 1\nb: ---\n--\n---\nc: 2\n---\n--- # none\nd: |\n\n ---\n---\n{}\n{}\n---\ne: 3\nf: 4";
        let expected = [
            (1, "# top\na: 1\nb: ---\n--\n"),
            (5, "   \nc: 2\n"),
            (7, "   \n    # none\nd: |\n\n ---\n"),
            (12, "   \n{}\n"),
            (14, "{}\n"),
            (15, "   \ne: 3\nf: 4\n"),
        ];
        for capacity in 1..=text.len() {
            let chunks = Chunks::new(BufReader::with_capacity(capacity, text.as_bytes()));
            let chunks = chunks.collect::<io::Result<Vec<_>>>().unwrap();
            assert_eq!(Vec::from_iter(chunks.iter().map(|it| (it.first_line(), it.text()))), expected, "{capacity}");
        }
    }
}
