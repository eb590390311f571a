use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use crdplane_object::{Str, Value, json};
use parking_lot::Mutex;

use crate::meta::Places;
use crate::{Key, Meta, Record, Revision};

/// How many served forms an object keeps: enough for the versions that clients use side by side.
const SERVED_FORMS: usize = 3;
/// How many values of selectable fields it keeps.
const SELECTED_FIELDS: usize = 8;

/// What was worked out from an object, latest first, each under the hash of the question.
struct Memo<T, const KEPT: usize>(Mutex<Box<[(u64, T)]>>);

impl<T: Clone, const KEPT: usize> Memo<T, KEPT> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, hash: u64) -> Option<T> {
        self.0.lock().iter().find(|(held, _)| *held == hash).map(|(_, answer)| answer.clone())
    }

    fn put(&self, hash: u64, answer: T) {
        let mut answers = self.0.lock();
        let others = std::mem::take(&mut *answers).into_iter().filter(|(held, _)| *held != hash);
        *answers = std::iter::once((hash, answer)).chain(others).take(KEPT).collect();
    }
}

/// One revision of a stored object. Its content never changes.
pub struct Object {
    key: Key,
    revision: Revision,
    json: Bytes,
    /// The part of `json` that is not stored.
    spliced: Range<u32>,
    stable: AtomicU64,
    places: OnceLock<Places>,
    served: Memo<Bytes, SERVED_FORMS>,
    fields: Memo<Str, SELECTED_FIELDS>,
}

impl Object {
    /// `record` as it would be stored at `revision`. At revision 0 it has no resourceVersion.
    pub fn new(key: Key, record: Record, revision: Revision) -> Self {
        let Record { mut json, splice, stable } = record;
        let stored = json.len();
        if revision != 0 {
            let first = json[..splice].ends_with(b"{");
            let last = json[splice..].starts_with(b"}");
            let opening = if first { r#""resourceVersion":""# } else { r#","resourceVersion":""# };
            let closing = if first && !last { "\"," } else { "\"" };
            for part in [opening, itoa::Buffer::new().format(revision), closing] {
                json.extend_from_slice(part.as_bytes());
            }
        }
        let added = json.len() - stored;
        json[splice..].rotate_right(added);
        let spliced = splice as u32..(splice + added) as u32;
        Self {
            key,
            revision,
            json: json.into(),
            spliced,
            stable: stable.into(),
            places: OnceLock::new(),
            served: Memo::new(),
            fields: Memo::new(),
        }
    }

    pub const fn key(&self) -> &Key {
        &self.key
    }

    pub const fn revision(&self) -> Revision {
        self.revision
    }

    #[inline]
    pub fn meta(&self) -> Meta<'_> {
        self.places.get_or_init(|| Places::find(&self.json)).read(&self.json)
    }

    /// The stored JSON, with its resourceVersion.
    pub fn json(&self) -> Bytes {
        self.json.clone()
    }

    pub fn as_json(&self) -> &[u8] {
        &self.json
    }

    /// The memory that it takes.
    pub(crate) fn size(&self) -> usize {
        size_of::<Self>() + self.json.len()
    }

    /// Parses the stored JSON.
    pub fn value(&self) -> Value {
        json::parse(&self.json).unwrap_or_default()
    }

    /// Whether reading this object under the schema `hash` is known to change nothing.
    pub fn is_stable_under(&self, hash: u64) -> bool {
        hash != 0 && self.stable() == hash
    }

    pub fn mark_stable_under(&self, hash: u64) {
        self.stable.store(hash, Relaxed);
    }

    /// What reading this object under the schema `hash` gave before.
    pub fn served(&self, hash: u64) -> Option<Bytes> {
        self.served.get(hash)
    }

    pub(crate) fn has_served_forms(&self) -> bool {
        !self.served.0.lock().is_empty()
    }

    pub fn cache_served(&self, hash: u64, form: Bytes) {
        self.served.put(hash, form);
    }

    /// The value that a field selector found here before. `hash` names the field, and the way of reading it.
    pub fn field(&self, hash: u64) -> Option<Str> {
        self.fields.get(hash)
    }

    pub fn cache_field(&self, hash: u64, value: Str) {
        self.fields.put(hash, value);
    }

    pub(crate) fn stable(&self) -> u64 {
        self.stable.load(Relaxed)
    }

