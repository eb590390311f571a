use crdplane_object::Value;

use super::site::{APPLY, CRDS, SIZE, Site, released};

const KEEP: &str = "helm.sh/resource-policy";

#[test]
fn a_protected_crd_cannot_be_deleted_until_that_is_undone() {
    let site = Site::new();
    let crd = site.definition(&[("v1*", "")]);
    let neighbour = site.sibling("Gadget", crd.clone());
    site.define(&crd);
    site.define(&neighbour);
    for _ in 0..2 {
        assert_eq!(site.run("protect CRD", 0).says("protected").err, "");
    }
    assert_eq!(site.get(&site.crd_path()).annotations()[KEEP], "keep");
    for path in [site.crd_path(), format!("{CRDS}?fieldSelector=metadata.name%3D{}", site.crd)] {
        let refusal = site.call("DELETE", &path);
        assert_eq!(refusal.status, 403);
        assert!(refusal.body()["message"].text().contains("crdplane protect --remove"));
    }
    site.delete(&format!("{CRDS}/{}", neighbour.name()));

    site.run("protect --remove CRD", 0);
    let crd = site.get(&site.crd_path());
    assert_eq!((&crd.annotations()[KEEP], crd.is_deleting()), (&Value::Null, false));
    site.delete(&site.crd_path());
    site.run("protect --remove CRD", 3).says("has no CRD");
}

#[test]
fn the_charts_own_annotation_stays() {
    let site = Site::new();
    let mut crd = site.definition(&[("v1*", "")]);
    crd.metadata_mut().entry("annotations").set(KEEP, "keep");
    site.define(&crd);
    site.run("protect CRD", 0);
    site.run("protect --remove CRD", 0).says("someone else set");
    assert_eq!(site.get(&site.crd_path()).annotations()[KEEP], "keep");
}

#[test]
fn no_tool_can_downgrade_a_protected_crd_and_any_can_upgrade_it() {
    let site = Site::new();
    let rules = |fields: &str| format!("rules: {{type: array, items: {{type: object, properties: {{{fields}}}}}}}");
    let (full, lean) = (rules(SIZE), rules(""));
    let installed = site.definition(&[("v1*", &full), ("v2beta1", &full)]);
    site.define(&released("1.10.0", installed.clone()));
    site.run("protect CRD", 0);
    for (crd, is_allowed) in [
        (released("1.9.3", installed.clone()), false),
        (released("1.10.0", site.definition(&[("v1*", &lean), ("v2beta1", &full)])), false),
        (site.definition(&[("v1*", &full), ("v2alpha1", &full)]), false),
        (site.definition(&[("v1*", &format!("{full}, {SIZE}")), ("v2", &full)]), true),
        (released("v2", site.definition(&[("v1*", &lean)])), true),
        (released("devel", installed.clone()), true),
    ] {
        let reply = site.try_patch(APPLY, &(site.crd_path() + "?fieldManager=test&dryRun=All"), &crd);
        assert_eq!(reply.status == 200, is_allowed, "{}: {crd}", reply.body()["message"]);
        assert!(is_allowed || reply.body()["message"].text().contains("an older release"), "{}", reply.body());
    }
    site.file("a.yaml", &[&released("1.9.3", installed)]);
    site.run("install a.yaml --force", 1).says("protect --remove");

    site.run("export CRD --to saved", 0);
    site.run("protect --remove CRD", 0);
    site.delete(&site.crd_path());
    site.run("restore saved", 0);
    crate::eventually("it is protected again", || {
        site.call("DELETE", &(site.crd_path() + "?dryRun=All")).status == 403
    });
    site.run("protect --remove CRD", 0).never_says("someone else");
}
