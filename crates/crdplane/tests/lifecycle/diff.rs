use std::process::Command;

use crdplane_object::{Value, value};

use super::site::{Ran, Site};

/// `severity check path object`, for each change.
fn changes(ran: &Ran) -> Vec<String> {
    let line = |change: &Value| ["severity", "check", "path", "object"].map(|key| change[key].text()).join(" ");
    ran.json()["changes"]
        .items()
        .iter()
        .map(|change| Vec::from_iter(line(change).split_whitespace()).join(" "))
        .collect()
}

#[test]
fn the_cluster_tells_which_objects_are_hurt() {
    let site = Site::new();
    site.define(&site.definition(&[("v1*", "size: {type: integer}, note: {type: string}")]));
    site.add("v1", "big", value!({"size": 9}));
    site.add("v1", "fine", value!({"size": 1}));
    site.add("v1", "noted", value!({"note": "n"}));
    let size = "size: {type: integer, x-kubernetes-validations: [{rule: self < 5}]}";
    site.file("new.yaml", &[&site.definition(&[("v1*", size)])]);
    let expected = [
        "breaking field-removed .spec.note".to_owned(),
        "breaking rule .spec.size".to_owned(),
        format!("breaking object-invalid {}/big", site.id),
        format!("breaking object-loses-fields {}/noted", site.id),
    ];
    assert_eq!(changes(&site.run("diff cluster new.yaml -o json", 1)), expected);
    assert_eq!(changes(&site.run("diff cluster new.yaml -o json -n default", 1)), expected[..2]);
    site.run("diff cluster new.yaml", 1).says("would lose spec.note").says("hurts stored objects");
    site.run("diff new.yaml cluster -o markdown", 0).says("| safe | v1 .spec.note | the field is new |");
    site.run("diff cluster cluster", 2);
}

#[test]
fn removing_an_unserved_version_breaks_only_a_cluster_that_stored_it() {
    let site = Site::new();
    let old = site.definition(&[("v1alpha2-", ""), ("v1*", "")]);
    site.file("old.yaml", &[&old]);
    site.file("new.yaml", &[&site.definition(&[("v1*", "")])]);
    assert_eq!(changes(&site.run("diff old.yaml new.yaml -o json", 0)), ["risky version-removed"]);
    site.define(&site.definition(&[("v1alpha2*", "")]));
    site.define(&old);
    assert_eq!(changes(&site.run("diff cluster new.yaml -o json", 1)), ["breaking stored-version-removed"]);
    site.run("diff cluster old.yaml", 0).says("no changes");
}

#[test]
fn a_commit_is_compared_with_the_work_tree_and_findings_can_be_waived() {
    let site = Site::on_crdplane();
    let crd = site.definition(&[("v1*", "")]);
    site.file("a.yaml", &[&crd, &site.sibling("Gadget", crd.clone())]);
    for line in ["init -q", "add a.yaml", "-c user.name=t -c user.email=t@example.com commit -qm first"] {
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::var("PATH").map(|path| ("PATH", path)));
        assert!(git.args(line.split(' ')).current_dir(&site.folder).status().unwrap().success());
    }
    site.file("a.yaml", &[&crd]);
    assert_eq!(changes(&site.run("diff git:HEAD:. a.yaml -o json", 1)), ["breaking crd-removed"]);
    let waiver = |crd: &str| value!({"crd": crd, "check": "crd-removed", "reason": "never released"});
    site.file("waivers", &[&value!({"waivers": [waiver(&format!("gadgets.{}.test", site.id)), waiver("other")]})]);
    site.run("diff git:HEAD:a.yaml a.yaml --waivers waivers", 0)
        .says("never released")
        .says("waiver 2 matches nothing");
    site.run("diff git:HEAD:typo a.yaml", 3).says("names no file");
    site.run("diff git:nowhere:. a.yaml", 3).says("nowhere");
    site.run("diff git:--output=x:. a.yaml", 3).says("git:REF:PATH");
    site.run("diff a.yaml waivers", 3).says("no CustomResourceDefinition");
}

#[test]
fn a_crd_that_the_release_drops_is_reported() {
    let site = Site::new();
    let crd = site.definition(&[("v1*", "")]);
    let mut foreign = site.sibling("Zipper", crd.clone());
    foreign.metadata_mut().set("annotations", value!({"meta.helm.sh/release-name": "other"}));
    let kept = site.sibling("Gadget", crd.clone());
    [&crd, &foreign, &kept].into_iter().for_each(|crd| site.define(crd));
    site.file("new.yaml", &[&kept]);
    assert_eq!(changes(&site.run("diff cluster new.yaml -o json", 0)), ["risky crd-removed"]);
    site.add("v1", "a", value!({}));
    site.run("diff cluster new.yaml", 1).says(&site.crd).says("with 1 object").never_says("zippers");

    site.file("none.yaml", &[&value!({"apiVersion": "v1", "kind": "ConfigMap"})]);
    assert_eq!(changes(&site.run("diff new.yaml none.yaml -o json", 1)), ["breaking crd-removed"]);
    site.run("diff none.yaml none.yaml", 3).says("no CustomResourceDefinition");
}
