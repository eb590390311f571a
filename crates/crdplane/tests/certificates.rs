//! Certificates that Go accepts and rustls alone would not, and Go's words for a call that fails.
//!
//! `openssl req` and `openssl x509 -req` made the files in `data/certificates`. Their keys guard nothing.

use std::fs;
use std::net::TcpListener;

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_conformance::{Client, Server, Webhooks};
use crdplane_object::{value, yaml};

use crate::checkout;
use crate::widgets::serve;

fn path(name: &str) -> String {
    checkout("crates/crdplane/tests/data/certificates").join(name).display().to_string()
}

fn inline(name: &str) -> String {
    BASE64_STANDARD.encode(fs::read(path(name)).unwrap())
}

#[test]
fn a_certificate_of_the_first_version_names_its_user_if_a_trusted_authority_issued_it() {
    let server = serve(&["--client-ca-file", &path("p521-ca.crt")]);
    let who = |certificate: &str| {
        let (mut config, file) =
            (yaml::parse(&fs::read(server.kubeconfig()).unwrap()).unwrap(), server.folder().join("other"));
        let user = value!({"client-certificate-data": inline(certificate), "client-key-data": inline("user.key")});
        config.entry("users").items_mut()[0].set("user", user);
        fs::write(&file, yaml::to_string(&config)).unwrap();
        let reply = Client::new(&file).unwrap().call(
            "POST",
            "/apis/authentication.k8s.io/v1/selfsubjectreviews",
            Some(&value!({})),
        );
        (reply.status, reply.body()["status"]["userInfo"]["username"].text().to_owned())
    };
    assert_eq!(who("version-1.crt"), (201, "tester".to_owned()));
    let mut list = std::process::Command::new(crate::BINARY);
    let listed = list.arg("list").env("KUBECONFIG", server.folder().join("other")).output().unwrap();
    assert!(String::from_utf8_lossy(&listed.stderr).contains(r#"User "tester" cannot list"#), "{listed:?}");
    assert_eq!([who("version-1-expired.crt").0, who("version-1-of-a-namesake.crt").0], [401, 401]);
}

#[test]
fn the_administrators_key_is_in_the_form_that_java_reads() {
    let config = yaml::parse(&fs::read(serve(&[]).kubeconfig()).unwrap()).unwrap();
    let key = BASE64_STANDARD.decode(config["users"][0]["user"]["client-key-data"].text()).unwrap();
    assert!(key.starts_with(b"-----BEGIN EC PRIVATE KEY-----"));
}

/// Why a ConfigMap is refused while this webhook reviews it.
fn refusal(server: &Server, url: &str, ca_bundle: &str) -> String {
    const HOOKS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
    let rule =
        value!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]});
    let webhook = value!({
        "name": "hook.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": [rule],
        "clientConfig": {"url": url, "caBundle": ca_bundle},
    });
    let mut client = server.client().unwrap();
    client.call("DELETE", &format!("{HOOKS}/hook"), None);
    client.create(HOOKS, &value!({"metadata": {"name": "hook"}, "webhooks": [webhook]})).unwrap();
    let reply =
        client.call("POST", "/api/v1/namespaces/default/configmaps", Some(&value!({"metadata": {"name": "c"}})));
    reply.body()["message"].text().to_owned()
}

#[test]
fn p521_serves_and_is_trusted() {
    let (server, mut peer) = (serve(&[]), Server::prepare().unwrap());
    let mut command = std::process::Command::new(crate::BINARY);
    command.args(["serve", "--in-memory", "--listen=127.0.0.1:0", "--write-kubeconfig"]).arg(peer.kubeconfig());
    peer.spawn(command.args([
        "--tls-cert-file",
        &path("p521-server.crt"),
        "--tls-private-key-file",
        &path("p521-server.key"),
    ]))
    .unwrap();
    crate::eventually("the peer listens", || peer.kubeconfig().exists());
    let config = yaml::parse(&fs::read(peer.kubeconfig()).unwrap()).unwrap();
    // The peer is no webhook, but its answer shows that the handshake was made.
    let message = refusal(&server, config["clusters"][0]["cluster"]["server"].text(), &inline("p521-server.crt"));
    assert!(message.ends_with(r#"User "system:anonymous" cannot post path "/""#), "{message}");
}

#[test]
fn a_failed_call_is_told_in_gos_words() {
    let (server, webhooks) = (serve(&[]), Webhooks::start().unwrap());
    let untrusted = refusal(&server, &webhooks.url, &inline("p521-ca.crt"));
    assert!(
        untrusted.ends_with("tls: failed to verify certificate: x509: certificate signed by unknown authority"),
        "{untrusted}"
    );
    // The port of a connection's own end is taken, and nothing listens on it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let held = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let address = held.local_addr().unwrap();
    let refused = refusal(&server, &format!("https://{address}"), &webhooks.ca_bundle);
    assert!(refused.ends_with(&format!("dial tcp {address}: connect: connection refused")), "{refused}");
}
