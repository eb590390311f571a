//! A list as a reply. Its items are copied or encoded as the client reads them, so a slow client holds no copy.

use std::sync::Arc;

use bytes::Bytes;
use crdplane_cluster::list::Page;
use crdplane_cluster::registry::Endpoint;
use crdplane_cluster::served::parse;
use crdplane_facts::{encode_protobuf_item, encode_protobuf_list};
use crdplane_object::{ApiError, Value, deadline, json, value};
use crdplane_resource::Resource;
use crdplane_store::Object;
use futures_util::{StreamExt, stream};

use super::{Columns, Renderer, go_type, metadata_only, table};
use crate::http::body::Body;
use crate::http::media::{Encoding, Form, Media, PROTOBUF, not_acceptable};
use crate::http::reply::{self, JSON, Reply, reply};

/// A list goes out in pieces of about this size.
const CHUNK_BYTES: usize = 128 * 1024;

/// What stands around a list's items.
struct Frame {
    head: Vec<u8>,
    between: Vec<u8>,
    tail: Vec<u8>,
}

impl Renderer {
    pub fn list(self, endpoint: &Endpoint, page: Page) -> Result<Reply, ApiError> {
        let (mut envelope, key) = self.envelope(&endpoint.resource, page.metadata())?;
        if page.items.is_empty() {
            let is_null = matches!(self.media.form, Form::MetadataList(_));
            envelope.set(key, if is_null { Value::Null } else { Value::from(Vec::<Value>::new()) });
            return Ok(reply::encoded(200, &envelope, self.media));
        }
        if self.media.encoding == Encoding::Protobuf && key == "items" {
            return self.protobuf_list(endpoint, &envelope, &page);
        }
        if self.media.form == Form::Whole && self.copies_bytes() {
            let parts: Parts = if endpoint.resource.custom { whole } else { untyped };
            return Ok(reply(200, JSON, copied(Frame::of_json(&envelope, key), page.items, parts)));
        }
        Ok(self.encoded_list(endpoint.resource.clone(), &envelope, key, page.items))
    }

    /// The list without its items, and their key.
    fn envelope(self, resource: &Resource, mut metadata: Value) -> Result<(Value, &'static str), ApiError> {
        let (api_version, kind) = match self.media.form {
            Form::Whole => {
                if resource.custom && metadata["continue"].is_null() {
                    metadata.set("continue", "");
                }
                (&*resource.api_version, &*resource.list_kind)
            }
            Form::MetadataList(api_version) => (api_version, "PartialObjectMetadataList"),
            Form::Table(api_version) => {
                return Ok((table(resource, api_version, metadata, Columns::Described), "rows"));
            }
            Form::Metadata(_) => {
                let found = go_type(resource, "List");
                return Err(not_acceptable(format!(
                    "you requested PartialObjectMetadata, but the requested object is a list ({found})"
                )));
            }
        };
        Ok((value!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), "items"))
    }

    /// Protobuf needs the length first. So the objects keep their encoded form, which all readers share.
    fn protobuf_list(self, endpoint: &Endpoint, envelope: &Value, page: &Page) -> Result<Reply, ApiError> {
        let unencodable = || ApiError::internal(format!("{} has no protobuf form", envelope.kind()));
        let encode = |json: &[u8]| {
            deadline::check()?;
            Ok::<_, ApiError>(Bytes::from(
                encode_protobuf_item(&parse(json)?).ok_or_else(unencodable)?.into_boxed_slice(),
            ))
        };
        let form = !endpoint.converted_form();
        let kept = |object: &Object, json: &[u8]| match object.served(form) {
            Some(encoded) => Ok(encoded),
            None => encode(json).inspect(|encoded| object.cache_served(form, encoded.clone())),
        };
        let items =
            page.items.iter().enumerate().map(|(index, json)| match (self.media.form, page.objects.get(index)) {
                (Form::MetadataList(api_version), _) => encode(&metadata_only(api_version, json)),
                (_, Some(object)) => kept(object, json),
                (_, None) => encode(json),
            });
        let items = items.collect::<Result<Vec<_>, _>>()?;
        let (head, tail) =
            encode_protobuf_list(envelope, items.iter().map(Bytes::len).sum()).ok_or_else(unencodable)?;
        Ok(reply(200, PROTOBUF, copied(Frame { head, between: Vec::new(), tail: tail.into() }, items, whole)))
    }

    fn encoded_list(self, resource: Arc<Resource>, envelope: &Value, key: &'static str, items: Vec<Bytes>) -> Reply {
        let (media, content_type) = (self.media, reply::text_type(self.media));
        let bare = Frame::around(&value!({}), key, media);
        let write = move |json: &[u8], out: &mut Vec<u8>| {
            // The server wrote this JSON itself.
            let read = |json: &[u8]| parse(json).unwrap_or_default();
            let item = match media.form {
                Form::Table(api_version) => self.row(&resource, api_version, read(json)),
                Form::MetadataList(api_version) if self.copies_bytes() => {
                    return out.extend(metadata_only(api_version, json));
                }
                Form::MetadataList(api_version) => read(&metadata_only(api_version, json)),
                _ if resource.custom => read(json),
                _ => read(&untyped(json).concat()),
            };
            let text = text_of(value!({}), key, vec![item], media);
            out.extend_from_slice(&text[bare.head.len()..text.len() - bare.tail.len()]);
        };
        let mut chunks = chunks(Frame::around(envelope, key, media), items, write).peekable();
        let first = chunks.next().unwrap_or_default();
        if chunks.peek().is_none() {
            return reply(200, content_type, first);
        }
        // Other tasks get their turn between two pieces.
        let chunks = stream::iter([first].into_iter().chain(chunks)).then(async |chunk| {
            tokio::task::yield_now().await;
            chunk
        });
        reply::long(reply(200, content_type, Body::stream(chunks, None)))
    }
}

