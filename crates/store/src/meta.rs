//! What selectors, guards and the garbage collector need of an object, read in place from its JSON.

use std::ops::Range;

use crdplane_object::{Str, Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Meta<'a> {
    pub uid: &'a str,
    pub labels: Labels<'a>,
    pub owners: &'a [Owner],
    pub finalizers: &'a [Str],
    pub deleting: bool,
}

/// A JSON object, or nothing. A valid label has no character that JSON escapes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Labels<'a>(&'a [u8]);

impl<'a> Labels<'a> {
    pub fn get(self, key: &str) -> Option<&'a str> {
        json::members(self.0).find(|label| label.key == key.as_bytes()).map(|label| unquoted(label.value))
    }

    /// A map, or null.
    pub fn to_value(self) -> Value {
        json::parse(self.0).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Owner {
    pub api_version: Str,
    pub kind: Str,
    pub name: Str,
    pub uid: Str,
    pub block_owner_deletion: bool,
}

impl Owner {
    fn of(reference: &Value) -> Self {
        Self {
            api_version: reference["apiVersion"].text().into(),
            kind: reference["kind"].text().into(),
            name: reference["name"].text().into(),
            uid: reference["uid"].text().into(),
            block_owner_deletion: reference["blockOwnerDeletion"].is_true(),
        }
    }
}

/// Where a [`Meta`] is. Every stored object has one, so it is small.
#[derive(Default)]
pub(crate) struct Places {
    uid: Range<u32>,
    labels: Range<u32>,
    ties: Option<Box<Ties>>,
}

#[derive(Default)]
struct Ties {
    owners: Box<[Owner]>,
    finalizers: Box<[Str]>,
    deleting: bool,
}

impl Places {
    pub fn find(object: &[u8]) -> Self {
        let mut places = Self::default();
        let Some(start) = json::value_start(object, "metadata") else { return places };
        for member in json::members(&object[start..]) {
            let end = start + member.span.end;
            let place = (end - member.value.len()) as u32..end as u32;
            let parsed = || json::parse(member.value).unwrap_or_default();
            match member.key {
                b"uid" => places.uid = place,
                b"labels" => places.labels = place,
                b"ownerReferences" => places.ties().owners = parsed().items().iter().map(Owner::of).collect(),
                b"finalizers" => places.ties().finalizers = parsed().strings().map(Str::from).collect(),
                b"deletionTimestamp" => places.ties().deleting = member.value != b"null",
                _ => {}
            }
        }
        places
    }

    fn ties(&mut self) -> &mut Ties {
        self.ties.get_or_insert_default()
    }

    /// `object` is the one in which they were found.
    #[inline]
    pub fn read<'a>(&'a self, object: &'a [u8]) -> Meta<'a> {
        let at = |place: &Range<u32>| &object[place.start as usize..place.end as usize];
        let ties = self.ties.as_deref();
        Meta {
            uid: unquoted(at(&self.uid)),
            labels: Labels(at(&self.labels)),
            owners: ties.map_or(&[], |ties| &ties.owners),
            finalizers: ties.map_or(&[], |ties| &ties.finalizers),
            deleting: ties.is_some_and(|ties| ties.deleting),
        }
    }
}

fn unquoted(string: &[u8]) -> &str {
    if let [b'"', text @ .., b'"'] = string { str::from_utf8(text).unwrap_or_default() } else { "" }
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;

    #[test]
    fn only_the_objects_own_metadata_counts() {
        let decoy = value!({"metadata": {"uid": "x", "labels": {"b": "x"}, "deletionTimestamp": "x"}, "uid": "x"});
        let metadata =
            value!({"annotations": &decoy, "finalizers": ["f"], "labels": {"a": "", "c/d": "e"}, "uid": "u"});
        let object = json::to_vec(&value!({"data": &decoy, "metadata": &metadata, "spec": &decoy, "uid": "x"}));
        let places = Places::find(&object);
        let meta = places.read(&object);
        assert_eq!((meta.uid, meta.finalizers, meta.deleting), ("u", &[Str::from("f")][..], false));
        assert_eq!(["a", "b", "c/d"].map(|key| meta.labels.get(key)), [Some(""), None, Some("e")]);
        assert_eq!(meta.labels.to_value(), metadata["labels"]);
    }
}
