//! Passes a request to an extension server and its reply back, both as streams.

use std::io;
use std::time::Duration;

use crdplane_cluster::access::User;
use crdplane_object::{ApiError, deadline};
use futures_util::{StreamExt, TryStreamExt};
use http::header::{CONNECTION, CONTENT_LENGTH, LOCATION, UPGRADE};
use http::{HeaderMap, HeaderValue, StatusCode};
use http_body::Body as _;
use http_body_util::BodyDataStream;
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;

use super::Remote;
use super::identity::vouch_for;
use crate::http::body::Body;
use crate::http::reply::{self, Reply};
use crate::http::request::{Request, RequestBody};

/// Headers that concern one connection, beside those that `Connection` names.
const HOP_BY_HOP: [&str; 10] = [
    "connection",
    "expect",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub async fn forward(
    request: &Request<'_>,
    user: &User,
    remote: &Remote,
    body: &mut RequestBody,
    patience: Duration,
) -> Result<Reply, ApiError> {
    let head = request.head;
    let Some(address) = remote.backend.address().ok().filter(|_| remote.is_available()) else {
        return Ok(reply::text(503, "service unavailable\n"));
    };
    let upgrade = head.extensions.get::<OnUpgrade>().cloned().filter(|_| head.headers.contains_key(UPGRADE));
    let mut headers = passed_on(head.headers.clone(), upgrade.is_some());
    vouch_for(user, &mut headers)?;
    headers.extend(
        HeaderValue::try_from(request.peer.address.ip().to_string())
            .ok()
            .map(|ip| (http::HeaderName::from_static("x-forwarded-for"), ip)),
    );
    let mut outgoing = http::Request::new(body.incoming.take().map_or_else(|| "".into(), streamed));
    (*outgoing.method_mut(), *outgoing.uri_mut(), *outgoing.headers_mut()) =
        (head.method.clone(), head.uri.clone(), headers);

    let exchange = tokio::time::timeout(patience, remote.backend.send(&address, outgoing));
    let outcome = exchange.await.map_err(|_| deadline::missed())?;
    let mut answer = outcome.map_err(|why| {
        remote.disturbed.notify_one();
        ApiError::unavailable(format!("error trying to reach service: {why}"))
    })?;
    // The client would follow it with its credentials.
    if answer.status().is_redirection() && answer.headers().contains_key(LOCATION) {
        return Ok(reply::text(502, "the backend attempted to redirect this request, which is not permitted"));
    }
    let is_switched = answer.status() == StatusCode::SWITCHING_PROTOCOLS;
    if is_switched {
        let unasked = || ApiError::unavailable("error trying to reach service: it switched protocols unasked");
        let tunnel = tunnel(upgrade.ok_or_else(unasked)?, hyper::upgrade::on(&mut answer));
        tokio::spawn(remote.retired.clone().run_until_cancelled_owned(tunnel));
    }
    let (head, body) = answer.into_parts();
    let mut reply = Reply::new(streamed(body));
    (*reply.status_mut(), *reply.headers_mut()) = (head.status, passed_on(head.headers, is_switched));
    Ok(reply)
}

fn streamed(body: Incoming) -> Body {
    if body.is_end_stream() {
        return "".into();
    }
    let length = body.size_hint().exact();
    Body::Stream { chunks: BodyDataStream::new(body).map_err(io::Error::other).boxed(), length }
}

/// The length is left to the next connection too, since it knows the body.
fn passed_on(mut headers: HeaderMap, is_upgrade: bool) -> HeaderMap {
    let protocol = headers.get(UPGRADE).cloned().filter(|_| is_upgrade);
    let named =
        headers.get_all(CONNECTION).iter().filter_map(|names| names.to_str().ok()).flat_map(|names| names.split(','));
    let named: Vec<_> = named.map(|name| name.trim().to_owned()).collect();
    for name in named.iter().map(String::as_str).chain(HOP_BY_HOP).chain([CONTENT_LENGTH.as_str()]) {
        headers.remove(name);
    }
    if let Some(protocol) = protocol {
        headers.extend([(CONNECTION, HeaderValue::from_static("Upgrade")), (UPGRADE, protocol)]);
    }
    headers
}

async fn tunnel(client: OnUpgrade, server: OnUpgrade) {
    let relay = async {
        let (client, server) = tokio::try_join!(client, server).map_err(io::Error::other)?;
        tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await
    };
    if let Err(error) = relay.await {
        tracing::debug!(%error, "an upgraded connection ended");
    }
}
