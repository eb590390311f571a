use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crdplane_conformance::{Client, Webhooks};
use crdplane_object::{Value, value};

use super::site::{MERGE, Ran, SIZE, SIZE_AND_NOTE, Site, many, patch, reference};

#[test]
fn an_export_of_the_first_layout_is_restored() {
    let site = Site::on_crdplane();
    let mut restore = site.command("restore");
    Ran::new(restore.arg(crate::checkout("crates/crdplane/tests/data/export-layout-1")).output().unwrap(), 0)
        .says("3 created");
    let path = |name: &str| format!("/apis/layout.example.com/v1/namespaces/sky/kites/{name}");
    let [red, blue] = ["red", "blue"].map(|name| site.get(&path(name)));
    assert_eq!((&red["spec"], &red["status"]), (&value!({"size": 2}), &value!({"height": 30})));
    assert_eq!((&blue.metadata()["ownerReferences"], blue.annotations()), (&reference(&red), &Value::Null));
    assert_eq!(site.get("/api/v1/namespaces/sky").labels()["team"], "a");
    // It has no record of managers, so nobody may stand in the way of the next apply.
    let manifest =
        value!({"apiVersion": red.api_version(), "kind": "Kite", "metadata": {"name": "red"}, "spec": {"size": 3}});
    site.apply("git", &path("red"), &manifest);
}

#[test]
fn the_appliers_control_their_fields_as_before() {
    let site = Site::new();
    let crd = site.definition(&[("v1*", SIZE_AND_NOTE)]);
    site.define(&crd);
    let annotations = value!({"kubectl.kubernetes.io/last-applied-configuration": "{}"});
    let apply = |spec| site.apply("git", &site.path("v1", "a"), &site.widget("v1", "a", spec));
    apply(value!({"size": 1, "note": "n"}));
    site.merge(&site.path("v1", "a"), value!({"metadata": {"annotations": &annotations}}));
    site.run("export CRD --to saved", 0);
    site.delete(&site.crd_path());
    site.run("restore saved --dry-run", 0).says("2 created, 0 unchanged (dry run)");
    assert_eq!(site.call("GET", &site.crd_path()).status, 404);
    site.run("restore saved", 0);
    let applied = apply(value!({"size": 2}));
    assert_eq!((&applied["spec"], applied.annotations()), (&value!({"size": 2}), &annotations));
    site.apply(
        "test",
        &site.crd_path(),
        &site.definition(&[("v1*", &format!("{SIZE_AND_NOTE}, tier: {{type: string}}"))]),
    );
}

#[test]
fn the_saved_status_outlasts_an_operator_that_writes_a_first_one() {
    let site = Site::new();
    site.define(&site.definition(&[("v1*", SIZE)]));
    let saved = Vec::from_iter((0..40).map(|number| {
        let mut widget = site.widget("v1", &format!("w{number}"), value!({"size": 1}));
        widget.set("status", value!({"outsideId": number}));
        widget
    }));
    site.file("saved.yaml", &Vec::from_iter(&saved));
    let (is_over, mut client, collection) =
        (AtomicBool::new(false), Client::new(&site.kubeconfig).unwrap(), site.path("v1", ""));
    // It names no resourceVersion, so its write lands also after that of the restore.
    let operate = || {
        while !is_over.load(Ordering::Relaxed) {
            for widget in client.get(&collection).body()["items"].items().iter().filter(|it| it["status"].is_null()) {
                let first = value!({"status": {"phase": "New", "outsideId": null}});
                patch(&mut client, MERGE, &format!("{collection}/{}/status", widget.name()), &first);
            }
        }
    };
    let output = thread::scope(|scope| {
        scope.spawn(operate);
        let output = site.command("restore saved.yaml -n NS").output();
        is_over.store(true, Ordering::Relaxed);
        output.unwrap()
    });
    Ran::new(output, 0);
    for widget in &saved {
        assert_eq!(site.get(&site.path("v1", widget.name()))["status"]["outsideId"], widget["status"]["outsideId"]);
    }

    site.merge(&site.path("v1", "w0/status"), value!({"status": {"outsideId": null, "phase": "New"}}));
    site.run("restore saved.yaml -n NS", 1).says("w0: its status lacks the saved outsideId");
    site.run("restore saved.yaml -n NS --overwrite", 0);
    assert_eq!(site.get(&site.path("v1", "w0"))["status"], value!({"outsideId": 0}));
}

