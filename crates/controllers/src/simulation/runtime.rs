//! What the simulation needs from outside: credentials, and something that really runs containers.

use std::fmt::Debug;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, Value};
use crdplane_store::Key;
use futures_util::stream::BoxStream;

/// The reason for the end of a container whose program was built again.
pub const REBUILT: &str = "Rebuilt";

/// How a Pod reaches the server, and proves who it is.
#[async_trait]
pub trait Credentials: Send + Sync {
    fn address(&self) -> SocketAddr;

    /// What a client must trust, as PEM.
    fn authority(&self) -> &str;

    /// A token of a service account, for the `spec` of a TokenRequest.
    async fn token(&self, namespace: &str, account: &str, spec: Value) -> Result<String, ApiError>;
}

/// Has the kubelet look at the Pod again.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

pub struct File {
    /// From the root of its volume.
    pub path: String,
    pub content: Vec<u8>,
    /// A token is new at each look, so the first one is kept.
    pub is_token: bool,
}

pub enum Volume {
    /// Read-only, and kept up to date.
    Files(Vec<File>),
    /// Empty at first, and writable.
    Scratch,
    /// Of this type, which is not mounted.
    Unsupported(String),
}

/// A container that is due to run.
pub struct Launch<'a> {
    /// With its address in its status.
    pub pod: &'a Value,
    pub container: &'a Value,
    /// `Always`, `OnFailure` or `Never`.
    pub restart_policy: &'a str,
    /// All but the first word of `command`, and then `args`, with `$(VARIABLES)` expanded.
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    /// All those of the Pod, by name.
    pub volumes: &'a [(String, Volume)],
    pub server: SocketAddr,
    pub wake: Wake,
}

#[derive(Clone)]
pub struct LogLine {
    pub time: Timestamp,
    /// With its line break, if it had one.
    pub text: Arc<[u8]>,
}

/// Runs the containers that it has a program for. No method waits.
pub trait Runtime: Debug + Send + Sync {
    fn runs(&self, container: &Value) -> bool;

    /// Starts the container unless that was done, updates the Pod's volumes, and returns the container's status.
    fn ensure(&self, launch: Launch<'_>) -> Value;

    /// The status of a container that was started.
    fn status(&self, pod: &Value, container: &str) -> Option<Value>;

    /// Asks the Pod's processes to end, and kills them after `grace`. Returns whether all have ended.
    fn stop(&self, pod: &Value, grace: Duration) -> bool;

    /// Ends and forgets whatever ran for a Pod that is gone.
    fn remove(&self, pod: &Key);

    /// What the container's current or previous run has written, and then what it goes on to write.
    fn log(&self, pod: &Value, container: &str, previous: bool) -> Option<(Vec<LogLine>, BoxStream<'static, LogLine>)>;

    /// Where this machine reaches a port of the Pod with this address: on that address, or on the Pod's own loopback.
    fn reach(&self, pod_address: &str, port: u16, on_loopback: bool) -> Option<SocketAddr>;
}
