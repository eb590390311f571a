//! What scenarios cannot show of built-in kinds: races, flags, and the work of controllers that the reference lacks.

use std::collections::BTreeSet;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use crdplane_conformance::{Client, Request, Server};
use crdplane_object::{Value, value};

use crate::BINARY;

const CORE: &str = "/api/v1/namespaces/default";

fn serve(flags: &[&str]) -> (Server, Client) {
    let server = Server::crdplane(Path::new(BINARY), flags).unwrap();
    let client = server.client().unwrap();
    (server, client)
}

fn create(client: &mut Client, resource: &str, name: &str, spec: Value) -> Value {
    client.call("POST", &format!("{CORE}/{resource}"), Some(&value!({"metadata": {"name": name}, "spec": spec}))).body()
}

#[track_caller]
fn await_status(client: &mut Client, path: &str, status: u16) {
    let start = Instant::now();
    while client.get(path).status != status {
        assert!(start.elapsed() < Duration::from_secs(30), "{path} never gave {status}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// The replies to 20 Services with this spec, created at once.
fn race(server: &Server, prefix: &str, spec: &Value) -> Vec<Value> {
    thread::scope(|scope| {
        let run = |index| create(&mut server.client().unwrap(), "services", &format!("{prefix}{index}"), spec.clone());
        let racers: Vec<_> = (0..20).map(|index| scope.spawn(move || run(index))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    })
}

#[test]
fn racing_services_never_share_an_address_or_a_port() {
    let folder = tempfile::tempdir().unwrap();
    let (server, mut client) =
        serve(&["--data-dir", folder.path().to_str().unwrap(), "--service-cluster-ip-range=10.1.0.0/28"]);
    let replies = race(&server, "port", &value!({"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]}));
    assert_eq!(replies.iter().filter(|reply| reply.kind() == "Service").count(), 1);

    let replies = race(&server, "any", &value!({"ports": [{"port": 80}]}));
    for refusal in replies.iter().filter(|reply| reply.kind() != "Service") {
        assert_eq!(refusal["message"], "Internal error occurred: failed to allocate a serviceIP: range is full");
    }
    let services = client.get(&format!("{CORE}/services")).body();
    let addresses: BTreeSet<_> =
        services["items"].items().iter().map(|service| service["spec"]["clusterIP"].text()).collect();
    assert_eq!((services["items"].items().len(), addresses.len()), (14, 14));
}

#[test]
fn a_dual_stack_service_gains_and_releases_its_second_address() {
    let (_server, mut client) = serve(&["--in-memory", "--service-cluster-ip-range=fd00::/64,10.1.0.0/24"]);
    let (path, claims) = (format!("{CORE}/services/a"), "/apis/networking.k8s.io/v1/ipaddresses");
    assert_eq!(client.get(&format!("{CORE}/services/kubernetes")).body()["spec"]["clusterIP"], "fd00::1");
    let mut service = create(&mut client, "services", "a", value!({"ports": [{"port": 80}]}));
    assert_eq!(service["spec"]["ipFamilies"], value!(["IPv6"]));
    let first = service["spec"]["clusterIP"].text().to_owned();
    assert_eq!(client.get(&format!("{claims}/{first}")).body().labels()["ipaddress.kubernetes.io/ip-family"], "IPv6");

    service.entry("spec").set("ipFamilyPolicy", "RequireDualStack");
    let mut service = client.call("PUT", &path, Some(&service)).body();
    let second = service["spec"]["clusterIPs"][1].text().to_owned();
    assert!(second.starts_with("10.1.0."), "{service}");
    assert_eq!(client.get(&format!("{claims}/{second}")).status, 200);

    service.entry("spec").set("ipFamilyPolicy", "SingleStack");
    assert_eq!(client.call("PUT", &path, Some(&service)).body()["spec"]["clusterIPs"], value!([first]));
    assert_eq!(client.get(&format!("{claims}/{second}")).status, 404);
}

#[test]
fn a_claim_that_a_crash_left_is_free_and_one_of_another_owner_is_not() {
    let (_server, mut client) = serve(&["--in-memory"]);
    for (address, manager, outcome) in [("10.0.0.5", "ipallocator.k8s.io", "Service"), ("10.0.0.6", "other", "Status")]
    {
        let claim = value!({
            "metadata": {"name": address, "labels": {"ipaddress.kubernetes.io/managed-by": manager}},
            "spec": {"parentRef": {"resource": "services", "namespace": "default", "name": "lost"}},
        });
        assert_eq!(client.call("POST", "/apis/networking.k8s.io/v1/ipaddresses", Some(&claim)).status, 201);
        let name = manager.replace('.', "-");
        assert_eq!(
            create(&mut client, "services", &name, value!({"clusterIP": address, "ports": [{"port": 80}]})).kind(),
            outcome
        );
    }
}

#[test]
fn the_servers_own_service_comes_back() {
    let (_server, mut client) = serve(&["--in-memory"]);
    let path = format!("{CORE}/services/kubernetes");
    let deleted = client.call("DELETE", &path, None).body();
    await_status(&mut client, &path, 200);
    let again = client.get(&path).body();
    assert!(again.uid() != deleted.uid() && again["spec"] == deleted["spec"]);
}

#[test]
fn events_expire() {
    let (_server, mut client) = serve(&["--in-memory", "--event-ttl=200ms"]);
    let event = value!({"metadata": {"name": "a"}, "involvedObject": {"namespace": "default"}});
    assert_eq!(client.call("POST", &format!("{CORE}/events"), Some(&event)).status, 201);
    await_status(&mut client, "/apis/events.k8s.io/v1/namespaces/default/events/a", 404);
}

#[test]
fn a_deleted_claim_stays_until_no_pod_mounts_it() {
    let (_server, mut client) = serve(&["--in-memory"]);
    let volumes = value!([{"name": "v", "persistentVolumeClaim": {"claimName": "used"}}]);
    create(
        &mut client,
        "pods",
        "a",
        value!({"nodeName": "n", "containers": [{"name": "a", "image": "a"}], "volumes": volumes}),
    );
    let path = |name| format!("{CORE}/persistentvolumeclaims/{name}");
    for name in ["used", "idle"] {
        let spec = value!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
        create(&mut client, "persistentvolumeclaims", name, spec);
        assert_eq!(client.call("DELETE", &path(name), None).status, 200);
    }
    await_status(&mut client, &path("idle"), 404);
    assert!(client.get(&path("used")).body().is_deleting());
    client.call("DELETE", &format!("{CORE}/pods/a?gracePeriodSeconds=0"), None);
    await_status(&mut client, &path("used"), 404);
}

#[test]
fn plugins_are_turned_on_and_off_by_name() {
    let (_server, mut client) = serve(&[
        "--in-memory",
        "--enable-admission-plugins=ServiceAccount,AlwaysPullImages,DenyServiceExternalIPs",
        "--disable-admission-plugins=DefaultTolerationSeconds",
    ]);
    let spec = value!({"containers": [{"name": "a", "image": "a:1"}]});
    let missing = r#"pods "a" is forbidden: error looking up service account default/default: serviceaccount "default" not found"#;
    assert_eq!(create(&mut client, "pods", "a", spec.clone())["message"], missing);
    create(&mut client, "serviceaccounts", "default", Value::Null);
    let pod = create(&mut client, "pods", "a", spec);
    let (spec, container) = (&pod["spec"], &pod["spec"]["containers"][0]);
    assert!(
        spec["serviceAccountName"] == "default"
            && spec["tolerations"].is_null()
            && container["imagePullPolicy"] == "Always"
    );
    assert_eq!(container["volumeMounts"][0]["name"].as_str(), Some(spec["volumes"][0]["name"].text()));
    let refusal = create(&mut client, "services", "a", value!({"externalIPs": ["192.0.2.1"], "ports": [{"port": 80}]}));
    assert_eq!(refusal["message"], r#"services "a" is forbidden: Use of external IPs is denied by admission control"#);
}

#[test]
fn the_store_is_the_only_component() {
    let (_server, mut client) = serve(&["--in-memory"]);
    let conditions = value!([{"type": "Healthy", "status": "True", "message": "ok"}]);
    let expected = value!([{"metadata": {"name": "etcd-0"}, "conditions": conditions}]);
    assert_eq!(client.get("/api/v1/componentstatuses").body()["items"], expected);
}

#[test]
fn owner_references_can_be_made_to_need_rights() {
    let (_server, mut client) =
        serve(&["--in-memory", "--enable-admission-plugins=OwnerReferencesPermissionEnforcement"]);
    let binding = value!({"metadata": {"name": "a"}, "roleRef": {"kind": "ClusterRole", "name": "edit"}, "subjects": [{"kind": "User", "name": "kim"}]});
    client.call("POST", "/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings", Some(&binding));
    let mut create_owned = |blocks: bool| {
        let owner = value!({"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "a", "blockOwnerDeletion": blocks});
        client.send(&Request {
            method: "POST".into(),
            path: format!("{CORE}/configmaps?dryRun=All"),
            headers: vec![("Impersonate-User".into(), "kim".into())],
            body: Some(value!({"metadata": {"name": "a", "ownerReferences": [owner]}}).to_string().into()),
            ..Request::default()
        })
    };
    assert_eq!(create_owned(false).status, 201);
    assert!(create_owned(true).body()["message"].text().contains("a resource you can't set finalizers on"));
}