    /// The stored bytes before and after the resourceVersion.
    pub(crate) fn around_revision(&self) -> [&[u8]; 2] {
        [&self.json[..self.spliced.start as usize], &self.json[self.spliced.end as usize..]]
    }

    /// This object with another status. The rest, which in a CRD is large, is copied and not parsed.
    pub fn with_status(&self, status: &Value) -> Record {
        let Some(old) = json::members(&self.json).find(|member| member.key == b"status") else {
            let mut object = self.value();
            object.set("status", status);
            return Record::new(&object);
        };
        // Keys are in order, so the status is behind the resourceVersion.
        let (splice, end) = (self.spliced.start as usize, old.span.end);
        let between = &self.json[self.spliced.end as usize..end - old.value.len()];
        Record::from_parts(&[&self.json[..splice], between, &json::to_vec(status), &self.json[end..]], splice, 0)
    }

    /// The same content at another revision.
    pub(crate) fn at(&self, revision: Revision) -> Self {
        Self::new(self.key.clone(), self.record(), revision)
    }

    pub(crate) fn record(&self) -> Record {
        Record::from_parts(&self.around_revision(), self.spliced.start as usize, self.stable())
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.key, self.revision)
    }
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;
    use crate::record::seal;

    fn key() -> Key {
        Key::new("foos.example.com", "default", "a")
    }

    #[test]
    fn the_revision_is_spliced_in_key_order() {
        for mut value in [
            value!({}),
            value!({"spec": {"metadata": {}}}),
            value!({"metadata": {"uid": "u"}}),
            value!({"kind": "{", "metadata": {"name": "a"}}),
            value!({"kind": "Foo", "metadata": {"labels": {}, "resourceVersion": "3", "uid": "u"}, "spec": 1}),
        ] {
            let record = Record::new(&value);
            let object = Object::new(key(), record.clone(), 7).at(u64::MAX);
            value.metadata_mut().set("resourceVersion", u64::MAX.to_string());
            assert_eq!(object.as_json(), json::to_vec(&value));
            assert!(record.same_as(&object));
            value.set("status", 1);
            assert!(!Record::new(&value).same_as(&object));
        }
    }

    #[test]
    fn a_status_is_replaced_or_added() {
        for mut value in [value!({"metadata": {"name": "a"}, "status": {"old": 1}, "z": 2}), value!({"metadata": {}})] {
            let record = Object::new(key(), Record::new(&value), 7).with_status(&value!({"new": true}));
            value.set("status", value!({"new": true}));
            value.metadata_mut().set("resourceVersion", "8");
            assert_eq!(Object::new(key(), record, 8).as_json(), json::to_vec(&value));
        }
    }

    #[test]
    fn revision_zero_has_no_resource_version() {
        let object = Object::new(key(), Record::new(&value!({"metadata": {"resourceVersion": "3"}})), 0);
        assert_eq!(object.as_json(), br#"{"metadata":{}}"#);
    }

    #[test]
    fn a_sealed_record_reads_back_and_any_changed_byte_is_noticed() {
        let owner = value!({"apiVersion": "v1", "kind": "K", "name": "n", "uid": "o", "blockOwnerDeletion": true});
        let metadata = value!({"uid": "u", "labels": {"a": "b"}, "finalizers": ["f"], "ownerReferences": [owner]});
        let object = Object::new(key(), Record::new(&value!({"metadata": metadata})).stable_under(9), 5);
        let mut sealed = Vec::new();
        seal(&object, &mut sealed);
        let read = Object::new(key(), Record::unseal(&key(), &sealed).unwrap(), 5);
        assert_eq!((read.as_json(), read.meta()), (object.as_json(), object.meta()));
        assert!(read.is_stable_under(9) && read.meta().owners[0].block_owner_deletion);
        for index in 0..sealed.len() {
            let mut damaged = sealed.clone();
            damaged[index] ^= 1;
            assert!(Record::unseal(&key(), &damaged).is_err());
            assert!(Record::unseal(&key(), &sealed[..index]).is_err());
        }
    }

    #[test]
    fn only_the_latest_served_forms_are_kept() {
        let object = Object::new(key(), Record::new(&value!({})), 1);
        (1..=4).for_each(|hash| object.cache_served(hash, hash.to_string().into()));
        assert_eq!((object.served(1), object.served(2)), (None, Some("2".into())));
    }
}
