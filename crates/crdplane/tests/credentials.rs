//! Listing and revoking what the server issued, and certificates that change while it runs.

use std::fs;
use std::path::Path;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_conformance::pki::Authority;
use crdplane_conformance::{Client, Server};
use crdplane_object::{Value, json, value, yaml};
use tempfile::TempDir;

use crate::widgets::{serve, serve_folder};
use crate::{BINARY, eventually};

/// The exit code, and what was printed.
fn run(kubeconfig: &Path, line: &str) -> (i32, String) {
    let output = Command::new(BINARY).args(line.split(' ')).env("KUBECONFIG", kubeconfig).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn issue(server: &Server, flags: &str) -> Value {
    yaml::parse(run(&server.kubeconfig(), &format!("kubeconfig {flags}")).1.as_bytes()).unwrap()["users"][0]["user"]
        .clone()
}

fn own(server: &Server) -> Value {
    yaml::parse(&fs::read(server.kubeconfig()).unwrap()).unwrap()
}

fn client_as(server: &Server, user: &Value) -> Client {
    let (mut config, path) = (own(server), server.folder().join("other"));
    config.entry("users").items_mut()[0].set("user", user);
    fs::write(&path, config.to_string()).unwrap();
    Client::new(&path).unwrap()
}

fn listed(server: &Server) -> Vec<Value> {
    json::parse(run(&server.kubeconfig(), "credentials list -o json").1.as_bytes()).unwrap()["items"].items().to_vec()
}

#[test]
fn what_was_issued_is_listed_and_stays_revoked() {
    let folder = TempDir::new().unwrap();
    let first = serve_folder(folder.path(), &[]);
    first
        .client()
        .unwrap()
        .create("/api/v1/namespaces/default/serviceaccounts", &value!({"metadata": {"name": "robot"}}))
        .unwrap();
    let tokens =
        ["--user ada", "--user ada", "--user bo", "--service-account default/robot"].map(|it| issue(&first, it));
    let (certificate, entries) = (own(&first)["users"][0]["user"].clone(), listed(&first));
    let mut users: Vec<_> =
        entries.iter().map(|entry| format!("{} {}", entry["type"].text(), entry["user"].text())).collect();
    users.sort();
    assert_eq!(
        users,
        ["certificate admin", "token ada", "token ada", "token bo", "token system:serviceaccount:default:robot"]
    );
    assert!(!Value::from(entries.clone()).to_string().contains(tokens[0]["token"].text()));
    assert_eq!(client_as(&first, &tokens[0]).get("/crdplane/credentials").status, 403);

    let id_of = |user: &str| entries.iter().find(|entry| entry["user"].text().ends_with(user)).unwrap()["id"].text();
    let revoke = |what: &str| run(&first.kubeconfig(), &format!("credentials revoke {what}")).0;
    assert_eq!(["--user ada", id_of("robot"), "--user nobody", "misspelt"].map(revoke), [0, 0, 1, 3]);
    let mut connected = first.client().unwrap();
    assert_eq!(connected.get("/api").status, 200);
    assert_eq!(revoke(&id_of("admin").to_uppercase()), 0);
    assert_eq!(connected.get("/api").status, 401);
    drop(first);

    let second = serve_folder(folder.path(), &[]);
    assert_eq!(tokens.each_ref().map(|user| client_as(&second, user).get("/api").status), [401, 401, 200, 401]);
    assert_eq!(client_as(&second, &certificate).get("/api").status, 401);
    assert_eq!(listed(&second).iter().filter(|entry| !entry["revoked"].is_null()).count(), 4);
    assert!(run(&second.kubeconfig(), "credentials list").1.contains(id_of("bo")));
}

#[test]
fn a_token_that_the_list_lacks_can_be_revoked_by_its_id() {
    let server = serve(&[]);
    let (mut admin, namespace) = (server.client().unwrap(), "/api/v1/namespaces/default");
    for collection in ["serviceaccounts", "secrets"] {
        admin.create(&format!("{namespace}/{collection}"), &value!({"metadata": {"name": "a"}})).unwrap();
    }
    let spec = value!({"boundObjectRef": {"apiVersion": "v1", "kind": "Secret", "name": "a"}});
    let issued = admin.create(&format!("{namespace}/serviceaccounts/a/token"), &value!({"spec": spec})).unwrap();
    let mut holder = client_as(&server, &value!({"token": &issued["status"]["token"]}));
    let review = holder.create("/apis/authentication.k8s.io/v1/selfsubjectreviews", &value!({})).unwrap();
    let id = review["status"]["userInfo"]["extra"]["authentication.kubernetes.io/credential-id"][0].text();
    assert_eq!(listed(&server).len(), 1);
    assert_eq!(
        run(&server.kubeconfig(), &format!("credentials revoke --unlisted {}", id.trim_start_matches("JTI="))).0,
        0
    );
    assert_eq!(holder.get("/api").status, 401);
}

#[test]
fn certificates_are_taken_up_when_their_files_change_and_a_broken_pair_is_not() {
    let (folder, authorities) = (TempDir::new().unwrap(), [(); 2].map(|()| Authority::new().unwrap()));
    let [chain, key, clients] =
        ["tls.crt", "tls.key", "ca.crt"].map(|name| folder.path().join(name).display().to_string());
    let [old, new] = authorities.each_ref().map(|authority| authority.issue("visitor", None).unwrap());
    let install = |index: usize, certificate: &str| {
        fs::write(&chain, format!("{certificate}{}", authorities[index].certificate)).unwrap();
        fs::write(&clients, &authorities[index].certificate).unwrap();
    };
    install(0, &old.certificate);
    fs::write(&key, &old.key).unwrap();
    let server = serve(&["--tls-cert-file", &chain, "--tls-private-key-file", &key, "--client-ca-file", &clients]);
    let (mut connected, mut distrustful) = (server.client().unwrap(), server.client().unwrap());
    assert_eq!(connected.get("/api").status, 200);

    install(1, &new.certificate);
    eventually("the mismatch is noticed", || server.log_tail().contains("cannot reload"));
    assert_eq!(server.client().unwrap().get("/api").status, 200);
    let before = own(&server);
    fs::write(&key, &new.key).unwrap();
    eventually("the kubeconfig trusts the new certificate", || own(&server) != before);
    assert_eq!(
        [&mut server.client().unwrap(), &mut connected, &mut distrustful].map(|it| it.get("/api").status),
        [200, 200, 0]
    );
    let statuses = [old, new].map(|visitor| {
        let [certificate, key] = [visitor.certificate, visitor.key].map(|pem| BASE64_STANDARD.encode(pem));
        client_as(&server, &value!({"client-certificate-data": certificate, "client-key-data": key})).get("/api").status
    });
    assert_eq!(statuses, [401, 200]);
}
