//! What a real server does only under load, played by a scripted one.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use crdplane_object::value;

use super::*;

/// Gives these replies in turn, and then goes away. Also returns the request lines that it gets.
async fn scripted(replies: Vec<(u16, String)>) -> (Cluster, Receiver<String>) {
    let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for ((code, body), connection) in replies.into_iter().zip(listener.incoming().flatten()) {
            let lines = BufReader::new(&connection).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            sender.send(head[0].clone()).unwrap();
            write!(&connection, "HTTP/1.1 {code} -\r\nRetry-After: 0\r\nConnection: close\r\n\r\n{body}").unwrap();
        }
    });
    (Cluster::from_config(kube::Config::new(url.parse().unwrap()), Target::default()).await.unwrap(), requests)
}

fn page(name: &str, token: &str) -> (u16, String) {
    (200, value!({"metadata": {"continue": token}, "items": [{"metadata": {"name": name}}]}).to_string())
}

fn status(code: u16, token: &str) -> (u16, String) {
    (code, value!({"kind": "Status", "code": code, "message": "no", "metadata": {"continue": token}}).to_string())
}

#[tokio::test]
async fn a_list_outlasts_a_busy_server_and_an_expired_token() {
    let (cluster, requests) = scripted(vec![
        status(429, ""),
        status(503, ""),
        page("a", "old"),
        status(410, "n&w"),
        status(500, ""),
        page("b", ""),
    ])
    .await;
    let objects = cluster.list("/things").await.unwrap();
    assert_eq!(objects.iter().map(Value::name).collect::<Vec<_>>(), ["a", "b"]);
    assert!(requests.try_iter().last().unwrap().contains("continue=n%26w "));
}

#[tokio::test]
async fn half_a_list_is_an_error() {
    let failure = async |more: Vec<(u16, String)>| {
        let (cluster, _requests) = scripted([vec![page("a", "old")], more].concat()).await;
        cluster.list("/things").await.unwrap_err().to_string()
    };
    assert_eq!(failure(vec![status(410, "")]).await, "GET /things: no");
    assert!(failure(vec![status(429, ""); 10]).await.contains("try again later"));
    assert!(failure(vec![(200, r#"{"items": ["#.into())]).await.contains("is not JSON"));
    assert!(failure(vec![(0, String::new()); 4]).await.starts_with("cannot reach http://127.0.0.1:"));
}

#[tokio::test]
async fn a_watch_resumes_where_it_broke_off_until_its_history_is_gone() {
    let event = |kind: &str, object: Value| format!("{}\n", value!({"type": kind, "object": object}));
    let at = |revision: &str| value!({"metadata": {"resourceVersion": revision}});
    let first = event("ADDED", at("2")) + &event("BOOKMARK", at("3")) + r#"{"type": "MOD"#;
    let (cluster, requests) = scripted(vec![(200, first), (200, event("ERROR", value!({"code": 410})))]).await;
    let mut changes = Vec::new();
    cluster.watch("/things", Detail::Whole, "1".into(), |change, _| changes.push(change.to_owned())).await.unwrap();
    assert_eq!(changes, ["ADDED"]);
    assert!(requests.try_iter().last().unwrap().contains("resourceVersion=3 "));
}
