//! What is left of a JSON value after Go has read it into a struct and written it again.

use crdplane_object::{Map, Path, Value};

use crate::{Field, Message, Type, TypeError, scalar};

/// Drops unknown fields and adds their paths to `unknown`, drops or writes zero values as the struct's tags say, and
/// makes quantities, times and base64 canonical. After an error the value is only partly done.
pub fn normalise(message: &'static Message, value: &mut Value, unknown: &mut Vec<String>) -> Result<(), TypeError> {
    normalise_sparing(message, value, unknown, |_| false)
}

/// As [`normalise`], but keeps each empty list or map whose path `is_spared`. Go's structs tell those from none.
pub fn normalise_sparing(
    message: &'static Message,
    value: &mut Value,
    unknown: &mut Vec<String>,
    is_spared: fn(&Path<'_>) -> bool,
) -> Result<(), TypeError> {
    Walk { unknown: Some(unknown), is_spared }.value(&Type::Message(message), value, &Path::Root)
}

/// Replaces with null each value that [`normalise`] would refuse, and returns their paths and faults.
///
/// Go's decoder names only the first, and not by its whole path.
pub fn take_misfits(message: &'static Message, value: &mut Value, path: &Path<'_>) -> Vec<(String, TypeError)> {
    let mut misfits = Vec::new();
    sift(&Type::Message(message), value, path, &mut misfits);
    misfits
}

fn sift(ty: &Type, value: &mut Value, path: &Path<'_>, misfits: &mut Vec<(String, TypeError)>) {
    match (ty, &mut *value) {
        (Type::Message(message) | Type::SchemaOrArray(message) | Type::SchemaOrBool(message), Value::Map(map)) => {
            for (name, entry) in map.iter_mut() {
                if let Some(field) = message.field(name) {
                    sift(&field.ty, entry, &path.field(name), misfits);
                }
            }
        }
        (Type::List(ty), Value::List(items)) => {
            items.iter_mut().enumerate().for_each(|(index, item)| sift(ty, item, &path.index(index), misfits));
        }
        (Type::Map(ty), Value::Map(map)) => {
            map.iter_mut().for_each(|(key, entry)| sift(ty, entry, &path.key(key), misfits));
        }
        _ => {
            if let Err(error) = Walk::quiet().value(ty, value, path) {
                misfits.push((path.to_string(), error));
                *value = Value::Null;
            }
        }
    }
}

struct Walk<'a> {
    unknown: Option<&'a mut Vec<String>>,
    is_spared: fn(&Path<'_>) -> bool,
}

impl Walk<'_> {
    fn quiet() -> Self {
        Self { unknown: None, is_spared: |_| false }
    }

    fn value(&mut self, ty: &Type, value: &mut Value, path: &Path<'_>) -> Result<(), TypeError> {
        match (ty, &mut *value) {
            (Type::String, Value::String(_)) | (Type::RawExtension | Type::FieldsV1 | Type::Json, _) => Ok(()),
            (_, Value::Null) => {
                *value = zero(ty);
                Ok(())
            }
            (Type::Message(message), Value::Map(map)) => self.fields(message, map, path),
            (Type::List(ty), Value::List(items)) => self.items(ty, items, path),
            (Type::Map(ty), Value::Map(map)) => map
                .iter_mut()
                .try_for_each(|(key, item)| self.value(ty, item, &path.field(key)))
                .map_err(TypeError::in_item),
            (Type::SchemaOrArray(schema) | Type::SchemaOrBool(schema) | Type::SchemaOrStrings(schema), _) => {
                union(ty, schema, value).map_err(TypeError::in_own_decoder)
            }
            _ => scalar::normalise(ty, value),
        }
    }

    fn items(&mut self, ty: &Type, items: &mut [Value], path: &Path<'_>) -> Result<(), TypeError> {
        let mut items = items.iter_mut().enumerate();
        items.try_for_each(|(index, item)| self.value(ty, item, &path.index(index))).map_err(TypeError::in_item)
    }

    fn fields(&mut self, message: &'static Message, map: &mut Map, path: &Path<'_>) -> Result<(), TypeError> {
        let mut fault = None;
        map.retain(|name, value| {
            let Some(field) = message.field(name) else {
                if let Some(unknown) = &mut self.unknown {
                    unknown.push(path.field(name).to_string());
                }
                return false;
            };
            if value.is_null() {
                return false;
            }
            if fault.is_none()
                && let Err(error) = self.value(&field.ty, value, &path.field(name))
            {
                fault = Some(error.in_field(message, field));
                return true;
            }
            let is_collection = matches!(field.ty, Type::List(_) | Type::Map(_) | Type::Bytes);
            !is_omitted(field, value) || is_collection && (self.is_spared)(&path.field(name))
        });
        add_zeros(message, map);
        fault.map_or(Ok(()), Err)
    }
}

/// JSONSchemaProps' unions decode themselves, and report no unknown fields.
fn union(ty: &Type, schema: &'static Message, value: &mut Value) -> Result<(), TypeError> {
    let mut walk = Walk::quiet();
    match (ty, &mut *value) {
        (_, Value::Map(map)) => walk.fields(schema, map, &Path::Root),
        (Type::SchemaOrBool(_), Value::Bool(_)) => Ok(()),
        (Type::SchemaOrBool(_), _) => Err(TypeError::malformed("boolean or JSON schema expected")),
        (_, Value::List(items)) if !items.is_empty() => {
            let item = if matches!(ty, Type::SchemaOrArray(_)) { Type::Message(schema) } else { Type::String };
            walk.items(&item, items, &Path::Root)
        }
        _ => {
            *value = Value::Null;
            Ok(())
        }
    }
}

fn is_omitted(field: &Field, value: &Value) -> bool {
    match value {
        _ if field.is_always_written() => false,
        Value::Null => true,
        _ if field.pointer => false,
        // A CRD is refused for having `dependencies`, even empty ones.
        _ if matches!(&field.ty, Type::Map(entry) if matches!(**entry, Type::SchemaOrStrings(_))) => false,
        _ if field.ty.is_struct() => *value == zero(&field.ty),
        Value::Bool(flag) => !flag,
        Value::Int(number) => *number == 0,
        Value::Float(number) => *number == 0.0,
        Value::String(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Map(map) => map.is_empty(),
    }
}

fn add_zeros(message: &Message, map: &mut Map) {
    let layout = message.layout();
    for field in layout.always_written.iter().map(|&index| &layout.fields[index]) {
        if !map.contains_key(field.name) {
            map.insert(field.name, if field.pointer { Value::Null } else { zero(&field.ty) });
        }
    }
}

fn zero(ty: &Type) -> Value {
    match ty {
        Type::Bool => false.into(),
        Type::Int32 | Type::Int64 | Type::Float | Type::IntOrString => 0.into(),
        Type::String => "".into(),
        Type::Quantity => "0".into(),
        Type::Duration => "0s".into(),
        Type::Message(message) => {
            let mut map = Map::new();
            add_zeros(message, &mut map);
            map.into()
        }
        _ => Value::Null,
    }
}
