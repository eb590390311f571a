//! One document's nodes in a flat list, each with its place in the text.

use std::borrow::Cow;
use std::ops::Range;

use super::scalar::{self, Scalar};
use super::{Duplicate, Error, build, parse};
use crate::{Str, Value};

#[derive(Debug)]
pub(super) enum Shape<'a> {
    Plain(Cow<'a, str>),
    Quoted(Cow<'a, str>),
    /// The tag's name behind `!!`, and the text.
    Tagged(Box<(String, Cow<'a, str>)>),
    List,
    Map,
    /// The index of the anchored node.
    Alias(usize),
}

#[derive(Debug)]
pub(super) struct Entry<'a> {
    pub shape: Shape<'a>,
    /// The index behind this node's last descendant.
    pub next: usize,
    pub span: Range<usize>,
    pub line: usize,
}

/// The structure of a document, with aliases not yet expanded.
#[derive(Debug)]
pub struct Outline<'a> {
    entries: Vec<Entry<'a>>,
    /// The byte at which more text follows, which Kubernetes would not read.
    pub(crate) rest: Option<usize>,
}

fn control_character(text: &str) -> Option<usize> {
    let is_ordinary = |byte: u8| (b' '..=b'~').contains(&byte) | (byte == b'\n');
    // No early exit, so that the common case runs on whole vectors.
    if text.bytes().fold(true, |all, byte| all & is_ordinary(byte)) {
        return None;
    }
    text.find(|c: char| c.is_control() && !"\t\n\r\u{85}".contains(c) || matches!(c, '\u{FFFE}' | '\u{FFFF}'))
}

impl<'a> Outline<'a> {
    /// Reads the first document of `text`.
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        if let Some(offset) = control_character(text) {
            return Err(Error::new(offset, "control characters are not allowed"));
        }
        parse::first_document(text).map(|(entries, rest)| Self { entries, rest })
    }

    /// `None` for a text of only comments.
    pub fn root(&self) -> Option<Node<'_>> {
        self.node(0)
    }

    pub(crate) fn node(&self, index: usize) -> Option<Node<'_>> {
        (index < self.entries.len()).then_some(Node { entries: &self.entries, index })
    }

    pub fn to_value(&self) -> Result<(Value, Vec<Duplicate>), Error> {
        self.root().map_or_else(|| Ok(Default::default()), build::value)
    }
}

/// A scalar, list or mapping of an [`Outline`].
#[derive(Debug, Clone, Copy)]
pub struct Node<'a> {
    entries: &'a [Entry<'a>],
    index: usize,
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry<'a> {
        &self.entries[self.index]
    }

    /// Its place in the outline, which is the same each time that a text is read.
    pub(crate) const fn index(self) -> usize {
        self.index
    }

    pub(super) fn shape(self) -> &'a Shape<'a> {
        &self.entry().shape
    }

    /// The bytes of the text that it takes.
    pub fn span(self) -> Range<usize> {
        self.entry().span.clone()
    }

    /// The line on which it starts, from one.
    pub fn line(self) -> usize {
        self.entry().line
    }

    /// The anchored node for an alias; any other node itself.
    pub fn target(self) -> Self {
        if let Shape::Alias(index) = *self.shape() { Self { index, ..self } } else { self }
    }

    /// The text of a scalar without quotes or tag.
    pub fn plain_text(self) -> Option<&'a str> {
        if let Shape::Plain(text) = self.target().shape() { Some(text) } else { None }
    }

    /// The text of a scalar in quotes or in a block.
    pub fn quoted_text(self) -> Option<&'a str> {
        if let Shape::Quoted(text) = self.target().shape() { Some(text) } else { None }
    }

    pub fn is_list(self) -> bool {
        matches!(self.shape(), Shape::List)
    }

    pub fn is_collection(self) -> bool {
        matches!(self.shape(), Shape::List | Shape::Map)
    }

    /// `None` for a list or a mapping.
    #[inline]
    pub(super) fn scalar(self) -> Result<Option<Scalar<'a>>, Error> {
        Ok(Some(match self.target().shape() {
            Shape::Plain(text) => scalar::resolve(text),
            Shape::Quoted(text) => Scalar::Text(Cow::Borrowed(text)),
            Shape::Tagged(tagged) => {
                scalar::resolve_as(&tagged.0, &tagged.1).map_err(|problem| Error::new(self.span().start, problem))?
            }
            Shape::List | Shape::Map | Shape::Alias(_) => return Ok(None),
        }))
    }

    /// What it is called as a key.
    pub fn name(self) -> Option<Str> {
        self.scalar().ok()??.into_key()
    }

    pub(super) fn is_merge_key(self) -> bool {
        match self.shape() {
            Shape::Plain(text) => text == "<<",
            Shape::Tagged(tagged) => tagged.0 == "merge" && tagged.1 == "<<",
            _ => false,
        }
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        let within = move |index: usize| (index < self.entry().next).then_some(Self { index, ..self });
        std::iter::successors(within(self.index + 1), move |child| within(child.entry().next))
    }

    /// A list's items; none for anything else.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let list = self.target();
        list.children().take_while(move |_| list.is_list())
    }

    pub(super) fn pairs(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children().take_while(move |_| matches!(self.shape(), Shape::Map));
        std::iter::from_fn(move || children.next().zip(children.next()))
    }

    /// A mapping's keys and values, with merge keys expanded. Of equal keys the last counts.
    pub fn fields(self) -> Vec<(Self, Self)> {
        /// Merges can multiply; a document with this many fails to convert anyway.
        const MAX_STEPS: usize = 1 << 22;
        let mut fields = Vec::new();
        let mut pending = vec![self.target().pairs()];
        for _ in 0..MAX_STEPS {
            match pending.last_mut().map(Iterator::next) {
                None => break,
                Some(None) => drop(pending.pop()),
                Some(Some((key, value))) if key.is_merge_key() => {
                    pending.extend(value.items().chain([value]).map(|source| source.target().pairs()));
                }
                Some(Some(field)) => fields.push(field),
            }
        }
        fields
    }

    /// The key and the value of a mapping's field.
    pub fn field(self, name: &str) -> Option<(Self, Self)> {
        self.fields().into_iter().rfind(|(key, _)| key.name().is_some_and(|key| key == name))
    }
}
