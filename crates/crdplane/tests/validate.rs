//! `crdplane validate`, on the files of `conformance/validate`.

mod admission;
mod formats;
mod inputs;
mod kubeconform;
mod releases;
mod repositories;
mod schemas;
mod unknowns;
mod updates;

use std::fs;
use std::process::{Command, Stdio};

use crdplane_conformance::Server;
use crdplane_object::{Value, json, manifests, value};
use tempfile::TempDir;

use crate::{BINARY, checkout};

fn fixture(name: &str) -> String {
    fs::read_to_string(checkout("conformance/validate").join(name)).unwrap()
}

/// A folder to run in, which starts with `crd.yaml` and `route.yaml`.
struct Project(TempDir);

struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Project {
    fn new() -> Self {
        Self(TempDir::new().unwrap()).with("crd.yaml", fixture("crd.yaml")).with("route.yaml", fixture("route.yaml"))
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command
            .current_dir(self.0.path())
            .env_clear()
            .env("KUBECONFIG", "absent")
            .env("PATH", "absent")
            .stdin(Stdio::null());
        command.arg("validate").args(arguments.split(' '));
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    fn resources(&self, arguments: &str) -> Vec<Value> {
        self.run(&format!("-o json {arguments}")).json()["resources"].items().to_vec()
    }

    /// `file:line code` of each error and warning.
    fn findings(&self, arguments: &str) -> Vec<String> {
        let of_resource = |resource: &Value| {
            let found = ["validationErrors", "warnings"].into_iter().flat_map(|list| resource[list].items());
            let file = resource["filename"].text().trim_start_matches("./");
            Vec::from_iter(found.map(|it| format!("{file}:{} {}", it["line"], it["code"].text())))
        };
        self.resources(arguments).iter().flat_map(of_resource).collect()
    }

    /// Each status, without the word `status`.
    fn statuses(&self, arguments: &str) -> String {
        let resources = self.resources(arguments);
        resources.iter().map(|it| &it["status"].text()["status".len()..]).collect::<Vec<_>>().join(" ")
    }
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap(), out, err }
    }

    fn json(&self) -> Value {
        json::parse(self.out.as_bytes()).unwrap_or_else(|error| panic!("{error}: {}{}", self.out, self.err))
    }
}

/// Holds the findings under `list` against the file's comments, whose last part must be in the finding's `detail`.
fn check_comments(name: &str, list: &str, detail: &str) {
    let text = fixture(name);
    let expected = text.lines().zip(2..).filter_map(|(line, next)| {
        let mut parts = line.trim().strip_prefix("# ")?.splitn(3, ' ');
        Some((next, parts.next()?.parse::<i64>().ok()?, parts.next()?, parts.next().unwrap_or_default()))
    });
    let resources = Project::new().with(name, &text).resources(&format!("{name} --crds crd.yaml"));
    let found: Vec<_> = resources.iter().flat_map(|resource| resource[list].items()).collect();
    let place = |it: &&Value| format!("{}:{} {}", it["line"], it["column"], it["path"].text());
    let places: Vec<_> = expected.clone().map(|(line, column, path, _)| format!("{line}:{column} {path}")).collect();
    assert_eq!(found.iter().map(place).collect::<Vec<_>>(), places);
    for ((.., part), finding) in expected.zip(found) {
        assert!(finding[detail].text().contains(part) && part.is_empty() == finding[detail].is_null(), "{finding}");
    }
}

#[test]
fn each_fault_has_its_place_and_its_hint() {
    check_comments("cases.yaml", "validationErrors", "hint");
}

#[test]
fn a_crd_that_will_hurt_gets_warnings_and_passes() {
    check_comments("hurts.yaml", "warnings", "msg");
    let described = |bytes| {
        fixture("crd.yaml").replace("revision: {", &format!("revision: {{description: {}, ", "x".repeat(bytes)))
    };
    let project = Project::new().with("large.yaml", described(90_000)).with("smaller.yaml", described(80_000));
    assert_eq!(project.resources("large.yaml")[0]["warnings"][0]["code"], "client-side-apply");
    assert_eq!((project.run("large.yaml").code, project.run("smaller.yaml").out.as_str()), (0, ""));
}

#[test]
fn the_examples_pass_in_silence() {
    let ran = Ran::of(Project::new().command(".").arg(checkout("examples")));
    assert_eq!((ran.code, ran.out.as_str(), ran.err.as_str()), (0, "", ""));
}

