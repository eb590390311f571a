//! A request's entry in the journal.

use std::sync::Arc;

use bytes::Bytes;
use crdplane_cluster::access::{Action, User};
use crdplane_cluster::journal::{Detail, Entry, Exchange, OpenEntry, Target};
use crdplane_object::time::Timestamp;
use crdplane_object::{Release, Value};
use crdplane_resource::FieldValidation;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::HeaderValue;
use http::header::{CONTENT_TYPE, USER_AGENT};
use http_body::Body as _;
use http_body_util::BodyDataStream;

use crate::http::body::Body;
use crate::http::media::Encoding;
use crate::http::reply::{self, Reply};
use crate::http::request::Request;

/// A longer list is recorded without its body, so that an entry never holds a whole store.
const MAX_RECORDED_REPLY_BYTES: u64 = 16 * 1024 * 1024;
const MAX_USER_AGENT_BYTES: usize = 1024;

pub fn describe(
    request: &Request<'_>,
    action: &Action<'_>,
    version: &str,
    user: Option<&Arc<User>>,
    received: Timestamp,
) -> Entry {
    let user_agent = request.header(USER_AGENT);
    let exchange = Exchange {
        uri: request.head.uri.path_and_query().map_or("/", |uri| uri.as_str()).into(),
        peer: request.peer.address.ip().to_canonical(),
        user_agent: user_agent[..user_agent.floor_char_boundary(MAX_USER_AGENT_BYTES)].into(),
        sent: None,
        answered: None,
    };
    Entry {
        received,
        user: user.cloned(),
        target: Target::new(action, version),
        dry_run: request.query.get("dryRun").is_some(),
        is_apply: action.verb == "patch" && request.header(CONTENT_TYPE).starts_with("application/apply-patch"),
        request: Some(exchange),
        ..Entry::default()
    }
}

/// Completes the entry with what was sent and what is answered. A stream keeps its entry open for as long as it lasts.
pub async fn finish(mut open: Box<OpenEntry>, request: &Request<'_>, sent: Option<&Bytes>, mut reply: Reply) -> Reply {
    open.note_outcome(reply.status().as_u16(), &request.notes);
    if open.detail >= Detail::Request {
        Box::pin(note_bodies(&mut open, request, sent, &mut reply)).await;
    }
    if !reply::is_endless(&reply) {
        return reply;
    }
    open.begin_stream();
    reply.map(|body| body.holding(open))
}

async fn note_bodies(open: &mut OpenEntry, request: &Request<'_>, sent: Option<&Bytes>, reply: &mut Reply) {
    if let Ok(id) = HeaderValue::from_str(&open.entry.id) {
        reply.headers_mut().insert("audit-id", id);
    }
    let is_wanted = open.detail == Detail::Reply || !reply.status().is_success();
    let Some(exchange) = &mut open.entry.request else { return };
    let encoding = Encoding::of_body(request.header(CONTENT_TYPE)).unwrap_or(Encoding::Yaml);
    exchange.sent = sent.and_then(|sent| parse(encoding, sent));
    if is_wanted && reply.body().size_hint().exact().is_some_and(|length| length <= MAX_RECORDED_REPLY_BYTES) {
        let body = std::mem::replace(reply.body_mut(), Body::Whole(None));
        *reply.body_mut() = match BodyDataStream::new(body).try_collect::<Vec<_>>().await {
            Ok(chunks) => {
                let whole = chunks.concat();
                let content_type = reply.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
                let encoding = Encoding::of_body(content_type.unwrap_or_default()).unwrap_or(Encoding::Json);
                exchange.answered = parse(encoding, &whole);
                whole.into()
            }
            Err(error) => Body::Stream { chunks: stream::iter([Err(error)]).boxed(), length: None },
        };
    }
}

fn parse(encoding: Encoding, body: &[u8]) -> Option<Value> {
    let (value, _) = encoding.parse(body, FieldValidation::Ignore, Release::NEWEST).ok()?;
    matches!(value, Value::Map(_) | Value::List(_)).then_some(value)
}
