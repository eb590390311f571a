//! From a finding in the output of a build to the line that the user must edit.

mod chart;
mod overlay;

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crdplane_object::manifests::{Chunk, Chunks, Document};
use crdplane_object::yaml::Node;
use crdplane_object::{Value, go};
use crdplane_repository::{Build, Builder};
use parking_lot::Mutex;

use crate::locate::excerpt;
use crate::report::{Code, Finding, Position, Report};

/// A line of a source file, and the text to mark in it.
struct Spot {
    file: PathBuf,
    line: usize,
    token: String,
}

/// What a finding is about.
struct Subject<'a> {
    object: &'a Value,
    /// The keys and indexes that lead to it, as far as the object has them.
    steps: Vec<String>,
    value: &'a Value,
    /// The key is at fault, whatever its value.
    is_key: bool,
}

impl<'a> Subject<'a> {
    fn new(object: &'a Value, pointer: &str, is_key: bool) -> Self {
        let mut subject = Self { object, steps: Vec::new(), value: object, is_key };
        for step in pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")) {
            let Some(value) = child(subject.value, &step) else { break };
            subject.value = value;
            subject.steps.push(step);
        }
        subject
    }

    /// Moves to the entry whose key or value the message quotes: of a bad label the server names only `labels`.
    fn narrowed(mut self, message: &str) -> Self {
        let is_quoted = |text: &str| message.contains(&format!("Invalid value: {}", go::quote(text)));
        let is_culprit = |(key, value): &(&str, &Value)| is_quoted(key) || value.as_str().is_some_and(is_quoted);
        let is_metadata = self.steps.last().is_some_and(|it| matches!(&**it, "labels" | "annotations" | "matchLabels"));
        if let Some((key, value)) = self.value.entries().find(is_culprit).filter(|_| is_metadata) {
            self.steps.push(key.to_owned());
            (self.value, self.is_key) = (value, is_quoted(key));
        }
        self
    }

    /// The value as YAML would show it without quotes, if it is the value that is at fault.
    fn scalar(&self) -> Option<String> {
        match self.value {
            _ if self.is_key => None,
            Value::Map(_) | Value::List(_) | Value::Null => None,
            Value::String(text) => Some(text.to_string()),
            other => Some(other.to_string()),
        }
    }
}

fn child<'a>(value: &'a Value, step: &str) -> Option<&'a Value> {
    value.get(step).or_else(|| value.items().get(step.parse::<usize>().ok()?))
}

/// A document of a source file, or a patch that is written inside one.
struct Sheet {
    file: PathBuf,
    chunk: Arc<Chunk>,
    document: Document,
    /// The lines of the file above a patch that is written inside it.
    lines_above: usize,
}

impl Sheet {
    /// Gives `search` the document's root, and makes a spot of the node that it returns.
    fn find(&self, search: impl for<'n> FnOnce(Node<'n>) -> Option<Node<'n>>) -> Option<Spot> {
        let outline = self.document.outline(&self.chunk)?;
        let (span, base) = (search(self.document.node(&outline)?)?.span(), self.document.outer.start);
        let token = self.chunk.text().get(base + span.start..base + span.end)?.lines().next().unwrap_or_default();
        let line = self.lines_above + self.chunk.position(base + span.start).0;
        Some(Spot { file: self.file.clone(), line, token: token.to_owned() })
    }

    fn all_of(file: &Path, chunk: Chunk, lines_above: usize) -> Vec<Self> {
        let (documents, chunk) = (chunk.documents().unwrap_or_default(), Arc::new(chunk));
        let sheet = |document| Self { file: file.to_owned(), chunk: chunk.clone(), document, lines_above };
        documents.into_iter().map(sheet).collect()
    }

    /// The patches inside a kustomization of kustomize's or of Flux's.
    fn inline_patches(&self) -> Option<Vec<Self>> {
        let outline = self.chunk.text().contains("patch").then(|| self.document.outline(&self.chunk))??;
        let root = self.document.node(&outline)?;
        let holder = root.field("spec").map_or(root, |(_, spec)| spec);
        let lists =
            ["patches", "patchesStrategicMerge", "patchesJson6902"].into_iter().filter_map(|it| holder.field(it));
        let patches = lists.flat_map(|(_, list)| list.items()).map(|it| it.field("patch").map_or(it, |(_, text)| text));
        let sheets = patches.filter_map(|patch| {
            let header = self.chunk.position(self.document.outer.start + patch.span().start).0;
            Some(Self::all_of(&self.file, Chunk::of_text(patch.quoted_text()?.to_owned()), header))
        });
        Some(sheets.flatten().collect())
    }
}

