//! A committed write.

use std::sync::Arc;

use crate::{Key, Object, Record, Revision};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}

/// A committed write.
#[derive(Debug)]
pub struct Change {
    pub revision: Revision,
    pub kind: ChangeKind,
    /// The new state. For a deletion, the final state with the deletion's revision.
    pub object: Arc<Object>,
    pub previous: Option<Arc<Object>>,
}

impl Change {
    pub(crate) fn put(object: Arc<Object>, previous: Option<Arc<Object>>) -> Arc<Self> {
        let kind = if previous.is_some() { ChangeKind::Modified } else { ChangeKind::Added };
        Arc::new(Self { revision: object.revision(), kind, object, previous })
    }

    pub(crate) fn deletion(previous: Arc<Object>, last: Option<Record>, revision: Revision) -> Arc<Self> {
        let object = match last {
            Some(record) => Object::new(previous.key().clone(), record, revision),
            None => previous.at(revision),
        };
        Arc::new(Self { revision, kind: ChangeKind::Deleted, object: Arc::new(object), previous: Some(previous) })
    }

    pub(crate) fn key(&self) -> &Key {
        self.object.key()
    }

    /// What the key holds afterwards.
    pub(crate) fn outcome(&self) -> Option<&Arc<Object>> {
        (self.kind != ChangeKind::Deleted).then_some(&self.object)
    }

    /// The memory that only the history keeps alive, until it packs the change.
    pub(crate) fn weight(&self) -> usize {
        const ENTRY: usize = 96;
        let last = if self.kind == ChangeKind::Deleted { self.object.size() } else { 0 };
        ENTRY + self.previous.as_deref().map_or(0, Object::size) + last
    }
}
