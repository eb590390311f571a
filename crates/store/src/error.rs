use std::path::PathBuf;
use std::sync::Arc;

use crate::{Guard, Object, Revision};

/// What to do about a damaged store.
pub(crate) const RECOVERY: &str = "restore a snapshot to a new place with `crdplane snapshot restore`; \
    `crdplane snapshot save --salvage` makes one of what is left in a data folder";

/// Why the store could not answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("too old resource version: {requested} ({oldest})")]
    Expired { requested: Revision, oldest: Revision },
    #[error("Too large resource version: {requested}, current: {current}")]
    TooNew { requested: Revision, current: Revision },
    /// The disk or the etcd cluster failed. A write that ends so may still take effect.
    #[error("storage is unavailable: {0}")]
    Unavailable(String),
    #[error("storage is damaged: {0}")]
    Damaged(String),
    /// The bytes are whole, but the keyring lacks what reads them.
    #[error("{0}")]
    Undecryptable(String),
    #[error("storage is closed")]
    Closed,
}

/// Why a write was not committed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CommitError {
    #[error("the object already exists")]
    AlreadyExists,
    #[error("the object does not exist")]
    NotFound,
    #[error("the object has been modified")]
    Conflict,
    /// `found` is what the guard's key held.
    #[error("the guard on {} does not hold", guard.key())]
    Guard { guard: Guard, found: Option<Arc<Object>> },
    #[error("etcdserver: request is too large")]
    TooLarge,
    #[error(transparent)]
    Store(#[from] Error),
}

/// Why a store could not be opened. Its data is left as it was.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("{} is in use by another crdplane process", .0.display())]
    InUse(PathBuf),
    #[error("{place} has format {found}, which this crdplane cannot read: use a newer crdplane")]
    NewerFormat { place: String, found: u32 },
    #[error("{place} is damaged or is not a crdplane store ({reason}): {RECOVERY}")]
    Damaged { place: String, reason: String },
    #[error("cannot read {place}: {reason}; name the right file with --encryption-provider-config")]
    Undecryptable { place: String, reason: String },
    #[error("cannot open {place}: {reason}")]
    Unavailable { place: String, reason: String },
    #[error("{0} already holds data, and is never overwritten: name a new place")]
    Occupied(String),
    #[error("{} is a snapshot: make a store from it with `crdplane snapshot restore`", .0.display())]
    IsSnapshot(PathBuf),
    #[error("this crdplane was built without the `etcd` feature")]
    BuiltWithoutEtcd,
}

impl OpenError {
    pub(crate) fn at(place: impl ToString, error: Error) -> Self {
        let place = place.to_string();
        match error {
            Error::Damaged(reason) => Self::Damaged { place, reason },
            Error::Undecryptable(reason) => Self::Undecryptable { place, reason },
            Error::Unavailable(reason) => Self::Unavailable { place, reason },
            other => Self::Unavailable { place, reason: other.to_string() },
        }
    }
}
