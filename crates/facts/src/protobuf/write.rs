//! From an object to protobuf. Fields that it lacks are left out, which a reader takes for zero.

use crdplane_object::{Release, Value, json, split_api_version, time};

use super::wire::{announce, bytes, double, integer, nested};
use crate::{Field, Message, Type, find, scalar};

/// The number of `items` in every kind of list.
const LIST_ITEMS: u32 = 2;
/// Two fields of the envelope, which Kubernetes leaves empty.
const NO_ENCODING_OR_TYPE: &[u8] = b"\x1a\0\x22\0";

/// A body of type `application/vnd.kubernetes.protobuf`. `None` for a kind that is not built in.
pub fn encode_protobuf(object: &Value) -> Option<Vec<u8>> {
    let (mut out, tail) = encode_protobuf_list(object, 0)?;
    out.extend(tail);
    Some(out)
}

/// One of a list's items, for [`encode_protobuf_list`].
pub fn encode_protobuf_item(object: &Value) -> Option<Vec<u8>> {
    let (message, mut out) = (message_of(object)?, Vec::new());
    nested(LIST_ITEMS, &mut out, |out| write_message(message, object, out));
    Some(out)
}

/// What stands before and behind items of that many bytes in all. `list` has none.
pub fn encode_protobuf_list(list: &Value, item_bytes: usize) -> Option<(Vec<u8>, &'static [u8])> {
    let (mut own, mut out) = (Vec::new(), super::PREFIX.to_vec());
    write_message(message_of(list)?, list, &mut own);
    nested(1, &mut out, |out| {
        bytes(1, list.api_version().as_bytes(), out);
        bytes(2, list.kind().as_bytes(), out);
    });
    announce(2, own.len() + item_bytes, &mut out);
    out.extend(own);
    Some((out, NO_ENCODING_OR_TYPE))
}

fn message_of(object: &Value) -> Option<&'static Message> {
    let (group, version) = split_api_version(object.api_version());
    // A field keeps its number, and an object has only the fields of its own release.
    Release::all().rev().find_map(|release| find(release, group, version, object.kind()))
}

fn write_message(message: &Message, object: &Value, out: &mut Vec<u8>) {
    let present = message.fields().iter().filter_map(|field| Some((field, object.get(field.name)?)));
    let mut present: Vec<_> = present.filter(|(field, value)| !field.protobuf.is_empty() && !value.is_null()).collect();
    present.sort_unstable_by_key(|(field, _)| &field.protobuf);
    write_fields(&present, 0, out);
}

/// The fields share their first `depth` numbers. One that has several more lies in a struct that JSON inlines.
fn write_fields(fields: &[(&Field, &Value)], depth: usize, out: &mut Vec<u8>) {
    for group in fields.chunk_by(|(left, _), (right, _)| left.protobuf[depth] == right.protobuf[depth]) {
        let (field, value) = group[0];
        match field.protobuf[depth..] {
            [number] => write_field(field, &field.ty, number, value, out),
            _ => nested(field.protobuf[depth], out, |out| write_fields(group, depth + 1, out)),
        }
    }
}

fn write_field(field: &Field, ty: &Type, number: u32, value: &Value, out: &mut Vec<u8>) {
    match ty {
        Type::List(item) if field.wrapped => nested(number, out, |out| write_list(item, 1, value, out)),
        Type::List(item) => write_list(item, number, value, out),
        Type::Map(item) => value.entries().for_each(|(key, entry)| {
            nested(number, out, |out| {
                bytes(1, key.as_bytes(), out);
                write_field(field, item, 2, entry, out);
            });
        }),
        _ => write_value(ty, number, value, out),
    }
}

fn write_list(item: &Type, number: u32, list: &Value, out: &mut Vec<u8>) {
    list.items().iter().for_each(|value| write_value(item, number, value, out));
}

fn write_value(ty: &Type, number: u32, value: &Value, out: &mut Vec<u8>) {
    match ty {
        Type::Bool => integer(number, value.is_true().into(), out),
        Type::Int32 | Type::Int64 => integer(number, value.as_i64().unwrap_or(0), out),
        Type::Float => double(number, value.as_f64().unwrap_or(0.0), out),
        Type::String => bytes(number, value.text().as_bytes(), out),
        Type::Bytes => bytes(number, &scalar::decode_base64(value.text()).unwrap_or_default(), out),
        Type::Message(message) => nested(number, out, |out| write_message(message, value, out)),
        _ => nested(number, out, |out| write_own_encoding(ty, value, out)),
    }
}

/// The types that are a message in protobuf and something else in JSON.
fn write_own_encoding(ty: &Type, value: &Value, out: &mut Vec<u8>) {
    match (ty, value) {
        (_, Value::Null) => {}
        (Type::Time | Type::MicroTime, _) => {
            if let Some(moment) = time::parse(value.text()) {
                // Go counts the fraction forwards, also before 1970.
                let nanoseconds = moment.as_nanosecond();
                integer(1, nanoseconds.div_euclid(1_000_000_000) as i64, out);
                integer(2, nanoseconds.rem_euclid(1_000_000_000) as i64, out);
            }
        }
        (Type::Quantity, _) => bytes(1, value.text().as_bytes(), out),
        (Type::IntOrString, _) => {
            integer(1, value.as_str().is_some().into(), out);
            integer(2, value.as_i64().unwrap_or(0), out);
            bytes(3, value.text().as_bytes(), out);
        }
        (Type::SchemaOrBool(_), Value::Bool(allows)) => integer(1, (*allows).into(), out),
        (Type::SchemaOrBool(schema), _) => {
            integer(1, 1, out);
            write_value(&Type::Message(schema), 2, value, out);
        }
        (Type::SchemaOrArray(schema), Value::List(_)) => write_list(&Type::Message(schema), 2, value, out),
        (Type::SchemaOrStrings(_), Value::List(_)) => write_list(&Type::String, 2, value, out),
        (Type::SchemaOrArray(schema) | Type::SchemaOrStrings(schema), _) => {
            write_value(&Type::Message(schema), 1, value, out)
        }
        _ => bytes(1, &json::to_vec(value), out),
    }
}
