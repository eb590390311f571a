//! What other tools find after `install` and `migrate`.

use crdplane_conformance::Webhooks;
use crdplane_object::{Value, json, value};

use super::site::{CRDS, SIZE, SIZE_AND_NOTE, Site, released};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[test]
fn the_next_apply_of_the_installer_meets_no_conflict() {
    for is_installed_by_helm in [true, false] {
        let site = Site::new();
        let release =
            |number: &str, fields: &str| released(number, site.definition(&[("v1*", fields), ("v2", fields)]));
        site.file("1.yaml", &[&release("1", SIZE)]);
        match is_installed_by_helm {
            true => drop(site.apply("helm", &site.crd_path(), &release("1", SIZE))),
            false => drop(site.run("install 1.yaml", 0)),
        }
        let mut second = release("2", SIZE_AND_NOTE);
        second.entry("spec").entry("names").set("categories", vec!["all"]);
        site.file("2.yaml", &[&second]);
        site.run("install 2.yaml", 0).says("updated");
        site.run("migrate CRD --to v2", 0);
        let third =
            site.apply("helm", &site.crd_path(), &release("3", &format!("{SIZE_AND_NOTE}, tier: {{type: string}}")));
        assert_eq!(third["spec"]["names"]["categories"].is_null(), is_installed_by_helm);
    }
}

#[test]
fn the_live_crd_becomes_the_file_and_keeps_what_others_added() {
    let (site, webhooks) = (Site::new(), Webhooks::start().unwrap());
    let plain = site.definition(&[("v1*", SIZE), ("v2", SIZE)]);
    let mut old = Site::with_webhook(plain.clone(), &webhooks);
    old.metadata_mut().set("labels", value!({"retired": "x", "app.kubernetes.io/managed-by": "Helm"}));
    old.metadata_mut().set("annotations", value!({(LAST_APPLIED): "{}"}));
    site.create(&format!("{CRDS}?fieldManager=installer"), &old);
    site.merge(&(site.crd_path() + "?fieldManager=admin"), value!({"metadata": {"labels": {"team": "a"}}}));

    let mut uninjected = Site::with_webhook(plain.clone(), &webhooks);
    uninjected.at_mut(&["spec", "conversion", "webhook", "clientConfig"]).unwrap().remove("caBundle");
    site.file("a.yaml", &[&uninjected]);
    site.run("install a.yaml", 0);
    let live = site.get(&site.crd_path());
    assert_eq!(live["spec"]["conversion"], old["spec"]["conversion"]);
    assert_eq!(*live.labels(), value!({"team": "a", "app.kubernetes.io/managed-by": "Helm"}));

    site.file("a.yaml", &[&plain]);
    site.run("install a.yaml", 0);
    let live = site.get(&site.crd_path());
    assert_eq!(live["spec"]["conversion"], value!({"strategy": "None"}));
    assert_eq!(json::parse(live.annotations()[LAST_APPLIED].text().as_bytes()).unwrap()["spec"], plain["spec"]);
    site.run("install a.yaml", 0).says("unchanged");
}

#[test]
fn managers_of_a_removed_version_are_repaired_or_found() {
    for is_removed_by_install in [true, false] {
        let site = Site::new();
        site.define(&site.definition(&[("v1alpha1", SIZE_AND_NOTE), ("v1*", SIZE_AND_NOTE)]));
        let apply =
            |version: &str, spec: Value| site.apply("git", &site.path(version, "a"), &site.widget(version, "a", spec));
        apply("v1alpha1", value!({"size": 1, "note": "n"}));
        let next = site.definition(&[("v1*", SIZE_AND_NOTE)]);
        if is_removed_by_install {
            site.file("a.yaml", &[&next]);
            site.run("install a.yaml", 0);
        } else {
            site.define(&next);
            assert_eq!(site.findings()["stranded-managers"]["fix"][0], *format!("crdplane migrate {}", site.crd));
            site.run("migrate CRD", 0).says("1 with managers repaired");
        }
        assert_eq!(apply("v1", value!({"size": 2}))["spec"], value!({"size": 2}));
    }
}
