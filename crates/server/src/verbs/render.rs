//! Served objects in the form that the client asked for: whole, as a Table, or their metadata only.

use bytes::Bytes;
use crdplane_cluster::Call;
use crdplane_cluster::list::Page;
use crdplane_cluster::served::parse;
use crdplane_object::{ApiError, FieldError, Value, json, value};
use crdplane_resource::Resource;
use futures_util::stream;

use crate::http::body::Body;
use crate::http::media::{Content, Encoding, Form, Media, not_acceptable};
use crate::http::reply::{self, JSON, Reply, reply};
use crate::http::request::Request;

/// A list is copied into pieces of about this size as the client reads it.
const CHUNK_BYTES: usize = 128 * 1024;

/// What a Table's row carries beside its cells.
#[derive(Clone, Copy)]
enum RowObject {
    None,
    Metadata,
    Whole,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Columns {
    Described,
    /// In a watch, after its first event.
    Omitted,
}

pub struct Renderer {
    pub media: Media,
    row_object: RowObject,
}

impl Renderer {
    pub fn new(request: &Request<'_>, call: &Call<'_>) -> Result<Self, ApiError> {
        let media = request.media(if call.body_resource().custom { Content::Custom } else { Content::Builtin })?;
        let row_object = match request.query.text("includeObject") {
            "None" => RowObject::None,
            "Object" => RowObject::Whole,
            other if !matches!(other, "" | "Metadata") && matches!(media.form, Form::Table(_)) => {
                let error =
                    FieldError::invalid("includeObject", other, "must be 'Metadata', 'Object', 'None', or empty");
                return Err(ApiError::bad_request(format!("Unable to convert to Table as requested: {error}")));
            }
            _ => RowObject::Metadata,
        };
        Ok(Self { media, row_object })
    }

    fn copies_bytes(&self) -> bool {
        self.media.encoding == Encoding::Json && !self.media.pretty
    }

    pub fn object(&self, resource: &Resource, code: u16, json: Bytes) -> Result<Reply, ApiError> {
        let json = self.shape(resource, json, Columns::Described)?;
        Ok(if self.copies_bytes() { reply(code, JSON, json) } else { reply::encoded(code, &parse(&json)?, self.media) })
    }

    /// One object in the form that was asked for, as JSON.
    pub fn shape(&self, resource: &Resource, json: Bytes, columns: Columns) -> Result<Bytes, ApiError> {
        match self.media.form {
            Form::Whole => Ok(json),
            Form::Metadata(api_version) => Ok(metadata_only(api_version, &json)),
            Form::MetadataList(_) => Err(not_acceptable(format!(
                "you requested PartialObjectMetadataList, but the requested object is not a list ({})",
                go_type(resource, "")
            ))),
            Form::Table(api_version) => {
                let object = parse(&json)?;
                let metadata = value!({"resourceVersion": object.resource_version()});
                let mut table = table(resource, api_version, metadata, columns);
                table.set("rows", vec![self.row(resource, api_version, object)]);
                Ok(json::to_vec(&table).into())
            }
        }
    }

    fn row(&self, resource: &Resource, api_version: &str, mut object: Value) -> Value {
        let (cells, conditions) = (resource.rules.cells(&object), resource.rules.row_conditions(&object));
        let carried = match self.row_object {
            RowObject::None => Value::Null,
            RowObject::Whole => object,
            RowObject::Metadata => {
                value!({"apiVersion": api_version, "kind": "PartialObjectMetadata", "metadata": object.remove("metadata")})
            }
        };
        let mut row = value!({"cells": cells, "object": carried});
        row.set_or_remove("conditions", conditions);
        row
    }

