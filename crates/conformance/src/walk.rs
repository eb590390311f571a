//! Tries every verb on every route as three callers with few rights, and lists what is not refused.
//! Callers whose tokens are void in some way must get 401 everywhere.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use crdplane_object::{Value, json, value, yaml};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};

use crate::pki::Authority;
use crate::{Client, Server, install};

/// kube-apiserver's answer, from the root of the checkout.
pub const RECORDING: &str = "conformance/access-walk.txt";

const ACCOUNTS: &str = "/api/v1/namespaces/own/serviceaccounts";
const PATHS: [&str; 20] = [
    "/",
    "/.well-known/openid-configuration",
    "/api",
    "/api/v1",
    "/apis",
    "/apis/apps",
    "/apis/apps/v1",
    "/crdplane/credentials",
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
/// `signing_key` is the server's for tokens: P-256, in PEM.
pub fn walk(server: &Server, signing_key: &str, recorded: &str) -> Result<String> {
    let mut admin = server.client()?;
    let mut callers = callers(server, &mut admin)?;
    let mut void = void_callers(server, &mut admin, signing_key)?;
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
        for (caller, client) in &mut void {
            // The scope in which the editor has rights.
            let is_elsewhere = |attempt: &str| attempt.starts_with("cluster:") || attempt.starts_with("other:");
            for (_, method, path) in attempts(&route).into_iter().filter(|(attempt, ..)| !is_elsewhere(attempt)) {
                let status = client.call(method, &path, None).status;
                ensure!(status == 401, "{method} {path} with a token that is {caller} got {status}");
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

/// The editor, with tokens that must open nothing.
fn void_callers(server: &Server, admin: &mut Client, signing_key: &str) -> Result<Vec<(&'static str, Client)>> {
    const ANCHOR: &str = "/api/v1/namespaces/own/secrets/anchor";
    admin.create("/api/v1/namespaces/own/secrets", &value!({"metadata": {"name": "anchor"}}))?;
    let mut issue = |spec: Value| {
        let issued = admin.create(&format!("{ACCOUNTS}/editor/token"), &value!({"spec": spec}))?;
        anyhow::Ok(issued["status"]["token"].text().to_owned())
    };
    let good = issue(value!({}))?;
    let claims = json::parse(&BASE64.decode(good.split('.').nth(1).context("a token has no claims")?)?)?;
    let mut expired = claims.clone();
    ["iat", "nbf", "exp"]
        .into_iter()
        .for_each(|claim| expired.set(claim, claims[claim].as_i64().map(|time| time - 86_400)));
    let mut tokens = vec![
        ("expired", sign(&expired, signing_key)?),
        ("signed with another key", sign(&claims, &Authority::new()?.key_pem())?),
        ("for another audience", issue(value!({"audiences": ["elsewhere"]}))?),
        (
            "bound to a deleted Secret",
            issue(value!({"boundObjectRef": {"apiVersion": "v1", "kind": "Secret", "name": "anchor"}}))?,
        ),
    ];
    let mut control = client_as(server, value!({"token": sign(&claims, signing_key)?}))?;
    ensure!(control.get("/api").status == 200, "a token that is signed here is refused as such");
    ensure!(admin.call("DELETE", ANCHOR, None).status == 200, "the Secret was not deleted");
    let mut unbound = client_as(server, value!({"token": &tokens[3].1}))?;
    crate::wait_until("the deletion is known", || Ok(unbound.get("/api").status == 401))?;
    // kube-apiserver has no such route.
    if admin.get("/version").body()["gitVersion"].text().contains("crdplane") {
        admin.call("DELETE", &format!("/crdplane/credentials/{}", claims["jti"].text()), None);
        tokens.push(("revoked", good));
    }
    tokens.into_iter().map(|(name, token)| Ok((name, client_as(server, value!({"token": token}))?))).collect()
}

fn sign(claims: &Value, key: &str) -> Result<String> {
    let (der, random) = (rcgen::KeyPair::from_pem(key)?.serialize_der(), SystemRandom::new());
    let key =
        EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &der, &random).map_err(|why| anyhow!("{why}"))?;
    let signed = [&value!({"alg": "ES256"}), claims].map(|part| BASE64.encode(json::to_vec(part))).join(".");
    let signature = key.sign(&random, signed.as_bytes()).map_err(|why| anyhow!("{why}"))?;
    Ok(format!("{signed}.{}", BASE64.encode(signature)))
}

fn client_as(server: &Server, user: Value) -> Result<Client> {
    let mut kubeconfig = yaml::parse(&std::fs::read(server.kubeconfig())?)?;
    kubeconfig.set("users", value!([{"name": "caller", "user": user}]));
    let path = server.folder().join("caller.kubeconfig");
    std::fs::write(&path, kubeconfig.to_string())?;
    Client::new(&path)
}
