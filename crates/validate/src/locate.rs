//! From a field's name to its place in the text. The text's structure is read again, and only if there is a finding.

mod place;

use std::ops::Range;

use crdplane_object::go;
use crdplane_object::manifests::{Chunk, Document};
use crdplane_object::yaml::{Duplicate, Node, Outline};
use crdplane_resource::Shape;

pub use self::place::{Place, Step, as_written_in_crd};
use crate::hints;
use crate::report::{Code, Excerpt, Finding, Position};

/// On either side of the mark, and within it. A line may be a whole document.
const EXCERPT_BYTES: usize = 60;

/// Goes through the documents of a chunk in their order, so that a long list is counted and parsed once.
pub struct Locator<'a> {
    chunk: &'a Chunk,
    /// The start of the current document.
    cursor: (usize, Position),
    /// With the offset from which its spans count.
    outline: Option<(usize, Option<Outline<'a>>)>,
    /// Keeps the text out of the findings, which end up in logs. A Secret may share a line with other documents.
    has_secret: bool,
}

impl<'a> Locator<'a> {
    pub const fn new(chunk: &'a Chunk, has_secret: bool) -> Self {
        Self { chunk, cursor: (0, Position { line: chunk.first_line(), column: 1 }), outline: None, has_secret }
    }

    pub fn advance(&mut self, offset: usize) -> Position {
        self.cursor = (offset, self.position(offset));
        self.cursor.1
    }

    fn position(&self, offset: usize) -> Position {
        let (start, from) = self.cursor;
        let Some(between) = self.chunk.text().get(start..offset) else {
            let (line, column) = self.chunk.position(offset);
            return Position { line, column };
        };
        match between.rsplit_once('\n') {
            Some((above, last)) => {
                Position { line: from.line + 1 + above.matches('\n').count(), column: 1 + last.chars().count() }
            }
            None => Position { column: from.column + between.chars().count(), ..from },
        }
    }

    pub fn mark(&self, finding: &mut Finding, span: Range<usize>) {
        (finding.position, finding.offset) = (self.position(span.start), span.start);
        finding.excerpt = (!self.has_secret).then(|| excerpt(self.chunk.text(), span));
    }

    pub fn document<'s>(&'s mut self, document: &'s Document) -> Text<'s> {
        let base = document.outer.start;
        if self.outline.as_ref().is_none_or(|(start, _)| *start != base) {
            self.outline = Some((base, document.outline(self.chunk)));
        }
        let root = self.outline.as_ref().and_then(|(_, outline)| document.node(outline.as_ref()?));
        Text { locator: self, root, base }
    }
}

/// The text of one document.
pub struct Text<'a> {
    locator: &'a Locator<'a>,
    /// Absent for the rare JSON that is no YAML, whose findings then point at its start.
    root: Option<Node<'a>>,
    base: usize,
}

impl Text<'_> {
    /// Fills in the finding's pointer, position and excerpt, and a hint if the text suggests one.
    pub fn locate(&self, finding: &mut Finding, shape: Option<Shape<'_>>, is_crd: bool) {
        let field = if is_crd { as_written_in_crd(&finding.field) } else { finding.field.clone() };
        let Some(root) = self.root else {
            finding.pointer = place::pointer(&[], &field);
            return self.locator.mark(finding, self.locator.cursor.0..self.locator.cursor.0);
        };
        let mut place = Place::of_field(root, &field);
        let is_quoted = |text: &str| finding.message.contains(&format!(" value: {}", go::quote(text)));
        place.guess_item(is_quoted);
        finding.pointer = place::pointer(&place.steps, place.rest);
        if finding.code == Code::Invalid {
            place.narrow(is_quoted);
        }
        if let (None, Some(shape)) = (&finding.hint, shape) {
            finding.hint = hints::for_field(finding, &place, shape, self.locator.has_secret);
        }
        let span = place.span(matches!(finding.code, Code::UnknownField | Code::NoManifest));
        self.locator.mark(finding, self.base + span.start..self.base + span.end);
    }

    pub fn duplicate(&self, duplicate: &Duplicate) -> Finding {
        let offset = duplicate.span.start.saturating_sub(self.base);
        let steps = self.root.and_then(|root| place::steps_to_key(root, offset));
        let steps = steps.unwrap_or_else(|| vec![Step::Key(duplicate.key.trim_matches('"').into())]);
        let field = place::field(&steps);
        let hint = match field.as_str() {
            "apiVersion" | "kind" => "is a `---` missing above?",
            _ => "kubectl would drop the earlier value in silence",
        };
        let message = format!("duplicate field \"{field}\"");
        let mut finding = Finding::new(Code::DuplicateField, field, message).hinting(hint.to_owned());
        finding.pointer = place::pointer(&steps, "");
        self.locator.mark(&mut finding, duplicate.span.clone());
        finding
    }
}

pub fn excerpt(text: &str, span: Range<usize>) -> Excerpt {
    const BREAKS: [char; 2] = ['\n', '\r'];
    let (head, tail) = text.split_at(text.floor_char_boundary(span.start));
    let window = &head[head.ceil_char_boundary(head.len().saturating_sub(EXCERPT_BYTES))..];
    let before = match window.rsplit_once(BREAKS) {
        Some((_, line)) => line.to_owned(),
        None if window.len() < head.len() => format!("…{window}"),
        None => window.to_owned(),
    };
    let marked_bytes = tail.floor_char_boundary(span.len().min(EXCERPT_BYTES));
    let window = &tail[..tail.floor_char_boundary(marked_bytes + EXCERPT_BYTES)];
    let line = window.split(BREAKS).next().unwrap_or_default();
    let (marked, after) = line.split_at(marked_bytes.min(line.len()));
    let ellipsis = if line.len() == window.len() && window.len() < tail.len() { "…" } else { "" };
    Excerpt { before, marked: marked.to_owned(), after: format!("{after}{ellipsis}") }
}
