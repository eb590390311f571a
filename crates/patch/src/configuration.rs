//! The merge of a mutating policy's apply configuration: server-side apply without owners.

use crdplane_object::Value;

use crate::fields::{Duplicates, check, merge};
use crate::{Field, Form, Type};

/// The error is in Kubernetes' words.
pub fn merge_configuration(live: &Value, configuration: &Value, shape: impl Type) -> Result<Value, String> {
    check(configuration, shape, Duplicates::Refused)
        .map_err(|errors| format!("failed to convert patch object to typed object: {errors}"))?;
    let mut atomics = Vec::new();
    find_atomics(configuration, shape, "", &mut atomics);
    if !atomics.is_empty() {
        let places = atomics.join(", ");
        return Err(format!("invalid ApplyConfiguration: may not mutate atomic arrays, maps or structs: {places}"));
    }
    check(live, shape, Duplicates::Allowed)
        .map_err(|errors| format!("failed to convert original object to typed object: {errors}"))?;
    Ok(merge(live, configuration, shape))
}

/// To replace one of these would drop what others put there.
fn find_atomics(value: &Value, shape: impl Type, path: &str, found: &mut Vec<String>) {
    match (value, shape.form()) {
        (Value::Map(_), Form::AtomicMap | Form::Opaque)
        | (Value::List(_), Form::AtomicList | Form::Any | Form::Opaque) => {
            found.push(path.to_owned());
        }
        _ => {}
    }
    for (key, entry) in value.entries() {
        if let Field::Declared(field) = shape.field(key) {
            find_atomics(entry, field, &format!("{path}.{key}"), found);
        }
    }
    for (index, item) in value.items().iter().enumerate() {
        find_atomics(item, shape.item(), &format!("{path}[{index}]"), found);
    }
}
