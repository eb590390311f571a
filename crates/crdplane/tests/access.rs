//! Who may do what, and what the server tells of it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use crdplane_conformance::pki::Authority;
use crdplane_conformance::walk::{RECORDING, walk};
use crdplane_conformance::{Client, Request, Server, wait_until};
use crdplane_object::{Value, json, value};

use crate::{BINARY, checkout};

const ACCOUNTS: &str = "/api/v1/namespaces/default/serviceaccounts";
const SECRETS: &str = "/api/v1/namespaces/default/secrets";

fn serve(flags: &[&str]) -> Server {
    Server::crdplane(Path::new(BINARY), &[&["--in-memory"], flags].concat()).unwrap()
}

fn kubeconfig(server: &Server, flags: &[&str]) -> Output {
    Command::new(BINARY).arg("kubeconfig").args(flags).env("KUBECONFIG", server.kubeconfig()).output().unwrap()
}

fn client_for(server: &Server, flags: &[&str]) -> Client {
    let (printed, path) = (kubeconfig(server, flags), server.folder().join("other"));
    assert!(printed.status.success(), "{}", String::from_utf8_lossy(&printed.stderr));
    assert!(!String::from_utf8_lossy(&printed.stdout).contains("client-key"));
    fs::write(&path, printed.stdout).unwrap();
    Client::new(&path).unwrap()
}

fn identity(client: &mut Client) -> Value {
    client.create("/apis/authentication.k8s.io/v1/selfsubjectreviews", &value!({})).unwrap()["status"]["userInfo"]
        .clone()
}

fn with_token(server: &Server, token: &str, path: &str) -> u16 {
    let headers = vec![("authorization".into(), format!("Bearer {token}"))];
    server
        .client()
        .unwrap()
        .send(&Request { method: "GET".into(), path: path.into(), headers, body: None, anonymous: true })
        .status
}

fn issue_token(admin: &mut Client, spec: Value) -> String {
    admin.create(&format!("{ACCOUNTS}/robot/token"), &value!({"spec": spec})).unwrap()["status"]["token"]
        .text()
        .to_owned()
}

#[test]
fn every_route_admits_whom_kubernetes_admits() {
    let recorded = fs::read_to_string(checkout(RECORDING)).unwrap();
    let (key, file) = (Authority::new().unwrap().key_pem(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&file, &key).unwrap();
    let server = serve(&["--service-account-signing-key-file", file.path().to_str().unwrap()]);
    let walked = walk(&server, &key, &recorded).unwrap();
    let differing: Vec<_> = walked.lines().filter(|line| recorded.lines().all(|known| known != *line)).collect();
    assert!(differing.is_empty(), "{differing:#?}");
    assert!(recorded.lines().count() > 100);
}

#[test]
fn a_printed_kubeconfig_has_its_roles_and_no_more() {
    let server = serve(&[]);
    let (mut admin, mut reader) =
        (server.client().unwrap(), client_for(&server, &["--user", "a: b", "--group", "support"]));
    assert_eq!(identity(&mut reader)["username"], "a: b");
    assert_eq!(reader.get(ACCOUNTS).status, 403);
    assert_eq!(reader.call("POST", "/crdplane/tokens", Some(&value!({"user": "admin"}))).status, 403);

    let bindings = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";
    let binding = value!({
        "metadata": {"name": "support"},
        "roleRef": {"kind": "ClusterRole", "name": "view"},
        "subjects": [{"kind": "Group", "name": "support"}],
    });
    for _ in 0..20 {
        admin.create(bindings, &binding).unwrap();
        assert_eq!((reader.get(ACCOUNTS).status, reader.get(SECRETS).status), (200, 403));
        admin.call("DELETE", &format!("{bindings}/support"), None);
        assert_eq!(reader.get(ACCOUNTS).status, 403);
    }
}

#[test]
fn a_token_dies_with_its_account_and_its_bound_object() {
    let server = serve(&[]);
    let missing = kubeconfig(&server, &["--service-account", "default/robot"]);
    assert!(!missing.status.success() && String::from_utf8_lossy(&missing.stderr).contains("\"robot\" not found"));

    let (mut admin, account) = (server.client().unwrap(), value!({"metadata": {"name": "robot"}}));
    admin.create(ACCOUNTS, &account).unwrap();
    let mut robot = client_for(&server, &["--service-account", "default/robot"]);
    assert_eq!(identity(&mut robot)["username"], "system:serviceaccount:default:robot");
    assert_eq!(with_token(&server, &issue_token(&mut admin, value!({"audiences": ["elsewhere"]})), "/api"), 401);

    admin.create(SECRETS, &value!({"metadata": {"name": "anchor"}})).unwrap();
    let bound =
        issue_token(&mut admin, value!({"boundObjectRef": {"apiVersion": "v1", "kind": "Secret", "name": "anchor"}}));
    assert_eq!(with_token(&server, &bound, "/api"), 200);
    assert_eq!(with_token(&serve(&[]), &bound, "/api"), 401);
    admin.call("DELETE", &format!("{SECRETS}/anchor"), None);
    assert_eq!(with_token(&server, &bound, "/api"), 401);

    admin.call("DELETE", &format!("{ACCOUNTS}/robot"), None);
    admin.create(ACCOUNTS, &account).unwrap();
    assert_eq!(robot.get("/api").status, 401);
}

#[test]
fn a_token_file_names_users_and_anonymous_can_be_shut_out() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tokens.csv");
    fs::write(&file, "t1,root,1,\"a,system:masters\"\nt2,guest,2\n").unwrap();
    let server = serve(&["--token-auth-file", file.to_str().unwrap(), "--anonymous-auth=false"]);
    assert_eq!(["t1", "t2", "t3"].map(|token| with_token(&server, token, SECRETS)), [200, 403, 401]);
    let stranger = Request { method: "GET".into(), path: "/version".into(), anonymous: true, ..Request::default() };
    assert_eq!(server.client().unwrap().send(&stranger).status, 401);
}

