//! Each fault of an operator is planted, and the report names it and its client.

use std::fs;
use std::process::Command;

use crdplane_conformance::{Client, Request, Server};
use crdplane_object::{Value, json, value};

use crate::BINARY;
use crate::widgets::*;

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const STATUS: &str = "/apis/example.com/v1/namespaces/default/widgets/a/status";
const WIDGET: &str = "/apis/example.com/v1/namespaces/default/widgets/a";

struct Actor(Client, Vec<(String, String)>);

impl Actor {
    fn new(server: &Server, agent: &str) -> Self {
        Self(server.client().unwrap(), vec![("user-agent".into(), agent.into())])
    }

    fn send(&mut self, method: &str, path: &str, body: Value) -> u16 {
        let media = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let headers = self.1.iter().cloned().chain([("content-type".into(), media.into())]).collect();
        let body = (!body.is_null()).then(|| json::to_vec(&body));
        self.0.send(&Request { method: method.into(), path: path.into(), headers, body, ..Request::default() }).status
    }
}

/// The report on what `act` does, once a user has made the widget `a`.
fn report_of(flags: &[&str], act: impl FnOnce(&Server, &mut Actor)) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.json");
    let mut server = serve(&[&["--report", file.to_str().unwrap()], flags].concat());
    let mut crd = widget_crd();
    let status = value!({"type": "object", "properties": {"seen": {"type": "string"}}});
    let schema = value!({"type": "object", "properties": {"spec": {"type": "integer"}, "status": status}});
    let served = |name: &str| {
        let is_old = name != "v1";
        value!({
            "name": name, "served": true, "storage": !is_old, "deprecated": is_old,
            "subresources": {"status": {}}, "schema": {"openAPIV3Schema": &schema},
        })
    };
    crd.entry("spec").set("versions", vec![served("v1"), served("v1beta1")]);
    let mut user = Actor::new(&server, "kubectl/v1.34");
    assert_eq!([user.send("POST", CRDS, crd), user.send("POST", WIDGETS, widget("a"))], [201, 201]);
    act(&server, &mut user);
    server.terminate().unwrap();
    json::parse(&fs::read(file).unwrap()).unwrap()
}

fn findings(report: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {}", it["check"].text(), it["client"].text());
    report["findings"].items().iter().map(line).collect()
}

#[test]
fn each_planted_fault_is_named_with_its_client() {
    let report = report_of(&[], |server, user| {
        let actor = |agent| Actor::new(server, agent);
        let mut denied = actor("denied");
        denied.1.push(("impersonate-user".into(), "nobody".into()));
        assert_eq!(denied.send("GET", MAPS, Value::Null), 403);
        let [mut stale, mut idle, mut hot, mut left, mut right] = ["stale", "idle", "hot", "left", "right"].map(actor);
        for second in 10..22 {
            hot.send("PATCH", STATUS, value!({"status": {"seen": format!("2020-01-01T00:00:{second}Z")}}));
        }
        for _ in 0..12 {
            assert_eq!(stale.send("PATCH", WIDGET, value!({"metadata": {"resourceVersion": "1"}})), 409);
            idle.send("PATCH", WIDGET, value!({"spec": null}));
        }
        for _ in 0..6 {
            left.send("PATCH", WIDGET, value!({"spec": 1}));
            right.send("PATCH", WIDGET, value!({"spec": 2}));
        }
        actor("typo").send("PATCH", &format!("{STATUS}?fieldValidation=Ignore"), value!({"status": {"sean": "x"}}));
        actor("old").send("GET", &WIDGETS.replace("v1", "v1beta1"), Value::Null);
        let mut careless = actor("careless");
        careless.send("GET", WIDGETS, Value::Null);
        careless.send("POST", MAPS, value!({"metadata": {"name": "a-config"}}));
        user.send("POST", WIDGETS, widget("b"));
        actor("stuck").send("PATCH", &format!("{WIDGETS}/b"), value!({"metadata": {"finalizers": ["example.com/x"]}}));
        user.send("DELETE", &format!("{WIDGETS}/b"), Value::Null);
        // A deletion that has only just begun is not stuck.
        std::thread::sleep(std::time::Duration::from_secs(1));
    });
    let expected = [
        "denied denied as nobody",
        "conflict-loop stale as admin",
        "no-op-writes idle as admin",
        "hot-loop hot as admin",
        "fight left as admin",
        "fight right as admin",
        "pruned-field typo as admin",
        "ownerless careless as admin",
        "stuck-finalizer stuck as admin",
        "deprecated-api old as admin",
    ];
    assert_eq!(findings(&report), expected, "{report}");
}

