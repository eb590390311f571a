//! No client takes the server from the others.

use std::time::Duration;

use crdplane_conformance::{Request, Server};
use crdplane_facts::encode_protobuf;
use crdplane_object::{Value, json, value, yaml};
use futures_util::future::{join, join_all};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::widgets::*;

const SHORT: Duration = Duration::from_secs(3);

/// An HTTP/1.1 connection on which `text` has been sent.
async fn send(api: &Api, text: &str) -> BufReader<impl AsyncRead + AsyncWrite + Unpin + use<>> {
    let mut connection = BufReader::new(api.dialer.open().await.unwrap());
    connection.write_all(text.as_bytes()).await.unwrap();
    connection.flush().await.unwrap();
    connection
}

/// Reads the head of a reply.
async fn status(connection: &mut BufReader<impl AsyncRead + Unpin>) -> u16 {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(connection.read_line(&mut head).await.unwrap(), 0, "closed after {head:?}");
    }
    head[9..12].parse().unwrap()
}

/// Whether it ends in good order or not.
async fn until_closed(mut connection: impl AsyncRead + Unpin) {
    let _ = connection.read_to_end(&mut Vec::new()).await;
}

/// The head of a create, which asks to be told when the server waits for the body.
fn create_head(user: &str, query: &str, length: usize) -> String {
    let headers =
        format!("host: a\r\ncontent-type: application/json\r\ncontent-length: {length}\r\nexpect: 100-continue");
    format!("POST {NAMESPACES}?{query} HTTP/1.1\r\nimpersonate-user: {user}\r\n{headers}\r\n\r\n")
}

/// Two seats, of which the level of ordinary users has one and can borrow none.
fn cramped(flags: &[&str]) -> Server {
    let limits =
        ["--max-requests-inflight=1", "--max-mutating-requests-inflight=1", "--authorization-mode=AlwaysAllow"];
    serve(&[&limits, flags].concat())
}

async fn forbid_borrowing(api: &Api) -> Value {
    let level = "/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations/global-default";
    api.patch(level, value!({"spec": {"limited": {"borrowingLimitPercent": 0}}})).await
}

async fn get_as(api: &Api, user: &str, path: &str) -> BufReader<impl AsyncRead + AsyncWrite + Unpin + use<>> {
    send(api, &format!("GET {path} HTTP/1.1\r\nhost: a\r\nimpersonate-user: {user}\r\n\r\n")).await
}

async fn create_as(api: &Api, user: &str, query: &str, name: &str) -> u16 {
    let body = namespace(name).to_string();
    let mut connection = send(api, &(create_head(user, query, body.len()) + &body)).await;
    match status(&mut connection).await {
        100 => status(&mut connection).await,
        code => code,
    }
}

fn impatient() -> Server {
    let short = format!("{}s", SHORT.as_secs());
    serve(&["--slow-client-timeout", &short, "--idle-timeout", &short, "--log-level", "debug"])
}

#[test]
fn a_user_who_fills_a_level_holds_up_only_their_own_writes() {
    talk(&cramped(&[]), async |api| {
        forbid_borrowing(api).await;
        let body = namespace("slow").to_string();
        let mut slow = send(api, &create_head("flood", "", body.len())).await;
        assert_eq!(status(&mut slow).await, 100);
        assert_eq!(create_as(api, "flood", "timeout=1s", "late").await, 429);
        assert_eq!(status(&mut get_as(api, "flood", "/api/v1/namespaces/late").await).await, 404);
        assert_eq!(create_as(api, "other", "", "other").await, 201);
        api.create(NAMESPACES, namespace("administrator")).await;

        let finish = async {
            slow.write_all(body.as_bytes()).await.unwrap();
            status(&mut slow).await
        };
        assert_eq!(join(create_as(api, "flood", "", "late"), finish).await, (201, 201));
    });
}