#[test]
fn a_duplicate_key_fails_where_it_stands() {
    let route = fixture("route.yaml");
    let project = Project::new()
        .with("twice.yaml", route.replace("      weight: 9\n", "      port: 81\n"))
        .with("twice.json", r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "name": "b"}}"#)
        .with("joined.yaml", route.repeat(2));
    let resources = project.resources("--crds crd.yaml twice.yaml twice.json joined.yaml");
    let first = |index: usize| &resources[index]["validationErrors"][0];
    let summary = |index| format!("{}:{} {}", first(index)["line"], first(index)["column"], first(index)["msg"].text());
    assert_eq!(summary(0), r#"18:7 duplicate field "spec.rules[0].backends[0].port""#);
    assert_eq!(summary(1), r#"1:69 duplicate field "metadata.name""#);
    assert_eq!(first(2)["hint"], "is a `---` missing above?");
    assert!(resources.iter().all(|resource| resource["status"] == "statusInvalid"));
}

#[test]
fn kinds_are_skipped_rejected_or_missing() {
    let project = Project::new().with("beta.yaml", fixture("route.yaml").replace("/v1", "/v1alpha1"));
    assert!(project.resources("route.yaml")[0]["msg"].text().contains("no CRD defines it in edge.example.com/v1"));
    for (arguments, code, statuses) in [
        ("route.yaml", 1, "Error"),
        ("route.yaml --ignore-missing-schemas", 0, "Skipped"),
        ("beta.yaml --crds crd.yaml --ignore-missing-schemas", 1, "Error"),
        ("route.yaml crd.yaml", 0, "Valid Valid"),
        ("route.yaml crd.yaml --skip Pod,CustomResourceDefinition", 0, "Valid Skipped"),
        ("route.yaml beta.yaml --skip edge.example.com/v1/Route", 1, "Skipped Error"),
        ("route.yaml crd.yaml --reject Route", 1, "Error Valid"),
        (r". --ignore-filename-pattern beta\.ya?ml$", 0, "Valid Valid"),
    ] {
        assert_eq!(
            (project.run(arguments).code, project.statuses(arguments).as_str()),
            (code, statuses),
            "{arguments}"
        );
    }
}

#[test]
fn objects_are_held_against_the_crd_that_a_server_would_have() {
    let crd = fixture("crd.yaml");
    let project = Project::new()
        .with("strict.yaml", crd.replace("maximum: 65535", "maximum: 1024"))
        .with("broken.yaml", crd.replace("scope: Namespaced", "scope: Everywhere"));
    assert_eq!(project.statuses("route.yaml --crds crd.yaml --crds strict.yaml"), "Invalid");
    assert_eq!(project.statuses("route.yaml crd.yaml --crds strict.yaml"), "Valid Valid");
    assert_eq!(project.statuses("route.yaml crd.yaml broken.yaml"), "Valid Valid Invalid");
    let both = project.resources("crd.yaml strict.yaml");
    assert!(both[0]["warnings"][0]["msg"].text().contains("strict.yaml:1") && both[1]["warnings"].is_null());
    let unchecked = &project.resources("route.yaml --crds broken.yaml --ignore-missing-schemas")[0];
    assert!(unchecked["status"] == "statusError" && unchecked["msg"].text().contains("spec.scope"), "{unchecked}");
}

#[test]
fn print_shows_what_the_server_stores_under_a_crd_from_the_cluster() {
    let project = Project::new();
    let crd = project.0.path().join("crd.yaml");
    let server = Server::crdplane(BINARY.as_ref(), &["--in-memory", "--apply", crd.to_str().unwrap()]).unwrap();
    let route = &manifests::parse(fixture("route.yaml").as_bytes()).unwrap()[0];
    let reply =
        server.client().unwrap().call("POST", "/apis/edge.example.com/v1/namespaces/default/routes", Some(route));
    let mut stored = reply.body();
    let is_steady = |key: &str| !matches!(key, "uid" | "creationTimestamp" | "resourceVersion" | "managedFields");
    stored.metadata_mut().make_map().retain(|key, _| is_steady(key));
    assert_eq!(stored["spec"]["rules"][0]["backends"][1], value!({"name": "cart-canary", "port": 8080, "weight": 1}));

    let ran =
        Ran::of(project.command("route.yaml --crds cluster --print --summary").env("KUBECONFIG", server.kubeconfig()));
    assert_eq!(manifests::parse(ran.out.as_bytes()).unwrap(), std::slice::from_ref(&stored), "{}", ran.err);
    assert!(ran.err.starts_with("Summary: 1 resource found in 1 file"));
    assert_eq!(project.resources("route.yaml --crds crd.yaml --print")[0]["object"], stored);
    assert_eq!(project.run("route.yaml --crds cluster").code, 3);
}

#[test]
fn the_limit_of_depth_is_the_servers() {
    let server = Server::crdplane(std::path::Path::new(BINARY), &["--in-memory"]).unwrap();
    let (mut client, crd) = (server.client().unwrap(), crdplane_conformance::open_crd("example.com", "Widget"));
    client.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &crd).unwrap();
    let mut verdicts = Vec::new();
    for depth in [100, 243, 244, 245, 246, 247, 252] {
        let spec = (0..depth).fold(value!(1), |inner, _| value!({"a": inner}));
        let object = value!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"generateName": "w-"}, "spec": spec});
        let project = Project::new().with("widgets.json", json::to_vec(&crd)).with("deep.json", json::to_vec(&object));
        let is_stored = client.create("/apis/example.com/v1/namespaces/default/widgets", &object).is_ok();
        assert_eq!(project.run("--crds widgets.json deep.json").code == 0, is_stored, "at a depth of {depth}");
        verdicts.push(is_stored);
    }
    assert_eq!((verdicts.first(), verdicts.last()), (Some(&true), Some(&false)));
}
