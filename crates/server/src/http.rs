//! HTTP: connections, and the parts of requests and replies that know nothing of kinds.

pub mod body;
pub mod listen;
pub mod media;
pub mod query;
pub mod reply;
pub mod request;
pub mod route;
mod stall;
pub mod tls;
pub mod websocket;