    pub fn list(&self, resource: &Resource, page: Page) -> Result<Reply, ApiError> {
        let mut metadata = page.metadata();
        let items = page.items.into_iter();
        let (envelope, key, items): (_, _, Vec<Bytes>) = match self.media.form {
            Form::Whole => {
                if resource.custom && metadata["continue"].is_null() {
                    metadata.set("continue", "");
                }
                let envelope =
                    value!({"apiVersion": &resource.api_version, "kind": &resource.list_kind, "metadata": metadata});
                (envelope, "items", items.collect())
            }
            Form::MetadataList(api_version) => {
                let mut envelope =
                    value!({"apiVersion": api_version, "kind": "PartialObjectMetadataList", "metadata": metadata});
                if items.len() == 0 {
                    envelope.set("items", Value::Null);
                    return Ok(reply::encoded(200, &envelope, self.media));
                }
                (envelope, "items", items.map(|item| metadata_only(api_version, &item)).collect())
            }
            Form::Table(api_version) => {
                let rows = items.map(|item| Ok(json::to_vec(&self.row(resource, api_version, parse(&item)?)).into()));
                (
                    table(resource, api_version, metadata, Columns::Described),
                    "rows",
                    rows.collect::<Result<_, ApiError>>()?,
                )
            }
            Form::Metadata(_) => {
                let found = go_type(resource, "List");
                return Err(not_acceptable(format!(
                    "you requested PartialObjectMetadata, but the requested object is a list ({found})"
                )));
            }
        };
        let parts: Parts = if matches!(self.media.form, Form::Whole) && !resource.custom { untyped } else { whole };
        if self.copies_bytes() {
            return Ok(reply(200, JSON, streamed(&envelope, key, items, parts)));
        }
        let mut list = envelope;
        list.set(key, items.iter().map(|item| parse(&parts(item).concat())).collect::<Result<Value, _>>()?);
        Ok(reply::encoded(200, &list, self.media))
    }
}

fn go_type(resource: &Resource, suffix: &str) -> String {
    if resource.custom {
        return format!("*unstructured.Unstructured{suffix}");
    }
    format!("*{}.{}{suffix}", resource.go_package(), resource.kind)
}

fn table(resource: &Resource, api_version: &str, metadata: Value, columns: Columns) -> Value {
    let definitions = (columns == Columns::Described).then(|| {
        let describe = |c: crdplane_resource::Column| {
            value!({"name": c.name, "type": c.column_type, "format": c.format, "description": c.description, "priority": c.priority})
        };
        resource.rules.columns().into_iter().map(describe).collect::<Value>()
    });
    value!({"apiVersion": api_version, "kind": "Table", "metadata": metadata, "columnDefinitions": definitions})
}

fn metadata_only(api_version: &str, object: &[u8]) -> Bytes {
    let metadata =
        json::members(object).find(|member| member.key == b"metadata").map_or(&b"{}"[..], |member| member.value);
    let head = format!(r#"{{"apiVersion":"{api_version}","kind":"PartialObjectMetadata","metadata":"#);
    [head.as_bytes(), metadata, b"}"].concat().into()
}

/// What a list shows of an item. Nothing is copied until the client reads it.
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

/// `envelope` with `items` as its last member, under `key`.
fn streamed(envelope: &Value, key: &str, items: Vec<Bytes>, parts: Parts) -> Body {
    const TAIL: &[u8] = b"]}\n";
    let mut head = json::to_vec(envelope);
    head.pop();
    head.extend_from_slice(format!(r#","{key}":["#).as_bytes());
    let shown: usize = items.iter().flat_map(|item| parts(item)).map(<[u8]>::len).sum();
    let length = head.len() + shown + items.len().saturating_sub(1) + TAIL.len();
    let (mut items, mut next) = (items.into_iter(), Some(head));
    let chunks = std::iter::from_fn(move || {
        let mut chunk = next.take()?;
        chunk.reserve(length.min(CHUNK_BYTES));
        while let Some(item) = items.next() {
            parts(&item).iter().for_each(|part| chunk.extend_from_slice(part));
            let Some(following) = items.as_slice().first() else { break };
            chunk.push(b',');
            if chunk.len() + following.len() + TAIL.len() > CHUNK_BYTES {
                next = Some(Vec::new());
                return Some(chunk.into());
            }
        }
        chunk.extend_from_slice(TAIL);
        Some(chunk.into())
    });
    Body::stream(stream::iter(chunks), Some(length as u64))
}
