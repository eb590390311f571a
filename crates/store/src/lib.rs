//! Revisions, watches and the memory, SQLite and etcd back ends.
//!
//! Every read is answered from one in-memory cache. A back end only decides the order of writes, makes them durable
//! and then hands them to the cache. Internal to crdplane: no stability is promised.

pub mod backup;
mod cache;
mod change;
mod encryption;
mod error;
#[cfg(feature = "etcd")]
mod etcd;
mod etcd_config;
mod folder;
mod history;
mod index;
mod key;
mod list;
mod meta;
mod object;
mod pace;
mod record;
mod sqlite;
mod store;
mod topic;
mod watch;
mod write;

pub use change::{Change, ChangeKind};
pub use encryption::{Algorithm, EncryptionKey, Keyring, Provider};
pub use error::{CommitError, Error, OpenError};
pub use etcd_config::EtcdConfig;
pub use folder::prepare_data_folder;
pub use history::HistoryLimits;
pub use key::Key;
pub use list::Snapshot;
pub use meta::{Labels, Meta, Owner};
pub use object::Object;
pub use record::Record;
pub use sqlite::Durability;
pub use store::Store;
pub use topic::{ReadProperty, Topic};
pub use watch::Watcher;
pub use write::{Expect, Guard, Op, Write};

/// A position in the one order of all writes. Clients see it as a `resourceVersion`.
pub type Revision = u64;

/// The format of the SQLite files that are written. Records and the keys in etcd have numbers of their own.
pub const FORMAT: u8 = 2;

/// The revision of an empty store. Zero means "any" to clients.
const FIRST_REVISION: Revision = 1;
