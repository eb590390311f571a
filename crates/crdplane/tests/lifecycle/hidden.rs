//! Fields that an older CRD hides.

use crdplane_object::{Value, value};

use super::site::{SIZE, SIZE_AND_NOTE, Site, released};

/// Leaves the objects `a` and `b` with a hidden note, and the newer release in `new.yaml`.
fn downgraded() -> Site {
    let site = Site::new();
    let new = site.definition(&[("v1beta1", SIZE_AND_NOTE), ("v1*", SIZE_AND_NOTE)]);
    site.define(&new);
    site.file("new.yaml", &[&new]);
    for name in ["a", "b"] {
        site.add("v1", name, value!({"size": 1, "note": "precious"}));
    }
    site.define(&site.definition(&[("v1beta1*", SIZE), ("v1", SIZE)]));
    site
}

#[test]
fn no_command_destroys_them_and_the_doctors_cure_brings_them_back() {
    let site = downgraded();
    let found = site.findings();
    assert_eq!(Vec::from_iter(found.keys()), ["downgraded", "hidden-fields", "no-role"]);
    assert!(found["hidden-fields"]["message"].text().contains("hides .spec.note, which 2 objects"));
    assert!(found["hidden-fields"]["fix"][0].text().starts_with("crdplane install"));
    for line in ["migrate CRD", "migrate CRD --to v1beta1", "migrate CRD --dry-run"] {
        site.run(line, 1).says("hides .spec.note");
    }
    site.file("next.yaml", &[&released("9", site.definition(&[("v1beta1*", SIZE)]))]);
    site.run("install next.yaml --force", 1).says("would be rewritten, but its schema hides .spec.note");
    site.run("export CRD --to saved", 3).says("hides .spec.note").says("2 objects exported");
    site.run("install new.yaml", 0);
    assert_eq!(site.get(&site.path("v1", "b"))["spec"]["note"], "precious");
    assert!(!site.findings().contains_key("hidden-fields"));
}

#[test]
fn one_that_a_write_destroyed_is_named_when_the_others_come_back() {
    let site = downgraded();
    site.merge(&site.path("v1", "a"), value!({"spec": {"size": 2}}));
    site.run("install new.yaml", 1).says("/a has lost .spec.note").never_says("/b has lost");
    assert_eq!(site.get(&site.path("v1", "b"))["spec"]["note"], "precious");
}

#[test]
fn they_can_be_given_up() {
    let site = downgraded();
    site.run("migrate CRD --drop-hidden-fields", 0).says("2 rewritten");
    assert_eq!(Vec::from_iter(site.findings().keys()), ["no-role"]);
    site.run("install new.yaml", 0);
    assert_eq!(site.get(&site.path("v1", "a"))["spec"]["note"], Value::Null);
}

#[test]
fn the_newer_release_may_require_them_and_lack_the_version_that_the_older_stores() {
    let site = downgraded();
    let mut new = site.definition(&[("v1*", SIZE_AND_NOTE)]);
    let version = &mut new.entry("spec").entry("versions").items_mut()[0];
    version.at_mut(&["schema", "openAPIV3Schema", "properties", "spec"]).unwrap().set("required", vec!["note"]);
    site.file("new.yaml", &[&new]);
    site.run("install new.yaml", 1).says("Add --force").never_says("invalid").never_says("migrate");
    site.run("install new.yaml --force", 0);
    assert_eq!(site.get(&site.path("v1", "a"))["spec"], value!({"size": 1, "note": "precious"}));
    assert_eq!(Vec::from_iter(site.findings().keys()), ["no-role"]);
}
