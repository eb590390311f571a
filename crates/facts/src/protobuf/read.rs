//! From protobuf to the JSON that the same object would have.

use crdplane_object::json::{self, MAX_DEPTH};
use crdplane_object::time::Timestamp;
use crdplane_object::{Map, Release, Str, Value, api_version, split_api_version};

use crate::{Field, Message, Type, TypeError, find, normalise, scalar};

#[derive(Debug, thiserror::Error)]
pub enum ProtobufError {
    #[error("empty data")]
    Empty,
    #[error("provided data does not appear to be a protobuf message, expected prefix [107 56 115 0]")]
    NoPrefix,
    #[error("no kind {kind:?} is registered for version {api_version:?}")]
    UnknownKind { api_version: Str, kind: Str },
    #[error("unexpected EOF")]
    Truncated,
    #[error("proto: integer overflow")]
    Overflow,
    #[error("proto: illegal wireType {0}")]
    IllegalWireType(u64),
    #[error("proto: wrong wireType for a field")]
    WrongWireType,
    #[error("proto: a time or number is out of range")]
    OutOfRange,
    #[error("exceeded max depth of {MAX_DEPTH} nested lists and objects")]
    TooDeep,
    #[error(transparent)]
    Json(#[from] json::Error),
    #[error(transparent)]
    Type(#[from] TypeError),
}

type Result<T> = std::result::Result<T, ProtobufError>;

/// Reads a body of type `application/vnd.kubernetes.protobuf`. The result is normalised.
pub fn decode_protobuf(body: &[u8], release: Release) -> Result<Value> {
    let missing = if body.is_empty() { ProtobufError::Empty } else { ProtobufError::NoPrefix };
    let envelope = Record::read(body.strip_prefix(super::PREFIX).ok_or(missing)?)?;
    let type_meta = Record::read(envelope.bytes(1)?)?;
    let (named_version, kind) = (text(type_meta.bytes(1)?), text(type_meta.bytes(2)?));
    let (group, version) = split_api_version(&named_version);
    let Some(message) = find(release, group, version, &kind) else {
        return Err(ProtobufError::UnknownKind { api_version: named_version, kind });
    };
    let mut object = read_message(message, envelope.bytes(2)?, 0)?;
    if object.depth() > MAX_DEPTH {
        return Err(ProtobufError::TooDeep);
    }
    object.set("apiVersion", api_version(group, version));
    object.set("kind", kind);
    normalise(message, &mut object, &mut Vec::new())?;
    Ok(object)
}

#[derive(Clone, Copy)]
enum Wire<'a> {
    Varint(u64),
    Fixed64(u64),
    Fixed32,
    Bytes(&'a [u8]),
}

impl<'a> Wire<'a> {
    const fn bytes(self) -> Result<&'a [u8]> {
        if let Self::Bytes(bytes) = self { Ok(bytes) } else { Err(ProtobufError::WrongWireType) }
    }

    const fn integer(self) -> Result<i64> {
        if let Self::Varint(number) = self { Ok(number.cast_signed()) } else { Err(ProtobufError::WrongWireType) }
    }
}

/// The numbered values of one message, sorted by number.
struct Record<'a>(Vec<(u64, Wire<'a>)>);

impl<'a> Record<'a> {
    fn read(mut input: &'a [u8]) -> Result<Self> {
        let take = |input: &mut &'a [u8], count: u64| {
            usize::try_from(count).ok().and_then(|count| input.split_off(..count)).ok_or(ProtobufError::Truncated)
        };
        let mut values = Vec::new();
        while !input.is_empty() {
            let tag = varint(&mut input)?;
            let value = match tag & 7 {
                0 => Wire::Varint(varint(&mut input)?),
                1 => Wire::Fixed64(take(&mut input, 8)?.iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte))),
                2 => Wire::Bytes(varint(&mut input).and_then(|length| take(&mut input, length))?),
                5 => take(&mut input, 4).map(|_| Wire::Fixed32)?,
                other => return Err(ProtobufError::IllegalWireType(other)),
            };
            values.push((tag >> 3, value));
        }
        values.sort_by_key(|(number, _)| *number);
        Ok(Self(values))
    }

    fn all(&self, number: u32) -> impl DoubleEndedIterator<Item = Wire<'a>> + ExactSizeIterator {
        let start = self.0.partition_point(|(held, _)| *held < number.into());
        let end = self.0.partition_point(|(held, _)| *held <= number.into());
        self.0[start..end].iter().map(|(_, value)| *value)
    }

    fn last(&self, number: u32) -> Option<Wire<'a>> {
        self.all(number).next_back()
    }

    fn bytes(&self, number: u32) -> Result<&'a [u8]> {
        self.last(number).map_or(Ok(&[]), Wire::bytes)
    }

    fn integer(&self, number: u32) -> Result<i64> {
        self.last(number).map_or(Ok(0), Wire::integer)
    }
}

fn varint(input: &mut &[u8]) -> Result<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = input.split_off_first().ok_or(ProtobufError::Truncated)?;
        number |= u64::from(byte & 0x7F) << shift;
        if *byte < 0x80 {
            return Ok(number);
        }
    }
    Err(ProtobufError::Overflow)
}

