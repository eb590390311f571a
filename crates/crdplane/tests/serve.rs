//! `crdplane serve` as a process: its files, its output, and how it ends.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crdplane_conformance::{Client, Process, Request, Server};
use crdplane_object::{Value, json, yaml};
use futures_util::future::join_all;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::BINARY;
use crate::widgets::*;

fn signal(server: &Server, signal: Signal) {
    kill_process(Pid::from_child(&server.processes[0].0), signal).unwrap();
}

fn kubeconfig(server: &Server) -> Value {
    yaml::parse(&fs::read(server.kubeconfig()).unwrap()).unwrap()
}

/// A client of `server` with the credentials, and optionally the trust, of another kubeconfig.
fn client_with(server: &Server, mut other: Value, its_trust: bool) -> Client {
    let own = &kubeconfig(server)["clusters"][0]["cluster"];
    let cluster = other.entry("clusters").items_mut()[0].entry("cluster");
    if its_trust {
        cluster.set("server", &own["server"]);
    } else {
        *cluster = own.clone();
    }
    let path = server.folder().join("mixed");
    fs::write(&path, other.to_string()).unwrap();
    Client::new(&path).unwrap()
}

/// What a server that cannot start says.
fn failure(flags: &[&str]) -> String {
    let folder = TempDir::new().unwrap();
    let output = Command::new(BINARY).args(["serve", "--in-memory"]).args(flags).current_dir(&folder).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(3), &b""[..]), "{message}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0, "it left a file");
    message
}

#[test]
fn it_keeps_private_files_in_its_own_folder_and_prints_the_way_in() {
    let (folder, home) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let mut command = Command::new(BINARY);
    command.args(["serve", "--listen", "127.0.0.1:0", "--logging-format", "json"]);
    command.current_dir(&folder).env("HOME", home.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = Process(command.spawn().unwrap());
    let printed = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let data = folder.path().canonicalize().unwrap().join(".crdplane");
    assert_eq!(printed, format!("export KUBECONFIG={}/kubeconfig", data.display()));

    let version = Client::new(&data.join("kubeconfig")).unwrap().get("/version").body();
    assert_eq!(version["gitVersion"], concat!("v1.37.3+crdplane.", env!("CARGO_PKG_VERSION")));
    let log = BufReader::new(server.0.stderr.take().unwrap()).lines();
    let mut log = log.map(|line| json::parse(line.unwrap().as_bytes()).unwrap());
    assert!(log.any(|line| line["message"].text().starts_with("listening on https://127.0.0.1:")));
    for file in fs::read_dir(&data).unwrap().map(|entry| entry.unwrap().path()).chain([data.clone()]) {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", file.display());
    }
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0);
}

#[test]
fn a_kubeconfig_outlives_a_restart_and_opens_no_other_server() {
    let folder = TempDir::new().unwrap();
    let earlier = kubeconfig(&serve_folder(folder.path(), &[]));
    let (restarted, stranger) = (serve_folder(folder.path(), &[]), serve(&[]));
    assert_eq!(client_with(&restarted, earlier.clone(), true).get(NAMESPACES).status, 200);
    assert_eq!(client_with(&stranger, earlier, false).get(NAMESPACES).status, 401);
}

#[test]
fn without_credentials_only_health_and_the_version_answer() {
    let server = serve(&[]);
    let mut client = server.client().unwrap();
    let mut status = |path: &str| {
        client.send(&Request { method: "GET".into(), path: path.into(), anonymous: true, ..Request::default() }).status
    };
    assert_eq!(["/healthz", "/livez", "/readyz", "/version"].map(&mut status), [200; 4]);
    assert_eq!(["/", "/apis", "/openapi/v3", "/metrics", NAMESPACES, CRDS].map(&mut status), [403; 6]);
}

#[test]
fn a_signal_ends_watches_in_good_order_and_then_the_process() {
    for stop in [Signal::TERM, Signal::INT] {
        let folder = TempDir::new().unwrap();
        let mut server = serve_folder(folder.path(), &[]);
        talk(&server, async |api| {
            let _silent = api.dialer.open().await.unwrap();
            let revision = api.create(NAMESPACES, namespace("last")).await.resource_version().to_owned();
            let mut events = api.watch(NAMESPACES, &format!("resourceVersion={revision}")).await;
            signal(&server, stop);
            assert_eq!(events.next().await.unwrap(), None);
        });
        assert_eq!(server.processes[0].0.wait().unwrap().code(), Some(0));
        assert_eq!(serve_folder(folder.path(), &[]).client().unwrap().get("/api/v1/namespaces/last").status, 200);
    }
}

