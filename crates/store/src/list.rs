use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::history::{Entry, Unpacker};
use crate::index::{Index, Run};
use crate::key::cmp_segments;
use crate::{ChangeKind, Key, Object, Revision};

/// The objects of one type at one revision, in key order. `len()` is how many remain.
pub struct Snapshot {
    revision: Revision,
    remaining: usize,
    current: Run,
    /// The first later change to each key, last key first: it tells what the key held at `revision`.
    undo: Vec<Entry>,
    unpacker: Unpacker,
}

impl Snapshot {
    /// What `index` held before the changes in `since`.
    pub(crate) fn new<'a>(
        index: &Index,
        revision: Revision,
        since: impl Iterator<Item = &'a Entry>,
        namespace: Option<&str>,
        after: Option<&Key>,
    ) -> Self {
        let side = |key: &Key| namespace.map(|namespace| cmp_segments(&key.namespace, namespace));
        let before = |key: &Key| {
            side(key).is_some_and(|side| side.is_lt()) || after.is_some_and(|after| key.cmp_within_type(after).is_le())
        };
        let beyond = |key: &Key| side(key).is_some_and(|side| side.is_gt());
        let current = index.range(before, beyond);
        let mut remaining = current.len();
        let mut first_changes = BTreeMap::new();
        for change in since.filter(|change| !before(change.key()) && !beyond(change.key())) {
            first_changes.entry(change.key()).or_insert(change);
            remaining = match change.kind() {
                ChangeKind::Added => remaining.wrapping_sub(1),
                ChangeKind::Modified => remaining,
                ChangeKind::Deleted => remaining.wrapping_add(1),
            };
        }
        let undo = first_changes.into_values().rev().cloned().collect();
        Self { revision, remaining, current, undo, unpacker: Unpacker::default() }
    }

    pub(crate) fn empty(revision: Revision) -> Self {
        Self { revision, remaining: 0, current: Run::default(), undo: Vec::new(), unpacker: Unpacker::default() }
    }

    pub const fn revision(&self) -> Revision {
        self.revision
    }
}

impl Iterator for Snapshot {
    type Item = Arc<Object>;

    fn next(&mut self) -> Option<Arc<Object>> {
        let object = loop {
            let Some(change) = self.undo.last() else { break self.current.pop()? };
            match self.current.peek().map(|current| current.key().cmp_within_type(change.key())) {
                Some(order) if order.is_lt() => break self.current.pop()?,
                Some(order) if order.is_eq() => drop(self.current.pop()),
                _ => {}
            }
            let replacing = self.undo.pop().filter(|change| change.kind() != ChangeKind::Added);
            if let Some(previous) = replacing.and_then(|change| self.unpacker.change(change).previous.clone()) {
                break previous;
            }
        };
        self.remaining -= 1;
        Some(object)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl ExactSizeIterator for Snapshot {}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} objects at revision {}", self.remaining, self.revision)
    }
}
