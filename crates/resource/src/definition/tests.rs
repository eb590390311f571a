//! What no request to a server can show, since it needs a definition that could not be created today.
//! The rest is in the conformance scenarios.

use crdplane_object::{Release, Value, value};

use super::*;

fn crd(spec_schema: Value) -> Value {
    let mut crd = value!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": KIND,
        "metadata": {"name": "gadgets.example.com", "resourceVersion": "1"},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"plural": "gadgets", "kind": "Gadget"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {
                "openAPIV3Schema": {"type": "object", "properties": {"spec": spec_schema}},
            }}],
        },
    });
    DefinitionKind(Release::NEWEST).decode(&mut crd).unwrap();
    crd
}

fn faults(crd: &Value, old: Option<&Value>) -> Vec<String> {
    let errors = DefinitionKind(Release::NEWEST).validate(crd, old, Part::Main).into_iter();
    errors.map(|error| error.field.replace("spec.validation.openAPIV3Schema.properties[spec].", "")).collect()
}

#[test]
fn a_rule_that_the_old_definition_breaks_does_not_hold() {
    let sound = crd(value!({"type": "string"}));
    assert_eq!(faults(&sound, None), [""; 0]);
    let set_of = |item| value!({"type": "array", "x-kubernetes-list-type": "set", "items": item});
    for (schema, field) in [
        (value!({"type": "text"}), "type"),
        (value!({"type": "object", "default": {"unknown": 1}}), "default"),
        (set_of(value!({"type": "object"})), "items.x-kubernetes-map-type"),
        (set_of(value!({"type": "string", "nullable": true})), "items.nullable"),
    ] {
        let faulty = crd(schema);
        assert_eq!(faults(&faulty, Some(&sound)), [field]);
        assert_eq!(faults(&faulty, Some(&faulty)), [""; 0]);
    }
}

#[test]
fn only_a_definition_that_prunes_nothing_may_stay_non_structural() {
    let mut untyped = crd(value!({"minimum": 1}));
    assert_eq!(faults(&untyped, Some(&untyped)), ["type"]);
    untyped.entry("spec").set("preserveUnknownFields", true);
    assert_eq!(faults(&untyped, Some(&untyped)), [""; 0]);
}

#[test]
fn a_settled_status_stays_until_a_name_is_freed() {
    let mut crd = crd(value!({"type": "string"}));
    let rival = Names { short_names: vec!["gadget".into()], ..Names::default() };
    assert!(settle_status(&mut crd, [&rival]));
    assert_eq!(crd.condition("NamesAccepted").unwrap()["reason"], "SingularConflict");
    assert!(!is_true(&crd, "Established"));
    assert!(!settle_status(&mut crd, [&rival]));

    assert!(settle_status(&mut crd, []));
    assert!(is_true(&crd, "Established"));
    assert_eq!(crd["status"]["acceptedNames"], crd["spec"]["names"]);
    assert!(!settle_status(&mut crd, [&rival]));
}