fn text_of(mut envelope: Value, key: &str, items: Vec<Value>, media: Media) -> Vec<u8> {
    envelope.set(key, items);
    reply::to_text(&envelope, media)
}

impl Frame {
    /// Two lists that differ only in their items show where those stand, whatever the encoding.
    fn around(envelope: &Value, key: &str, media: Media) -> Self {
        let [zeros, ones] = [0, 1].map(|digit| text_of(envelope.clone(), key, vec![Value::Int(digit); 2], media));
        let mut places = (0..zeros.len()).filter(|&index| zeros[index] != ones[index]);
        let (first, second) = (places.next().unwrap_or(0), places.next().unwrap_or(1));
        Self { head: zeros[..first].into(), between: zeros[first + 1..second].into(), tail: zeros[second + 1..].into() }
    }

    /// With the items last, so that a client knows their kind when it meets them.
    fn of_json(envelope: &Value, key: &str) -> Self {
        let mut head = json::to_vec(envelope);
        head.pop();
        head.extend_from_slice(format!(r#","{key}":["#).as_bytes());
        Self { head, between: b",".into(), tail: b"]}\n".into() }
    }
}

/// What a list shows of an item.
type Parts = fn(&[u8]) -> [&[u8]; 3];

fn whole(item: &[u8]) -> [&[u8]; 3] {
    [item, &[], &[]]
}

/// The items of a built-in list have no apiVersion and kind.
fn untyped(object: &[u8]) -> [&[u8]; 3] {
    let (mut parts, mut from) = ([&object[..0]; 3], 0);
    let typing = json::members(object).filter(|member| matches!(member.key, b"apiVersion" | b"kind"));
    for (part, member) in parts[..2].iter_mut().zip(typing) {
        *part = &object[from..member.span.start];
        // Keys are in order and `metadata` follows both, so each has a comma behind it.
        from = (member.span.end + 1).min(object.len());
    }
    parts[2] = &object[from..];
    parts
}

fn copied(frame: Frame, items: Vec<Bytes>, parts: Parts) -> Body {
    let shown: usize = items.iter().flat_map(|item| parts(item)).map(<[u8]>::len).sum();
    let length = frame.head.len() + shown + items.len().saturating_sub(1) * frame.between.len() + frame.tail.len();
    let copy = move |item: &[u8], out: &mut Vec<u8>| parts(item).iter().for_each(|part| out.extend_from_slice(part));
    Body::stream(stream::iter(chunks(frame, items, copy)), Some(length as u64))
}

fn chunks(frame: Frame, items: Vec<Bytes>, write: impl Fn(&[u8], &mut Vec<u8>)) -> impl Iterator<Item = Bytes> {
    let Frame { head, between, tail } = frame;
    let size = head.len() + items.iter().map(|item| item.len() + between.len()).sum::<usize>() + tail.len();
    let (mut items, mut next) = (items.into_iter(), Some(head));
    std::iter::from_fn(move || {
        let mut chunk = next.take()?;
        chunk.reserve(size.min(CHUNK_BYTES));
        while let Some(item) = items.next() {
            write(&item, &mut chunk);
            let Some(following) = items.as_slice().first() else { break };
            chunk.extend_from_slice(&between);
            if chunk.len() + following.len() + tail.len() > CHUNK_BYTES {
                next = Some(Vec::new());
                return Some(chunk.into());
            }
        }
        chunk.extend_from_slice(&tail);
        Some(chunk.into())
    })
}
