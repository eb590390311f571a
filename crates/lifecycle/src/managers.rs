//! The records of who set an object's fields: `managedFields`, and kubectl's last-applied annotation.

use crdplane_object::delta::item_named_by;
use crdplane_object::{Value, json, split_api_version, value};

/// The manager that the server derives from crdplane's user agent.
pub(crate) const OURS: &str = "crdplane";
pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub(crate) fn of(object: &Value) -> &[Value] {
    object.metadata()["managedFields"].items()
}

pub(crate) fn last_applied(metadata: &Value) -> Option<Value> {
    json::parse(metadata["annotations"][LAST_APPLIED].as_str()?.as_bytes()).ok()
}

/// Whether two entries are those of one manager.
pub(crate) fn is_same(a: &Value, b: &Value) -> bool {
    ["manager", "operation", "apiVersion", "subresource"].iter().all(|&key| a[key] == b[key])
}

/// The versions in which the object's managers wrote.
pub(crate) fn versions(object: &Value) -> impl Iterator<Item = &str> {
    of(object).iter().map(|entry| split_api_version(entry.api_version()).1)
}

/// The object's managers with those of old versions moved to its own, or nothing if there are none to move. Once a
/// version that an entry names is removed from the CRD, every server-side apply to that object fails.
pub(crate) fn repaired(object: &Value, is_old: impl Fn(&str) -> bool) -> Option<Value> {
    let entries = of(object);
    let is_old = |entry: &Value| is_old(split_api_version(entry.api_version()).1);
    if !entries.iter().any(is_old) {
        return None;
    }
    let mut kept: Vec<_> = entries.iter().filter(|entry| !is_old(entry)).cloned().collect();
    for mut entry in entries.iter().filter(|entry| is_old(entry)).cloned() {
        entry.set("apiVersion", object.api_version());
        if !keep_present(entry.entry("fieldsV1"), object) {
            continue;
        }
        match kept.iter_mut().find(|other| is_same(other, &entry)) {
            Some(twin) => unite(twin.entry("fieldsV1"), &entry["fieldsV1"]),
            None => kept.push(entry),
        }
    }
    // An empty list would leave the managers as they are.
    Some(if kept.is_empty() { value!([{}]) } else { kept.into() })
}

fn is_leaf(fields: &Value) -> bool {
    fields.entries().next().is_none()
}

/// Drops the paths that `value` lacks, such as those that a webhook renamed. Says whether anything is left.
fn keep_present(fields: &mut Value, value: &Value) -> bool {
    if is_leaf(fields) {
        return true;
    }
    fields.make_map().retain(|step, below| {
        let child = match step.strip_prefix("f:") {
            _ if step == "." => return true,
            Some(name) => value.get(name),
            None => item_named_by(step, value.items()),
        };
        child.is_some_and(|child| keep_present(below, child))
    });
    !is_leaf(fields)
}

/// A leaf is a member of the set; a node with children is one only if it holds `.`.
pub(crate) fn unite(fields: &mut Value, more: &Value) {
    if is_leaf(fields) != is_leaf(more) {
        fields.set(".", value!({}));
    }
    for (step, below) in more.entries() {
        match fields.get_mut(step) {
            Some(own) => unite(own, below),
            None => fields.set(step, below),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(version: &str, spec: Value) -> Value {
        value!({"manager": "m", "operation": "Update", "apiVersion": format!("a.b/{version}"), "fieldsV1": {"f:spec": spec}})
    }

    fn repair(entries: Vec<Value>) -> Option<Value> {
        let spec = value!({"a": {"b": 1}, "ports": [{"name": "x", "port": 1}]});
        repaired(&value!({"apiVersion": "a.b/v2", "metadata": {"managedFields": entries}, "spec": spec}), |it| {
            it == "v1"
        })
    }

    #[test]
    fn an_old_entry_joins_its_twin_without_the_paths_that_are_gone() {
        let ports = value!({r#"k:{"name":"x"}"#: {"f:port": {}, "f:gone": {}}, r#"k:{"name":"y"}"#: {}});
        let old = entry("v1", value!({"f:a": {}, "f:renamed": {}, "f:ports": ports}));
        let joined = value!({"f:a": {".": {}, "f:b": {}}, "f:ports": {r#"k:{"name":"x"}"#: {"f:port": {}}}});
        assert_eq!(repair(vec![old, entry("v2", value!({"f:a": {"f:b": {}}}))]), Some(value!([entry("v2", joined)])));
    }

    #[test]
    fn a_manager_with_nothing_left_goes() {
        assert_eq!(repair(vec![entry("v1", value!({"f:renamed": {}}))]), Some(value!([{}])));
        assert_eq!(repair(vec![entry("v3", value!({"f:renamed": {}}))]), None);
    }
}
