//! Served objects in the form that the client asked for: whole, as a Table, or their metadata only.

mod list;

use bytes::Bytes;
use crdplane_cluster::Call;
use crdplane_cluster::served::parse;
use crdplane_object::{ApiError, FieldError, Value, json, value};
use crdplane_resource::Resource;
use http::Method;

use super::actions;
use crate::http::media::{Content, Encoding, Form, Media, not_acceptable};
use crate::http::reply::{self, JSON, Reply, reply};
use crate::http::request::Request;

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

#[derive(Clone, Copy)]
pub struct Renderer {
    pub media: Media,
    row_object: RowObject,
}

impl Renderer {
    pub fn new(request: &Request<'_>, call: &Call<'_>) -> Result<Self, ApiError> {
        let media = request.media(match () {
            () if call.body_resource().custom => Content::Custom,
            () if request.head.method == Method::POST && actions::is_action(call) => Content::Unstored,
            () => Content::Builtin,
        })?;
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
