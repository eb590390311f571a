//! Defaults belong to structs, wherever those appear: a container gets the same ones in a Pod and in a CronJob.

mod computed;
mod constants;

use crdplane_facts::{Field, Message, Type};
use crdplane_object::{Release, Value};

use crate::check::quantity;

/// Fills in the defaults of a normalised value, at every depth.
pub fn apply(message: &'static Message, value: &mut Value, release: Release) {
    if message.name == "ObjectMeta" || value.as_map().is_none() {
        return;
    }
    complete(message, value, release);
    for (name, value) in value.make_map().iter_mut() {
        let Some(field) = message.field(name) else { continue };
        let is_written = field.is_always_written();
        match (&field.ty, &mut *value) {
            (Type::Message(inner), _) => apply(inner, value, release),
            // Kubernetes stores protobuf, which cannot tell an empty list from none.
            (Type::List(_), Value::List(items)) if items.is_empty() && is_written => *value = Value::Null,
            (Type::Map(_), Value::Map(map)) if map.is_empty() && is_written => *value = Value::Null,
            (Type::List(item), Value::List(items)) => {
                if let Type::Message(inner) = **item {
                    items.iter_mut().for_each(|item| apply(inner, item, release));
                }
            }
            (Type::Map(item), Value::Map(map)) => match **item {
                Type::Quantity if is_rounded(message) => map.values_mut().for_each(round_to_thousandths),
                Type::Bytes => map.values_mut().filter(|bytes| bytes.is_null()).for_each(|bytes| *bytes = "".into()),
                _ => {}
            },
            _ => {}
        }
    }
}

/// The defaults of this struct alone.
fn complete(message: &'static Message, value: &mut Value, release: Release) {
    let declared = message.fields().iter().filter_map(|field| Some((field, field.default.clone()?)));
    let constants = constants::of(message).iter();
    for (field, default) in declared.chain(constants.filter_map(|(name, c)| Some((message.field(name)?, c.value())))) {
        if is_unset(field, &value[field.name]) && !is_unset(field, &default) {
            value.set(field.name, default);
        }
    }
    computed::apply(message, value, release);
}

fn is_unset(field: &Field, value: &Value) -> bool {
    value.is_null() || !field.pointer && (*value == "" || value.as_i64() == Some(0))
}

fn is_rounded(holder: &Message) -> bool {
    holder.name != "Overhead" && !holder.api_version.starts_with("resource.k8s.io/")
}

fn round_to_thousandths(amount: &mut Value) {
    // Only these canonical forms can be finer.
    if amount.text().ends_with(['n', 'u']) || amount.text().contains("e-") {
        *amount = quantity(amount).rounded_up(-3).to_string().into();
    }
}

/// Sets `key` if it is absent, and returns its value.
pub fn fill<'a>(parent: &'a mut Value, key: &str, default: impl Into<Value>) -> &'a mut Value {
    let value = parent.entry(key);
    if value.is_null() {
        *value = default.into();
    }
    value
}

/// For a list or map that decoding has spared.
pub fn drop_if_empty(parent: &mut Value, key: &str) {
    if !parent[key].is_null() && parent[key].items().is_empty() && parent[key].entries().next().is_none() {
        parent.remove(key);
    }
}

/// The items of a list that may be absent.
pub fn items_mut<'a>(parent: &'a mut Value, key: &str) -> &'a mut [Value] {
    parent.get_mut(key).map_or(&mut [], Value::items_mut)
}
