use std::fs;
use std::os::unix::fs::PermissionsExt;

use crdplane_object::{Value, value};

use super::site::{MERGE, Site, many, parse, patch};

const SIZE: &str = "size: {type: integer}";

fn reference(owner: &Value) -> Value {
    value!([{"apiVersion": owner.api_version(), "kind": owner.kind(), "name": owner.name(), "uid": owner.uid(), "controller": true}])
}

#[test]
fn objects_come_back_with_status_and_owners() {
    let count = many();
    let site = Site::new();
    site.define(&site.definition(&[("v1*", SIZE)]));
    site.merge(&format!("/api/v1/namespaces/{}", site.id), value!({"metadata": {"labels": {"team": "a"}}}));
    // The owners' names sort last.
    let root = site.add("v1", "z", value!({}));
    site.add("v1", "y", value!({}));
    let owner = site.merge(&site.path("v1", "y"), value!({"metadata": {"ownerReferences": reference(&root)}}));
    let (collection, model) = (site.path("v1", ""), site.widget("v1", "", value!({})));
    site.in_parallel(count - 2, |client, number| {
        let mut widget = model.clone();
        widget.set("metadata", value!({"name": format!("w{number}"), "ownerReferences": reference(&owner)}));
        widget.set("spec", value!({"size": number}));
        client.call("POST", &collection, Some(&widget));
        patch(client, MERGE, &format!("{collection}/w{number}/status"), &value!({"status": {"seen": number}}))
    });
    let before = site.get(&collection);

    site.run("export CRD -n misspelt --to saved", 3).says("no namespace \"misspelt\"");
    site.run("export CRD --to saved", 0).says(&format!("{count} objects"));
    for file in fs::read_dir(site.folder.path().join("saved")).unwrap().flatten() {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        let text = fs::read_to_string(file.path()).unwrap();
        assert!(["uid", "resourceVersion", "managedFields", "creationTimestamp"].iter().all(|key| !text.contains(key)));
    }
    site.delete(&site.crd_path());
    site.delete(&format!("/api/v1/namespaces/{}", site.id));
    site.run("restore saved", 0).says(&format!("{} created, 0 unchanged", count + 1));

    let after = site.get(&collection);
    let [.., owner, root] = after["items"].items() else { panic!("{after}") };
    assert_eq!(after["items"].items().len(), count);
    for (old, new) in before["items"].items().iter().zip(after["items"].items()) {
        assert_eq!((old.name(), &old["spec"], &old["status"]), (new.name(), &new["spec"], &new["status"]));
        let owners = match new.name() {
            "z" => Value::Null,
            "y" => reference(root),
            _ => reference(owner),
        };
        assert_eq!(new.metadata()["ownerReferences"], owners);
    }
    assert_eq!(site.get(&format!("/api/v1/namespaces/{}", site.id)).labels()["team"], "a");
    site.run("restore saved", 0).says(&format!("0 created, {} unchanged", count + 1));
    assert_eq!(site.get(&collection)["items"], after["items"]);
}

#[test]
fn a_conflict_is_reported_and_the_rest_is_restored() {
    let site = Site::new();
    site.define(&site.definition(&[("v1*", SIZE)]));
    let [a, b, _, _] = ["a", "b", "edited", "stray"].map(|name| site.add("v1", name, value!({"size": 1})));
    let maps = format!("/api/v1/namespaces/{}/configmaps", site.id);
    let map = site.create(&maps, &value!({"metadata": {"name": "map"}}));
    for (name, owner) in [("a", &b), ("b", &a), ("stray", &map)] {
        site.merge(&site.path("v1", name), value!({"metadata": {"ownerReferences": reference(owner)}}));
    }
    site.run("export CRD CRD --to saved", 0);
    site.delete(&site.crd_path());
    site.delete(&format!("{maps}/map"));
    site.define(&site.definition(&[("v1*", SIZE)]));
    site.add("v1", "edited", value!({"size": 2}));

    site.run("restore saved", 1)
        .says("/edited exists and differs")
        .says("3 created")
        .says("ConfigMap map does not exist");
    let [a, b, edited, stray] = ["a", "b", "edited", "stray"].map(|name| site.get(&site.path("v1", name)));
    assert_eq!(edited["spec"], value!({"size": 2}));
    assert_eq!(
        [&a, &b, &stray].map(|it| it.metadata()["ownerReferences"].clone()),
        [reference(&b), reference(&a), Value::Null]
    );

    let map = site.create(&maps, &value!({"metadata": {"name": "map"}}));
    site.run("restore saved", 1).says("0 created");
    assert_eq!(site.get(&site.path("v1", "stray")).metadata()["ownerReferences"], reference(&map));
}

#[test]
fn an_export_that_could_not_read_everything_is_not_taken_for_whole() {
    let site = Site::new();
    site.define(&site.definition(&[("v1*", SIZE)]));
    site.limit("[{apiGroups: [apiextensions.k8s.io], resources: ['*'], verbs: [get]}]");
    site.run("export CRD --to saved --kubeconfig limited", 3).says("cannot list resource");
    site.run("restore saved", 3).says("did not finish");
    site.run("export nothing.example.com --to other", 3).says("has no CRD");
}

#[test]
fn a_lost_crd_is_taken_from_another_context() {
    let (site, other) = (Site::new(), Site::on_crdplane());
    other.define(&other.definition(&[("v1*", SIZE)]));
    other.add("v1", "a", value!({"size": 1}));
    let [mut config, more] = [&site, &other].map(|site| parse(&fs::read_to_string(&site.kubeconfig).unwrap()));
    config.entry("clusters").make_list().push(value!({"name": "other", "cluster": &more["clusters"][0]["cluster"]}));
    config.entry("users").make_list().push(value!({"name": "other", "user": &more["users"][0]["user"]}));
    config
        .entry("contexts")
        .make_list()
        .push(value!({"name": "other", "context": {"cluster": "other", "user": "other"}}));
    other.file("both", &[&config]);

    other.run("restore --kubeconfig both --from-context other CRD", 0).says("1 created");
    assert_eq!(site.get(&other.path("v1", ""))["items"], value!([]));
    other.run("restore --kubeconfig both --from-context other CRD --with-objects", 0).says("1 created, 1 unchanged");
    assert_eq!(site.get(&other.path("v1", "a"))["spec"], value!({"size": 1}));
    other.run("restore --kubeconfig both --from-context typo CRD", 3).says("typo");
}
