//! Lets a deleted claim, volume or volume attributes class go once nothing uses it.

use std::sync::Arc;

use crdplane_cluster::Pipeline;
use crdplane_cluster::resources::{CLAIMS, PODS, PROTECTED, VOLUMES, protection_finalizer};
use crdplane_object::{ApiError, Value};
use crdplane_store::{Change, ChangeKind, Key, Object};
use foldhash::HashSet;
use parking_lot::Mutex;

use crate::client::Client;
use crate::queue::Queue;
use crate::runner::{Controller, Next};

/// The finalizer that holds up this object's deletion.
fn holder(object: &Object) -> Option<&'static str> {
    protection_finalizer(&object.key().resource)
        .filter(|it| object.meta().deleting && object.meta().finalizers.iter().any(|name| name == it))
}

pub struct Protection {
    client: Client,
    /// The objects whose deletion is held up.
    waiting: Mutex<HashSet<Key>>,
}

impl Protection {
    pub fn new(pipeline: &Arc<Pipeline>) -> Self {
        Self { client: Client::controller_manager(pipeline), waiting: Mutex::default() }
    }
}

impl Controller for Protection {
    type Key = Key;
    const NAME: &'static str = "storage protection";

    fn observe(&self, change: &Change, queue: &Queue<Key>) {
        let key = change.object.key();
        if key.resource != PODS && protection_finalizer(&key.resource).is_none() {
            return;
        }
        let mut waiting = self.waiting.lock();
        if change.kind != ChangeKind::Deleted && holder(&change.object).is_some() {
            waiting.insert(key.clone());
            queue.add(key.clone());
        } else {
            waiting.remove(key);
            queue.forget(key);
        }
        let may_be_freed = |other: &&Key| match &*other.resource {
            CLAIMS => key.resource == PODS && key.namespace == other.namespace,
            VOLUMES => false,
            _ => key.resource != PODS,
        };
        waiting.iter().filter(may_be_freed).for_each(|other| queue.add(other.clone()));
    }

    async fn load(&self, queue: &Queue<Key>) -> Result<(), ApiError> {
        for (resource, _) in PROTECTED {
            for object in self.client.store().cached_list(resource, None).filter(|object| holder(object).is_some()) {
                self.waiting.lock().insert(object.key().clone());
                queue.add(object.key().clone());
            }
        }
        Ok(())
    }

    async fn reconcile(&self, key: Key) -> Result<Next, ApiError> {
        let Some(object) = self.client.get(&key).await? else { return Ok(Next::OnChange) };
        let (Some(finalizer), store) = (holder(&object), self.client.store()) else { return Ok(Next::OnChange) };
        let is_in_use = match &*key.resource {
            CLAIMS => store.cached_list(PODS, Some(&key.namespace)).any(|pod| mounts(&pod.value(), &key.name)),
            VOLUMES => object.value()["status"]["phase"] == "Bound",
            _ => ([CLAIMS, VOLUMES].into_iter().flat_map(|resource| store.cached_list(resource, None)))
                .any(|user| user.value()["spec"]["volumeAttributesClassName"] == *key.name),
        };
        if !is_in_use {
            self.client.remove_finalizer(&object, finalizer).await?;
        }
        Ok(Next::OnChange)
    }
}

/// A Pod that is on no node has mounted nothing.
fn mounts(pod: &Value, claim: &str) -> bool {
    let is_it = |volume: &Value| match volume.get("ephemeral") {
        Some(_) => format!("{}-{}", pod.name(), volume["name"].text()) == claim,
        None => volume["persistentVolumeClaim"]["claimName"] == claim,
    };
    !pod["spec"]["nodeName"].is_null() && pod["spec"]["volumes"].items().iter().any(is_it)
}
