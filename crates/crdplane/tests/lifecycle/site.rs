//! One test's corner of a server: an API group, a namespace and a folder.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;
use std::{env, fs, thread};

use crdplane_conformance::{Client, Reply, Request, Server, Webhooks};
use crdplane_object::{Value, json, new_uid, value, yaml};
use tempfile::TempDir;

use crate::{BINARY, eventually};

pub const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
pub const MERGE: &str = "application/merge-patch+json";
pub const APPLY: &str = "application/apply-patch+yaml";

pub struct Site {
    /// The name of the namespace, and the start of the group's.
    pub id: String,
    /// `widgets.GROUP`.
    pub crd: String,
    pub kubeconfig: PathBuf,
    pub folder: TempDir,
    client: RefCell<Client>,
    _server: Option<Server>,
}

/// What a command printed.
pub struct Ran {
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn new(output: Output, code: i32) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{out}{err}");
        Self { out, err }
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "no {text:?} in:\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.out.contains(text) && !self.err.contains(text), "{text:?} in:\n{}{}", self.out, self.err);
        self
    }

    pub fn json(&self) -> Value {
        json::parse(self.out.as_bytes()).unwrap()
    }
}

pub const SIZE: &str = "size: {type: integer}";
pub const SIZE_AND_NOTE: &str = "size: {type: integer}, note: {type: string}";

/// The owner references of an object that `owner` controls.
pub fn reference(owner: &Value) -> Value {
    value!([{"apiVersion": owner.api_version(), "kind": owner.kind(), "name": owner.name(), "uid": owner.uid(), "controller": true}])
}

/// With a label that names its release.
pub fn released(version: &str, mut crd: Value) -> Value {
    crd.metadata_mut().entry("labels").set("app.kubernetes.io/version", version);
    crd
}

#[track_caller]
/// More objects than fit one page, or as many as `LIFECYCLE_OBJECTS` says.
pub fn many() -> usize {
    env::var("LIFECYCLE_OBJECTS").map_or(520, |count| count.parse().unwrap())
}

pub fn parse(text: &str) -> Value {
    yaml::parse(text.as_bytes()).unwrap()
}

pub fn patch(client: &mut Client, media_type: &str, path: &str, body: &Value) -> Reply {
    let (headers, body) = (vec![("content-type".into(), media_type.into())], Some(json::to_vec(body)));
    client.send(&Request { method: "PATCH".into(), path: path.into(), headers, body, anonymous: false })
}

#[track_caller]
fn success(reply: Reply) -> Value {
    assert!(matches!(reply.status, 200..=202), "{}: {}", reply.status, reply.body());
    reply.body()
}

impl Site {
    pub fn new() -> Self {
        env::var_os("LIFECYCLE_KUBECONFIG").map_or_else(Self::on_crdplane, |path| Self::at(path.into(), None))
    }

    pub fn on_crdplane() -> Self {
        let server = Server::crdplane(Path::new(BINARY), &["--in-memory"]).unwrap();
        Self::at(server.kubeconfig(), Some(server))
    }

    fn at(kubeconfig: PathBuf, _server: Option<Server>) -> Self {
        let (id, client) = (format!("t{}", &new_uid()[..8]), RefCell::new(Client::new(&kubeconfig).unwrap()));
        let site = Self {
            crd: format!("widgets.{id}.test"),
            id,
            kubeconfig,
            folder: TempDir::new().unwrap(),
            client,
            _server,
        };
        site.create("/api/v1/namespaces", &value!({"metadata": {"name": &site.id}}));
        site
    }

