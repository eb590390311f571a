//! The vocabulary that every other crate shares: values, their encodings, and errors.
//!
//! Internal to crdplane: no stability is promised.

pub mod deadline;
pub mod delta;
mod encoding;
mod field;
pub mod formats;
pub mod go;
mod ids;
pub mod ip;
pub mod json;
pub mod manifests;
mod map;
mod meta;
pub mod metadata;
pub mod names;
pub mod quantity;
pub mod release;
pub mod selector;
mod status;
pub mod text;
pub mod time;
pub mod url;
mod value;
mod version;
pub mod yaml;

pub use field::{FieldError, FieldErrorKind, FieldErrors, MAX_REPORT_BYTES, Path};
pub use ids::{Ids, new_uid};
pub use map::{Map, compare_keys};
pub use meta::{api_version, split_api_version};
pub use release::{Gate, PerRelease, Release};
pub use status::{ApiError, Cause, Details, Failure, Qualified};
pub use value::{Str, Value};
pub use version::compare_versions;
