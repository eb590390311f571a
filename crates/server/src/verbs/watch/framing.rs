//! How events are written into a watch's stream.

use crdplane_facts::{encode_protobuf, wire};
use crdplane_object::{ApiError, json};

use crate::http::media::{Encoding, STREAMS, not_acceptable};
use crate::http::reply::JSON;

#[derive(Clone, Copy)]
pub struct Framing {
    is_protobuf: bool,
    /// Each event is then a message of its own, which needs no length.
    is_websocket: bool,
}

impl Framing {
    pub fn new(encoding: Encoding, is_websocket: bool) -> Result<Self, ApiError> {
        if encoding == Encoding::Yaml {
            return Err(not_acceptable(format!("only the following media types are accepted: {STREAMS}")));
        }
        Ok(Self { is_protobuf: encoding == Encoding::Protobuf, is_websocket })
    }

    pub const fn content_type(self) -> &'static str {
        if self.is_protobuf { "application/vnd.kubernetes.protobuf;stream=watch" } else { JSON }
    }

    /// Whether one piece of the stream may hold several events.
    pub const fn joins_events(self) -> bool {
        !self.is_websocket
    }

    /// `object` is JSON that the server wrote.
    pub fn write(self, event_type: &str, object: &[u8], out: &mut Vec<u8>) {
        if !self.is_protobuf {
            let parts = [br#"{"type":""#, event_type.as_bytes(), br#"","object":"#, object, b"}\n"];
            out.reserve(parts.iter().map(|part| part.len()).sum());
            return parts.into_iter().for_each(|part| out.extend_from_slice(part));
        }
        let (mut event, encoded) = (Vec::new(), json::parse(object).ok().and_then(|object| encode_protobuf(&object)));
        wire::bytes(1, event_type.as_bytes(), &mut event);
        wire::nested(2, &mut event, |raw| wire::bytes(1, encoded.as_deref().unwrap_or(object), raw));
        if !self.is_websocket {
            out.extend((event.len() as u32).to_be_bytes());
        }
        out.append(&mut event);
    }
}
