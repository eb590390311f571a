//! Aggregation, with a second crdplane as the extension server. `cargo xtask interop aggregation` uses a real one.

use std::net::TcpListener;

use crdplane_conformance::{Client, Server, install};
use crdplane_object::{Value, json, value, yaml};

use crate::eventually;
use crate::widgets::{NAMESPACES, PATIENCE, WIDGETS, namespace, serve, widget, widget_crd};

const IDENTITY: &str = "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";
const API_SERVICES: &str = "/apis/apiregistration.k8s.io/v1/apiservices";

fn create(client: &mut Client, path: &str, object: Value) {
    let reply = client.call("POST", path, Some(&object));
    assert_eq!(reply.status, 201, "{}", reply.body());
}

fn cluster_of(server: &Server) -> Value {
    yaml::parse(&std::fs::read(server.kubeconfig()).unwrap()).unwrap()["clusters"][0]["cluster"].clone()
}

/// Hands example.com/v1 to this port of loopback.
fn register(front: &mut Client, port: u16, ca_bundle: &str) {
    let service = value!({"metadata": {"name": "api"}, "spec": {"type": "ExternalName", "externalName": "127.0.0.1"}});
    create(front, "/api/v1/namespaces/default/services", service);
    let spec = value!({
        "group": "example.com",
        "version": "v1",
        "groupPriorityMinimum": 1000,
        "versionPriority": 10,
        "service": {"namespace": "default", "name": "api", "port": port},
        "caBundle": ca_bundle,
    });
    create(front, API_SERVICES, value!({"metadata": {"name": "v1.example.com"}, "spec": spec}));
}

/// Returns its message.
fn await_condition(front: &mut Client, reason: &str) -> String {
    let mut condition = Value::Null;
    eventually(reason, || {
        condition = front.get(&format!("{API_SERVICES}/v1.example.com")).body()["status"]["conditions"][0].clone();
        condition["reason"] == reason
    });
    condition["message"].text().to_owned()
}

/// A server of Widgets that accepts the front's certificate, registered with it.
fn extend(front: &Server, host: &str) -> Server {
    let (mut client, authority) = (front.client().unwrap(), front.folder().join("front-proxy.pem"));
    std::fs::write(&authority, client.get(IDENTITY).body()["data"]["requestheader-client-ca-file"].text()).unwrap();
    let back = serve(&[
        "--authorization-mode=AlwaysAllow",
        "--tls-san",
        host,
        "--client-ca-file",
        authority.to_str().unwrap(),
    ]);
    assert_eq!(install(&mut back.client().unwrap(), &json::to_vec(&widget_crd()), PATIENCE).status, 201);
    let cluster = cluster_of(&back);
    let port = cluster["server"].text().rsplit(':').next().unwrap().parse().unwrap();
    register(&mut client, port, cluster["certificate-authority-data"].text());
    back
}

#[test]
fn another_server_s_api_is_served_until_that_server_stops() {
    let server = serve(&[]);
    let (back, mut front) = (extend(&server, "api.default.svc"), server.client().unwrap());
    await_condition(&mut front, "Passed");
    create(&mut front, WIDGETS, widget("a"));
    assert_eq!(back.client().unwrap().get(&format!("{WIDGETS}/a")).status, 200);
    let events = front.get(&format!("{WIDGETS}?watch=true&timeoutSeconds=1"));
    assert_eq!(events.body()["object"].name(), "a");
    for (path, part) in [
        ("/apis", "example.com/v1"),
        ("/openapi/v2", "com.example.v1.Widget"),
        ("/openapi/v3", "/openapi/v3/apis/example.com/v1?hash="),
        ("/openapi/v3/apis/example.com/v1", "com.example.v1.Widget"),
    ] {
        assert!(String::from_utf8_lossy(&front.get(path).bytes).contains(part), "{path}");
    }

    drop(back);
    assert_eq!(front.get(WIDGETS).status, 503);
    await_condition(&mut front, "FailedDiscoveryCheck");
}

#[test]
fn a_namespace_waits_for_its_objects_in_another_server() {
    let server = serve(&[]);
    let (back, mut front) = (extend(&server, "api.default.svc"), server.client().unwrap());
    await_condition(&mut front, "Passed");
    create(&mut front, NAMESPACES, namespace("brief"));
    create(&mut back.client().unwrap(), NAMESPACES, namespace("brief"));
    let (brief, widgets) = (format!("{NAMESPACES}/brief"), "/apis/example.com/v1/namespaces/brief/widgets");
    let mut held = widget("held");
    held.metadata_mut().set("finalizers", value!(["example.com/hold"]));
    create(&mut front, widgets, held);

    front.call("DELETE", &brief, None);
    eventually("the finalizer is named", || {
        front.get(&brief).body()["status"].to_string().contains("example.com/hold")
    });
    let mut held = front.get(&format!("{widgets}/held")).body();
    held.metadata_mut().remove("finalizers");
    assert_eq!(front.call("PUT", &format!("{widgets}/held"), Some(&held)).status, 200);
    eventually("the namespace goes", || front.get(&brief).status == 404);
}

#[test]
fn a_certificate_for_another_name_is_refused() {
    let server = serve(&[]);
    let (_back, mut front) = (extend(&server, "other.default.svc"), server.client().unwrap());
    let why = await_condition(&mut front, "FailedDiscoveryCheck");
    assert!(why.contains("::1, localhost, other.default.svc, not api.default.svc"), "{why}");
    assert_eq!(front.get(WIDGETS).status, 503);
}

#[test]
fn a_server_that_never_answers_holds_up_nothing_else() {
    let (server, silent) = (serve(&[]), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut front = server.client().unwrap();
    register(&mut front, silent.local_addr().unwrap().port(), cluster_of(&server)["certificate-authority-data"].text());
    assert_eq!(["/apis", "/openapi/v3", "/readyz", WIDGETS].map(|path| front.get(path).status), [200, 200, 200, 503]);
    create(&mut front, NAMESPACES, namespace("brief"));
    front.call("DELETE", &format!("{NAMESPACES}/brief"), None);
    eventually("the namespace goes", || front.get(&format!("{NAMESPACES}/brief")).status == 404);
    assert!(await_condition(&mut front, "FailedDiscoveryCheck").ends_with("context deadline exceeded"));
}

#[test]
fn the_published_identity_is_restored() {
    let server = serve(&[]);
    let mut client = server.client().unwrap();
    let published = client.get(IDENTITY).body()["data"].clone();
    assert_eq!(published["requestheader-allowed-names"], r#"["front-proxy-client"]"#);
    assert_eq!(client.call("DELETE", IDENTITY, None).status, 200);
    eventually("it is back", || client.get(IDENTITY).body()["data"] == published);
}
