//! The fields in which two states of an object differ, and who owns them.

use std::collections::{BTreeSet, HashMap};

use crate::{Value, json};

/// The keys by which the items of a list are matched, if all have one and no two share it.
pub const ITEM_KEYS: [&str; 3] = ["name", "type", "uid"];

#[derive(Debug, Clone, Copy)]
enum Step<'a> {
    Field(&'a str),
    Keyed { key: &'static str, item: &'a Value },
    Index { index: usize, item: &'a Value },
}

/// One field that was added, changed or removed.
#[derive(Debug)]
pub struct Delta<'a> {
    steps: Vec<Step<'a>>,
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
}

/// Leaves out what the server changes with every write.
pub fn between<'a>(old: &'a Value, new: &'a Value) -> Vec<Delta<'a>> {
    let mut deltas = Vec::new();
    compare(Some(old), Some(new), &mut Vec::new(), &mut deltas);
    deltas
}

fn compare<'a>(old: Option<&'a Value>, new: Option<&'a Value>, steps: &mut Vec<Step<'a>>, deltas: &mut Vec<Delta<'a>>) {
    let is_bookkeeping =
        matches!(steps[..], [Step::Field("metadata"), Step::Field("resourceVersion" | "managedFields" | "generation")]);
    if old == new || is_bookkeeping {
        return;
    }
    let parts = parts(old, new);
    if parts.is_empty() {
        deltas.push(Delta { steps: steps.clone(), old, new });
    }
    for (step, old, new) in parts {
        steps.push(step);
        compare(old, new, steps, deltas);
        steps.pop();
    }
}

type Part<'a> = (Step<'a>, Option<&'a Value>, Option<&'a Value>);

/// The children to compare, or none if the two are told best as wholes.
fn parts<'a>(old: Option<&'a Value>, new: Option<&'a Value>) -> Vec<Part<'a>> {
    match (old, new) {
        (Some(Value::List(old)), Some(Value::List(new))) => item_parts(old, new),
        (Some(Value::Map(_)) | None, Some(Value::Map(_)) | None) => {
            let names: BTreeSet<_> =
                old.into_iter().chain(new).flat_map(Value::entries).map(|(name, _)| name).collect();
            let part = |name| (Step::Field(name), old.and_then(|old| old.get(name)), new.and_then(|new| new.get(name)));
            names.into_iter().map(part).collect()
        }
        _ => Vec::new(),
    }
}

fn item_parts<'a>(old: &'a [Value], new: &'a [Value]) -> Vec<Part<'a>> {
    let by_key = |items: &'a [Value], key: &str| {
        let found: HashMap<_, _> = items.iter().filter_map(|item| Some((item[key].as_str()?, item))).collect();
        (found.len() == items.len()).then_some(found)
    };
    for key in ITEM_KEYS {
        let Some((before, after)) = by_key(old, key).zip(by_key(new, key)) else { continue };
        let gone = old.iter().filter(|item| !after.contains_key(item[key].text()));
        let part = |item: &'a Value| {
            (Step::Keyed { key, item }, before.get(item[key].text()).copied(), after.get(item[key].text()).copied())
        };
        let parts: Vec<_> = new.iter().chain(gone).map(part).collect();
        // Otherwise only the order changed.
        return if parts.iter().any(|(_, old, new)| old != new) { parts } else { Vec::new() };
    }
    if old.len() != new.len() || new.iter().any(|item| item.as_map().is_none()) {
        return Vec::new();
    }
    let pairs = old.iter().zip(new).enumerate();
    pairs.map(|(index, (old, item))| (Step::Index { index, item }, Some(old), Some(item))).collect()
}

impl Delta<'_> {
    /// `.status.conditions[type=Ready].reason`.
    pub fn path(&self) -> String {
        let print = |step: &Step<'_>| match step {
            Step::Field(name) if name.contains('.') => format!("[{name:?}]"),
            Step::Field(name) => format!(".{name}"),
            Step::Keyed { key, item } => format!("[{key}={}]", item[*key].text()),
            Step::Index { index, .. } => format!("[{index}]"),
        };
        self.steps.iter().map(print).collect()
    }

    pub fn is_metadata(&self) -> bool {
        matches!(self.steps.first(), Some(Step::Field("metadata")))
    }

    /// Whether a manager's `fieldsV1` has this very field.
    pub fn is_named_in(&self, fields: &Value) -> bool {
        self.depth_in(fields) == Some(self.steps.len())
    }

    /// How many steps of the path a manager's `fieldsV1` has, if it holds the field or something around it.
    pub fn depth_in(&self, mut fields: &Value) -> Option<usize> {
        for (depth, step) in self.steps.iter().enumerate() {
            if depth > 0 && fields.entries().next().is_none() {
                return Some(depth);
            }
            fields = match step {
                Step::Field(name) => fields.get(&format!("f:{name}"))?,
                Step::Keyed { item, .. } | Step::Index { item, .. } => {
                    fields.entries().find(|(step, _)| item_named_by(step, std::slice::from_ref(item)).is_some())?.1
                }
            };
        }
        Some(self.steps.len())
    }
}

/// The item that a step of `fieldsV1` names, by its keys (`k:`) or its value (`v:`).
pub fn item_named_by<'a>(step: &str, items: &'a [Value]) -> Option<&'a Value> {
    let (form, text) = step.split_once(':')?;
    let wanted = json::parse(text.as_bytes()).ok()?;
    match form {
        "k" => items.iter().find(|item| wanted.entries().all(|(key, value)| item[key] == *value)),
        "v" => items.iter().find(|&item| *item == wanted),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value;

    #[test]
    fn list_items_are_matched_by_key_then_by_place() {
        let old = value!({"a": [{"name": "x", "n": 1}], "b": [{"n": 1}], "c": [1], "metadata": {"generation": 1}});
        let new = value!({
            "a": [{"name": "w"}, {"name": "x", "n": 2}], "b": [{"n": 2}], "c": [2], "metadata": {"labels": {"a.b": ""}},
        });
        let deltas = between(&old, &new);
        let paths: Vec<_> = deltas.iter().map(Delta::path).collect();
        assert_eq!(paths, [".a[name=w].name", ".a[name=x].n", ".b[0].n", ".c", r#".metadata.labels["a.b"]"#]);
        let fields = value!({"f:a": {r#"k:{"name":"x"}"#: {"f:n": {}}}, "f:b": {}});
        let depths: Vec<_> = deltas.iter().map(|delta| delta.depth_in(&fields)).collect();
        assert_eq!(depths, [None, Some(3), Some(1), None, None]);
    }
}