fn text(bytes: &[u8]) -> Str {
    Str::from_utf8_lossy(bytes)
}

fn read_message(message: &Message, bytes: &[u8], depth: usize) -> Result<Value> {
    if depth >= MAX_DEPTH {
        return Err(ProtobufError::TooDeep);
    }
    let mut entries = Vec::new();
    read_fields(message, &[], &Record::read(bytes)?, depth, &mut entries)?;
    Ok(Map::from_entries(entries, |_| {}).into())
}

/// Reads the fields behind the numbers `outer`: those of the message, or of a struct that JSON inlines in it.
fn read_fields(
    message: &Message,
    outer: &[u32],
    record: &Record<'_>,
    depth: usize,
    entries: &mut Vec<(Str, Value)>,
) -> Result<()> {
    let mut inlined = Vec::new();
    for field in message.fields() {
        match field.protobuf.strip_prefix(outer) {
            Some(&[number]) if record.last(number).is_some() => {
                entries.push((field.name.into(), read_field(field, &field.ty, record, number, depth + 1)?));
            }
            Some(&[number, _, ..]) if !inlined.contains(&number) => {
                inlined.push(number);
                let inner = Record::read(record.bytes(number)?)?;
                read_fields(message, &field.protobuf[..=outer.len()], &inner, depth, entries)?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn read_field(field: &Field, ty: &Type, record: &Record<'_>, number: u32, depth: usize) -> Result<Value> {
    match ty {
        Type::List(item) if field.wrapped => read_list(item, &Record::read(record.bytes(number)?)?, 1, depth),
        Type::List(item) => read_list(item, record, number, depth),
        Type::Map(item) => {
            let entries = record.all(number).map(|entry| {
                let entry = Record::read(entry.bytes()?)?;
                Ok((text(entry.bytes(1)?), read_field(field, item, &entry, 2, depth + 1)?))
            });
            entries.collect::<Result<Map>>().map(Value::Map)
        }
        _ => record.last(number).map_or(Ok(Value::Null), |value| read_value(ty, value, depth)),
    }
}

fn read_list(item: &Type, record: &Record<'_>, number: u32, depth: usize) -> Result<Value> {
    let mut items = Vec::new();
    for value in record.all(number) {
        if let (Type::Int32 | Type::Int64, Wire::Bytes(mut packed)) = (item, value) {
            while !packed.is_empty() {
                items.push(read_value(item, Wire::Varint(varint(&mut packed)?), depth)?);
            }
        } else {
            items.push(read_value(item, value, depth + 1)?);
        }
    }
    Ok(Value::List(items))
}

fn read_value(ty: &Type, value: Wire<'_>, depth: usize) -> Result<Value> {
    Ok(match (ty, value) {
        (Type::Bool, _) => (value.integer()? != 0).into(),
        (Type::Int32, _) => (value.integer()? as i32).into(),
        (Type::Int64, _) => value.integer()?.into(),
        (Type::Float, Wire::Fixed64(bits)) if f64::from_bits(bits).is_finite() => f64::from_bits(bits).into(),
        (Type::Float, _) => return Err(ProtobufError::OutOfRange),
        (Type::String, _) => text(value.bytes()?).into(),
        (Type::Bytes, _) => scalar::bytes(value.bytes()?),
        (Type::Message(message), _) => read_message(message, value.bytes()?, depth)?,
        _ => read_own_encoding(ty, &Record::read(value.bytes()?)?, depth)?,
    })
}

/// The types that are a message in protobuf and something else in JSON.
fn read_own_encoding(ty: &Type, record: &Record<'_>, depth: usize) -> Result<Value> {
    let has = |number| record.last(number).is_some();
    Ok(match ty {
        Type::Time | Type::MicroTime if has(1) || has(2) => {
            let moment = Timestamp::new(record.integer(1)?, record.integer(2)? as i32);
            scalar::timestamp(ty, moment.map_err(|_| ProtobufError::OutOfRange)?)
        }
        Type::Quantity if has(1) => text(record.bytes(1)?).into(),
        Type::IntOrString if record.integer(1)? == 0 => (record.integer(2)? as i32).into(),
        Type::IntOrString => text(record.bytes(3)?).into(),
        Type::RawExtension | Type::FieldsV1 | Type::Json if !record.bytes(1)?.is_empty() => {
            json::parse(record.bytes(1)?)?
        }
        Type::SchemaOrBool(schema) if has(2) => read_message(schema, record.bytes(2)?, depth)?,
        Type::SchemaOrBool(_) => (record.integer(1)? != 0).into(),
        Type::SchemaOrArray(schema) if has(2) => read_list(&Type::Message(schema), record, 2, depth)?,
        Type::SchemaOrStrings(_) if has(2) => read_list(&Type::String, record, 2, depth)?,
        Type::SchemaOrArray(schema) | Type::SchemaOrStrings(schema) if has(1) => {
            read_message(schema, record.bytes(1)?, depth)?
        }
        _ => Value::Null,
    })
}
