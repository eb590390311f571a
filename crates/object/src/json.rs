//! JSON as Kubernetes reads and writes it.
//!
//! The reader is our own because clients see its habits: Go's error messages, duplicate keys reported by path,
//! broken UTF-8 replaced and not refused, and integers kept apart from floats.

mod members;
mod read;
mod serde;
mod write;

pub use members::{Member, items, members, value_start};
pub use read::{Error, MAX_DEPTH, parse, parse_noting_duplicates, parse_prefix};
pub use write::{to_pretty_vec, to_vec, write, write_string};
