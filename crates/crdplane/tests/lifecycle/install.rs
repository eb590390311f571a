use crdplane_object::value;

use super::site::{CRDS, SIZE, SIZE_AND_NOTE, Site, released};
use crate::eventually;

#[test]
fn a_bundle_is_served_when_the_command_returns_and_the_same_again_writes_nothing() {
    let site = Site::new();
    site.file("a.yaml", &[&site.definition(&[("v1*", SIZE)]), &value!({"apiVersion": "v1", "kind": "Service"})]);
    site.run("install a.yaml --dry-run", 0).says("created (dry run)").says("leaving out 1 document");
    assert_eq!(site.call("GET", &site.crd_path()).status, 404);
    site.run("install a.yaml", 0).says("created");
    site.add("v1", "a", value!({"size": 1}));
    let before = site.get(&site.crd_path());
    site.run("install a.yaml", 0).says("unchanged");
    assert_eq!(site.get(&site.crd_path()), before);

    site.file("a.yaml", &[&site.definition(&[("v1*", "size: {type: integer, minimum: 2}"), ("v2", SIZE)])]);
    site.run("install a.yaml", 1).says("1 object would be invalid");
    site.run("install a.yaml --force", 0).says("updated");
    site.get(&site.path("v2", "a"));
}

#[test]
fn one_bad_crd_stops_the_whole_bundle() {
    let site = Site::new();
    let installed = released("1.2.0", site.definition(&[("v1*", SIZE_AND_NOTE), ("v2", SIZE_AND_NOTE)]));
    site.define(&installed);
    let (before, innocent) = (site.get(&site.crd_path()), site.sibling("Aardvark", installed.clone()));
    let mut namesake = site.sibling("Zebra", installed.clone());
    namesake.entry("spec").entry("names").set("shortNames", vec!["widget"]);
    for (culprit, flags, reason) in [
        (released("1.2.0-rc.1", installed.clone()), "", "from 1.2.0 back to 1.2.0-rc.1"),
        (site.definition(&[("v1*", SIZE_AND_NOTE)]), "", "does not serve v2"),
        (site.definition(&[("v1*", SIZE), ("v2", SIZE)]), "", "it lacks .spec.note"),
        (released("2.0.0", site.definition(&[("v2*", SIZE_AND_NOTE)])), "", "--to v2"),
        (site.definition(&[("v1*", "size: {}")]), " --force", "the cluster refuses it"),
        (namesake, " --force", "already in use"),
    ] {
        site.file("a.yaml", &[&innocent, &culprit]);
        site.run(&format!("install a.yaml{flags}"), 1).says(reason).says("nothing was installed");
        assert_eq!(site.get(&site.crd_path()), before);
        assert_eq!(site.call("GET", &format!("{CRDS}/{}", innocent.name())).status, 404);
    }
}

#[test]
fn a_newer_release_may_drop_a_field_only_if_it_is_unused_or_exported() {
    let site = Site::new();
    site.define(&released("1", site.definition(&[("v1*", &format!("{SIZE_AND_NOTE}, unused: {{type: string}}"))])));
    site.add("v1", "a", value!({"size": 1, "note": "precious"}));
    site.file("a.yaml", &[&released("2", site.definition(&[("v1*", SIZE_AND_NOTE)]))]);
    site.run("install a.yaml", 0).says(".spec.unused");
    site.file("a.yaml", &[&released("3", site.definition(&[("v2*", SIZE)]))]);
    site.run("install a.yaml", 1).says("/a would lose spec.note").says("stored in v1").says("--force");
    site.run("install a.yaml --force --export-to .", 3).says("not empty");
    assert_eq!(site.get(&site.path("v1", "a"))["spec"]["note"], "precious");

    site.run("install a.yaml --force --export-to saved", 0).says("1 object exported");
    let saved = site.read(&format!("saved/objects.{}.yaml", site.crd));
    assert!(saved.contains("note: precious"), "{saved}");
    assert_eq!(site.get(&site.crd_path())["status"]["storedVersions"], value!(["v2"]));
    assert_eq!(site.get(&site.path("v2", "a"))["spec"], value!({"size": 1}));

    site.run("restore saved", 1).says("--overwrite would replace it");
    site.run("restore saved --overwrite --dry-run", 0).says("(dry run)");
    assert_eq!(site.get(&site.crd_path())["status"]["storedVersions"], value!(["v2"]));
    site.run("restore saved --overwrite", 0).says("2 overwritten");
    assert_eq!(site.get(&site.path("v1", "a"))["spec"], value!({"size": 1, "note": "precious"}));
    assert_eq!(site.get(&site.crd_path()).labels()["app.kubernetes.io/version"], "2");
}

#[test]
fn objects_whose_defaults_change_are_named() {
    let site = Site::new();
    let with_default = |size: &str| site.definition(&[("v1*", &format!("size: {{type: integer, {size}}}"))]);
    site.define(&with_default(""));
    site.add("v1", "bare", value!({}));
    site.add("v1", "set", value!({"size": 1}));
    for (default, change) in [("default: 1", "unset → 1"), ("default: 2", "1 → 2")] {
        site.file("a.yaml", &[&with_default(default)]);
        site.run("install a.yaml", 0)
            .says("1 object would change")
            .says(&format!("/bare gets other defaults: .spec.size: {change}"));
    }
}

#[test]
fn a_crd_that_serves_nothing_can_be_mended() {
    let site = Site::new();
    site.define(&site.definition(&[("v1*-", SIZE)]));
    eventually("it is established", || {
        site.get(&site.crd_path()).condition("Established").is_some_and(|it| it["status"] == "True")
    });
    site.file("a.yaml", &[&site.definition(&[("v1*", "size: {type: integer, minimum: 0}")])]);
    site.run("install a.yaml", 1).says("cannot be checked");
    site.run("install a.yaml --force", 0).says("updated");
}