#[test]
fn a_reply_names_its_flow_schema_and_priority_level() {
    talk(&serve(&[]), async |api| {
        let headers = api.http.call("GET", NAMESPACES, None).await.unwrap().headers;
        for (header, resource) in [("flowschema", "flowschemas"), ("prioritylevel", "prioritylevelconfigurations")] {
            let exempt = api.get(&format!("/apis/flowcontrol.apiserver.k8s.io/v1/{resource}/exempt")).await;
            assert_eq!(headers[format!("x-kubernetes-pf-{header}-uid")], exempt.metadata()["uid"].text());
        }
    });
}

#[test]
fn a_long_reply_keeps_its_seat_and_watches_and_probes_take_none() {
    talk(&cramped(&[]), async |api| {
        forbid_borrowing(api).await;
        api.create(CRDS, widget_crd()).await;
        // More than the kernel's buffers hold.
        api.create_all(WIDGETS, (0..14).map(|index| heavy_widget(&format!("w{index}"), 1 << 20))).await;
        let mut watching = get_as(api, "reader", &format!("{NAMESPACES}?watch=true")).await;
        assert_eq!(status(&mut watching).await, 200);
        let mut unread = get_as(api, "reader", WIDGETS).await;
        assert_eq!(status(&mut unread).await, 200);
        assert_eq!(status(&mut get_as(api, "reader", &format!("{NAMESPACES}?timeout=1s")).await).await, 429);
        assert_eq!(status(&mut get_as(api, "reader", "/livez").await).await, 200);
        drop(unread);
        assert_eq!(status(&mut get_as(api, "reader", NAMESPACES).await).await, 200);
    });
}

#[test]
fn a_slow_sender_runs_out_of_time_and_loses_its_seat() {
    for (flag, query) in [("--request-timeout=3s", "timeout=1h"), ("--request-timeout=1h", "timeout=100ms")] {
        talk(&cramped(&[flag]), async |api| {
            forbid_borrowing(api).await;
            let mut slow = send(api, &(create_head("slow", query, 100) + "{")).await;
            while status(&mut slow).await != 504 {}
            assert_eq!(create_as(api, "slow", "", "next").await, 201);
        });
    }
}

#[test]
fn a_write_that_runs_out_of_time_while_it_computes_is_not_stored() {
    talk(&serve(&[]), async |api| {
        api.create(CRDS, widget_crd()).await;
        let before = api.create(WIDGETS, widget("a")).await;
        let late = api.http.call("PATCH", &format!("{WIDGETS}/a?timeout=1ns"), Some(&value!({"spec": 1}))).await;
        assert_eq!(late.unwrap().status, 504);
        assert_eq!(api.get(&format!("{WIDGETS}/a")).await, before);
    });
}

#[test]
fn faults_and_defaults_have_a_limit() {
    let choices: Value = (0..500).map(|index| format!("region-{index}")).collect();
    let padded = value!({"type": "object", "properties": {"pad": {"type": "string", "default": "x".repeat(10_000)}}});
    let list = |items: Value| value!({"type": "array", "items": items});
    let properties = value!({"regions": list(value!({"type": "string", "enum": choices})), "padded": list(padded)});
    let mut crd = widget_crd();
    crd.entry("spec").entry("versions").items_mut()[0]
        .set("schema", value!({"openAPIV3Schema": {"type": "object", "properties": properties}}));
    talk(&serve(&[]), async |api| {
        api.create(CRDS, crd).await;
        for (field, item, code, cause) in
            [("regions", value!("a"), 422, "Unsupported value"), ("padded", value!({}), 400, "defaults would add more")]
        {
            let mut object = widget("a");
            object.set(field, vec![item; 5000]);
            let refusal = api.http.call("POST", WIDGETS, Some(&object)).await.unwrap();
            let message = refusal.body()["message"].text().to_owned();
            assert_eq!((refusal.status, message.contains(cause), message.len() < 2 << 20), (code, true, true));
        }
    });
}

