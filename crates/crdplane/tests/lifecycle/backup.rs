use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crdplane_object::{Value, value};

use super::site::{MERGE, SIZE, Site, many, parse, patch, reference};
use crate::eventually;

#[test]
fn objects_come_back_with_status_and_owners() {
    let count = many();
    let site = Site::new();
    site.define(&site.definition(&[("v1*", SIZE)]));
    site.merge(
        &format!("/api/v1/namespaces/{}", site.id),
        value!({"metadata": {"labels": {"team": "a"}, "annotations": {"zone": "b"}}}),
    );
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
        let is_clean =
            ["uid", "resourceVersion", "managedFields", "creationTimestamp"].iter().all(|key| !text.contains(key));
        assert!(is_clean || file.file_name() == "managers.jsonl");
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
    let namespace = site.get(&format!("/api/v1/namespaces/{}", site.id));
    assert_eq!([&namespace.labels()["team"], &namespace.annotations()["zone"]].map(Value::text), ["a", "b"]);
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
    site.run("export CRD --to saved --kubeconfig limited", 3)
        .says("cannot list resource")
        .says("could not be looked for");
    site.run("restore saved", 1).says("when it was exported: the objects of").says("1 unchanged");
    fs::write(site.folder.path().join("saved/INCOMPLETE"), "").unwrap();
    site.run("restore saved", 3).says("did not finish");
    site.run("export nothing.example.com --to other", 3).says("has no CRD");
}

#[test]
fn a_lost_crd_is_taken_from_another_context() {
    let (site, other) = (Site::new(), Site::on_crdplane());
    other.define(&other.definition(&[("v1*", SIZE)]));
    let owner = other.apply("git", &other.path("v1", "a"), &other.widget("v1", "a", value!({"size": 1})));
    add_secret(&other, "key", reference(&owner));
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
    other.run("restore --kubeconfig both --from-context other CRD --with-objects", 0).says("2 created, 1 unchanged");
    let copy = site.get(&other.path("v1", "a"));
    assert_eq!((&copy["spec"], copy.metadata()["managedFields"][0]["manager"].text()), (&value!({"size": 1}), "git"));
    assert_eq!(site.get(&(other.core("secrets") + "/key")).metadata()["ownerReferences"], reference(&copy));
    other.run("restore --kubeconfig both --from-context typo CRD", 3).says("typo");
}

fn add_secret(site: &Site, name: &str, owners: Value) -> Value {
    let secret = value!({"metadata": {"name": name, "ownerReferences": owners}, "stringData": {"key": "made-up"}});
    site.create(&site.core("secrets"), &secret)
}

#[test]
fn what_objects_own_comes_back_and_only_its_secrets_stay_out_of_git() {
    let site = Site::new();
    site.define(&site.definition(&[("v1*", "secretName: {type: string}, clientSecret: {type: string}")]));
    let widget = site.add("v1", "a", value!({"secretName": "shared", "clientSecret": "a-password"}));
    let child = |name: &str, owner: &Value| value!({"metadata": {"name": name, "ownerReferences": reference(owner)}});
    let map = site.create(&site.core("configmaps"), &child("map", &widget));
    add_secret(&site, "deep", reference(&map));
    add_secret(&site, "shared", Value::Null);
    let template = value!({"containers": [{"name": "c", "image": "i"}], "restartPolicy": "Never"});
    let (mut pod, mut job) = (child("pod", &widget), child("job", &widget));
    pod.set("spec", &template);
    job.set("spec", value!({"suspend": true, "template": {"spec": template}}));
    site.create(&site.core("pods"), &pod);
    let jobs = format!("/apis/batch/v1/namespaces/{}/jobs", site.id);
    site.create(&jobs, &job);

    site.run("export CRD --to saved", 0)
        .says("3 related objects")
        .says("make them again: Pod")
        .says("/shared seems to be referred to")
        .says("saved/secrets.yaml holds 1 Secret")
        .never_says("a-password");
    let git = |line: &str| {
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::var("PATH").map(|path| ("PATH", path)));
        String::from_utf8(git.args(line.split(' ')).current_dir(&site.folder).output().unwrap().stdout).unwrap()
    };
    let [_, _, ignored] = ["init -q", "add -A", "ls-files --others --ignored --exclude-standard"].map(git);
    assert_eq!((&*ignored, &*git("grep --cached bWFkZS11cA")), ("saved/secrets.yaml\n", ""));
    site.run("export CRD --to more --with-referenced", 0).says("2 Secrets");
    site.run("export CRD --to less --no-owned", 0).never_says("related");

    for path in [
        site.core("secrets") + "/deep",
        site.core("configmaps") + "/map",
        format!("{jobs}/job?propagationPolicy=Background"),
        site.crd_path(),
    ] {
        site.delete(&path);
    }
    site.run("restore saved", 0).says("5 created");
    let (map, secret) = (site.get(&(site.core("configmaps") + "/map")), site.get(&(site.core("secrets") + "/deep")));
    assert_eq!(map.metadata()["ownerReferences"], reference(&site.get(&site.path("v1", "a"))));
    assert_eq!(
        (&secret.metadata()["ownerReferences"], secret["data"]["key"].text()),
        (&reference(&map), "bWFkZS11cA==")
    );
    fs::remove_file(site.folder.path().join("saved/secrets.yaml")).unwrap();
    site.run("restore saved", 1).says("secrets.yaml is missing; Git ignores it");
}

#[test]
fn an_export_goes_on_past_a_broken_crd_and_a_denied_namespace() {
    let site = Site::on_crdplane();
    site.define(&site.sibling("Attic", site.definition(&[("v1*-", "")])));
    site.define(&site.definition(&[("v1*", SIZE)]));
    site.add("v1", "a", value!({"size": 1}));
    site.run("export --all --to saved", 3).says("serves no version");
    assert!(site.read(&format!("saved/objects.{}.yaml", site.crd)).contains("size: 1"));
    site.limit("[{apiGroups: ['*'], resources: [customresourcedefinitions, widgets], verbs: [get, list]}]");
    site.run("export CRD --no-owned --to other --kubeconfig limited", 3).says("annotations of the namespace");
}

#[test]
fn what_was_being_deleted_stays_deleted_unless_its_crd_was_the_cause() {
    let site = Site::new();
    site.define(&site.definition(&[("v1*", SIZE)]));
    let hold = |name: &str, finalizers: Value| {
        site.merge(&site.path("v1", name), value!({"metadata": {"finalizers": finalizers}}))
    };
    for name in ["unwanted", "victim"] {
        add_secret(&site, name, reference(&site.add("v1", name, value!({}))));
        hold(name, value!(["example.com/cleanup"]));
    }
    site.call("DELETE", &site.path("v1", "unwanted"));
    site.run("export CRD --to saved", 0).says("and 1 object").says("being deleted: Widget").says("1 Secret");
    hold("unwanted", Value::Null);
    site.call("DELETE", &site.crd_path());
    eventually("the deletion reaches it", || site.get(&site.path("v1", "victim")).is_deleting());
    site.run("export CRD --to rescued", 0).says("and 1 object").says("1 Secret");
}
