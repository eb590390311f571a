//! Watches over WebSocket, and replies in protobuf.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use crdplane_conformance::{Dialer, Request, Server};
use crdplane_facts::decode_protobuf;
use crdplane_object::{Release, json, value};
use futures_util::TryStreamExt;
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Error, Message};

use crate::widgets::*;

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const NAMESPACES_FOR_A_SECOND: &str = "/api/v1/namespaces?watch=true&timeoutSeconds=1";

/// The messages of a watch of the four namespaces, or the status that refused it. With `protocols`, no certificate is sent.
fn watch(server: &Server, accept: &str, protocols: &[&str]) -> Result<Vec<Message>, u16> {
    talk(server, async |_| {
        let dialer = Dialer::new(&server.kubeconfig()).unwrap();
        let stream = if protocols.is_empty() { dialer.open().await } else { dialer.open_anonymously().await };
        let request =
            ClientRequestBuilder::new(format!("wss://{}{NAMESPACES_FOR_A_SECOND}", dialer.authority).parse().unwrap());
        let request = request.with_header("origin", "https://localhost").with_header("accept", accept);
        let request = protocols.iter().fold(request, |request, protocol| request.with_sub_protocol(*protocol));
        match tokio_tungstenite::client_async(request, stream.unwrap()).await {
            Ok((mut socket, _)) => {
                let mut messages = Vec::new();
                while let Some(message) = socket.try_next().await.unwrap().filter(|message| !message.is_close()) {
                    messages.push(message);
                }
                Ok(messages)
            }
            Err(Error::Http(refusal)) => Err(refusal.status().as_u16()),
            Err(other) => panic!("{other}"),
        }
    })
}

#[test]
fn each_event_is_one_message() {
    let server = serve(&[]);
    let name =
        |message: &Message| json::parse(message.to_text().unwrap().as_bytes()).unwrap()["object"].name().to_owned();
    let texts = watch(&server, "application/json", &[]).unwrap();
    assert_eq!(Vec::from_iter(texts.iter().map(name)), ["default", "kube-node-lease", "kube-public", "kube-system"]);
    let binary = watch(&server, PROTOBUF, &[]).unwrap();
    assert!(
        binary.len() == 4 && binary.into_iter().all(|it| it.is_binary() && it.into_data().starts_with(b"\n\x05ADDED"))
    );
}

#[test]
fn a_subprotocol_can_carry_the_token() {
    let server = serve(&[]);
    let asked = value!({"user": "browser", "groups": ["system:masters"]});
    let issued = server.client().unwrap().create("/crdplane/tokens", &asked).unwrap();
    let offer = |token: &str| format!("base64url.bearer.authorization.k8s.io.{}", BASE64_URL_SAFE_NO_PAD.encode(token));
    let (good, wrong) = (offer(issued["token"].text()), offer("wrong"));
    let outcome = |protocols: &[&str]| watch(&server, "*/*", protocols).map(|messages| messages.len());
    assert_eq!(outcome(&[&good, "v1"]), Ok(4));
    assert_eq!([outcome(&[&good]), outcome(&[&wrong, "v1"]), outcome(&["v1"])], [Err(401), Err(401), Err(403)]);
}

#[test]
fn protobuf_says_what_json_does() {
    let server = serve(&[]);
    let mut client = server.client().unwrap();
    client.create(CRDS, &widget_crd()).unwrap();
    let get = |path: &str| Request {
        method: "GET".into(),
        path: path.into(),
        headers: vec![("accept".into(), format!("{PROTOBUF}, application/json"))],
        ..Request::default()
    };
    for path in [
        "/api/v1/namespaces/default/services/kubernetes",
        "/apis/rbac.authorization.k8s.io/v1/clusterroles",
        WIDGET_CRD,
        "/api/v1/nodes/absent",
    ] {
        assert_eq!(
            decode_protobuf(&client.send(&get(path)).bytes, Release::NEWEST).unwrap(),
            client.get(path).body(),
            "{path}"
        );
    }
    assert_eq!(client.send(&get(WIDGETS)).body().kind(), "WidgetList");
    let stream = client.send(&get(NAMESPACES_FOR_A_SECOND)).bytes;
    let (length, rest) = stream.split_first_chunk().unwrap();
    let first = &rest[..u32::from_be_bytes(*length) as usize];
    let object = &first[first.windows(4).position(|start| start == b"k8s\0").unwrap()..];
    assert_eq!(decode_protobuf(object, Release::NEWEST).unwrap(), client.get("/api/v1/namespaces/default").body());
}
