//! One version in the stored JSON of its definition. Most versions are never used, so their parts are read on demand.

use bytes::Bytes;
use crdplane_object::json;

pub(super) struct Source {
    pub crd: Bytes,
    pub version_index: usize,
}

impl Source {
    /// The JSON of one field of the definition's `spec`, or `null`.
    pub fn in_spec(&self, key: &str) -> &[u8] {
        member(from_member(&self.crd, "spec"), key)
    }

    /// The JSON of one field of the version, or `null`.
    pub fn in_version(&self, key: &str) -> &[u8] {
        let versions = from_member(from_member(&self.crd, "spec"), "versions");
        member(json::items(versions).nth(self.version_index).unwrap_or_default(), key)
    }

    pub fn schema(&self) -> &[u8] {
        member(self.in_version("schema"), "openAPIV3Schema")
    }
}

fn member<'a>(object: &'a [u8], key: &str) -> &'a [u8] {
    json::members(object).find(|member| member.key == key.as_bytes()).map_or(b"null", |member| member.value)
}

/// The rest of `object`, from the value of `key` on.
fn from_member<'a>(object: &'a [u8], key: &str) -> &'a [u8] {
    json::value_start(object, key).map_or(&[], |start| &object[start..])
}
