//! The verdict on a document, as data.

use std::sync::Arc;

use crdplane_object::{Str, Value};

pub use crate::code::Code;
use crate::repeats::Identity;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Valid,
    /// The server would refuse it.
    Invalid,
    /// It could not be checked.
    Error,
    Skipped,
}

/// Both count from one, and the column counts characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Default for Position {
    fn default() -> Self {
        Self { line: 1, column: 1 }
    }
}

/// The part of a line around a finding.
#[derive(Debug, Clone)]
pub struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

/// What later steps must know of a finding, and its code does not say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    Required,
    NotFound,
    Policy,
    Placeholder,
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub code: Code,
    pub(crate) reason: Option<Reason>,
    /// As the server names it: `spec.ports[0].name`. Empty for the whole document.
    pub field: String,
    /// The same place as a JSON Pointer into the document.
    pub pointer: String,
    pub message: String,
    pub hint: Option<String>,
    /// Set if it was traced from the output of a build, to a file that need not be its report's.
    pub file: Option<Arc<str>>,
    pub position: Position,
    /// The same place, in bytes from the start of its chunk.
    pub(crate) offset: usize,
    pub excerpt: Option<Excerpt>,
    /// Another build from the same file has reported it already.
    pub is_repeat: bool,
}

impl Finding {
    /// A finding that has yet to be located.
    pub(crate) fn new(code: Code, field: impl Into<String>, message: impl Into<String>) -> Self {
        let (field, message) = (field.into(), message.into());
        Self {
            code,
            reason: None,
            field,
            offset: 0,
            pointer: String::new(),
            message,
            hint: None,
            file: None,
            position: Position::default(),
            excerpt: None,
            is_repeat: false,
        }
    }

    /// One whose message starts with its field, as the server's do.
    pub(crate) fn about(code: Code, field: impl Into<String>, problem: impl std::fmt::Display) -> Self {
        let field = field.into();
        let message = format!("{field}: {problem}");
        Self::new(code, field, message)
    }

    pub(crate) fn because(self, reason: impl Into<Option<Reason>>) -> Self {
        Self { reason: reason.into(), ..self }
    }

    pub(crate) fn is(&self, reason: Reason) -> bool {
        self.reason == Some(reason)
    }

    pub(crate) fn hinting(self, hint: impl Into<Option<String>>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    /// Whether a custom resource has a value of the wrong type.
    pub(crate) fn is_about_type(&self) -> bool {
        self.message.contains(" must be of type ")
    }

    /// The message and the hint, for a format that has one place for both.
    pub fn full_message(&self) -> String {
        self.hint.as_ref().map_or_else(|| self.message.clone(), |hint| format!("{} ({hint})", self.message))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Report {
    pub file: Arc<str>,
    /// Where the document starts.
    pub position: Position,
    pub api_version: Str,
    pub kind: Str,
    pub namespace: Str,
    pub name: Str,
    pub status: Status,
    /// Errors and warnings, in the order of the text.
    pub findings: Vec<Finding>,
    /// Why it was skipped, or what the findings leave out.
    pub notes: Vec<String>,
    /// A valid object as the server would store it, if that was asked for.
    pub stored: Option<Value>,
    /// It was skipped because the options say so.
    pub is_waived: bool,
    /// All that is wrong is that nothing defines its kind.
    pub lacks_schema: bool,
    pub(crate) identity: Option<Identity>,
}

impl Report {
    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.code.is_warning())
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.code.is_warning())
    }

    pub fn file_of<'a>(&'a self, finding: &'a Finding) -> &'a str {
        finding.file.as_ref().unwrap_or(&self.file)
    }

    /// The findings that no earlier report had.
    pub fn news(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.is_repeat)
    }

    /// `Kind namespace/name`, as far as the document has them.
    pub fn subject(&self) -> String {
        let Self { kind, namespace, name, .. } = self;
        let slash = if namespace.is_empty() { "" } else { "/" };
        format!("{kind} {namespace}{slash}{name}").trim().to_owned()
    }

    /// The errors and the notes, as one text.
    pub fn message(&self) -> String {
        self.errors().map(Finding::full_message).chain(self.notes.iter().cloned()).collect::<Vec<_>>().join("; ")
    }
}
