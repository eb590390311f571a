use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crdplane_conformance::{Client, Process, Webhooks};
use crdplane_object::{Value, value};

use super::site::{APPLY, MERGE, SIZE, SIZE_AND_NOTE, Site, many, patch};
use crate::eventually;

fn stored_versions(site: &Site) -> Value {
    site.get(&site.crd_path())["status"]["storedVersions"].clone()
}

fn is_repaired(object: &Value) -> bool {
    object.metadata()["managedFields"].items().iter().all(|entry| entry.api_version().ends_with("/v2"))
}

/// Stops the writer also when the test fails.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn a_run_that_is_killed_beside_a_writer_is_finished_by_the_next() {
    let count = many();
    let (site, name) = (Site::new(), |number: usize| format!("w{number:06}"));
    site.define(&site.definition(&[("v1*", SIZE), ("v2", SIZE)]));
    let (old, new, model) = (site.path("v1", ""), site.path("v2", ""), site.widget("v1", "", value!({"size": 0})));
    site.in_parallel(count, |client, number| {
        let mut widget = model.clone();
        widget.metadata_mut().set("name", name(number));
        client.call("POST", &old, Some(&widget))
    });

    let (stop, mut client) = (AtomicBool::new(false), Client::new(&site.kubeconfig).unwrap());
    let write = || {
        let mut sizes = vec![0; count];
        for size in (1..).take_while(|_| !stop.load(Ordering::Relaxed)) {
            let number = size * 7919 % count;
            let reply =
                patch(&mut client, MERGE, &format!("{new}/{}", name(number)), &value!({"spec": {"size": size}}));
            // kube-apiserver drops requests that are in flight when a CRD changes.
            if reply.status == 200 {
                sizes[number] = size;
            }
            thread::sleep(Duration::from_millis(2));
        }
        sizes
    };
    let sizes = thread::scope(|scope| {
        let (writer, stop) = (scope.spawn(write), Stop(&stop));
        let first = Process::spawn(&mut site.command("migrate CRD --to v2"), &site.folder.path().join("log")).unwrap();
        eventually("it is under way", || is_repaired(&site.get(&site.path("v2", &name(count / 3)))));
        drop(first);
        assert_eq!(stored_versions(&site), value!(["v1", "v2"]));
        site.run("migrate CRD --to v2", 0).says(&format!("{count} objects stored as v2"));
        drop(stop);
        writer.join().unwrap()
    });
    assert_eq!(stored_versions(&site), value!(["v2"]));

    // An object that still lay in v1 could now not be read.
    site.define(&site.definition(&[("v2*", SIZE)]));
    let list = site.get(&new);
    assert!(list["items"].items().iter().all(is_repaired));
    let found: Value = list["items"].items().iter().map(|object| &object["spec"]["size"]).collect();
    assert!(found == Value::from(sizes), "a write was lost");
    site.run("migrate CRD", 0).says("0 rewritten");
}

#[test]
fn a_loss_is_found_before_anything_changes() {
    let site = Site::new();
    let old = "size: {type: integer}, note: {type: string}, mode: {type: string, default: plain}";
    site.define(&site.definition(&[("v1*", old), ("v2", "size: {type: integer, maximum: 5}"), ("v3-", "")]));
    site.add("v1", "big", value!({"size": 9}));
    site.add("v1", "noted", value!({"note": "n"}));
    let before = site.get(&site.crd_path());
    site.run("migrate CRD --to v2", 1)
        .says("noted would lose .spec.note")
        .says("big would be invalid")
        .says("2 objects");
    site.run("migrate CRD --to v3", 1).says("does not serve v3");
    site.run("migrate CRD --to v4", 1).says("it has v1, v2, v3");
    site.run("migrate CRD -n NS", 2);

    site.delete(&site.path("v1", "big"));
    site.merge(&site.path("v1", "noted"), value!({"spec": {"note": null}}));
    site.run("migrate CRD --to v2 --dry-run", 0).says("1 object can be stored as v2");
    assert_eq!(site.get(&site.crd_path()), before);
    site.define(&site.definition(&[("v1-", old), ("v2*", SIZE)]));
    site.run("migrate CRD", 1).says("cannot be checked while v1 is not served");
}

