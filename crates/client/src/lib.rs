//! A Kubernetes client that reaches a cluster wherever kubectl does, for the commands and the operators alike.
//!
//! Internal to crdplane: no stability is promised.

mod first_version;
mod plugin;
mod proxy;
mod session;
mod target;

pub use session::connect;
pub use target::Target;

/// Why there is no client. It never quotes a credential.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the kubeconfig: {0}")]
    Kubeconfig(String),
    #[error("the proxy's address is not a URL")]
    Proxy,
    #[error("the credential plugin {program} {why}")]
    Plugin { program: String, why: String },
    #[error("cannot use the kubeconfig: {0}")]
    Client(#[from] kube::Error),
}
