//! A custom or built-in kind as one [`Resource`], and the rules that a write must pass.
//!
//! Nothing here touches a network, a disk or a runtime, so the server and the offline commands give one verdict.
//! Internal to crdplane: no stability is promised.

pub mod custom;
mod decode;
pub mod definition;
pub mod deletion;
mod fault_order;
pub mod jsonpath;
mod kind;
mod resource;
pub mod scale;
mod shape;
mod unstored;
mod write;

pub use decode::{FieldValidation, Undecodable};
pub use kind::{Column, DecodeError, Decoded, Kind, Part, Traits};
pub use resource::{Resource, ScalePaths, Subresource, Verb, Verbs};
pub use shape::Shape;
pub use unstored::body_of_kind;
pub use write::{forget_system_fields, remove_repeated_owners};
