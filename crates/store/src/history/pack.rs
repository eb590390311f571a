//! Changes that have been delivered, compressed together.
//!
//! Most of a history is never read again, and the objects of one type are much alike.

use std::sync::Arc;

use bytes::{Buf, BufMut};

use crate::{Change, ChangeKind, Key, Object, Record, Revision};

/// A pack ends once its old or its new states take this much. A list at an old revision may open one for each object.
pub(super) const PACK_BYTES: usize = 32 << 10;

/// A change in a history. All but its objects can be read without unpacking it.
#[derive(Clone)]
pub(crate) enum Entry {
    Whole(Arc<Change>),
    Packed(Arc<Pack>, usize),
}

pub(crate) struct Pack {
    heads: Box<[Head]>,
    objects: Box<[u8]>,
    unpacked_bytes: usize,
}

struct Head {
    key: Key,
    revision: Revision,
    kind: ChangeKind,
    weight: u32,
    json_bytes: u32,
    /// Where its objects begin in the unpacked bytes.
    start: u32,
}

impl Entry {
    pub fn key(&self) -> &Key {
        match self {
            Self::Whole(change) => change.key(),
            Self::Packed(pack, index) => &pack.heads[*index].key,
        }
    }

    pub fn revision(&self) -> Revision {
        match self {
            Self::Whole(change) => change.revision,
            Self::Packed(pack, index) => pack.heads[*index].revision,
        }
    }

    pub fn kind(&self) -> ChangeKind {
        match self {
            Self::Whole(change) => change.kind,
            Self::Packed(pack, index) => pack.heads[*index].kind,
        }
    }

    /// See [`Change::weight`]. Packing does not alter it, so how far a history reaches does not depend on timing.
    pub fn weight(&self) -> usize {
        match self {
            Self::Whole(change) => change.weight(),
            Self::Packed(pack, index) => pack.heads[*index].weight as usize,
        }
    }

    /// The length of the new state.
    pub fn json_bytes(&self) -> usize {
        match self {
            Self::Whole(change) => change.object.as_json().len(),
            Self::Packed(pack, index) => pack.heads[*index].json_bytes as usize,
        }
    }

    pub fn whole(&self) -> Option<&Arc<Change>> {
        if let Self::Whole(change) = self { Some(change) } else { None }
    }
}

impl Pack {
    /// `None` unless it halves the memory. A smaller gain may be none, as a whole change can share an object with these.
    pub fn new(changes: &[Arc<Change>]) -> Option<Arc<Self>> {
        let mut bytes = Vec::new();
        let head = |change: &Arc<Change>| {
            let start = bytes.len() as u32;
            change.previous.iter().chain([&change.object]).for_each(|object| write(object, &mut bytes));
            let (weight, json_bytes) = (change.weight() as u32, change.object.as_json().len() as u32);
            Head { key: change.key().clone(), revision: change.revision, kind: change.kind, weight, json_bytes, start }
        };
        let heads: Box<[_]> = changes.iter().map(head).collect();
        let objects: Box<[_]> = lz4_flex::block::compress(&bytes).as_slice().into();
        let freed: usize = changes.iter().map(|change| change.weight()).sum();
        (size_of_val(&*heads) + objects.len() < freed / 2)
            .then(|| Arc::new(Self { heads, objects, unpacked_bytes: bytes.len() }))
    }
}

/// Makes changes whole again. It keeps the latest pack open, since a watcher reads them in order.
#[derive(Default)]
pub(crate) struct Unpacker(Option<(Arc<Pack>, Vec<u8>)>);

impl Unpacker {
    pub fn change(&mut self, entry: Entry) -> Arc<Change> {
        let (pack, index) = match entry {
            Entry::Whole(change) => return change,
            Entry::Packed(pack, index) => (pack, index),
        };
        self.0.take_if(|(open, _)| !Arc::ptr_eq(open, &pack));
        let (pack, bytes) = self.0.get_or_insert_with(|| {
            let bytes = lz4_flex::block::decompress(&pack.objects, pack.unpacked_bytes);
            (pack, bytes.expect("a pack never leaves the memory of the process that made it"))
        });
        let Head { ref key, revision, kind, start, .. } = pack.heads[index];
        let mut rest = &bytes[start as usize..];
        let previous = (kind != ChangeKind::Added).then(|| read(key, &mut rest));
        Arc::new(Change { revision, kind, object: read(key, &mut rest), previous })
    }
}

fn write(object: &Object, out: &mut Vec<u8>) {
    let [before, after] = object.around_revision();
    out.put_u64(object.revision());
    out.put_u64(object.stable());
    out.put_u32(before.len() as u32);
    out.put_u32((before.len() + after.len()) as u32);
    out.put_slice(before);
    out.put_slice(after);
}

fn read(key: &Key, bytes: &mut &[u8]) -> Arc<Object> {
    let (revision, stable) = (bytes.get_u64(), bytes.get_u64());
    let (splice, length) = (bytes.get_u32() as usize, bytes.get_u32() as usize);
    let record = Record::from_parts(&[&bytes[..length]], splice, stable);
    bytes.advance(length);
    Arc::new(Object::new(key.clone(), record, revision))
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;

    fn update(text: impl Fn() -> String) -> [Arc<Change>; 1] {
        let record = || Record::new(&value!({"data": text()})).stable_under(7);
        let [previous, object] = [1, 2].map(|at| Arc::new(Object::new(Key::new("secrets", "n", "a"), record(), at)));
        [Change::put(object, Some(previous))]
    }

    #[test]
    fn what_does_not_shrink_stays_whole() {
        fastrand::seed(1);
        assert!(Pack::new(&update(|| (0..5000).map(|_| fastrand::alphanumeric()).collect())).is_none());
    }

    #[test]
    fn an_unpacked_object_is_still_known_to_be_stable() {
        let pack = Pack::new(&update(|| "x".repeat(5000))).unwrap();
        assert!(Unpacker::default().change(Entry::Packed(pack, 0)).object.is_stable_under(7));
    }
}
