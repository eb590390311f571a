//! Structural schemas: pruning, defaulting, validation and ratcheting.
//!
//! Internal to crdplane: no stability is promised.

mod constraints;
mod correlate;
mod defaults;
mod embedded;
mod fields;
pub mod formats;
mod identity;
mod lists;
mod prune;
pub mod rules;
mod schema;
#[cfg(test)]
mod tests;
mod validate;

pub use constraints::Constraints;
pub use correlate::OldItems;
pub use defaults::TooManyDefaults;
pub use formats::is_unrecognised_format;
pub use schema::{Additional, ListType, Rule, Schema, Type, Uses};
