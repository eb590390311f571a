//! A reply that is a stream, sent as WebSocket messages. Java's client and browsers open their watches so.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use crdplane_object::ApiError;
use futures_util::{SinkExt, StreamExt, TryStreamExt};
use http::header::{
    CONNECTION, CONTENT_TYPE, ORIGIN, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL,
    SEC_WEBSOCKET_VERSION, UPGRADE,
};
use http::{HeaderValue, StatusCode};
use http_body_util::BodyDataStream;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};

use super::body::Body;
use super::reply::{self, JSON, Reply};
use super::request::Request;

/// A client that cannot set headers offers its token as a subprotocol that starts so.
const TOKEN_PREFIX: &str = "base64url.bearer.authorization.k8s.io.";
/// A watcher has nothing to say but pings and a goodbye.
const MAX_INCOMING_BYTES: usize = 4096;

pub fn is_asked_for(request: &Request<'_>) -> bool {
    request.header(UPGRADE).eq_ignore_ascii_case("websocket")
        && request.header(CONNECTION).split(',').any(|option| option.trim().eq_ignore_ascii_case("upgrade"))
}

fn protocols<'r>(request: &'r Request<'_>) -> impl Iterator<Item = &'r str> {
    let lines = request.head.headers.get_all(SEC_WEBSOCKET_PROTOCOL).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim).filter(|protocol| !protocol.is_empty())
}

/// The token among the subprotocols is unreadable, is not the only one, or comes with no real protocol.
pub struct BadToken;

pub fn token(request: &Request<'_>) -> Option<Result<String, BadToken>> {
    let mut tokens =
        is_asked_for(request).then(|| protocols(request).filter_map(|it| it.strip_prefix(TOKEN_PREFIX)))?;
    let decoded = URL_SAFE_NO_PAD.decode(tokens.next()?).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    Some(decoded.filter(|_| tokens.next().is_none() && protocols(request).count() > 1).ok_or(BadToken))
}

/// Answers the handshake, and then sends each piece of `stream`'s body as one message. A client that takes longer than
/// `patience` over one is given up.
pub fn serve(request: &Request<'_>, stream: Reply, patience: Duration) -> Reply {
    let (key, upgrade) = (request.header(SEC_WEBSOCKET_KEY), request.head.extensions.get::<OnUpgrade>());
    let offered: Vec<_> = protocols(request).filter(|protocol| !protocol.starts_with(TOKEN_PREFIX)).collect();
    if request.header(SEC_WEBSOCKET_VERSION) != "13" {
        let mut refusal = reply::text(400, "missing or bad WebSocket Version");
        refusal.headers_mut().insert(SEC_WEBSOCKET_VERSION, HeaderValue::from_static("13"));
        return refusal;
    }
    if request.header(ORIGIN).is_empty() {
        return reply::text(403, "");
    }
    let Some(upgrade) = upgrade.filter(|_| !key.is_empty() && offered.len() <= 1) else { return reply::text(400, "") };
    let (upgrade, is_text) = (upgrade.clone(), stream.headers().get(CONTENT_TYPE).is_some_and(|it| it == JSON));
    tokio::spawn(async move {
        if let Err(error) = relay(upgrade, stream.into_body(), is_text, patience).await {
            tracing::debug!(%error, "a WebSocket ended");
        }
    });
    switch(key, offered.first().copied())
}

/// Answers the handshake with the first subprotocol on offer that is `known`.
pub fn accept(request: &Request<'_>, known: &[&str]) -> Result<(Reply, OnUpgrade), ApiError> {
    let (protocol, upgrade) =
        (protocols(request).find(|it| known.contains(it)), request.head.extensions.get::<OnUpgrade>());
    let accepted = protocol.and(upgrade).map(|it| (switch(request.header(SEC_WEBSOCKET_KEY), protocol), it.clone()));
    accepted.ok_or_else(|| ApiError::bad_request(format!("the server accepts only {}", known.join(", "))))
}

fn switch(key: &str, protocol: Option<&str>) -> Reply {
    let mut reply = Reply::new("".into());
    *reply.status_mut() = StatusCode::SWITCHING_PROTOCOLS;
    let accept = derive_accept_key(key.as_bytes());
    let fixed = [(UPGRADE, "websocket"), (CONNECTION, "Upgrade"), (SEC_WEBSOCKET_ACCEPT, &accept)];
    let headers = fixed.into_iter().chain(protocol.map(|protocol| (SEC_WEBSOCKET_PROTOCOL, protocol)));
    reply.headers_mut().extend(headers.filter_map(|(name, text)| Some((name, HeaderValue::try_from(text).ok()?))));
    reply
}

async fn relay(
    upgrade: OnUpgrade,
    body: Body,
    is_text: bool,
    patience: Duration,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let limit = Some(MAX_INCOMING_BYTES);
    let config =
        WebSocketConfig::default().read_buffer_size(MAX_INCOMING_BYTES).max_message_size(limit).max_frame_size(limit);
    let mut socket = WebSocketStream::from_raw_socket(TokioIo::new(upgrade.await?), Role::Server, Some(config)).await;
    let mut pieces = BodyDataStream::new(body);
    loop {
        tokio::select! {
            piece = pieces.try_next() => {
                let Some(piece) = piece? else { break };
                let message = if is_text { Message::Text(piece.try_into()?) } else { Message::Binary(piece) };
                timeout(patience, socket.send(message)).await??;
            }
            // Reading answers pings, and notices a client that has gone.
            incoming = socket.next() => if incoming.transpose()?.is_none() { return Ok(()) },
        }
    }
    Ok(timeout(patience, socket.close(Some(CloseFrame { code: CloseCode::Normal, reason: "".into() }))).await??)
}
