//! Kubernetes' built-in types as data: their fields, and what Go's decoders make of JSON and protobuf.
//!
//! `tools/facts` generates the table. A type is read from it on first use.
//! Internal to crdplane: no stability is promised.

mod error;
mod message;
mod normalise;
mod protobuf;
mod scalar;
mod table;

pub use error::TypeError;
pub use message::{Field, ListType, MapType, Message, Type};
pub use normalise::{normalise, normalise_sparing, take_misfits};
pub use protobuf::{ProtobufError, decode_protobuf, encode_protobuf, encode_protobuf_item, encode_protobuf_list, wire};
pub use table::{api_versions, find, message, messages, object_meta};
