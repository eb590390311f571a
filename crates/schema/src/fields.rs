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
        let (schema, rest) = self.0[position(self.0, key)?..].split_first()?;
        self.0 = rest;
        Some(&schema.1)
    }
}

#[inline]
pub(crate) fn position(properties: &[(Str, Schema)], key: &str) -> Option<usize> {
    /// Up to this many, a scan, which compares lengths first, beats a binary search.
    const SCAN_LIMIT: usize = 16;
    if properties.len() <= SCAN_LIMIT || properties[0].0 == key {
        return properties.iter().position(|(name, _)| name == key);
    }
    properties.binary_search_by(|(name, _)| compare_keys(name, key)).ok()
}
