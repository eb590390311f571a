//! The fields of a stored object that a change of defaults gives another value.

use std::collections::HashSet;

use crdplane_object::Value;
use crdplane_object::delta::{self, Delta};
use crdplane_resource::Resource;

use crate::managers;
use crate::text::excerpt;

/// Whether an object of the schema `old` could get other defaults from `new`.
pub(super) fn differ(old: &Value, new: &Value) -> bool {
    let fields = new["properties"].entries().map(|(name, field)| (&old["properties"][name], field));
    let mut parts = fields.chain(["items", "additionalProperties"].map(|key| (&old[key], &new[key])));
    !old.is_null() && old != new && parts.any(|(old, new)| old["default"] != new["default"] || differ(old, new))
}

/// `.path: old → new` for each. `schema` is the one that `object` was read with, and `next` has the new rules.
pub(super) fn changed(object: &Value, schema: &Value, next: &Resource) -> Vec<String> {
    let (mut kept, mut redone) = (object.clone(), object.clone());
    strip(&mut redone, schema);
    if next.rules.decode(&mut kept).and(next.rules.decode(&mut redone)).is_err() {
        return Vec::new();
    }
    // A field that the new schema prunes is another check's finding.
    let pruned: HashSet<_> =
        delta::between(object, &kept).iter().filter(|it| it.new.is_none()).map(Delta::path).collect();
    // A value that a manager wrote is stored, and stays even if it equals the old default.
    let is_stored = |delta: &Delta<'_>| {
        delta.old.is_some() && managers::of(object).iter().any(|entry| delta.is_named_in(&entry["fieldsV1"]))
    };
    let deltas = delta::between(object, &redone);
    let affected =
        deltas.iter().filter(|delta| !delta.is_metadata() && !is_stored(delta) && !pruned.contains(&delta.path()));
    let shown = |value: Option<&Value>| value.map_or_else(|| "unset".to_owned(), excerpt);
    affected.map(|delta| format!("{}: {} → {}", delta.path(), shown(delta.old), shown(delta.new))).collect()
}

/// Removes the fields that hold their default.
fn strip(value: &mut Value, schema: &Value) {
    value.items_mut().iter_mut().for_each(|item| strip(item, &schema["items"]));
    let Value::Map(fields) = value else { return };
    fields.retain(|name, field| {
        let schema = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
        let is_default = schema.get("default") == Some(field);
        strip(field, schema);
        !is_default
    });
}
