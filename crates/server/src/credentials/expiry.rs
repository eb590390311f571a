//! Forgets a credential once no replica can still accept it.

use std::sync::Arc;
use std::time::Duration;

use crdplane_cluster::resources::CREDENTIALS;
use crdplane_cluster::{Cluster, store_failure};
use crdplane_controllers::{Controller, Next, Queue};
use crdplane_object::{ApiError, time};
use crdplane_store::{Change, ChangeKind, CommitError, Key, Write};

/// Far more than the clocks of replicas differ.
const GRACE_SECONDS: i64 = 3600;

pub struct Expiry(pub Arc<Cluster>);

impl Controller for Expiry {
    type Key = Key;
    const NAME: &'static str = "credential expiry";

    fn observe(&self, change: &Change, queue: &Queue<Key>) {
        let key = change.object.key();
        match change.kind {
            _ if key.resource != CREDENTIALS => {}
            ChangeKind::Deleted => queue.forget(key),
            _ => queue.add(key.clone()),
        }
    }

    async fn load(&self, queue: &Queue<Key>) -> Result<(), ApiError> {
        for entry in self.0.store.list(CREDENTIALS, None, None, None).await.map_err(store_failure)? {
            queue.add(entry.key().clone());
        }
        Ok(())
    }

    async fn reconcile(&self, key: Key) -> Result<Next, ApiError> {
        let Some(entry) = self.0.store.cached(&key) else { return Ok(Next::OnChange) };
        let Some(expires) = time::parse(entry.value()["expires"].text()) else { return Ok(Next::OnChange) };
        if let Ok(left @ 1..) = u64::try_from(expires.as_second() + GRACE_SECONDS - self.0.clock.now().as_second()) {
            return Ok(Next::After(Duration::from_secs(left)));
        }
        match self.0.store.commit(Write::delete(key, entry.revision())).await {
            Err(CommitError::Store(error)) => Err(store_failure(error)),
            _ => Ok(Next::OnChange),
        }
    }
}
