//! From tokens to the nodes of the first document.

use std::collections::HashMap;

use super::Error;
use super::cursor::Mark;
use super::outline::{Entry, Shape};
use super::tokens::{Kind, Token, Tokens};
use crate::json::MAX_DEPTH;

const CORE_TAGS: &str = "tag:yaml.org,2002:";

/// Where a node stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Flow,
    Block,
    /// A key or a value of a block mapping, where a list need not be indented.
    BlockEntry,
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    next: Token<'a>,
    /// Where the last token ended that has any text.
    last_end: usize,
    last_line: usize,
    entries: Vec<Entry<'a>>,
    open: Vec<usize>,
    anchors: HashMap<&'a str, usize>,
    prefixes: HashMap<&'a str, String>,
}

/// The nodes, and the byte at which text follows that is not part of the document.
pub(super) fn first_document(text: &str) -> Result<(Vec<Entry<'_>>, Option<usize>), Error> {
    let mut tokens = Tokens::new(text);
    let mut parser = Parser {
        next: tokens.next()?,
        tokens,
        last_end: 0,
        last_line: 0,
        entries: Vec::with_capacity(text.len().min(1 << 16) / 10),
        open: Vec::new(),
        anchors: HashMap::new(),
        prefixes: HashMap::new(),
    };
    parser.document()?;
    while parser.next.kind == Kind::DocumentEnd && parser.take().is_ok() {}
    Ok((parser.entries, (parser.next.kind != Kind::End).then_some(parser.next.start.offset)))
}

