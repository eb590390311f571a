//! `1Gi` and `1073741824` are one quantity, so writing the one for the other changes nothing.
//! Nor does an empty list in place of none.

use std::borrow::Cow;

use crdplane_facts::{Message, Type};
use crdplane_object::Value;

use crate::check::quantity;

/// The old object with each quantity spelled as the new one spells it, so that `==` compares the two by value.
pub fn as_in<'a>(message: &'static Message, old: &'a Value, new: &Value) -> Cow<'a, Value> {
    respelled(&Type::Message(message), old, new).map_or(Cow::Borrowed(old), Cow::Owned)
}

/// None if no spelling differs.
fn respelled(ty: &Type, old: &Value, new: &Value) -> Option<Value> {
    let mut copy = None;
    match ty {
        Type::Quantity if old != new && !old.is_null() && !new.is_null() && quantity(old) == quantity(new) => {
            return Some(new.clone());
        }
        Type::List(ty) => {
            for (index, (before, now)) in old.items().iter().zip(new.items()).enumerate() {
                if let Some(item) = respelled(ty, before, now) {
                    copy.get_or_insert_with(|| old.clone()).items_mut()[index] = item;
                }
            }
        }
        Type::Message(_) | Type::Map(_) => {
            for (key, before) in old.entries().filter(|(key, before)| **before != new[*key]) {
                if let Some(entry) = type_of(ty, key).and_then(|ty| respelled(ty, before, &new[key])) {
                    copy.get_or_insert_with(|| old.clone()).set(key, entry);
                }
            }
            for (key, now) in new.entries().filter(|(_, now)| now.as_list().is_some_and(<[_]>::is_empty)) {
                if old.as_map().is_some_and(|old| !old.contains_key(key)) {
                    copy.get_or_insert_with(|| old.clone()).set(key, now);
                }
            }
        }
        _ => {}
    }
    copy
}

fn type_of<'a>(holder: &'a Type, key: &str) -> Option<&'a Type> {
    match holder {
        Type::Message(message) => message.field(key).map(|field| &field.ty),
        Type::Map(entry) => Some(entry),
        _ => None,
    }
}