#[test]
fn a_long_list_reads_the_same_in_every_encoding() {
    let server = serve(&[]);
    let path = "/api/v1/namespaces/default/configmaps";
    let data = value!({"lines": "0\n1\n\n".repeat(10_000)});
    let maps = (0..8).map(|index| value!({"metadata": {"name": format!("m{index}")}, "data": &data}));
    let expected = talk(&server, async |api| {
        api.create_all(path, maps).await;
        api.get(path).await
    });
    let read = |query: &str, accept: &str| {
        let headers = [("accept".to_owned(), accept.to_owned())].into_iter().collect();
        let request = Request { method: "GET".into(), path: format!("{path}?{query}"), headers, ..Request::default() };
        server.client().unwrap().send(&request).bytes
    };
    assert_eq!(read("pretty=true", "application/json"), [json::to_pretty_vec(&expected), b"\n".into()].concat());
    assert_eq!(read("", "application/yaml"), yaml::to_string(&expected).as_bytes());
    // The second time, the objects hold their encoded form.
    for _ in 0..2 {
        assert_eq!(read("", "application/vnd.kubernetes.protobuf"), encode_protobuf(&expected).unwrap());
    }
}

#[test]
fn connections_that_say_nothing_are_closed_and_a_quiet_watch_is_not() {
    talk(&impatient(), async |api| {
        let mut quiet = api.watch(NAMESPACES, "fieldSelector=metadata.name=later").await;
        let no_handshake = TcpStream::connect(&api.dialer.authority).await.unwrap();
        let request = "GET /livez HTTP/1.1\r\nhost: a\r\n\r\n";
        let beginnings = ["", &request[..25], request, &request.repeat(2)[..55], "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"];
        let closed = beginnings.map(async |text| until_closed(send(api, text).await).await);
        join(join_all(closed), until_closed(no_handshake)).await;
        api.create(NAMESPACES, namespace("later")).await;
        assert_eq!(next_event(&mut quiet).await.0, "ADDED");
    });
}

#[test]
fn a_watcher_that_stops_reading_is_closed_and_the_others_miss_nothing() {
    const WRITES: i64 = 14;
    let server = impatient();
    talk(&server, async |api| {
        api.create(CRDS, widget_crd()).await;
        let (mut attentive, mut stalled) = (api.watch(WIDGETS, "").await, api.watch(WIDGETS, "").await);
        let mut stalled_http1 = send(api, &format!("GET {WIDGETS}?watch=true HTTP/1.1\r\nhost: a\r\n\r\n")).await;
        assert_eq!(status(&mut stalled_http1).await, 200);
        let mut log = String::new();
        // More than the kernel's buffers hold.
        for index in 0..WRITES {
            let name = format!("w{index}");
            let (_, event) = join(api.create(WIDGETS, heavy_widget(&name, 1 << 20)), next_event(&mut attentive)).await;
            assert_eq!(event.1.name(), name);
            log += &server.log_tail();
        }
        eventually("both are given up", async || {
            log += &server.log_tail();
            ["a stream", "a connection"]
                .iter()
                .all(|it| log.contains(&format!("{it} whose client had stopped reading")))
        })
        .await;
        until_closed(stalled_http1).await;
        assert!(stalled.next().await.is_err());
        api.patch(&format!("{WIDGETS}/w0"), value!({"spec": null})).await;
        assert_eq!(next_event(&mut attentive).await.0, "MODIFIED");
    });
}

#[test]
fn headers_have_a_limit() {
    let server = serve(&[]);
    let status = |count: usize, bytes: usize| {
        let headers = (0..count).map(|index| (format!("x-{index}"), "x".repeat(bytes))).collect();
        let request = Request { method: "GET".into(), path: "/livez".into(), headers, ..Request::default() };
        server.client().unwrap().send(&request).status
    };
    assert_eq!([status(1, 250 << 10), status(900, 1), status(1100, 1)], [200, 200, 431]);
    // The connection may close before the client has sent all and reads the refusal.
    assert!(matches!(status(1, 600 << 10), 431 | 0));
}
