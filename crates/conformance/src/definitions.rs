//! Definitions for tests that do not care about a schema.

use crdplane_object::{Value, value};

/// A version that keeps every field.
pub fn open_version(name: &str, storage: bool) -> Value {
    let schema = value!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    value!({"name": name, "served": true, "storage": storage, "schema": schema})
}

/// A namespaced type with one [`open_version`], `v1`.
pub fn open_crd(group: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    value!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "names": {"plural": plural, "kind": kind},
            "scope": "Namespaced",
            "versions": [open_version("v1", true)],
        },
    })
}