#[test]
fn a_long_chain_of_owners_is_linked() {
    let site = Site::new();
    let (count, name) = (many(), |number: usize| format!("w{number}"));
    let link = |number: usize| {
        let mut widget = site.widget("v1", &name(number), value!({}));
        let mut owner = site.widget("v1", &name((number + 1) % count), value!({}));
        owner.metadata_mut().set("uid", "stale");
        widget.metadata_mut().set("ownerReferences", reference(&owner));
        widget
    };
    let documents = Vec::from_iter((0..count).map(link).chain([site.definition(&[("v1*", SIZE)])]));
    site.file("saved.yaml", &Vec::from_iter(&documents));
    site.run("restore saved.yaml -n NS", 0).says(&format!("{} created", count + 1));
    for number in [0, count / 2, count - 1] {
        let [widget, owner] = [number, (number + 1) % count].map(|number| site.get(&site.path("v1", &name(number))));
        assert_eq!(widget.metadata()["ownerReferences"], reference(&owner));
    }
}

#[test]
fn a_claim_gets_its_volume_back_or_is_told_that_it_is_gone() {
    let site = Site::new();
    let (storage, modes) = (value!({"storage": "1Gi"}), value!(["ReadWriteOnce"]));
    let holder = value!({"namespace": &site.id, "name": "kept", "uid": "of-the-old-claim"});
    let spec = value!({"capacity": &storage, "accessModes": &modes, "hostPath": {"path": "/data"}, "claimRef": holder});
    site.create("/api/v1/persistentvolumes", &value!({"metadata": {"name": &site.id}, "spec": spec}));
    let claims = [("kept", &*site.id), ("lost", "no-such-volume")].map(|(name, volume)| {
        let spec = value!({"volumeName": volume, "accessModes": &modes, "resources": {"requests": &storage}});
        value!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec})
    });
    site.file("saved.yaml", &claims.each_ref());
    site.run("restore saved.yaml -n NS", 1)
        .says("/lost: its volume no-such-volume no longer exists")
        .never_says("/kept");
    let volume = site.get(&format!("/api/v1/persistentvolumes/{}", site.id));
    assert_eq!(volume["spec"]["claimRef"]["uid"], site.get(&(site.core("persistentvolumeclaims") + "/kept")).uid());
}

#[test]
fn no_error_quotes_a_secret() {
    let (site, webhooks) = (Site::on_crdplane(), Webhooks::start().unwrap());
    let head = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  key: ";
    for value in ["*hunter2", "!!int hunter2", "\"hunter2", "[hunter2]"] {
        fs::write(site.folder.path().join("secret.yaml"), format!("{head}{value}\n")).unwrap();
        for command in ["restore", "install", "doctor", "diff secret.yaml"] {
            let output = site.command(&format!("{command} secret.yaml")).output().unwrap();
            assert!(
                !String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).contains("hunter2"),
                "{command}: {value}"
            );
        }
    }
    webhooks.script(
        "admit",
        value!({"response": {"allowed": false, "status": {"code": 403, "message": "hunter2 is too weak"}}}),
    );
    let rule = value!({"apiGroups": [""], "apiVersions": ["v1"], "resources": ["secrets"], "operations": ["CREATE"]});
    let client = value!({"url": format!("{}/admit", webhooks.url), "caBundle": &webhooks.ca_bundle});
    let webhook = value!({"name": "a.b.test", "clientConfig": client, "rules": [rule], "sideEffects": "None", "admissionReviewVersions": ["v1"]});
    let configurations = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
    site.create(configurations, &value!({"metadata": {"name": "a"}, "webhooks": [webhook]}));
    fs::write(site.folder.path().join("secret.yaml"), format!("{head}hunter2\n")).unwrap();
    site.run("restore secret.yaml", 1).says("secrets default/a: refused with 403").never_says("hunter2");
}
