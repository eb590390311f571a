//! The Secrets and ConfigMaps that an object seems to refer to. No schema says so: the names of its fields tell.

use std::collections::BTreeSet;

use crdplane_object::Value;

use super::{Key, key};

pub(super) const KINDS: [&str; 2] = ["Secret", "ConfigMap"];

/// A find may be a password rather than a name, so it must not be shown or sent unless such an object exists.
pub(super) fn collect(object: &Value, found: &mut BTreeSet<Key>) {
    for (field, value) in object.entries().filter(|(field, _)| *field != "metadata") {
        walk(field, value, object.namespace(), found);
    }
}

fn walk(field: &str, value: &Value, home: &str, found: &mut BTreeSet<Key>) {
    let field_name = field.to_lowercase();
    let is_meant =
        |kind: &&str| value.get("kind").map_or(field_name.contains(&kind.to_lowercase()), |named| named == *kind);
    if let Some(kind) = KINDS.into_iter().find(is_meant)
        && let Some(name) = value.as_str().or(value["name"].as_str())
    {
        let (namespace, name) = name.split_once('/').unwrap_or((value["namespace"].as_str().unwrap_or(home), name));
        found.insert(key("v1", kind, namespace, name));
    }
    value.items().iter().for_each(|item| walk(field, item, home, found));
    value.entries().for_each(|(field, child)| walk(field, child, home, found));
}

#[cfg(test)]
mod tests {
    use crdplane_object::yaml;

    use super::*;

    #[test]
    fn the_usual_shapes_are_recognised() {
        let object = "{metadata: {namespace: h, annotations: {secret: x}}, spec: {tls: {secretName: a}, size: x,
            imagePullSecrets: [{name: b}], from: [{configMapKeyRef: {name: c, key: k}}],
            refs: [{kind: Secret, name: d, namespace: m}, {kind: Service, name: x}], secret: o/e}}";
        let mut found = BTreeSet::new();
        collect(&yaml::parse(object.as_bytes()).unwrap(), &mut found);
        let found = Vec::from_iter(found.iter().map(|key| key[1..].join(" ")));
        assert_eq!(found, ["ConfigMap h c", "Secret h a", "Secret h b", "Secret m d", "Secret o e"]);
    }
}
