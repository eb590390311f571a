//! From text to tokens, in which indentation has become explicit starts and ends.
//!
//! The grammar is that of Kubernetes' parser, which is neither YAML 1.2's nor quite libyaml's. It is held to that
//! parser by `cargo xtask interop yaml`.

mod scalars;
mod tags;

use std::borrow::Cow;
use std::collections::VecDeque;

use super::Error;
use super::cursor::{Cursor, Mark};
use crate::json::MAX_DEPTH;

/// How far a key that has no `?` may start before its colon.
const MAX_KEY_CHARACTERS: usize = 1024;

#[derive(Debug, PartialEq)]
pub(super) enum Kind<'a> {
    Version {
        is_known: bool,
    },
    /// A handle, and what it stands for.
    TagPrefix(Box<(&'a str, String)>),
    DocumentStart,
    DocumentEnd,
    End,
    BlockList,
    BlockMap,
    BlockEnd,
    Dash,
    Key,
    Colon,
    /// One of `[]{},`.
    Flow(u8),
    Alias(&'a str),
    Anchor(&'a str),
    /// A handle, and the rest.
    Tag(Box<(&'a str, String)>),
    Plain(Cow<'a, str>),
    Quoted(String),
}

pub(super) struct Token<'a> {
    pub kind: Kind<'a>,
    pub start: Mark,
    pub end: usize,
}

/// A token that becomes a key if a colon follows on its line.
#[derive(Clone, Copy)]
struct Candidate {
    /// Its place among all tokens.
    number: usize,
    start: Mark,
    /// It stands where its mapping's keys do.
    must_be_key: bool,
    /// The tokens from it on wait until it is settled.
    holds_back: bool,
}

/// The outermost level, or a flow collection.
#[derive(Default)]
struct Level {
    candidate: Option<Candidate>,
    has_had_candidate: bool,
}

pub(super) struct Tokens<'a> {
    cursor: Cursor<'a>,
    ready: VecDeque<Token<'a>>,
    taken: usize,
    /// The columns of the open block collections.
    indents: Vec<usize>,
    level: Level,
    outer_levels: Vec<Level>,
    may_start_key: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let offset = text.len() - text.strip_prefix('\u{FEFF}').unwrap_or(text).len();
        Self {
            cursor: Cursor { text, mark: Mark { offset, ..Mark::default() } },
            ready: VecDeque::new(),
            taken: 0,
            indents: Vec::new(),
            level: Level::default(),
            outer_levels: Vec::new(),
            may_start_key: true,
        }
    }

    pub fn next(&mut self) -> Result<Token<'a>, Error> {
        loop {
            if !self.is_first_unsettled()?
                && let Some(token) = self.ready.pop_front()
            {
                self.taken += 1;
                return Ok(token);
            }
            self.scan()?;
        }
    }

    fn is_first_unsettled(&mut self) -> Result<bool, Error> {
        let is_first = |level: &&mut Level| level.candidate.is_some_and(|it| it.holds_back && it.number == self.taken);
        let first = self.outer_levels.iter_mut().chain([&mut self.level]).find(is_first);
        first.map_or(Ok(false), |level| level.expire(self.cursor.mark).map(|()| level.candidate.is_some()))
    }

    const fn is_in_flow(&self) -> bool {
        !self.outer_levels.is_empty()
    }

    fn push(&mut self, kind: Kind<'a>, start: Mark) {
        self.ready.push_back(Token { kind, start, end: self.cursor.mark.offset });
    }

    /// A token of `length` bytes that cannot be part of a key, and so settles the candidate.
    fn punctuation(&mut self, kind: Kind<'a>, length: usize, may_start_key: bool) -> Result<(), Error> {
        let start = self.cursor.mark;
        self.level.dismiss(start)?;
        self.may_start_key = may_start_key;
        self.cursor.skip(length);
        self.push(kind, start);
        Ok(())
    }

    fn note_candidate(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.may_start_key) {
            let start = self.cursor.mark;
            let must_be_key = !self.is_in_flow() && self.indents.last() == Some(&start.column);
            self.level.dismiss(start)?;
            let candidate = Candidate { number: self.taken + self.ready.len(), start, must_be_key, holds_back: true };
            self.level = Level { candidate: Some(candidate), has_had_candidate: true };
        }
        Ok(())
    }

    /// Starts a block collection at the `index` of the waiting tokens, if it is indented further than the open one.
    fn open_block(&mut self, kind: Kind<'a>, start: Mark, index: usize) {
        if !self.is_in_flow() && self.indents.last().is_none_or(|indent| *indent < start.column) {
            self.indents.push(start.column);
            self.ready.insert(index, Token { kind, start, end: start.offset });
        }
    }

    /// The same for a `-`, `?` or `:` that is the first thing of its entry.
    fn open_block_here(&mut self, kind: Kind<'a>, what: &str) -> Result<(), Error> {
        if !self.is_in_flow() && !self.may_start_key {
            return Err(self.cursor.error(&format!("{what} are not allowed in this context")));
        }
        self.open_block(kind, self.cursor.mark, self.ready.len());
        Ok(())
    }

    fn close_blocks(&mut self, from_column: usize) {
        while !self.is_in_flow() && self.indents.pop_if(|indent| *indent >= from_column).is_some() {
            self.push(Kind::BlockEnd, self.cursor.mark);
        }
    }

    fn skip_to_token(&mut self) {
        loop {
            let allows_tabs = self.is_in_flow() || !self.may_start_key;
            self.cursor.take_while(|at| at.byte(0) == b' ' || allows_tabs && at.byte(0) == b'\t');
            if self.cursor.byte(0) == b'#' {
                self.cursor.take_line();
            }
            if self.cursor.take_break().is_none() {
                return;
            }
            self.may_start_key |= !self.is_in_flow();
        }
    }

    fn scan(&mut self) -> Result<(), Error> {
        self.skip_to_token();
        let (start, first, is_in_flow) = (self.cursor.mark, self.cursor.byte(0), self.is_in_flow());
        let stands_alone = self.cursor.is_gap(1);
        self.close_blocks(start.column + 1);
        match first {
            0 => {
                self.cursor.mark = Mark { line: start.line + usize::from(start.column > 0), column: 0, ..start };
                self.close_blocks(0);
                self.punctuation(Kind::End, 0, false)
            }
            b'%' if start.column == 0 => {
                self.close_blocks(0);
                self.level.dismiss(start)?;
                self.may_start_key = false;
                tags::directive(&mut self.cursor).map(|kind| self.push(kind, start))
            }
            b'-' | b'.' if self.cursor.is_at_document_marker() => {
                self.close_blocks(0);
                self.punctuation(if first == b'-' { Kind::DocumentStart } else { Kind::DocumentEnd }, 3, false)
            }
            b'[' | b'{' if self.outer_levels.len() > MAX_DEPTH => Err(Error::too_deep(start.offset)),
            b'[' | b'{' => {
                self.note_candidate()?;
                self.outer_levels.push(std::mem::take(&mut self.level));
                self.punctuation(Kind::Flow(first), 1, true)
            }
            b']' | b'}' => self.punctuation(Kind::Flow(first), 1, false).map(|()| self.close_flow()),
            b',' => self.punctuation(Kind::Flow(first), 1, true),
            b'-' if stands_alone => {
                self.open_block_here(Kind::BlockList, "block sequence entries")?;
                self.punctuation(Kind::Dash, 1, true)
            }
            b'?' if stands_alone || is_in_flow => {
                self.open_block_here(Kind::BlockMap, "mapping keys")?;
                self.punctuation(Kind::Key, 1, !is_in_flow)
            }
            b':' if stands_alone || is_in_flow => self.colon(),
            b'|' | b'>' if !is_in_flow => {
                self.level.dismiss(start)?;
                self.may_start_key = true;
                let margin = self.margin();
                let (text, end) = scalars::block(&mut self.cursor, margin)?;
                self.ready.push_back(Token { kind: Kind::Quoted(text), start, end });
                Ok(())
            }
            b'|' | b'>' | b'%' | b'@' | b'`' | b'\t' => {
                Err(self.cursor.error("found character that cannot start any token"))
            }
            _ => self.note_candidate().and_then(|()| self.content(first)),
        }
    }

    fn margin(&self) -> usize {
        self.indents.last().map_or(0, |indent| indent + 1)
    }

    fn close_flow(&mut self) {
        let Some(outer) = self.outer_levels.pop() else { return };
        let inner = std::mem::replace(&mut self.level, outer);
        // Kubernetes does not wait to see whether an empty collection is a key: it reads `{}: a` as `{}`.
        let opened_at = self.ready.iter().rposition(|token| matches!(token.kind, Kind::Flow(b'[' | b'{')));
        if let Some(candidate) = self.level.candidate.as_mut().filter(|_| !inner.has_had_candidate) {
            candidate.holds_back &= opened_at.map(|index| self.taken + index) != Some(candidate.number);
        }
    }

    fn colon(&mut self) -> Result<(), Error> {
        self.level.expire(self.cursor.mark)?;
        let Some(Candidate { number, start, .. }) = self.level.candidate.take() else {
            self.open_block_here(Kind::BlockMap, "mapping values")?;
            return self.punctuation(Kind::Colon, 1, !self.is_in_flow());
        };
        let place = |ready: &VecDeque<_>, taken| number.checked_sub(taken).unwrap_or(ready.len());
        self.ready.insert(place(&self.ready, self.taken), Token { kind: Kind::Key, start, end: start.offset });
        self.open_block(Kind::BlockMap, start, place(&self.ready, self.taken));
        self.punctuation(Kind::Colon, 1, false)
    }

    fn content(&mut self, first: u8) -> Result<(), Error> {
        let (start, margin, is_in_flow) = (self.cursor.mark, self.margin(), self.is_in_flow());
        let cursor = &mut self.cursor;
        let kind = match first {
            b'*' | b'&' => {
                cursor.skip(1);
                let name = cursor.take_name();
                let is_whole = !name.is_empty() && (cursor.is_gap(0) || b"?:,]}%@`".contains(&cursor.byte(0)));
                cursor.require(is_whole, "did not find expected alphabetic or numeric character")?;
                if first == b'*' { Kind::Alias(name) } else { Kind::Anchor(name) }
            }
            b'!' => tags::tag(cursor)?,
            b'\'' | b'"' => Kind::Quoted(scalars::quoted(cursor)?),
            _ => {
                let plain = scalars::plain(cursor, margin, is_in_flow)?;
                self.may_start_key = plain.ends_line;
                self.ready.push_back(Token { kind: Kind::Plain(plain.text), start, end: plain.end });
                return Ok(());
            }
        };
        self.push(kind, start);
        Ok(())
    }
}

impl Level {
    /// The candidate is no key.
    fn dismiss(&mut self, now: Mark) -> Result<(), Error> {
        match self.candidate.take() {
            Some(Candidate { must_be_key: true, start, .. }) => {
                Err(Error::in_token(now, "could not find expected ':'").caused_at(start.offset))
            }
            _ => Ok(()),
        }
    }

    fn expire(&mut self, now: Mark) -> Result<(), Error> {
        let is_past = |it: Candidate| it.start.line < now.line || it.start.index + MAX_KEY_CHARACTERS < now.index;
        if self.candidate.is_some_and(is_past) { self.dismiss(now) } else { Ok(()) }
    }
}
