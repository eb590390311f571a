//! How admission and conversion reach a webhook.

use std::time::Duration;

use async_trait::async_trait;
use crdplane_object::{Str, Value, go};

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// No Pod runs here, so this is what an add-on's own Service gives.
    #[error(
        "no endpoints available for service {}: crdplane runs no Pods; \
         say where it is with --resolve {namespace}/{name}=HOST:PORT",
        go::quote(name)
    )]
    Unserved { namespace: Str, name: Str },
    #[error("{0}")]
    Configuration(String),
    #[error("Post {}: {why}", go::quote(url))]
    Transport { url: String, why: String },
    /// The webhook answered, but not with a review.
    #[error("{0}")]
    Reply(String),
}

/// A `client_config` is the field of that name in a webhook's configuration or in a CRD.
#[async_trait]
pub trait Webhooks: Send + Sync {
    /// Sends `review`, and returns the answer.
    async fn call(&self, client_config: &Value, review: &Value, timeout: Duration) -> Result<Value, CallError>;

    /// Whether the webhook is behind a Service that leads nowhere.
    fn is_unserved(&self, client_config: &Value) -> bool;
}

/// For work that is done offline.
pub struct NoWebhooks;

#[async_trait]
impl Webhooks for NoWebhooks {
    async fn call(&self, _: &Value, _: &Value, _: Duration) -> Result<Value, CallError> {
        Err(CallError::Configuration("no webhook can be called offline".to_owned()))
    }

    fn is_unserved(&self, _: &Value) -> bool {
        true
    }
}