#[test]
fn what_was_acknowledged_before_a_kill_is_there_after_it() {
    let folder = TempDir::new().unwrap();
    let server = serve_folder(folder.path(), &[]);
    let acknowledged = talk(&server, async |api| {
        api.create(CRDS, widget_crd()).await;
        let write = async |writer: usize| {
            let mut created = Vec::new();
            let name = |count: usize| format!("w{writer}-{count}");
            while let Ok(reply) = api.http.demand("POST", WIDGETS, Some(&widget(&name(created.len())))).await {
                created.push(reply.body());
                if created.len() == 25 {
                    signal(&server, Signal::KILL);
                }
            }
            created
        };
        join_all((0..8).map(write)).await.concat()
    });
    drop(server);
    talk(&serve_folder(folder.path(), &[]), async |api| {
        let listed = api.get(WIDGETS).await;
        assert!(acknowledged.len() >= 25 && acknowledged.iter().all(|object| listed["items"].items().contains(object)));
        let revision = |object: &Value| object.resource_version().parse::<u64>().unwrap();
        let later = api.create(WIDGETS, widget("later")).await;
        assert!(acknowledged.iter().all(|object| revision(object) < revision(&later)));
    });
}

fn write_manifests(path: &Path, manifests: &[Value]) {
    fs::write(path, manifests.iter().map(yaml::to_string).collect::<Vec<_>>().join("---\n")).unwrap();
}

#[test]
fn manifests_are_applied_before_ready_in_an_order_that_works_and_again_without_change() {
    let (manifests, folder) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let mut placed = widget("placed");
    placed.metadata_mut().set("namespace", "shop");
    write_manifests(&manifests.path().join("a.yaml"), &[placed, widget("plain")]);
    write_manifests(&manifests.path().join("b.yaml"), &[namespace("shop"), widget_crd()]);
    let applied = || {
        let server = serve_folder(folder.path(), &["--apply", manifests.path().to_str().unwrap()]);
        talk(&server, async |api| api.get(ALL_WIDGETS).await["items"].clone())
    };
    let first = applied();
    let places: Vec<_> = first.items().iter().map(|item| (item.namespace(), item.name())).collect();
    assert_eq!(places, [("default", "plain"), ("shop", "placed")]);
    assert_eq!(applied(), first);
}

#[test]
fn a_manifest_that_cannot_be_applied_stops_the_start_and_is_named() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("bad.yaml");
    let apply = || failure(&["--listen", "127.0.0.1:0", "--apply", file.to_str().unwrap()]);
    assert!(apply().contains("bad.yaml"));
    for (text, expected) in [
        ("# one\n---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n", ["bad.yaml:3", "is its CRD"]),
        ("apiVersion: v1\nkind: Namespace\nmetadata: {name: Bad}\n", ["bad.yaml:1", "metadata.name: Invalid value"]),
        ("apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\nspek: {}\n", ["bad.yaml:1", "spek"]),
        ("apiVersion: v1\nkind: [\n", ["bad.yaml:", "yaml"]),
    ] {
        fs::write(&file, text).unwrap();
        let message = apply();
        assert!(expected.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn a_port_in_use_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    assert!(failure(&["--listen", &address]).contains(&format!("cannot listen on {address}")));
}

#[test]
fn the_table_of_component_statuses_shows_the_stores_health() {
    let server = crdplane_conformance::Server::crdplane(crate::BINARY.as_ref(), &["--in-memory"]).unwrap();
    let request = crdplane_conformance::Request {
        method: "GET".into(),
        path: "/api/v1/componentstatuses".into(),
        headers: vec![("accept".into(), "application/json;as=Table;v=v1;g=meta.k8s.io".into())],
        ..Default::default()
    };
    let table = server.client().unwrap().send(&request).body();
    assert_eq!(table["rows"][0]["cells"].strings().collect::<Vec<_>>(), ["etcd-0", "Healthy", "ok", ""]);
}
