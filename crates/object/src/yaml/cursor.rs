//! A place in a text, moved by characters and by lines.

use super::Error;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Mark {
    pub offset: usize,
    /// From zero, as is the column.
    pub line: usize,
    pub column: usize,
    /// How many characters come before.
    pub index: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub text: &'a str,
    pub mark: Mark,
}

/// YAML 1.1 has three line breaks beyond ASCII.
#[inline]
fn break_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'\r', b'\n', ..] | [0xC2, 0x85, ..] => 2,
        [b'\n' | b'\r', ..] => 1,
        [0xE2, 0x80, 0xA8 | 0xA9, ..] => 3,
        _ => 0,
    }
}

impl<'a> Cursor<'a> {
    #[inline]
    fn rest(&self, ahead: usize) -> &'a [u8] {
        self.text.as_bytes().get(self.mark.offset + ahead..).unwrap_or_default()
    }

    /// Zero at the end. The text has none of its own.
    #[inline]
    pub fn byte(&self, ahead: usize) -> u8 {
        self.rest(ahead).first().copied().unwrap_or(0)
    }

    pub fn is_at_blank(&self) -> bool {
        matches!(self.byte(0), b' ' | b'\t')
    }

    pub fn is_at_break(&self) -> bool {
        break_length(self.rest(0)) > 0
    }

    pub fn is_at_line_end(&self) -> bool {
        self.byte(0) == 0 || self.is_at_break()
    }

    /// Whether white space or the end comes after `ahead` bytes.
    #[inline]
    pub fn is_gap(&self, ahead: usize) -> bool {
        matches!(self.byte(ahead), 0 | b' ' | b'\t') || break_length(self.rest(ahead)) > 0
    }

    /// `---` or `...`.
    pub fn is_at_document_marker(&self) -> bool {
        self.mark.column == 0
            && matches!(self.rest(0), [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..])
            && self.is_gap(3)
    }

    /// Within a line.
    #[inline]
    pub fn skip(&mut self, bytes: usize) {
        for _ in 0..bytes {
            let starts_character = usize::from(self.byte(0) & 0xC0 != 0x80);
            self.mark.offset += 1;
            self.mark.column += starts_character;
            self.mark.index += starts_character;
        }
    }

    /// `goes_on` must hold at no line break, and not at the end.
    #[inline]
    pub fn take_while(&mut self, goes_on: impl Fn(&Self) -> bool) -> &'a str {
        let start = self.mark.offset;
        while goes_on(self) {
            self.skip(1);
        }
        self.since(start)
    }

    pub fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.mark.offset).unwrap_or_default()
    }

    pub fn take_blanks(&mut self) -> &'a str {
        self.take_while(Self::is_at_blank)
    }

    pub fn take_line(&mut self) -> &'a str {
        self.take_while(|at| !at.is_at_line_end())
    }

    pub fn take_name(&mut self) -> &'a str {
        self.take_while(|at| at.byte(0).is_ascii_alphanumeric() || matches!(at.byte(0), b'_' | b'-'))
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.byte(0) == byte;
        self.skip(usize::from(is_there));
        is_there
    }

    /// The line break that is here, as it counts in a scalar.
    pub fn take_break(&mut self) -> Option<&'a str> {
        let (Mark { offset, line, index, .. }, length) = (self.mark, break_length(self.rest(0)));
        if length == 0 {
            return None;
        }
        self.mark = Mark { offset: offset + length, line: line + 1, column: 0, index: index + 1 };
        Some(if length == 3 { self.since(offset) } else { "\n" })
    }

    /// After a directive, or the header of a block scalar.
    pub fn finish_line(&mut self) -> Result<(), Error> {
        self.take_blanks();
        if self.byte(0) == b'#' {
            self.take_line();
        }
        self.require(self.is_at_line_end(), "did not find expected comment or line break")?;
        self.take_break();
        Ok(())
    }

    pub fn require(&self, holds: bool, problem: &str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.error(problem)) }
    }

    #[cold]
    pub fn error(&self, problem: &str) -> Error {
        Error::in_token(self.mark, problem)
    }
}
