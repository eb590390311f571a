//! Tries every verb on every route as three callers with few rights, and lists what is not refused.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use crdplane_object::{Value, value, yaml};

use crate::{Client, Server, install};

/// kube-apiserver's answer, from the root of the checkout.
pub const RECORDING: &str = "conformance/access-walk.txt";

const PATHS: [&str; 19] = [
    "/",
    "/.well-known/openid-configuration",
    "/api",
    "/api/v1",
    "/apis",
    "/apis/apps",
    "/apis/apps/v1",
    "/crdplane/tokens",
    "/debug/pprof/",
    "/healthz",
    "/healthz/ping",
    "/livez",
    "/logs/",
    "/metrics",
    "/openapi/v2",
    "/openapi/v3",
    "/openid/v1/jwks",
    "/readyz",
    "/version",
];
/// Each is made to fail, or to do nothing, once it is past authorization.
const VERBS: [(&str, &str, &str); 8] = [
    ("get", "GET", "/absent{sub}"),
    ("update", "PUT", "/absent{sub}"),
    ("patch", "PATCH", "/absent{sub}"),
    ("delete", "DELETE", "/absent{sub}?dryRun=All"),
    ("create", "POST", ""),
    ("list", "GET", "?limit=x"),
    ("watch", "GET", "?watch=true&limit=x"),
    ("deletecollection", "DELETE", "?limit=x&dryRun=All"),
];
const SCOPES: [(&str, &str); 3] = [("cluster", ""), ("own", "/namespaces/own"), ("other", "/namespaces/default")];

/// One line for each route: its name, a tab, and what each caller may do there.
/// The routes are those that the server lists in discovery, and those of `recorded`.
pub fn walk(server: &Server, recorded: &str) -> Result<String> {
    let mut admin = server.client()?;
    let mut callers = callers(server, &mut admin)?;
    let mut routes: BTreeSet<_> =
        recorded.lines().filter_map(|line| line.split('\t').next()).map(String::from).collect();
    routes.extend(PATHS.map(String::from).into_iter().chain(discover(&mut admin)));
    let mut report = String::new();
    for route in routes {
        let mut grants = Vec::new();
        for (caller, client) in &mut callers {
            for (attempt, method, path) in attempts(&route) {
                let reply = client.call(method, &path, None);
                ensure!(reply.status != 0, "{method} {path}: {}", reply.body());
                if !matches!(reply.status, 401 | 403) {
                    grants.push(format!("{caller}:{attempt}"));
                }
            }
        }
        writeln!(report, "{route}\t{}", if grants.is_empty() { "-".into() } else { grants.join(" ") })?;
    }
    Ok(report)
}

fn attempts(route: &str) -> Vec<(String, &'static str, String)> {
    let Some((base, resource)) = route.split_once(' ') else {
        return ["GET", "POST", "PUT", "PATCH", "DELETE"].map(|method| (method.into(), method, route.into())).into();
    };
    let (plural, sub) = resource.split_at(resource.find('/').unwrap_or(resource.len()));
    let mut attempts = Vec::new();
    for (scope, namespace) in SCOPES {
        // A subresource has no collection: it is created under its object's name.
        for (verb, method, tail) in &VERBS[..if sub.is_empty() { VERBS.len() } else { 5 }] {
            let tail = if tail.is_empty() && !sub.is_empty() { "/absent{sub}" } else { tail };
            attempts.push((
                format!("{scope}:{verb}"),
                *method,
                format!("{base}{namespace}/{plural}{}", tail.replace("{sub}", sub)),
            ));
        }
    }
    attempts
}

fn discover(admin: &mut Client) -> Vec<String> {
    let groups = admin.get("/apis").body();
    let versions = groups["groups"].items().iter().flat_map(|group| group["versions"].items());
    let mut routes = Vec::new();
    for base in versions.map(|version| format!("/apis/{}", version["groupVersion"].text())).chain(["/api/v1".into()]) {
        let resources = admin.get(&base).body();
        routes.extend(
            resources["resources"].items().iter().map(|resource| format!("{base} {}", resource["name"].text())),
        );
    }
    routes
}

fn callers(server: &Server, admin: &mut Client) -> Result<Vec<(&'static str, Client)>> {
    const ACCOUNTS: &str = "/api/v1/namespaces/own/serviceaccounts";
    let mut crd = crate::open_crd("example.com", "Foo");
    crd.entry("spec").entry("versions").items_mut()[0].set("subresources", value!({"status": {}}));
    ensure!(install(admin, crd.to_string().as_bytes(), Duration::from_secs(60)).status == 201, "the CRD was refused");
    admin.create("/api/v1/namespaces", &value!({"metadata": {"name": "own"}}))?;
    admin.create(
        "/apis/rbac.authorization.k8s.io/v1/namespaces/own/rolebindings",
        &value!({
            "metadata": {"name": "editor"},
            "roleRef": {"kind": "ClusterRole", "name": "edit"},
            "subjects": [{"kind": "ServiceAccount", "name": "editor", "namespace": "own"}],
        }),
    )?;
    let mut callers = vec![("anonymous", client_as(server, value!({}))?)];
    for name in ["stranger", "editor"] {
        admin.create(ACCOUNTS, &value!({"metadata": {"name": name}}))?;
        let issued = admin.create(&format!("{ACCOUNTS}/{name}/token"), &value!({"spec": {}}))?;
        callers.push((name, client_as(server, value!({"token": &issued["status"]["token"]}))?));
    }
    // In kube-apiserver the binding, and the rules that `edit` aggregates, take a moment.
    let editor = &mut callers[2].1;
    let mut may_list = |plural: &&str| editor.get(&format!("/api/v1/namespaces/own/{plural}")).status == 200;
    crate::wait_until("the binding is in force", || Ok(["pods", "secrets"].iter().all(&mut may_list)))?;
    Ok(callers)
}

fn client_as(server: &Server, user: Value) -> Result<Client> {
    let mut kubeconfig = yaml::parse(&std::fs::read(server.kubeconfig())?)?;
    kubeconfig.set("users", value!([{"name": "caller", "user": user}]));
    let path = server.folder().join("caller.kubeconfig");
    std::fs::write(&path, kubeconfig.to_string())?;
    Client::new(&path)
}
