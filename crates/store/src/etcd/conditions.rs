//! The comparisons under which a write commits.

use std::collections::BTreeMap;

use super::Progress;
use super::space::Space;
use super::wire::{Compare, Range};
use crate::{Key, Revision};

/// Half of the 128 that etcd allows in a transaction unless it is told otherwise.
const MOST_SINGLE_KEYS: usize = 64;

/// Comparisons that hold only if each key still has the revision that was `read`, zero for none, once the cache `had`
/// come that far.
///
/// Too many keys are compared as one range for each type. That also fails if a key between them was written, or any
/// object of the type deleted, and the write is then tried again.
pub fn unchanged(space: &Space, read: &[(Key, Revision)], had: Progress) -> Vec<Compare> {
    let single =
        |(key, revision): &(Key, Revision)| Compare::written_at(space.path(key), space.etcd_revision(*revision));
    if read.len() <= MOST_SINGLE_KEYS {
        return read.iter().map(single).collect();
    }
    let mut by_type = BTreeMap::<_, Vec<_>>::new();
    read.iter().for_each(|entry| by_type.entry(entry.0.resource.as_str()).or_default().push(entry));
    // A deletion in an etcd that is out of space shows only in this key.
    let mut when = vec![Compare::written_at(space.head_current(), had.position.current)];
    for (resource, entries) in by_type {
        let mut paths: Vec<_> = entries.iter().map(|(key, _)| space.path(key)).collect();
        paths.sort_unstable();
        if let [first, _, .., last] = &paths[..] {
            let ranges = [Range::through(first.clone(), last), Range::of(space.last_deletion(resource))];
            when.extend(ranges.map(|range| Compare::unwritten_since(range, space.etcd_revision(had.revision))));
        } else {
            when.extend(entries.into_iter().map(single));
        }
    }
    when
}
