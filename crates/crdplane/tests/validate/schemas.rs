//! Where schemas come from when there is no cluster.

use crdplane_conformance::Server;

use super::{Project, Ran, fixture};
use crate::BINARY;

const SCHEMA: &str = r##"{"type": "object", "definitions": {"size": {"type": ["integer", "null"], "minimum": 1}},
    "properties": {"apiVersion": {"type": "string"}, "kind": {"type": "string"},
        "spec": {"type": "object", "additionalProperties": false, "properties": {
            "size": {"$ref": "#/definitions/size"}, "free": {"type": "object"},
            "port": {"oneOf": [{"type": "string"}, {"type": "integer"}]}}}}}"##;
const LOCATION: &str = "schemas/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json";

fn boxed(name: &str, spec: &str) -> String {
    format!("apiVersion: demo.example.com/v1\nkind: Box\nmetadata: {{name: {name}}}\nspec: {spec}\n---\n")
}

#[test]
fn a_catalogue_gives_the_schema_and_the_settings_keep_its_place() {
    let boxes =
        boxed("a", "{size: null, free: {a: 1}, port: 80}") + &boxed("b", "{size: 0}") + &boxed("c", "{sise: 1}");
    let project = Project::new().with("schemas/demo.example.com/box_v1.json", SCHEMA).with("app/boxes.yaml", boxes);
    let expected = ["app/boxes.yaml:9 invalid", "app/boxes.yaml:14 unknown-field"];
    assert_eq!(project.findings(&format!("app --schema-location {LOCATION}")), expected);

    let unaided = project.run("app").out;
    assert!(
        unaided.lines().count() == 1 && unaided.contains("(app/boxes.yaml:1 and 2 more): add its CRD"),
        "{unaided}"
    );

    let project = project.with(".crdplane.yaml", format!("schemaLocations: ['{LOCATION}']"));
    assert_eq!(project.findings("app"), expected);
    let ran = project.with(".crdplane.yaml", "crd: [a]").run("app");
    assert!(ran.code == 3 && ran.err.contains("did you mean crds?"), "{}", ran.err);
}

#[test]
fn crds_that_were_saved_from_a_cluster_need_it_no_more() {
    let project = Project::new().with("bad.yaml", fixture("route.yaml").replace("public", "14.5"));
    let crd = project.0.path().join("crd.yaml");
    let server = Server::crdplane(BINARY.as_ref(), &["--in-memory", "--apply", crd.to_str().unwrap()]).unwrap();
    assert_eq!(Ran::of(project.command("--save-crds saved").env("KUBECONFIG", server.kubeconfig())).code, 0);
    drop(server);
    assert_eq!(project.statuses("route.yaml bad.yaml --crds saved"), "Valid Invalid");
}

#[test]
fn apply_takes_a_dump_and_keeps_who_owns_what() {
    let dumped = |name: &str, owner: &str| {
        let owners = format!("[{{apiVersion: v1, kind: ConfigMap, name: {owner}, uid: uid-{owner}}}]");
        let owners = if owner.is_empty() { "[]" } else { &owners };
        let metadata = format!("{{name: {name}, uid: uid-{name}, resourceVersion: '512', ownerReferences: {owners}}}");
        format!("- {{apiVersion: v1, kind: ConfigMap, metadata: {metadata}}}\n")
    };
    let items = dumped("child", "parent") + &dumped("parent", "") + &dumped("orphan", "absent");
    let project = Project::new().with("dump.yaml", format!("apiVersion: v1\nkind: List\nitems:\n{items}"));
    let dump = project.0.path().join("dump.yaml");
    let server = Server::crdplane(BINARY.as_ref(), &["--in-memory", "--apply", dump.to_str().unwrap()]).unwrap();
    let mut client = server.client().unwrap();
    let [child, parent, orphan] = ["child", "parent", "orphan"]
        .map(|name| client.call("GET", &format!("/api/v1/namespaces/default/configmaps/{name}"), None).body());
    assert_eq!(child.metadata()["ownerReferences"][0]["uid"].as_str(), Some(parent.uid()));
    assert!(orphan.name() == "orphan" && orphan.metadata()["ownerReferences"].items().is_empty(), "{orphan}");
}
