//! Replies: the one place where values and errors become HTTP.

use std::io::{self, Write};

use bytes::Bytes;
use crdplane_facts::encode_protobuf;
use crdplane_object::{ApiError, Value, json, yaml};
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::header::{CONTENT_ENCODING, CONTENT_TYPE, RETRY_AFTER, VARY, WARNING};
use http::{HeaderValue, StatusCode};
use http_body::Body as _;
use http_body_util::BodyDataStream;

use super::body::Body;
use super::media::{Encoding, Media, PROTOBUF};

pub type Reply = http::Response<Body>;

pub const JSON: &str = "application/json";
/// Smaller replies are not worth compressing.
const GZIP_FROM_BYTES: u64 = 128 * 1024;

pub fn reply(code: u16, content_type: &'static str, body: impl Into<Body>) -> Reply {
    let mut reply = Reply::new(body.into());
    *reply.status_mut() = StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    reply
}

pub fn text(code: u16, text: impl Into<Bytes>) -> Reply {
    let mut reply = reply(code, "text/plain; charset=utf-8", text.into());
    reply.headers_mut().insert("x-content-type-options", HeaderValue::from_static("nosniff"));
    reply
}

/// For a path that no handler knows. Clients tell it from a missing object by its not being a Status.
pub fn page_not_found() -> Reply {
    text(404, "404 page not found\n")
}

/// A failure that concerns no object, with empty details.
fn generic_failure(code: u16, reason: &str, message: &str) -> ApiError {
    let mut error = ApiError::new(code, reason, message);
    error.details_mut();
    error
}

pub fn no_such_resource() -> ApiError {
    generic_failure(404, "NotFound", "the server could not find the requested resource")
}

pub fn method_not_allowed() -> ApiError {
    generic_failure(405, "MethodNotAllowed", "the server does not allow this method on the requested resource")
}

pub fn encoded(code: u16, value: &Value, media: Media) -> Reply {
    match (media.encoding == Encoding::Protobuf).then(|| encode_protobuf(value)).flatten() {
        Some(body) => reply(code, PROTOBUF, body),
        None => reply(code, text_type(media), to_text(value, media)),
    }
}

pub fn text_type(media: Media) -> &'static str {
    if media.encoding == Encoding::Yaml { "application/yaml" } else { JSON }
}

pub fn to_text(value: &Value, media: Media) -> Vec<u8> {
    if media.encoding == Encoding::Yaml {
        return yaml::to_string(value).into_bytes();
    }
    let mut text = if media.pretty { json::to_pretty_vec(value) } else { json::to_vec(value) };
    text.push(b'\n');
    text
}

#[derive(Clone)]
struct Long;

/// Marks a reply whose length is unknown only because it is encoded as it is sent. Unlike a watch, it will end.
pub fn long(mut reply: Reply) -> Reply {
    reply.extensions_mut().insert(Long);
    reply
}

fn is_long(reply: &Reply) -> bool {
    reply.extensions().get::<Long>().is_some()
}

/// Whether it goes on for an unknown time.
pub fn is_endless(reply: &Reply) -> bool {
    reply.body().size_hint().exact().is_none() && !is_long(reply)
}

pub fn failure(error: &ApiError, media: Media) -> Reply {
    let mut reply = encoded(error.code, &error.to_status(), media);
    if let Some(seconds) = error.details.as_ref().map(|details| details.retry_after_seconds).filter(|&s| s > 0) {
        reply.headers_mut().insert(RETRY_AFTER, seconds.into());
    }
    reply
}

/// A warning that holds control characters is left out, as in Kubernetes.
pub fn add_warnings(reply: &mut Reply, warnings: Vec<String>) {
    for warning in warnings.iter().filter(|warning| !warning.contains(char::is_control)) {
        let quoted = format!("299 - \"{}\"", warning.replace('\\', r"\\").replace('"', "\\\""));
        if let Ok(header) = HeaderValue::from_bytes(quoted.as_bytes()) {
            reply.headers_mut().append(WARNING, header);
        }
    }
}

/// Compresses a large reply, chunk by chunk, if the client takes gzip.
pub fn compress(mut reply: Reply, accept_encoding: &str) -> Reply {
    let is_large = is_long(&reply) || reply.body().size_hint().exact().is_some_and(|size| size > GZIP_FROM_BYTES);
    let is_welcome = || accept_encoding.split(',').any(|encoding| encoding.trim() == "gzip");
    if !is_large || !is_welcome() || reply.headers().contains_key(CONTENT_ENCODING) {
        return reply;
    }
    reply.headers_mut().insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    reply.headers_mut().append(VARY, HeaderValue::from_static("Accept-Encoding"));
    reply.map(|body| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        let chunks_then_end = BodyDataStream::new(body).map_ok(Some).chain(stream::iter([Ok(None)]));
        let compressed = chunks_then_end.map(move |chunk: io::Result<Option<Bytes>>| {
            match chunk? {
                Some(chunk) => encoder.write_all(&chunk)?,
                None => encoder.try_finish()?,
            }
            Ok(std::mem::take(encoder.get_mut()).into())
        });
        Body::Stream { chunks: compressed.boxed(), length: None }
    })
}
