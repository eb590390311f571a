//! How a Pod goes, and what can be asked of it beside the usual verbs.

pub mod binding;
pub mod eviction;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use crdplane_object::{ApiError, Value, value};
use crdplane_store::{Error, Object, Write};

use crate::call::Call;
use crate::hook::{Committed, Hook};
use crate::resources::PODS;

/// In Kubernetes a Pod that goes at once is still terminating for the time of one etcd write. Controllers that read
/// from an informer's cache rely on finding it so.
const SEEN_TERMINATING: Duration = Duration::from_millis(10);

pub(super) struct Removal;

#[async_trait]
impl Hook for Removal {
    fn resources(&self) -> &'static [&'static str] {
        &[PODS]
    }

    async fn remove_marked(&self, call: &Call<'_>, marked: &Arc<Object>) -> Committed {
        let (store, removal) = (call.cluster.store.clone(), Write::delete(marked.key().clone(), marked.revision()));
        if !store.is_watched(marked.key()) {
            return store.commit(removal).await;
        }
        // In a task of its own, since a request can end at any wait and nothing else would remove the Pod.
        let delayed = tokio::spawn(async move {
            tokio::time::sleep(SEEN_TERMINATING).await;
            store.commit(removal).await
        });
        delayed.await.map_err(|_| Error::Closed)?
    }
}

fn success() -> Value {
    value!({"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Success", "code": 201})
}

fn check_name(call: &Call<'_>, body: &Value, kind: &str) -> Result<(), ApiError> {
    if call.subresource.is_empty() || body.name() == call.name {
        return Ok(());
    }
    Err(ApiError::bad_request(format!("name in URL does not match name in {kind} object")))
}
