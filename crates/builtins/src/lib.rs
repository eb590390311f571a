//! Kubernetes' built-in kinds as [`Resource`](crdplane_resource::Resource)s: defaults, validation and table columns.
//!
//! `catalog` lists the kinds. One that has rules beyond its schema has a [`rules::Rules`] under `kinds`.
//! Whatever needs other objects, such as allocating addresses, is the server's.
//! Internal to crdplane: no stability is promised.

mod address;
mod builtin;
mod catalog;
mod check;
mod declared;
mod defaults;
pub mod expressions;
mod gates;
mod kinds;
mod pod;
mod rules;
mod spelling;
mod tables;

pub use address::parse as parse_ip;
pub use catalog::{find, is_review, resources};
pub use kinds::service::families::settle as settle_ip_families;
pub use pod::resources::total_of_pod;
