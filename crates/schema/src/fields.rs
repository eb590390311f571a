//! Finds the schemas of an object's entries.

use crdplane_object::{Str, compare_keys};

use crate::Schema;

/// A cursor over a schema's properties, for keys that come in ascending order.
pub struct Properties<'s>(&'s [(Str, Schema)]);

impl<'s> Properties<'s> {
    pub fn of(schema: &'s Schema) -> Self {
        Self(&schema.properties)
    }

    #[inline]
    pub fn seek(&mut self, key: &str) -> Option<&'s Schema> {
        if self.0.first()?.0 != key {
            self.0 = &self.0[self.0.partition_point(|(name, _)| compare_keys(name, key).is_lt())..];
            self.0.first().filter(|(name, _)| name == key)?;
        }
        self.0.split_off_first().map(|(_, schema)| schema)
    }
}