#[test]
fn an_update_that_may_not_create_is_denied() {
    let report = report_of(&[], |server, user| {
        const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";
        let rule = value!({"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["update"]});
        user.send("POST", &format!("{RBAC}/clusterroles"), value!({"metadata": {"name": "r"}, "rules": [rule]}));
        let (role, subject) = (value!({"kind": "ClusterRole", "name": "r"}), value!({"kind": "User", "name": "u"}));
        let binding = value!({"metadata": {"name": "r"}, "roleRef": role, "subjects": [subject]});
        user.send("POST", &format!("{RBAC}/clusterrolebindings"), binding);
        let mut operator = Actor::new(server, "operator");
        operator.1.push(("impersonate-user".into(), "u".into()));
        let lease = "/apis/coordination.k8s.io/v1/namespaces/default/leases/a";
        assert_eq!(operator.send("PUT", lease, value!({"metadata": {"name": "a"}})), 403);
    });
    assert_eq!(report["findings"][0]["message"], "was denied create on leases.coordination.k8s.io", "{report}");
}

#[test]
fn a_sound_operator_gets_no_finding() {
    let report = report_of(&[], |server, user| {
        const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
        let mut operator = Actor::new(server, "operator");
        operator.send("POST", LEASES, value!({"metadata": {"name": "a"}}));
        operator.send("PATCH", WIDGET, value!({"metadata": {"finalizers": ["example.com/x"]}}));
        operator.send("POST", MAPS, value!({"metadata": {"name": "a-config"}}));
        for round in 10..40 {
            user.send("PATCH", WIDGET, value!({"spec": round}));
            assert_eq!(operator.send("PATCH", STATUS, value!({"metadata": {"resourceVersion": "1"}})), 409);
            operator.send("PATCH", STATUS, value!({"status": {"seen": format!("2020-01-01T00:00:{round}Z")}}));
            let renewal = value!({"spec": {"renewTime": format!("2020-01-01T00:00:{round}.000000Z")}});
            operator.send("PATCH", &format!("{LEASES}/a"), renewal);
        }
        // Its status counts what others make.
        operator.send("GET", MAPS, Value::Null);
        for count in 0..15 {
            user.send("POST", MAPS, value!({"metadata": {"generateName": "x"}}));
            operator.send("PATCH", STATUS, value!({"status": {"seen": format!("{count} maps")}}));
        }
        user.send("POST", WIDGETS, widget("default"));
        operator.send("POST", MAPS, value!({"metadata": {"name": "settings"}}));
    });
    assert_eq!(findings(&report), [""; 0], "{report}");
}

#[test]
fn roles_are_compared_with_the_requests_and_the_smallest_one_fits_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let [given, written] = ["given.yaml", "written.yaml"].map(|name| folder.path().join(name).display().to_string());
    let rule = value!({"apiGroups": ["example.com"], "resources": ["widgets"], "verbs": ["list", "delete"]});
    let for_readiness = value!({"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get"]});
    let role = value!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "r"}, "rules": [rule, for_readiness]});
    fs::write(&given, role.to_string()).unwrap();
    let act = |server: &Server, _: &mut Actor| {
        let mut operator = Actor::new(server, "operator");
        operator.send("GET", WIDGETS, Value::Null);
        operator.send("PATCH", STATUS, value!({"status": {"seen": "x"}}));
    };
    let report = report_of(&["--roles", &given, "--write-roles", &written], act);
    let messages: Vec<_> = report["findings"].items().iter().map(|it| it["message"].text()).collect();
    let missing = "needs patch on widgets.example.com/status, which the roles do not allow";
    assert_eq!(messages, [missing, "Role r allows delete on widgets.example.com, which no request needed"]);
    let marker = "// +kubebuilder:rbac:groups=example.com,resources=widgets/status,verbs=patch";
    assert!(fs::read_to_string(&written).unwrap().contains(marker));
    assert_eq!(findings(&report_of(&["--roles", &written], act)), [""; 0]);
}

#[test]
fn no_report_holds_a_secrets_value() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    let report = report_of(&["--report", page.to_str().unwrap()], |server, _| {
        let metadata = value!({"name": "s", "annotations": {"copy": "hunter2"}});
        let secrets = "/api/v1/namespaces/default/secrets";
        let mut operator = Actor::new(server, "operator");
        assert_eq!(operator.send("POST", secrets, value!({"metadata": metadata, "stringData": {"p": "hunter2"}})), 201);
        assert_eq!(operator.send("PATCH", &format!("{secrets}/s"), value!({"data": {"p": "hunter2!"}})), 422);
    });
    let all = fs::read_to_string(page).unwrap() + &report.to_string();
    assert!(all.contains(r#""p":"(hidden)""#) && !all.contains("hunter2") && !all.contains("aHVudGVyMg"));
}

#[test]
fn a_failing_check_fails_a_command_that_succeeds() {
    let folder = tempfile::tempdir().unwrap();
    let role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}";
    fs::write(folder.path().join("role.yaml"), role).unwrap();
    let code = |check: &str, script: &str| {
        let mut run = Command::new(BINARY);
        run.args(["run", "--fail-on", check, "--roles"]).arg(folder.path()).args(["--", "sh", "-c", script]);
        run.output().unwrap().status.code()
    };
    let codes = [code("any", "true"), code("denied,fight", "true"), code("any", "exit 7"), code("typo", "true")];
    assert_eq!(codes, [1, 0, 7, 2].map(Some));
}
