//! One piece of a stream, and the documents in it.

use std::ops::Range;

use super::secrets::{may_hold_secret, without_quotation};
use crate::yaml::{self, Duplicate, Node, Outline};
use crate::{Value, json};

/// A syntax error. The line and the column count from one, in the whole stream.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct Error {
    pub problem: String,
    pub line: usize,
    pub column: usize,
    /// The byte in the chunk's text.
    pub offset: usize,
}

/// One YAML document, or the JSON values between two line breaks.
#[derive(Debug, Clone)]
pub struct Chunk {
    text: String,
    first_line: usize,
    bad_encoding: Option<yaml::Error>,
    /// The byte at which a line starts with `---` and goes on with more than a comment.
    bad_separator: Option<usize>,
}

/// An object of a stream. Spans are bytes of its chunk's text.
#[derive(Debug, Clone)]
pub struct Document {
    pub value: Value,
    pub duplicates: Vec<Duplicate>,
    /// Where it starts.
    pub offset: usize,
    /// The whole YAML document or JSON value that it comes from.
    pub outer: Range<usize>,
    /// Its node in the outline of `outer`.
    node: usize,
}

impl Document {
    /// The structure that [`Self::node`] looks in. Its spans count from the start of `outer`.
    pub fn outline<'a>(&self, chunk: &'a Chunk) -> Option<Outline<'a>> {
        Outline::parse(chunk.text.get(self.outer.clone())?).ok()
    }

    pub fn node<'a>(&self, outline: &'a Outline<'a>) -> Option<Node<'a>> {
        outline.node(self.node)
    }
}

impl Chunk {
    /// The text of one document, such as one that a tool has rendered.
    pub const fn of_text(text: String) -> Self {
        Self { text, first_line: 1, bad_encoding: None, bad_separator: None }
    }

    pub(super) fn new(bytes: Vec<u8>, first_line: usize, bad_separator: Option<usize>) -> Self {
        let (text, bad_encoding) = match String::from_utf8(bytes) {
            Ok(text) => (text, None),
            Err(error) => (
                String::from_utf8_lossy(error.as_bytes()).into_owned(),
                Some(yaml::Error::encoding(error.as_bytes(), error.utf8_error())),
            ),
        };
        Self { text, first_line, bad_encoding, bad_separator }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line of the stream on which the text starts.
    pub const fn first_line(&self) -> usize {
        self.first_line
    }

    /// The line and the column of a byte of the text.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        (
            self.first_line + memchr::memchr_iter(b'\n', before.as_bytes()).count(),
            before[line_start..].chars().count() + 1,
        )
    }

    fn error(&self, offset: usize, problem: String) -> Error {
        let offset = offset.min(self.text.trim_end().len());
        let (line, column) = self.position(offset);
        let problem = if may_hold_secret(&self.text) { without_quotation(problem) } else { problem };
        Error { problem, line, column, offset }
    }

    /// Parses the text. Lists are unwrapped, and an empty document gives nothing.
    pub fn documents(&self) -> Result<Vec<Document>, Error> {
        if let Some(offset) = self.bad_separator {
            return Err(self.error(offset, "invalid document separator: only a comment may follow ---".to_owned()));
        }
        let documents = self.parse();
        // kubectl replaces what is not UTF-8. That does no harm in a comment, but would change a value.
        let is_whole = |document: &Document| !document.value.to_string().contains(char::REPLACEMENT_CHARACTER);
        match &self.bad_encoding {
            Some(error) if !documents.as_ref().is_ok_and(|documents| documents.iter().all(is_whole)) => {
                Err(self.error(error.offset, format!("{}: save the file as UTF-8", error.problem)))
            }
            _ => documents,
        }
    }

    fn parse(&self) -> Result<Vec<Document>, Error> {
        // `helm template oci://...` says what it downloaded before it starts its output.
        let is_helms = |line: &str| line.starts_with("Pulled: ") || line.starts_with("Digest: ");
        if self.text.lines().all(is_helms) {
            return Ok(Vec::new());
        }
        let Some(inner) = self.text.trim_start().strip_prefix('{') else { return self.yaml() };
        // A YAML mapping may start with a brace too. If it is neither, a quoted key says which was meant.
        self.json().or_else(|error| {
            self.yaml().map_err(|yaml_error| if inner.trim_start().starts_with('"') { error } else { yaml_error })
        })
    }

    fn yaml(&self) -> Result<Vec<Document>, Error> {
        // The items of a list need their positions.
        if let Some((value, offset)) = yaml::simple::read(&self.text).filter(|(value, _)| !is_list(value)) {
            return Ok(vec![Document { value, duplicates: Vec::new(), offset, outer: 0..self.text.len(), node: 0 }]);
        }
        let located = |error: yaml::Error| self.error(error.offset, error.problem);
        let outline = Outline::parse(&self.text).map_err(located)?;
        // What follows the first document must not be lost in silence.
        if let Some(offset) = outline.rest {
            return Err(self.error(offset, "unexpected text after the end of the document".to_owned()));
        }
        let (value, duplicates) = outline.to_value().map_err(located)?;
        let mut documents = Vec::new();
        let whole = Document { value, duplicates, offset: 0, outer: 0..self.text.len(), node: 0 };
        unwrap_lists(whole, outline.root(), &mut documents);
        Ok(documents)
    }

    fn json(&self) -> Result<Vec<Document>, Error> {
        let mut documents = Vec::new();
        let mut rest = self.text.trim_start();
        while !rest.is_empty() {
            let start = self.text.len() - rest.len();
            let (value, has_duplicates, length) = first_json_value(rest)
                .map_err(|error| self.error(start + error.offset().unwrap_or(rest.len()), error.to_string()))?;
            let (text, after) = rest.split_at(length);
            // JSON is YAML, and only that reader keeps positions.
            let outline = (has_duplicates || is_list(&value)).then(|| Outline::parse(text).ok()).flatten();
            let noted = outline.as_ref().filter(|_| has_duplicates).and_then(|outline| outline.to_value().ok());
            let mut duplicates = noted.unwrap_or_default().1;
            for duplicate in &mut duplicates {
                duplicate.span = start + duplicate.span.start..start + duplicate.span.end;
            }
            let whole = Document { value, duplicates, offset: start, outer: start..start + length, node: 0 };
            unwrap_lists(whole, outline.as_ref().and_then(Outline::root), &mut documents);
            rest = after.trim_start();
        }
        Ok(documents)
    }
}