/// The log of a Secret, a refused patch of it, a token and its review, and a watch; and that token.
fn audited(rules: &str) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let (log, policy) = (folder.path().join("audit.log"), folder.path().join("policy.yaml"));
    fs::write(&policy, format!("{{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{rules}]}}")).unwrap();
    let server = serve(&["--audit-log-path", log.to_str().unwrap(), "--audit-policy-file", policy.to_str().unwrap()]);
    let mut admin = server.client().unwrap();
    admin.create(SECRETS, &value!({"metadata": {"name": "s"}, "data": {"key": "aHVudGVyMg=="}})).unwrap();
    let patch = Request {
        method: "PATCH".into(),
        path: format!("{SECRETS}/s"),
        headers: vec![("content-type".into(), "application/merge-patch+json".into())],
        body: Some(br#"{"type": 1}"#.into()),
        anonymous: false,
    };
    assert_eq!(admin.send(&patch).status, 422);
    admin.create(ACCOUNTS, &value!({"metadata": {"name": "robot"}})).unwrap();
    let token = issue_token(&mut admin, value!({}));
    admin.create("/apis/authentication.k8s.io/v1/tokenreviews", &value!({"spec": {"token": &*token}})).unwrap();
    assert_eq!((with_token(&server, &token, SECRETS), with_token(&server, "wrong", SECRETS)), (403, 401));
    admin.get(&format!("{ACCOUNTS}?watch=true&timeoutSeconds=1"));
    let read = || fs::read_to_string(&log).unwrap();
    wait_until("the watch has ended", || {
        Ok(read().lines().any(|line| line.contains("watch=") && line.contains("ResponseComplete")))
    })
    .unwrap();
    (read(), token)
}

#[test]
fn the_audit_log_tells_who_did_what_and_holds_no_secret() {
    let (log, token) = audited("{level: Metadata, resources: [{resources: [secrets]}]}, {level: RequestResponse}");
    assert!(!log.contains(&token) && !log.contains("aHVudGVyMg"), "{log}");
    let events: Vec<_> = log.lines().map(|line| json::parse(line.as_bytes()).unwrap()).collect();
    let story = |resource: &str| -> Vec<String> {
        let line = |event: &Value| {
            let parts = [&event["stage"], &event["user"]["username"], &event["verb"], &event["objectRef"]["name"]];
            let decision = event["annotations"]["authorization.k8s.io/decision"].text();
            format!("{} {} {decision}", parts.map(Value::text).join("/"), event["responseStatus"]["code"])
        };
        let told = |event: &&Value| event["objectRef"]["resource"] == resource && event["stage"] != "RequestReceived";
        events.iter().filter(told).map(line).collect()
    };
    assert_eq!(
        story("secrets"),
        [
            "ResponseComplete/admin/create/s 201 allow",
            "ResponseComplete/admin/patch/s 422 allow",
            "ResponseComplete/system:serviceaccount:default:robot/list/ 403 forbid",
            "ResponseStarted//list/ 401 ",
        ]
    );
    assert_eq!(
        story("serviceaccounts")[2..],
        ["ResponseStarted/admin/watch/ 200 allow", "ResponseComplete/admin/watch/ 200 allow"]
    );
    assert!(
        events
            .iter()
            .any(|event| event["requestObject"].name() == "robot" && !event["responseObject"].uid().is_empty())
    );
}

#[test]
fn a_policy_can_ask_for_secrets_but_not_for_tokens() {
    let (log, token) =
        audited("{level: RequestResponse, resources: [{resources: [secrets]}]}, {level: RequestResponse}");
    assert!(log.contains("aHVudGVyMg") && !log.contains(&token), "{log}");
}

#[test]
fn a_rule_that_does_not_name_secrets_logs_only_their_metadata() {
    let (log, _) =
        audited("{level: Request, verbs: [patch], resources: [{resources: ['*']}]}, {level: RequestResponse}");
    assert!(log.contains(r#""resource":"secrets""#) && !log.contains("aHVudGVyMg"), "{log}");
}

#[test]
fn metrics_count_requests_watches_and_objects() {
    let server = serve(&[]);
    let (mut admin, mut watcher) = (server.client().unwrap(), server.client().unwrap());
    admin.create(SECRETS, &value!({"metadata": {"name": "s"}})).unwrap();
    admin.get("/apis/invented/v1/things");
    std::thread::spawn(move || watcher.get(&format!("{SECRETS}?watch=true")));
    let labels = |scope, verb| {
        format!(r#"group="",resource="secrets",scope="{scope}",subresource="",verb="{verb}",version="v1""#)
    };
    let open =
        format!("apiserver_longrunning_requests{{component=\"apiserver\",{}}} 1\n", labels("namespace", "WATCH"));
    wait_until("the watch is open", || Ok(admin.get("/metrics").body().text().contains(&open))).unwrap();
    let (page, create) =
        (admin.get("/metrics").body(), format!(r#"component="apiserver",dry_run="",{}"#, labels("resource", "POST")));
    for line in [
        format!("apiserver_request_total{{code=\"201\",{create}}} 1"),
        format!("apiserver_request_duration_seconds_bucket{{{create},le=\"+Inf\"}} 1"),
        "apiserver_storage_objects{resource=\"secrets\"} 1".into(),
    ] {
        assert!(page.text().lines().any(|shown| shown == line), "no {line} in\n{}", page.text());
    }
    assert!(!page.text().contains("invented"));
}