impl<'a> Parser<'a> {
    fn take(&mut self) -> Result<Token<'a>, Error> {
        let token = std::mem::replace(&mut self.next, self.tokens.next()?);
        if token.kind != Kind::BlockEnd {
            (self.last_end, self.last_line) = (token.end, token.start.line);
        }
        Ok(token)
    }

    fn eat(&mut self, kind: &Kind<'_>) -> Result<bool, Error> {
        if self.next.kind == *kind { self.take().map(|_| true) } else { Ok(false) }
    }

    fn expect(&mut self, kind: &Kind<'_>, problem: &str) -> Result<(), Error> {
        if self.eat(kind)? { Ok(()) } else { Err(self.error(problem)) }
    }

    fn error(&self, problem: &str) -> Error {
        Error::in_grammar(self.next.start, problem)
    }

    fn document(&mut self) -> Result<(), Error> {
        match self.next.kind {
            Kind::End => return Ok(()),
            Kind::Version { .. } | Kind::TagPrefix(_) | Kind::DocumentStart => self.directives()?,
            _ => return self.node(Context::Block),
        }
        self.expect(&Kind::DocumentStart, "did not find expected <document start>")?;
        match self.next.kind {
            Kind::Version { .. } | Kind::TagPrefix(_) | Kind::DocumentStart | Kind::DocumentEnd | Kind::End => Ok(()),
            _ => self.node(Context::Block),
        }
    }

    fn directives(&mut self) -> Result<(), Error> {
        let mut has_version = false;
        loop {
            match &self.next.kind {
                Kind::Version { .. } if has_version => return Err(self.error("found duplicate %YAML directive")),
                Kind::Version { is_known: false } => return Err(self.error("found incompatible YAML document")),
                Kind::Version { .. } => has_version = true,
                Kind::TagPrefix(named) => {
                    if self.prefixes.insert(named.0, named.1.clone()).is_some() {
                        return Err(self.error("found duplicate %TAG directive"));
                    }
                }
                _ => return Ok(()),
            }
            self.take()?;
        }
    }

    fn push(&mut self, shape: Shape<'a>, start: Mark, end: usize) {
        self.entries.push(Entry { shape, next: self.entries.len() + 1, span: start.offset..end, line: start.line + 1 });
    }

    fn push_empty(&mut self, shape: Shape<'a>) {
        self.push(shape, Mark { offset: self.last_end, line: self.last_line, ..Mark::default() }, self.last_end);
    }

    /// A node, or null if one of `ends` comes first.
    fn node_before(&mut self, ends: &[Kind<'_>], context: Context) -> Result<(), Error> {
        if ends.contains(&self.next.kind) {
            self.push_empty(Shape::Plain("".into()));
            return Ok(());
        }
        self.node(context)
    }

    fn node(&mut self, context: Context) -> Result<(), Error> {
        if let Kind::Alias(name) = self.next.kind {
            return self.alias(name);
        }
        let (has_anchor, tag) = self.properties()?;
        let is_block = context != Context::Flow;
        let core_tag = tag.as_deref().and_then(|tag| tag.strip_prefix(CORE_TAGS));
        let scalar = |text, is_plain| match core_tag {
            Some(name) => Shape::Tagged(Box::new((name.to_owned(), text))),
            None if is_plain && tag.is_none() => Shape::Plain(text),
            None => Shape::Quoted(text),
        };
        let shape = match &mut self.next.kind {
            Kind::Plain(text) => scalar(std::mem::take(text), true),
            Kind::Quoted(text) => scalar(std::mem::take(text).into(), false),
            Kind::Dash if context == Context::BlockEntry => return self.collection(Shape::List, Self::bare_list),
            Kind::BlockList if is_block => return self.collection(Shape::List, Self::block_list),
            Kind::BlockMap if is_block => return self.collection(Shape::Map, Self::block_map),
            Kind::Flow(b'[') => return self.collection(Shape::List, |parser| parser.flow(b']', Self::flow_item)),
            Kind::Flow(b'{') => return self.collection(Shape::Map, |parser| parser.flow(b'}', Self::flow_entry)),
            _ if has_anchor || tag.is_some() => {
                self.push_empty(scalar("".into(), true));
                return Ok(());
            }
            _ => return Err(self.error("did not find expected node content")),
        };
        self.take().map(|token| self.push(shape, token.start, token.end))
    }

    fn alias(&mut self, name: &str) -> Result<(), Error> {
        let (start, end) = (self.next.start, self.next.end);
        match self.anchors.get(name) {
            None => return Err(Error::new(start.offset, format!("unknown anchor '{name}' referenced"))),
            Some(target) if self.open.contains(target) => {
                return Err(Error::new(start.offset, format!("anchor '{name}' value contains itself")));
            }
            Some(target) => self.push(Shape::Alias(*target), start, end),
        }
        self.take().map(drop)
    }

    /// Whether the next node has an anchor, and its tag.
    fn properties(&mut self) -> Result<(bool, Option<String>), Error> {
        let (mut has_anchor, mut tag) = (false, None);
        loop {
            match &self.next.kind {
                Kind::Anchor(name) if !has_anchor => {
                    self.anchors.insert(name, self.entries.len());
                    has_anchor = true;
                }
                Kind::Tag(named) if tag.is_none() => {
                    let prefix = match (self.prefixes.get(named.0), named.0) {
                        // Only a tag that may be one of the core's matters, and so a long prefix is never copied.
                        (Some(prefix), _) => &prefix[..prefix.floor_char_boundary(2 * CORE_TAGS.len())],
                        (None, "!!") => CORE_TAGS,
                        (None, "" | "!") => named.0,
                        (None, _) => return Err(self.error("found undefined tag handle")),
                    };
                    tag = Some(format!("{prefix}{}", named.1));
                }
                _ => return Ok((has_anchor, tag)),
            }
            self.take()?;
        }
    }

    fn collection(&mut self, shape: Shape<'a>, fill: fn(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        let (index, start) = (self.entries.len(), self.next.start);
        if self.open.len() == MAX_DEPTH {
            return Err(Error::too_deep(start.offset));
        }
        self.push(shape, start, start.offset);
        self.open.push(index);
        fill(self)?;
        self.open.pop();
        (self.entries[index].next, self.entries[index].span.end) = (self.entries.len(), self.last_end);
        Ok(())
    }

    fn block_list(&mut self) -> Result<(), Error> {
        self.take()?;
        while self.eat(&Kind::Dash)? {
            self.node_before(&[Kind::Dash, Kind::BlockEnd], Context::Block)?;
        }
        self.expect(&Kind::BlockEnd, "did not find expected '-' indicator")
    }

    /// A list whose dashes stand in the column of its key.
    fn bare_list(&mut self) -> Result<(), Error> {
        while self.eat(&Kind::Dash)? {
            self.node_before(&[Kind::Dash, Kind::Key, Kind::Colon, Kind::BlockEnd], Context::Block)?;
        }
        Ok(())
    }

    fn block_map(&mut self) -> Result<(), Error> {
        let ends = [Kind::Key, Kind::Colon, Kind::BlockEnd];
        self.take()?;
        while self.eat(&Kind::Key)? {
            self.node_before(&ends, Context::BlockEntry)?;
            self.value(&ends, Context::BlockEntry)?;
        }
        self.expect(&Kind::BlockEnd, "did not find expected key")
    }

    /// What follows a key, which need not even be a colon.
    fn value(&mut self, ends: &[Kind<'_>], context: Context) -> Result<(), Error> {
        if self.eat(&Kind::Colon)? {
            return self.node_before(ends, context);
        }
        self.push_empty(Shape::Plain("".into()));
        Ok(())
    }

    fn flow(&mut self, closer: u8, element: fn(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.take()?;
        while !self.eat(&Kind::Flow(closer))? {
            element(self)?;
            if self.next.kind != Kind::Flow(closer) && !self.eat(&Kind::Flow(b','))? {
                return Err(self.error(&format!("did not find expected ',' or '{}'", char::from(closer))));
            }
        }
        Ok(())
    }

    fn flow_item(&mut self) -> Result<(), Error> {
        if self.next.kind != Kind::Key {
            return self.node(Context::Flow);
        }
        self.collection(Shape::Map, |parser| {
            parser.take()?;
            if matches!(parser.next.kind, Kind::Colon | Kind::Flow(b',' | b']')) {
                // Kubernetes drops the token that follows an empty key here.
                parser.push_empty(Shape::Plain("".into()));
                parser.take()?;
            } else {
                parser.node(Context::Flow)?;
            }
            parser.value(&[Kind::Flow(b','), Kind::Flow(b']')], Context::Flow)
        })
    }

    fn flow_entry(&mut self) -> Result<(), Error> {
        if !self.eat(&Kind::Key)? {
            return self.node(Context::Flow).map(|()| self.push_empty(Shape::Plain("".into())));
        }
        self.node_before(&[Kind::Colon, Kind::Flow(b','), Kind::Flow(b'}')], Context::Flow)?;
        self.value(&[Kind::Flow(b','), Kind::Flow(b'}')], Context::Flow)
    }
}
