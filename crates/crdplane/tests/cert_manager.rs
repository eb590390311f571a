//! The simulation's stand-in for cert-manager.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_conformance::{Client, Server};
use crdplane_object::{Value, value};

use crate::widgets::{CRDS, serve};
use crate::{BINARY, eventually};

const HOOK: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/shop";
const CERTIFICATES: &str = "/apis/cert-manager.io/v1/namespaces/default/certificates";
const SECRETS: &str = "/api/v1/namespaces/default/secrets";
/// A self-signed authority, and a server's certificate from it.
const MANIFESTS: &str = "
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: server}, spec: {secretName: server, ipAddresses: [127.0.0.1], issuerRef: {name: own}}}
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own}, spec: {ca: {secretName: root}}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: root}, spec: {secretName: root, isCA: true, issuerRef: {name: self, kind: ClusterIssuer}}}
---
{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: self}, spec: {selfSigned: {}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: shop, annotations: {cert-manager.io/inject-ca-from: default/server}}
webhooks:
- name: shop.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  rules: [{operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [limitranges]}]
  clientConfig: {url: 'https://127.0.0.1:1'}
";

fn readiness(client: &mut Client, name: &str) -> Value {
    client.get(&format!("{CERTIFICATES}/{name}")).body()["status"]["conditions"][0].clone()
}

#[test]
fn a_chain_is_issued_and_the_injected_authority_vouches_for_its_server() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name).display().to_string();
    fs::write(file("all.yaml"), MANIFESTS).unwrap();
    let server = serve(&["--simulate-workloads", "--apply", &file("all.yaml")]);
    let mut client = server.client().unwrap();
    eventually("it is issued", || readiness(&mut client, "server")["status"] == "True");
    eventually("it is injected", || !client.get(HOOK).body()["webhooks"][0]["clientConfig"]["caBundle"].is_null());

    let secret = client.get(&format!("{SECRETS}/server")).body();
    for name in ["tls.crt", "tls.key"] {
        fs::write(file(name), BASE64_STANDARD.decode(secret["data"][name].text()).unwrap()).unwrap();
    }
    let (mut peer, mut command) = (Server::prepare().unwrap(), std::process::Command::new(BINARY));
    command.args(["serve", "--in-memory", "--listen=127.0.0.1:0", "--write-kubeconfig"]).arg(peer.kubeconfig());
    peer.spawn(command.args(["--tls-cert-file", &file("tls.crt"), "--tls-private-key-file", &file("tls.key")]))
        .unwrap();
    eventually("the peer listens", || peer.kubeconfig().exists());
    let config = crdplane_object::yaml::parse(&fs::read(peer.kubeconfig()).unwrap()).unwrap();
    let mut hook = client.get(HOOK).body();
    hook.entry("webhooks").items_mut()[0].entry("clientConfig").set("url", &config["clusters"][0]["cluster"]["server"]);
    assert_eq!(client.call("PUT", HOOK, Some(&hook)).status, 200);
    // The peer is no webhook, but its answer shows that the handshake was made.
    let range = value!({"metadata": {"name": "any"}});
    let refusal = client.call("POST", "/api/v1/namespaces/default/limitranges", Some(&range)).body();
    assert!(refusal["message"].text().ends_with(r#"cannot post path "/""#), "{refusal}");

    client.call("DELETE", &format!("{SECRETS}/server"), None);
    eventually("a lost Secret is made again", || client.get(&format!("{SECRETS}/server")).status == 200);
}

#[test]
fn it_is_there_only_if_asked_for_and_says_what_a_certificate_lacks() {
    let definition = format!("{CRDS}/certificates.cert-manager.io");
    assert_eq!(serve(&["--simulate-workloads"]).client().unwrap().get(&definition).status, 404);

    let server = serve(&["--simulate-cert-manager"]);
    let mut client = server.client().unwrap();
    let spec = value!({"secretName": "lone", "issuerRef": {"name": "absent"}});
    let lone =
        value!({"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": {"name": "lone"}, "spec": spec});
    client.create(CERTIFICATES, &lone).unwrap();
    eventually("it is pending", || {
        readiness(&mut client, "lone")["message"] == r#"the issuer "absent" does not exist"#
    });
}
