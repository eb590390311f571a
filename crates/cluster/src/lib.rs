//! The state of a cluster, how its objects are read, and the one sequence by which they are written.
//!
//! Each of these uses only what stands before it: a [`Cluster`] holds the state; a [`Call`] is one operation on it, and
//! reads; the [`Pipeline`] writes, asking an [`Admission`] and a kind's [`Hook`] on its way. Nothing here knows HTTP.
//! Internal to crdplane: no stability is promised.

pub mod access;
mod admission;
mod call;
mod cluster;
pub mod convert;
mod failure;
pub mod faults;
mod hook;
pub mod journal;
pub mod kinds;
mod notes;
pub mod options;
mod pipeline;
pub mod registry;
pub mod resources;
mod selection;
pub mod served;
mod webhooks;

pub use admission::{Admission, AdmitAll, Operation};
pub use call::{Call, Edit, Origin, PatchType, list};
pub use cluster::Cluster;
pub use failure::{contain_panic, store_failure};
pub use hook::{Committed, Hook};
pub use notes::{Annotation, Notes};
pub use pipeline::{DEFAULT_MAX_OBJECT_BYTES, Deleted, MAX_REQUEST_BYTES, Pipeline, Written, too_large};
pub use selection::Selection;
pub use webhooks::{CallError, NoWebhooks, Webhooks};
