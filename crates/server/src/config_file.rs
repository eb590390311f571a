//! Reading kube-apiserver's configuration files. They hold keys, so no message quotes a value.

use std::path::Path;
use std::time::Duration;

use crdplane_object::formats::parse_go_duration;
use crdplane_object::{FieldErrors, Value, go, yaml};

use crate::error::Error;

/// What a file may hold.
pub struct Layout {
    pub kind: &'static str,
    pub api_versions: &'static [&'static str],
    /// A document in YAML that has every field, each list with one item.
    pub example: &'static str,
}

pub fn read_yaml(path: &Path) -> Result<Value, Error> {
    let bytes = std::fs::read(path).map_err(Error::file(path))?;
    yaml::parse(&bytes).map_err(|error| {
        let line = 1 + memchr::memchr_iter(b'\n', bytes.get(..error.offset).unwrap_or(&bytes)).count();
        Error::content(path, format!("line {line} is not valid YAML"))
    })
}

/// A misspelt field is refused: it may have been meant to keep somebody out.
pub fn read(path: &Path, layout: &Layout) -> Result<Value, Error> {
    let mut document = read_yaml(path)?;
    if document.kind() != layout.kind || !layout.api_versions.contains(&document.api_version()) {
        let versions = layout.api_versions.join(" or ");
        return Err(Error::content(path, format!("must have kind {} and apiVersion {versions}", layout.kind)));
    }
    document.make_map().retain(|key, _| !matches!(key, "apiVersion" | "kind"));
    let example = yaml::parse(layout.example.as_bytes()).map_err(|error| Error::content(path, error))?;
    compare(&document, &example, "").map_err(|problem| Error::content(path, problem))?;
    Ok(document)
}

fn compare(found: &Value, example: &Value, place: &str) -> Result<(), String> {
    match (found, example) {
        (Value::Null, _) | (Value::String(_), Value::String(_)) | (Value::Bool(_), Value::Bool(_)) => Ok(()),
        (Value::Int(_), Value::Int(_)) => Ok(()),
        (Value::List(items), Value::List(_)) => items
            .iter()
            .enumerate()
            .try_for_each(|(index, item)| compare(item, &example[0], &format!("{place}[{index}]"))),
        (Value::Map(_), Value::Map(_)) => found.entries().try_for_each(|(key, value)| {
            let place = format!("{place}{}", if place.is_empty() { "" } else { "." });
            match example.get(key) {
                Some(example) => compare(value, example, &format!("{place}{key}")),
                // A missing space makes a secret part of a field's name.
                None if key.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
                    Err(format!("unknown field {place}{key}"))
                }
                None => Err(format!("unknown field {place}...")),
            }
        }),
        _ => Err(format!("{place} must be of type {}", go::json_type(example))),
    }
}

pub fn refuse_unless_empty(path: &Path, errors: &FieldErrors) -> Result<(), Error> {
    if errors.is_empty() { Ok(()) } else { Err(Error::content(path, go::aggregate(errors))) }
}

/// `None` unless it is longer than zero.
pub fn duration(text: &str) -> Option<Duration> {
    u64::try_from(parse_go_duration(text)?).ok().filter(|&nanoseconds| nanoseconds > 0).map(Duration::from_nanos)
}
