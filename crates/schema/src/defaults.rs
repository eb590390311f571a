//! Fills in defaults.

use crdplane_object::{Map, Value};

use crate::Schema;
use crate::fields::Properties;

/// About how much JSON defaults may add to one object. It is more than a request can hold.
const MAX_ADDED_BYTES: usize = 4 << 20;

#[derive(Debug, thiserror::Error)]
#[error("the schema's defaults would add more than {} MiB to the object", MAX_ADDED_BYTES >> 20)]
pub struct TooManyDefaults;

#[derive(Default)]
struct Filling {
    added_bytes: usize,
}

impl Schema {
    /// Gives absent properties, and nulls that are not nullable, their default. Says whether anything changed.
    pub fn apply_defaults(&self, value: &mut Value) -> Result<bool, TooManyDefaults> {
        let mut filling = Filling::default();
        filling.visit(self, value)?;
        Ok(filling.added_bytes > 0)
    }
}

impl Filling {
    fn visit(&mut self, schema: &Schema, value: &mut Value) -> Result<(), TooManyDefaults> {
        if !schema.uses.defaults {
            return Ok(());
        }
        match (value, &schema.items) {
            (Value::Map(map), _) => {
                self.add_absent(schema, map)?;
                let mut properties = Properties::of(schema);
                for (key, entry) in map.iter_mut() {
                    if let Some(property) = properties.seek(key).or(schema.additional_schema()) {
                        self.visit_child(property, entry)?;
                    }
                }
                Ok(())
            }
            (Value::List(items), Some(schema)) => items.iter_mut().try_for_each(|item| self.visit_child(schema, item)),
            _ => Ok(()),
        }
    }

    fn add_absent(&mut self, schema: &Schema, map: &mut Map) -> Result<(), TooManyDefaults> {
        for (name, property) in &schema.properties {
            if let Some(default) = property.default.as_deref().filter(|_| !map.contains_key(name)) {
                self.count(member_bytes(name, default))?;
                map.insert(name.clone(), default.clone());
            }
        }
        Ok(())
    }

    fn visit_child(&mut self, schema: &Schema, value: &mut Value) -> Result<(), TooManyDefaults> {
        if let Some(default) = schema.default.as_deref().filter(|_| value.is_null() && !schema.nullable) {
            self.count(least_bytes(default))?;
            *value = default.clone();
        }
        self.visit(schema, value)
    }

    const fn count(&mut self, bytes: usize) -> Result<(), TooManyDefaults> {
        self.added_bytes += bytes;
        if self.added_bytes > MAX_ADDED_BYTES { Err(TooManyDefaults) } else { Ok(()) }
    }
}

fn member_bytes(name: &str, value: &Value) -> usize {
    r#""":"#.len() + name.len() + least_bytes(value)
}

/// No more than the value takes as JSON, with a comma behind it.
fn least_bytes(value: &Value) -> usize {
    2 + match value {
        Value::String(text) => text.len(),
        Value::List(items) => items.iter().map(least_bytes).sum(),
        Value::Map(map) => map.iter().map(|(name, entry)| member_bytes(name, entry)).sum(),
        _ => 0,
    }
}