    /// Each version is its name and the YAML properties of its `spec`. A `*` marks the storage version, and a `-` one
    /// that is not served.
    pub fn definition(&self, versions: &[(&str, &str)]) -> Value {
        let version = |(name, properties): &(&str, &str)| {
            let spec = value!({"type": "object", "properties": parse(&format!("{{{properties}}}"))});
            let status = value!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
            value!({
                "name": name.trim_end_matches(['*', '-']), "served": (!name.contains('-')), "storage": name.contains('*'),
                "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": status}}},
            })
        };
        value!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": &self.crd},
            "spec": {
                "group": format!("{}.test", self.id), "scope": "Namespaced", "names": {"plural": "widgets", "kind": "Widget"},
                "versions": versions.iter().map(version).collect::<Value>(),
            },
        })
    }

    /// The same under another name.
    pub fn sibling(&self, kind: &str, mut crd: Value) -> Value {
        let plural = kind.to_lowercase() + "s";
        crd.metadata_mut().set("name", format!("{plural}.{}.test", self.id));
        crd.entry("spec").set("names", value!({"plural": plural, "kind": kind}));
        crd
    }

    /// Converted by the script `convert`.
    pub fn with_webhook(mut crd: Value, webhooks: &Webhooks) -> Value {
        let config = value!({"url": format!("{}/convert", webhooks.url), "caBundle": &webhooks.ca_bundle});
        let webhook = value!({"clientConfig": config, "conversionReviewVersions": ["v1"]});
        crd.entry("spec").set("conversion", value!({"strategy": "Webhook", "webhook": webhook}));
        crd
    }

    /// Creates or changes a CRD with no check, and waits until it is served.
    pub fn define(&self, crd: &Value) {
        let path = format!("{CRDS}/{}", crd.name());
        let applied = success(self.try_patch(APPLY, &format!("{path}?fieldManager=test&force=true"), crd));
        for version in crd["spec"]["versions"].items().iter().filter(|version| version["served"].is_true()) {
            let root = format!("/apis/{}/{}", crd["spec"]["group"].text(), version["name"].text());
            let is_listed = |entry: &Value| entry["name"] == crd["spec"]["names"]["plural"];
            eventually("it is served", || self.call("GET", &root).body()["resources"].items().iter().any(is_listed));
        }
        // Nothing tells when kube-apiserver has switched to a changed schema.
        if applied.generation() > 1 && self._server.is_none() {
            thread::sleep(Duration::from_secs(2));
        }
    }

    pub fn crd_path(&self) -> String {
        format!("{CRDS}/{}", self.crd)
    }

    /// The path of a widget, or with no name that of the collection.
    pub fn path(&self, version: &str, name: &str) -> String {
        let id = &self.id;
        format!("/apis/{id}.test/{version}/namespaces/{id}/widgets/{name}").trim_end_matches('/').to_owned()
    }

    pub fn widget(&self, version: &str, name: &str, spec: Value) -> Value {
        let api_version = format!("{}.test/{version}", self.id);
        value!({"apiVersion": api_version, "kind": "Widget", "metadata": {"name": name}, "spec": spec})
    }

    pub fn add(&self, version: &str, name: &str, spec: Value) -> Value {
        self.create(&self.path(version, ""), &self.widget(version, name, spec))
    }

    /// Runs `work` for each number below `count`, on several connections.
    pub fn in_parallel(&self, count: usize, work: impl Fn(&mut Client, usize) -> Reply + Sync) {
        const THREADS: usize = 8;
        let (kubeconfig, work) = (&self.kubeconfig, &work);
        thread::scope(|scope| {
            for first in 0..THREADS {
                scope.spawn(move || {
                    let mut client = Client::new(kubeconfig).unwrap();
                    (first..count).step_by(THREADS).for_each(|number| drop(success(work(&mut client, number))));
                });
            }
        });
    }

    pub fn call(&self, method: &str, path: &str) -> Reply {
        let send = || self.client.borrow_mut().call(method, path, None);
        // The server may have closed a connection that was idle.
        Some(send()).filter(|reply| reply.status != 0).unwrap_or_else(send)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        let mut reply = self.call("GET", path);
        // kube-apiserver asks for patience while it fills the cache of a CRD that has just changed.
        for _ in 0..30 {
            if reply.status != 429 || !reply.body().to_string().contains("storage is (re)initializing") {
                break;
            }
            thread::sleep(Duration::from_secs(1));
            reply = self.call("GET", path);
        }
        success(reply)
    }

    #[track_caller]
    pub fn create(&self, collection: &str, object: &Value) -> Value {
        success(self.client.borrow_mut().call("POST", collection, Some(object)))
    }

    pub fn try_patch(&self, media_type: &str, path: &str, body: &Value) -> Reply {
        patch(&mut self.client.borrow_mut(), media_type, path, body)
    }

    #[track_caller]
    pub fn merge(&self, path: &str, body: Value) -> Value {
        success(self.try_patch(MERGE, path, &body))
    }

    /// Server-side apply, which fails on a conflict.
    #[track_caller]
    pub fn apply(&self, manager: &str, path: &str, object: &Value) -> Value {
        success(self.try_patch(APPLY, &format!("{path}?fieldManager={manager}"), object))
    }

    /// The path of a core type's objects in the namespace.
    pub fn core(&self, plural: &str) -> String {
        format!("/api/v1/namespaces/{}/{plural}", self.id)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.path().join(file)).unwrap()
    }

    /// What `doctor` finds about this test's own objects: the last of each check.
    pub fn findings(&self) -> BTreeMap<String, Value> {
        let diagnosis = json::parse(&self.command("doctor -o json -n NS").output().unwrap().stdout).unwrap();
        assert!(diagnosis["gaps"].strings().all(|gap| !gap.contains(&self.id)), "{}", diagnosis["gaps"]);
        let own = diagnosis["findings"].items().iter().filter(|finding| finding["subject"].text().contains(&self.id));
        own.map(|finding| (finding["check"].text().to_owned(), finding.clone())).collect()
    }

    /// Also waits until it is gone.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        success(self.call("DELETE", path));
        eventually("it is gone", || self.call("GET", path).status == 404);
    }

    /// Writes a file of manifests into the folder in which commands run.
    pub fn file(&self, name: &str, documents: &[&Value]) {
        let text: String = documents.iter().map(|document| format!("---\n{}", yaml::to_string(document))).collect();
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    /// Writes the kubeconfig `limited`, of a user who has only these rules.
    pub fn limit(&self, rules: &str) {
        let (rbac, metadata) = ("/apis/rbac.authorization.k8s.io/v1", value!({"name": &self.id}));
        self.create(&format!("{rbac}/clusterroles"), &value!({"metadata": &metadata, "rules": parse(rules)}));
        let (role, user) =
            (value!({"kind": "ClusterRole", "name": &self.id}), value!({"kind": "User", "name": &self.id}));
        let binding = value!({"metadata": metadata, "roleRef": role, "subjects": [user]});
        self.create(&format!("{rbac}/clusterrolebindings"), &binding);
        let mut config = parse(&fs::read_to_string(&self.kubeconfig).unwrap());
        config.entry("users").items_mut()[0].entry("user").set("as", &self.id);
        self.file("limited", &[&config]);
        let request = Request { method: "GET".into(), path: self.crd_path(), ..Request::default() };
        let request = Request { headers: vec![("impersonate-user".into(), self.id.clone())], ..request };
        eventually("the role lets it read CRDs", || self.client.borrow_mut().send(&request).status != 403);
    }

    /// In `line`, `CRD` stands for the CRD's name and `NS` for the namespace.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(line.split(' ').map(|word| word.replace("CRD", &self.crd).replace("NS", &self.id)));
        command.env("KUBECONFIG", &self.kubeconfig).current_dir(&self.folder);
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str, code: i32) -> Ran {
        Ran::new(self.command(line).output().unwrap(), code)
    }
}
