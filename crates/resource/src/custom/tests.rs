use crdplane_object::{Release, json, value};

use super::*;
use crate::definition::settle_status;

fn define(versions: Value) -> Definition {
    let mut crd = value!({
        "metadata": {"name": "gadgets.example.com"},
        "spec": {"group": "example.com", "names": {"plural": "gadgets", "kind": "Gadget"}, "versions": versions},
    });
    settle_status(&mut crd, []);
    Definition::from_crd(&crd, json::to_vec(&crd).into(), Release::NEWEST)
}

fn version(name: &str, spec_schema: &Value) -> Value {
    value!({"name": name, "served": true, "schema": {
        "openAPIV3Schema": {"type": "object", "properties": {"spec": spec_schema}},
    }})
}

#[test]
fn the_hash_follows_the_schema() {
    let [text, number] = ["string", "number"].map(|name| value!({"type": name}));
    let definition = define(value!([version("v1", &text), version("v2", &text), version("v3", &number)]));
    let hashes: Vec<_> = definition.versions.iter().map(|version| version.resource.rules.schema_hash()).collect();
    assert_eq!(hashes[0], hashes[1]);
    assert_ne!(hashes[0], hashes[2]);
}

#[test]
fn defaults_bring_in_no_unknown_fields() {
    let schema = value!({"type": "object", "x-kubernetes-embedded-resource": true, "properties": {
        "metadata": {"type": "object", "default": {"name": "a", "unknown": 1}},
        "map": {"type": "object", "additionalProperties": {"type": "object", "default": {"unknown": 1}}},
    }});
    let definition = define(value!([version("v1", &schema)]));
    let mut object = value!({"spec": {"map": {"a": null}}});
    definition.versions[0].resource.rules.decode(&mut object).unwrap();
    assert_eq!(object, value!({"spec": {"map": {"a": {}}, "metadata": {"name": "a"}}}));
}
