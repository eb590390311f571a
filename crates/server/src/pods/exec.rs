//! `exec` runs nothing. It gives the answer that the rules have for the command, over WebSocket or SPDY.

use std::time::Duration;

use crdplane_object::{ApiError, Value, json, value};
use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role};

use super::rules::{Answer, Rules};
use super::spdy::{self, Session};
use crate::http::reply::Reply;
use crate::http::request::Request;
use crate::http::websocket;

/// Those in which the outcome is a Status.
const PROTOCOLS: [&str; 2] = ["v5.channel.k8s.io", "v4.channel.k8s.io"];
/// For the whole exchange.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long an input that has fallen silent is waited for.
const INPUT_SILENCE: Duration = Duration::from_secs(2);
/// The message that ends standard input.
const END_OF_INPUT: &[u8] = &[255, 0];

type Failure = Box<dyn std::error::Error + Send + Sync>;
/// The name and the number of a stream, and what it carries.
type Output = (&'static str, u8, Vec<u8>);

pub fn answer(
    request: &Request<'_>,
    pod: &Value,
    (container, status): (&str, &Value),
    rules: &Rules,
) -> Result<Reply, ApiError> {
    let command = request.query.all("command").collect::<Vec<_>>().join(" ");
    if status["state"]["running"].is_null() {
        return Err(ApiError::unclassified(format!("container not found (\"{container}\")")));
    }
    let [stdin, stdout, stderr, tty] =
        ["stdin", "stdout", "stderr", "tty"].map(|it| request.query.flag(it) == Some(true));
    let answer = rules.exec(pod, container, &command);
    let outcome = json::to_vec(&outcome(&answer));
    let (out, err) = if tty { (answer.stdout + &answer.stderr, String::new()) } else { (answer.stdout, answer.stderr) };
    let outputs = [
        stdout.then(|| ("stdout", 1, out.into())),
        (stderr && !tty).then(|| ("stderr", 2, err.into())),
        Some(("error", 3, outcome)),
    ];
    let outputs: Vec<Output> = outputs.into_iter().flatten().collect();

    if websocket::is_asked_for(request) {
        let (reply, upgrade) = websocket::accept(request, &PROTOCOLS)?;
        tokio::spawn(tokio::time::timeout(PATIENCE, over_websocket(upgrade, outputs, stdin && !tty)));
        return Ok(reply);
    }
    let (reply, upgrade) = spdy::accept(request, &PROTOCOLS)?;
    tokio::spawn(tokio::time::timeout(PATIENCE, over_spdy(upgrade, outputs, usize::from(stdin) + usize::from(tty))));
    Ok(reply)
}

fn outcome(answer: &Answer) -> Value {
    match answer.exit_code {
        0 => value!({"metadata": {}, "status": "Success"}),
        code => value!({
            "metadata": {},
            "status": "Failure",
            "reason": "NonZeroExitCode",
            "message": format!("command terminated with non-zero exit code: {code}"),
            "details": {"causes": [{"reason": "ExitCode", "message": code.to_string()}]},
        }),
    }
}

async fn over_websocket(upgrade: OnUpgrade, outputs: Vec<Output>, takes_input: bool) -> Result<(), Failure> {
    let mut socket = WebSocketStream::from_raw_socket(TokioIo::new(upgrade.await?), Role::Server, None).await;
    for (_, channel, content) in outputs {
        socket.send(Message::Binary([&[channel], &content[..]].concat().into())).await?;
    }
    // A client that is still sending its input would report the close as an error.
    while takes_input
        && let Ok(Some(message)) = tokio::time::timeout(INPUT_SILENCE, socket.next()).await
        && message?.into_data() != END_OF_INPUT
    {}
    socket.close(Some(CloseFrame { code: CloseCode::Normal, reason: "".into() })).await?;
    // Input that is left unread would reset the connection before the client has read the answer.
    while socket.next().await.transpose()?.is_some() {}
    Ok(())
}

async fn over_spdy(upgrade: OnUpgrade, outputs: Vec<Output>, inputs: usize) -> Result<(), Failure> {
    let (mut session, mut streams) = (Session::new(upgrade.await?), Vec::new());
    while streams.len() < outputs.len() + inputs {
        let stream = session.next_stream().await?.ok_or("the client left")?;
        streams.push((stream.header("streamtype").to_owned(), stream.sender));
    }
    let send = async {
        for (name, _, content) in outputs {
            let (_, sender) = streams.iter().find(|(kind, _)| kind == name).ok_or("a stream is missing")?;
            sender.send(&content).await?;
            sender.finish().await?;
        }
        Ok::<_, Failure>(())
    };
    let drain = async {
        while session.next_stream().await?.is_some() {}
        Ok(())
    };
    tokio::try_join!(send, drain).map(drop)
}
