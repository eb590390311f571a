//! Why a text is not YAML, in the words of Kubernetes' parser where it has some.

use std::fmt;
use std::str::Utf8Error;

use super::cursor::Mark;
use crate::json::MAX_DEPTH;

/// Displays as Kubernetes prints it, which often names the line before the fault, or none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub problem: String,
    /// The byte at which the fault lies.
    pub offset: usize,
    prefix: &'static str,
    /// Zero for none.
    quoted_line: usize,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.quoted_line {
            0 => write!(f, "{}{}", self.prefix, self.problem),
            line => write!(f, "{}line {line}: {}", self.prefix, self.problem),
        }
    }
}

impl std::error::Error for Error {}

impl Error {
    pub(super) fn new(offset: usize, problem: impl Into<String>) -> Self {
        Self { problem: problem.into(), offset, prefix: "yaml: ", quoted_line: 0 }
    }

    /// For good YAML that has no JSON form.
    pub(super) fn not_json(offset: usize, problem: String) -> Self {
        Self { prefix: "", ..Self::new(offset, problem) }
    }

    pub(super) fn too_deep(offset: usize) -> Self {
        Self::new(offset, format!("exceeded max depth of {MAX_DEPTH}"))
    }

    pub(crate) fn encoding(bytes: &[u8], error: Utf8Error) -> Self {
        let problem = match (bytes.get(error.valid_up_to()), error.error_len()) {
            (_, None) => "incomplete UTF-8 octet sequence",
            (Some(0xC0..=0xF7), _) => "invalid trailing UTF-8 octet",
            _ => "invalid leading UTF-8 octet",
        };
        Self::new(error.valid_up_to(), problem)
    }

    /// Kubernetes counts lines from one for a bad token and from zero for bad grammar, and never names the first.
    pub(super) fn in_token(at: Mark, problem: &str) -> Self {
        Self { quoted_line: if at.line == 0 { 0 } else { at.line + 1 }, ..Self::new(at.offset, problem) }
    }

    pub(super) fn in_grammar(at: Mark, problem: &str) -> Self {
        Self { quoted_line: at.line, ..Self::new(at.offset, problem) }
    }

    /// For a fault that is noticed later than where it must be mended.
    pub(super) fn caused_at(self, offset: usize) -> Self {
        Self { offset, ..self }
    }
}
