//! JSON, merge and strategic patches, and field ownership.
//!
//! The crate knows no schema: callers describe their objects through [`Type`].
//!
//! - [`json_patch`], [`merge_patch`] and [`strategic_patch`] turn an object and a request body into a new object.
//! - [`Writer`] keeps `metadata.managedFields` up to date, and performs server-side apply.
//! - [`ScaleOwners`] carries ownership between an object and its Scale.
//!
//! Internal to crdplane: no stability is promised.

mod body;
mod configuration;
mod fields;
mod json_patch;
mod merge_patch;
mod owners;
mod strategic;
mod types;

pub use body::Patched;
pub use configuration::merge_configuration;
pub use json_patch::{MAX_COPIED_BYTES, MAX_OPERATIONS, json_patch};
pub use merge_patch::merge_patch;
pub use owners::{
    Applied, Converted, Converter, Ignored, ScaleOwners, SingleVersion, Writer, describe, keep_times_if_unchanged,
    restore_corrupt_managers,
};
pub use strategic::strategic_patch;
pub use types::{Field, Form, Scalar, Strategy, Type};
