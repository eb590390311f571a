//! The test server, used as a test of an operator would use it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use crdplane_testing::{Error, TestServer};
use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use kube::runtime::conditions::is_deleted;
use kube::runtime::wait::await_condition;
use kube::{Api, CustomResource, CustomResourceExt, Resource, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Greeting", namespaced)]
struct GreetingSpec {
    #[schemars(length(max = 5))]
    text: String,
}

async fn greet(server: &TestServer, text: &str) -> kube::Result<Greeting> {
    let greeting = Greeting::new("first", GreetingSpec { text: text.into() });
    Api::default_namespaced(server.client()).create(&Default::default(), &greeting).await
}

#[tokio::test]
async fn a_greeting_is_stored() -> Result<(), Box<dyn std::error::Error>> {
    let server = TestServer::start().await?;
    server.install::<Greeting>().await?;
    let greetings = Api::<Greeting>::default_namespaced(server.client());

    greetings.create(&Default::default(), &Greeting::new("first", GreetingSpec { text: "hello".into() })).await?;
    assert_eq!(greetings.get("first").await?.spec.text, "hello");
    Ok(())
}

#[tokio::test]
async fn a_derived_type_is_served_and_validated() {
    let server = TestServer::start().await.unwrap();
    server.install::<Greeting>().await.unwrap();

    let refusal = greet(&server, "good morning").await.unwrap_err();
    assert!(matches!(refusal, kube::Error::Api(status) if status.code == 422));
    assert_eq!(greet(&server, "hello").await.unwrap().metadata.generation, Some(1));
}

#[tokio::test]
async fn servers_share_nothing() {
    let (first, second) = (TestServer::start().await.unwrap(), TestServer::start().await.unwrap());
    first.install::<Greeting>().await.unwrap();
    greet(&first, "hello").await.unwrap();
    assert!(matches!(greet(&second, "hello").await, Err(kube::Error::Api(status)) if status.code == 404));
}

#[tokio::test]
async fn a_folder_gives_its_crds_or_everything() {
    let folder = tempfile::tempdir().unwrap();
    let sample = "apiVersion: example.com/v1\nkind: Greeting\nmetadata: {name: sample}\nspec: {text: hi}\n";
    std::fs::write(folder.path().join("a-sample.yaml"), sample).unwrap();
    let server = TestServer::start().await.unwrap();
    assert!(matches!(server.install_crds(folder.path()).await, Err(Error::NoDefinitions { .. })));
    assert!(matches!(server.install_crds(folder.path().join("absent")).await, Err(Error::Read(_))));
    let unknown = server.apply(folder.path()).await.unwrap_err().to_string();
    assert!(unknown.contains("a-sample.yaml:1") && unknown.contains("no matches for kind"), "{unknown}");

    std::fs::write(folder.path().join("crd.json"), json!(Greeting::crd()).to_string()).unwrap();
    let greetings = Api::<Greeting>::default_namespaced(server.client());
    server.install_crds(folder.path()).await.unwrap();
    assert!(greetings.get_opt("sample").await.unwrap().is_none());
    server.apply(folder.path()).await.unwrap();
    assert_eq!(greetings.get("sample").await.unwrap().spec.text, "hi");
}

#[tokio::test]
async fn a_crd_whose_names_are_taken_is_an_error() {
    let server = TestServer::start().await.unwrap();
    server.install::<Greeting>().await.unwrap();
    let mut rival = Greeting::crd();
    (rival.metadata.name, rival.spec.names.plural) = (Some("rivals.example.com".into()), "rivals".into());
    let error = server.apply_object(&rival).await.unwrap_err().to_string();
    assert!(error.contains("rivals.example.com") && error.contains("already in use"), "{error}");
}

#[tokio::test]
async fn garbage_is_collected() {
    let server = TestServer::start().await.unwrap();
    server.install::<Greeting>().await.unwrap();
    let owner = greet(&server, "hello").await.unwrap().controller_owner_ref(&()).unwrap();
    let maps = Api::<ConfigMap>::default_namespaced(server.client());
    let owned = json!({"metadata": {"name": "owned", "ownerReferences": [owner]}});
    let uid = maps.create(&Default::default(), &serde_json::from_value(owned).unwrap()).await.unwrap().uid().unwrap();

    Api::<Greeting>::default_namespaced(server.client()).delete("first", &Default::default()).await.unwrap();
    let gone = tokio::time::timeout(PATIENCE, await_condition(maps, "owned", is_deleted(&uid))).await;
    assert!(gone.unwrap().unwrap().is_none());
}

#[tokio::test]
async fn namespaces_can_be_left_terminating() {
    let server = TestServer::builder().collect_garbage(false).delete_namespaces(false).start().await.unwrap();
    server.apply_object(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}})).await.unwrap();
    let namespaces = Api::<Namespace>::all(server.client());
    namespaces.delete("a", &Default::default()).await.unwrap();
    tokio::time::sleep(Duration::from_millis(200)).await;
    assert_eq!(namespaces.get("a").await.unwrap().status.unwrap().phase.unwrap(), "Terminating");
}

#[tokio::test]
async fn it_answers_while_the_test_blocks_and_stops_when_dropped() {
    let server = TestServer::start().await.unwrap();
    let address = server.config().cluster_url.authority().unwrap().to_string();
    let mut plain = TcpStream::connect(address).unwrap();
    plain.set_read_timeout(Some(PATIENCE)).unwrap();
    plain.write_all(b"not TLS\r\n\r\n").unwrap();
    assert!(plain.read(&mut [0; 64]).unwrap() > 0);

    let client = server.client();
    client.apiserver_version().await.unwrap();
    drop(server);
    assert!(client.apiserver_version().await.is_err());
}

#[tokio::test]
async fn the_kubeconfig_can_be_written_for_a_child_process() {
    let (server, folder) = (TestServer::start().await.unwrap(), tempfile::tempdir().unwrap());
    server.write_kubeconfig(folder.path().join("kubeconfig")).unwrap();
    let written = kube::config::Kubeconfig::read_from(folder.path().join("kubeconfig")).unwrap();
    assert_eq!(json!(written), json!(server.kubeconfig()));
}

#[tokio::test]
async fn a_fault_strikes_as_often_as_its_rule_says() {
    let server = TestServer::start().await.unwrap();
    server.install::<Greeting>().await.unwrap();
    server.inject("500,verb=create,type=greetings,times=2").unwrap();
    server.inject("lost-reply,type=greetings.example.com").unwrap();
    let mut codes = Vec::new();
    for _ in 0..3 {
        let Err(kube::Error::Api(status)) = greet(&server, "hello").await else { panic!("it succeeded") };
        codes.push(status.code);
    }
    // The client sends the third again when its reply is lost, and meets its own write.
    assert_eq!(codes, [500, 500, 409]);
    assert!(matches!(server.inject("501"), Err(Error::Fault(_))));
}

#[tokio::test]
async fn a_test_gets_the_findings() {
    let server = TestServer::start().await.unwrap();
    server.install::<Greeting>().await.unwrap();
    greet(&server, "hello").await.unwrap();
    assert_eq!(server.findings(), []);
    let typo = kube::api::Patch::Merge(json!({"spec": {"txet": "hi"}}));
    Api::<Greeting>::default_namespaced(server.client()).patch("first", &Default::default(), &typo).await.unwrap();
    assert_eq!(server.findings().iter().map(|it| it.check).collect::<Vec<_>>(), ["pruned-field"]);
}
