//! YAML as Kubernetes reads and writes it: version 1.1's scalars and merge keys, turned into JSON values.

mod build;
mod cursor;
mod error;
mod outline;
mod parse;
mod scalar;
pub(crate) mod simple;
mod tokens;
mod write;

use std::fmt;
use std::ops::Range;

pub use error::Error;
pub use outline::{Node, Outline};
pub use write::to_string;

use crate::{Value, encoding};

/// A key that stands twice in one mapping, or that a merge key sets again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Duplicate {
    /// Quoted if it is a string.
    pub key: String,
    /// The line of its value, which is the one that Kubernetes names.
    pub line: usize,
    /// The bytes of the key.
    pub span: Range<usize>,
    /// The two come from different mappings, by way of a merge key.
    pub is_merged: bool,
}

impl fmt::Display for Duplicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: key {} already set in map", self.line, self.key)
    }
}

/// Reads the first document. Of duplicate keys the last wins.
pub fn parse(bytes: &[u8]) -> Result<Value, Error> {
    parse_noting_duplicates(bytes).map(|(value, _)| value)
}

pub fn parse_noting_duplicates(bytes: &[u8]) -> Result<(Value, Vec<Duplicate>), Error> {
    let bytes = encoding::to_utf8(bytes);
    let text = std::str::from_utf8(&bytes).map_err(|error| Error::encoding(&bytes, error))?;
    Outline::parse(text)?.to_value()
}

/// What a strict decoder says about these duplicates.
pub fn strict_error(duplicates: &[Duplicate]) -> Option<String> {
    let lines: Vec<_> = duplicates.iter().map(Duplicate::to_string).collect();
    (!lines.is_empty()).then(|| format!("yaml: unmarshal errors:\n  {}", lines.join("\n  ")))
}

/// Whether `text` must be quoted to be read as a string.
pub fn needs_quotes(text: &str) -> bool {
    !matches!(scalar::resolve(text), scalar::Scalar::Text(_))
}