/// The value, whether a key stands twice in it, and its length.
fn first_json_value(text: &str) -> Result<(Value, bool, usize), json::Error> {
    let read = |length: usize| {
        json::parse_noting_duplicates(&text.as_bytes()[..length])
            .map(|(value, twice)| (value, !twice.is_empty(), length))
    };
    read(text.len()).or_else(|_| read(json::parse_prefix(text.as_bytes())?.1))
}

fn is_list(value: &Value) -> bool {
    value.kind() == "List" || value.kind().ends_with("List") && value["items"].as_list().is_some()
}

fn unwrap_lists(mut document: Document, node: Option<Node<'_>>, documents: &mut Vec<Document>) {
    document.offset = node.map_or(document.offset, |node| document.outer.start + node.span().start);
    if !is_list(&document.value) || !matches!(document.value["items"], Value::List(_) | Value::Null) {
        documents.extend((!document.value.is_null()).then_some(document));
        return;
    }
    let items = std::mem::take(document.value.entry("items").make_list());
    let mut nodes =
        node.and_then(|node| node.field("items")).into_iter().flat_map(|(_, items)| items.items()).peekable();
    let mut duplicates = document.duplicates.into_iter().peekable();
    for mut value in items {
        // The items of a typed list, as a server sends it, do not repeat their type.
        let kind = document.value.kind().strip_suffix("List").unwrap_or_default();
        if !kind.is_empty() && value.as_map().is_some() && value.kind().is_empty() && value.api_version().is_empty() {
            value.set("kind", kind);
            value.set("apiVersion", document.value.api_version());
        }
        let node = nodes.next();
        let end = nodes.peek().map_or(usize::MAX, |next| document.outer.start + next.span().start);
        let item = Document {
            value,
            duplicates: std::iter::from_fn(|| duplicates.next_if(|duplicate| duplicate.span.start < end)).collect(),
            offset: document.offset,
            outer: document.outer.clone(),
            node: node.map_or(usize::MAX, Node::index),
        };
        unwrap_lists(item, node, documents);
    }
}
