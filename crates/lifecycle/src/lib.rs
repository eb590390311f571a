//! CRD lifecycle tools for any cluster.
//!
//! Internal to crdplane: no stability is promised.

pub mod backup;
mod bundle;
mod cluster;
mod crd;
pub mod credentials;
pub mod diff;
pub mod doctor;
mod error;
mod handover;
mod helm;
mod hidden;
pub mod identity;
pub mod install;
pub mod list;
mod managers;
pub mod migrate;
pub mod mirror;
mod policy;
pub mod protect;
pub mod text;
pub mod trace;

pub use bundle::Bundle;
pub use cluster::{ApiType, Cluster, Discovery};
pub use crd::Crd;
pub use crdplane_client::Target;
pub use error::{Error, Result};

/// How many requests are in flight at once.
const CONCURRENCY: usize = 16;
