//! Kubernetes' protobuf encoding. An object in it means what the same object does in JSON.

mod read;
pub mod wire;
mod write;

pub use read::{ProtobufError, decode_protobuf};
pub use write::{encode_protobuf, encode_protobuf_item, encode_protobuf_list};

/// What a body starts with.
const PREFIX: &[u8] = b"k8s\0";
