//! An object on its way into the store, and the bytes that rest there.

use std::cell::RefCell;

use crdplane_object::{Map, Str, Value, json};

use crate::{Error, Key, Object};

/// The first byte of a record.
const FORMAT: u8 = 1;
/// The format and the checksum.
pub(crate) const HEAD_BYTES: usize = 5;

/// The most that splicing in a resourceVersion adds.
const SPLICE_ROOM: usize = r#","resourceVersion":"18446744073709551615""#.len();

/// A thread keeps its encoding buffer up to this size.
const SCRATCH_LIMIT: usize = 64 << 10;

/// An encoded object that has no revision yet.
#[derive(Clone, Debug)]
pub struct Record {
    pub(crate) json: Vec<u8>,
    /// Where the resourceVersion belongs in `json`.
    pub(crate) splice: usize,
    pub(crate) stable: u64,
}

impl Record {
    /// Encodes `object` without its resourceVersion.
    pub fn new(object: &Value) -> Self {
        thread_local!(static SCRATCH: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.clear();
            let splice = encode(object, scratch);
            let record = Self::from_parts(&[scratch], splice, 0);
            if scratch.capacity() > SCRATCH_LIMIT {
                *scratch = Vec::new();
            }
            record
        })
    }

    /// [`Self::new`] for an object that is encoded already, after `edit` has had its metadata. The rest is only copied,
    /// so it must be as [`json::write`] wrote it. `None` if there is no metadata.
    pub fn from_encoded(json: &[u8], edit: impl FnOnce(&mut Value)) -> Option<Self> {
        let member = json::members(json).find(|member| member.key == b"metadata")?;
        let (mut metadata, end) = (json::parse(member.value).ok()?, member.span.end);
        edit(&mut metadata);
        let mut head = json[..end - member.value.len()].to_vec();
        let splice = encode_metadata(&metadata, &mut head);
        Some(Self::from_parts(&[&head, &json[end..]], splice, 0))
    }

    pub(crate) fn from_parts(parts: &[&[u8]], splice: usize, stable: u64) -> Self {
        let mut json = Vec::with_capacity(parts.iter().map(|part| part.len()).sum::<usize>() + SPLICE_ROOM);
        parts.iter().for_each(|part| json.extend_from_slice(part));
        Self { json, splice, stable }
    }

    /// The size of the stored JSON.
    #[expect(clippy::len_without_is_empty, reason = "a record is never empty")]
    pub fn len(&self) -> usize {
        self.json.len()
    }

    /// Marks, durably, that reading this record under the schema `hash` changes nothing.
    #[must_use]
    pub fn stable_under(self, hash: u64) -> Self {
        Self { stable: hash, ..self }
    }

    /// Whether storing this record over `object` would change nothing but the revision.
    pub fn same_as(&self, object: &Object) -> bool {
        let (before, after) = self.json.split_at(self.splice);
        [before, after] == object.around_revision()
    }

    /// Reads what [`seal`] wrote.
    pub(crate) fn unseal(key: &Key, sealed: &[u8]) -> Result<Self, Error> {
        let read = || {
            let (splice, rest) = unframe(FORMAT, key, sealed)?.split_first_chunk()?;
            let (stable, json) = rest.split_first_chunk()?;
            let splice = u32::from_le_bytes(*splice) as usize;
            (splice < json.len()).then(|| Self::from_parts(&[json], splice, u64::from_le_bytes(*stable)))
        };
        read().ok_or_else(|| Error::Damaged(format!("the record of {key} fails its checksum")))
    }
}

/// Replaces `out` by the unencrypted record of `object`.
pub(crate) fn seal(object: &Object, out: &mut Vec<u8>) {
    let [before, after] = object.around_revision();
    let (splice, stable) = ((before.len() as u32).to_le_bytes(), object.stable().to_le_bytes());
    frame(FORMAT, object.key(), &[&splice, &stable, before, after], out);
}

/// Replaces `out` by `parts`, behind their format and checksum.
pub(crate) fn frame(format: u8, key: &Key, parts: &[&[u8]], out: &mut Vec<u8>) {
    out.clear();
    out.extend_from_slice(&[format, 0, 0, 0, 0]);
    for part in parts {
        out.extend_from_slice(part);
    }
    let sum = checksum(key, &out[HEAD_BYTES..]);
    out[1..HEAD_BYTES].copy_from_slice(&sum.to_le_bytes());
}

/// What [`frame`] was given, if `framed` is whole and has this format.
pub(crate) fn unframe<'a>(format: u8, key: &Key, framed: &'a [u8]) -> Option<&'a [u8]> {
    let (sum, body) = framed.strip_prefix(&[format])?.split_first_chunk()?;
    (u32::from_le_bytes(*sum) == checksum(key, body)).then_some(body)
}

fn checksum(key: &Key, bytes: &[u8]) -> u32 {
    let mut sum = crc32fast::Hasher::new();
    for part in [key.resource.as_bytes(), key.namespace.as_bytes(), key.name.as_bytes(), bytes] {
        sum.update(part);
    }
    sum.finalize()
}

/// Writes `object`, which gains empty metadata if it has none. Returns where the resourceVersion belongs.
fn encode(object: &Value, out: &mut Vec<u8>) -> usize {
    let (before, after) = around(object, "metadata");
    out.push(b'{');
    write_entries(before, out);
    write_key("metadata", out);
    let splice = encode_metadata(object.metadata(), out);
    write_entries(after, out);
    out.push(b'}');
    splice
}

fn encode_metadata(metadata: &Value, out: &mut Vec<u8>) -> usize {
    let (early, late) = around(metadata, "resourceVersion");
    out.push(b'{');
    write_entries(early, out);
    let splice = out.len();
    write_entries(late, out);
    out.push(b'}');
    splice
}

type Entries<'a> = &'a [(Str, Value)];

/// The entries that sort before and after `key`.
fn around<'a>(map: &'a Value, key: &str) -> (Entries<'a>, Entries<'a>) {
    let entries = map.as_map().map_or(&[][..], Map::as_slice);
    let (before, rest) = entries.split_at(entries.partition_point(|(held, _)| held.as_str() < key));
    match rest {
        [(first, _), after @ ..] if first == key => (before, after),
        _ => (before, rest),
    }
}

fn write_entries(entries: Entries, out: &mut Vec<u8>) {
    for (key, value) in entries {
        write_key(key, out);
        json::write(value, out);
    }
}

fn write_key(key: &str, out: &mut Vec<u8>) {
    if out.last() != Some(&b'{') {
        out.push(b',');
    }
    json::write_string(key, out);
    out.push(b':');
}