/// Keeps the source files that it has parsed.
#[derive(Default)]
pub struct Tracer(Mutex<HashMap<PathBuf, Arc<[Sheet]>>>);

impl Tracer {
    fn sheets(&self, file: &Path) -> Arc<[Sheet]> {
        let read = || {
            let bytes = fs::read(file).unwrap_or_default();
            let mut sheets =
                Vec::from_iter(Chunks::new(&bytes[..]).flatten().flat_map(|it| Sheet::all_of(file, it, 0)));
            let inline = Vec::from_iter(sheets.iter().filter_map(Sheet::inline_patches).flatten());
            sheets.extend(inline);
            sheets.into()
        };
        self.0.lock().entry(file.to_owned()).or_insert_with(read).clone()
    }

    /// Moves the findings from `rendered`, the text of `object`, to the sources of `build`.
    pub fn trace(&self, report: &mut Report, object: &Value, rendered: &Chunk, build: &Build) {
        let origin = PathBuf::from(&*report.file);
        let spot_of = |subject: &Subject<'_>, line: usize| {
            let spot = match build.builder {
                Builder::Helm => chart::find(self, subject, (rendered.text(), line), &origin, build),
                Builder::Kustomize | Builder::Flux => overlay::find(self, subject, &origin, build),
            };
            spot.unwrap_or(Spot { file: origin.clone(), line: 1, token: String::new() })
        };
        for finding in &mut report.findings {
            let subject =
                Subject::new(object, &finding.pointer, finding.code == Code::UnknownField).narrowed(&finding.message);
            mark(finding, &spot_of(&subject, finding.position.line));
        }
        // The report is filed under the first thing to mend.
        let first = report.errors().next().map(|first| (first.file.clone(), first.position));
        (report.file, report.position) = match first {
            Some((Some(file), position)) => (file, position),
            _ => {
                let kind_line = rendered.text().lines().position(|line| line.starts_with("kind:")).unwrap_or(0) + 1;
                let spot = spot_of(&Subject::new(object, "/kind", true), kind_line);
                (report.file.clone(), Position { line: if spot.file == origin { spot.line } else { 1 }, column: 1 })
            }
        };
    }
}

fn mark(finding: &mut Finding, spot: &Spot) {
    let text = fs::read_to_string(&spot.file).unwrap_or_default();
    let line = text.lines().nth(spot.line.saturating_sub(1)).unwrap_or_default();
    let whole: Range<usize> = line.len() - line.trim_start().len()..line.trim_end().len();
    let is_key = line.contains(&format!("{}:", spot.token));
    let start = if is_key { line.find(&spot.token) } else { line.rfind(&spot.token) };
    let span = start.filter(|_| !spot.token.is_empty()).map_or(whole, |start| start..start + spot.token.len());
    finding.file = Some(spot.file.to_string_lossy().into());
    finding.position = Position { line: spot.line, column: line[..span.start].chars().count() + 1 };
    // There is none for a Secret.
    finding.excerpt = finding.excerpt.take().filter(|_| !spot.token.is_empty()).map(|_| excerpt(line, span));
}

/// The first key and value below `node` that `is_meant` picks. Aliases are not followed, as they can multiply.
fn search<'n>(node: Node<'n>, is_meant: &impl Fn(&str, Node<'n>) -> bool) -> Option<(Node<'n>, Node<'n>)> {
    let mut fields = if node.is_collection() { node.fields() } else { Vec::new() }.into_iter();
    let in_fields = fields.find_map(|(key, value)| match is_meant(&key.name()?, value) {
        true => Some((key, value)),
        false => search(value, is_meant),
    });
    in_fields.or_else(|| node.items().filter(|_| node.is_list()).find_map(|item| search(item, is_meant)))
}