#[test]
fn a_webhook_must_bring_every_field_back() {
    let (site, webhooks) = (Site::new(), Webhooks::start().unwrap());
    let renamed = "count: {type: integer}, note: {type: string}";
    let versions = [("v1*", "size: {type: integer}, note: {type: string}"), ("v2", renamed)];
    webhooks.script("convert", value!({}));
    site.define(&Site::with_webhook(site.definition(&versions), &webhooks));
    let apply = |version, spec| {
        site.try_patch(APPLY, &(site.path(version, "a") + "?fieldManager=owner"), &site.widget(version, "a", spec))
    };
    let before = apply("v1", value!({"size": 3, "note": "n"})).body();
    site.run("migrate CRD --to v2", 1).says("a would lose .spec.size").says("the storage version is v1 again");
    assert_eq!(site.get(&site.path("v1", "a")), before);
    assert!(site.get(&site.crd_path())["spec"]["versions"][0]["storage"].is_true());
    assert_eq!(stored_versions(&site), value!(["v1"]));

    webhooks.script("convert", value!({"rename": {"v2": {"size": "count"}, "v1": {"count": "size"}}}));
    site.run("migrate CRD --to v2", 0).says("1 rewritten, 1 with managers repaired");
    site.define(&site.definition(&[("v2*", renamed)]));
    // The applier still owns the note, and so removes it.
    assert_eq!(apply("v2", value!({"count": 3})).body()["spec"], value!({"count": 3}));
}

#[test]
fn an_object_that_cannot_be_written_keeps_its_version_listed() {
    let site = Site::new();
    site.define(&site.definition(&[("v1*", SIZE), ("v2", SIZE)]));
    site.add("v1", "a", value!({}));
    site.add("v1", "locked", value!({}));
    site.limit(
        "[{apiGroups: [apiextensions.k8s.io], resources: ['*'], verbs: ['*']},
          {apiGroups: ['*'], resources: [widgets], verbs: [get, list]},
          {apiGroups: ['*'], resources: [widgets], verbs: [patch], resourceNames: [a]}]",
    );
    site.run("migrate CRD --to v2 --kubeconfig limited", 1).says("/locked: ").says("1 object could not be rewritten");
    assert_eq!(stored_versions(&site), value!(["v1", "v2"]));
}

#[test]
fn no_write_passes_through_a_webhook_on_trial_even_if_the_run_is_killed() {
    let (site, webhooks) = (Site::new(), Webhooks::start().unwrap());
    webhooks.script("convert", value!({}));
    site.define(&Site::with_webhook(site.definition(&[("v1*", SIZE_AND_NOTE), ("v2", SIZE)]), &webhooks));
    site.add("v1", "a", value!({"size": 0, "note": "precious"}));
    let (stop, mut client, path) =
        (AtomicBool::new(false), Client::new(&site.kubeconfig).unwrap(), site.path("v1", "a"));
    let write = || {
        while !stop.load(Ordering::Relaxed) {
            patch(&mut client, MERGE, &path, &value!({"spec": {"size": 1}}));
            patch(&mut client, MERGE, &format!("{path}/status"), &value!({"status": {"seen": true}}));
            thread::sleep(Duration::from_millis(10));
        }
    };
    thread::scope(|scope| {
        let (_writer, _stop) = (scope.spawn(write), Stop(&stop));
        let first = Process::spawn(&mut site.command("migrate CRD --to v2"), &site.folder.path().join("log")).unwrap();
        eventually("the storage version moves", || stored_versions(&site) != value!(["v1"]));
        drop(first);
        assert_eq!(site.findings()["migration-unfinished"]["fix"][0], *format!("crdplane migrate {}", site.crd));
        site.run("migrate CRD", 1).says("a would lose .spec.note").says("the storage version is v1 again");
    });
    assert_eq!(site.merge(&path, value!({"spec": {"size": 2}}))["spec"], value!({"size": 2, "note": "precious"}));
    assert_eq!(stored_versions(&site), value!(["v1"]));
}

#[test]
fn all_crds_are_migrated_past_one_that_cannot_be() {
    let site = Site::on_crdplane();
    for versions in [[("v1*", SIZE), ("v2", SIZE)], [("v1", SIZE), ("v2*", SIZE)]] {
        site.define(&site.definition(&versions));
    }
    for versions in [[("v1*", SIZE), ("v2", "")], [("v1-", SIZE), ("v2*", "")]] {
        site.define(&site.sibling("Attic", site.definition(&versions)));
    }
    site.run("migrate --all", 1).says("not migrated: attics.");
    assert_eq!(stored_versions(&site), value!(["v2"]));
}
