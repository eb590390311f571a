//! What the expressions of a mutating policy give, as JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_object::{Map, go};

use crate::error::fail;
use crate::stack::with_room;
use crate::{EvalError, Val, Value};

impl Val<'_> {
    /// Fails for what JSON cannot hold, such as a map whose keys are numbers.
    pub fn to_patch(&self) -> Result<Value, EvalError> {
        with_room(|| match (self, self.items(), self.entries()) {
            (Self::Null | Self::Optional(None), ..) => Ok(Value::Null),
            (Self::Bool(flag), ..) => Ok((*flag).into()),
            (Self::Int(number), ..) => Ok((*number).into()),
            (Self::Uint(number), ..) => Ok(i64::try_from(*number).map_or(Value::Float(*number as f64), Value::Int)),
            (Self::Double(number), ..) if number.is_finite() => Ok(Value::Float(*number)),
            (Self::String(text), ..) => Ok(Value::from(&**text)),
            (Self::Bytes(bytes), ..) => Ok(BASE64_STANDARD.encode(bytes).into()),
            (Self::Optional(Some(inner)), ..) => inner.to_patch(),
            (_, Some(items), _) => items.iter().map(|item| item?.to_patch()).collect(),
            (_, _, Some(entries)) => {
                let mut map = Map::new();
                for key in entries.keys() {
                    let Some(name) = key.as_str() else {
                        return fail!("map key {key} is of type {}, not string", key.type_name());
                    };
                    map.insert(name, entries.get(&key)?.to_patch()?);
                }
                Ok(map.into())
            }
            _ => fail!("type conversion error from '{}' to JSON", self.type_name()),
        })
    }

    /// Of a value that was written `Name{…}`.
    pub fn built_as(&self) -> Option<&str> {
        if let Self::Map(table) = self { table.type_name.as_deref() } else { None }
    }

    /// The items of a list.
    pub fn to_items(&self) -> Result<Vec<Self>, EvalError> {
        self.items().ok_or_else(EvalError::no_overload)?.to_vec()
    }

    /// An entry of a map.
    pub fn entry(&self, key: &str) -> Option<Self> {
        self.entries()?.find(&Val::from(key)).ok()?
    }

    /// A complaint for each `Object.a.b{…}` within this one whose name is not its place.
    pub fn misplaced_types(&self) -> Vec<String> {
        let mut complaints = Vec::new();
        self.built_as().inspect(|root| self.find_misplaced(root, &mut complaints));
        complaints
    }

    fn find_misplaced(&self, place: &str, complaints: &mut Vec<String>) {
        if let Some(name) = self.built_as().filter(|name| *name != place) {
            let (name, place) = (go::quote(name), go::quote(place));
            complaints.push(format!(
                "unexpected type name {name}, expected {place}, which matches field name path from root Object type"
            ));
        }
        with_room(|| match self {
            Self::Map(table) if table.type_name.is_some() => {
                table.iter().for_each(|(key, it)| it.find_misplaced(&format!("{place}.{}", key.text()), complaints));
            }
            Self::Map(table) => table.iter().for_each(|(_, it)| it.find_misplaced(place, complaints)),
            Self::List(list) => list.items.iter().for_each(|item| item.find_misplaced(place, complaints)),
            _ => {}
        });
    }
}
