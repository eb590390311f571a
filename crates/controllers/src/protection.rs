//! Lets a deleted claim, volume or volume attributes class go once nothing uses it.

use std::sync::Arc;

use crdplane_cluster::Pipeline;
use crdplane_cluster::resources::{ATTRIBUTES_CLASSES, CLAIMS, PODS, PROTECTED, VOLUMES, protection_finalizer};
use crdplane_object::{ApiError, Value};
use crdplane_store::{Change, ChangeKind, Key, Object};
use foldhash::HashSet;
use memchr::memmem;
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
        if let Some(previous) = change.previous.as_ref().filter(|_| !waiting.is_empty()) {
            let still_used = if change.kind == ChangeKind::Deleted { Vec::new() } else { used_by(&change.object) };
            let freed =
                used_by(previous).into_iter().filter(|used| waiting.contains(used) && !still_used.contains(used));
            freed.for_each(|freed| queue.add(freed));
        }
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
        // Only an object that holds the name, or makes one up, is worth parsing.
        let finders = [format!("\"{}\"", key.name), "\"ephemeral\"".to_owned()];
        let finders = finders.each_ref().map(memmem::Finder::new);
        let uses_it = |user: Arc<Object>| {
            finders.iter().any(|finder| finder.find(user.as_json()).is_some()) && used_by(&user).contains(&key)
        };
        let is_in_use = match &*key.resource {
            CLAIMS => store.cached_list(PODS, Some(&key.namespace)).any(uses_it),
            VOLUMES => object.value()["status"]["phase"] == "Bound",
            _ => [CLAIMS, VOLUMES].into_iter().flat_map(|resource| store.cached_list(resource, None)).any(uses_it),
        };
        if !is_in_use {
            self.client.remove_finalizer(&object, finalizer).await?;
        }
        Ok(Next::OnChange)
    }
}

/// The claims that a Pod mounts, or the class of a claim or volume. A Pod that is on no node has mounted nothing.
fn used_by(user: &Object) -> Vec<Key> {
    let (Key { resource, namespace, name }, value) = (user.key(), user.value());
    if resource != PODS {
        let class = value["spec"]["volumeAttributesClassName"].as_str();
        return class.map(|class| Key::new(ATTRIBUTES_CLASSES, "", class)).into_iter().collect();
    }
    let claim = |volume: &Value| match volume.get("ephemeral") {
        Some(_) => Some(format!("{name}-{}", volume["name"].text())),
        None => volume["persistentVolumeClaim"]["claimName"].as_str().map(str::to_owned),
    };
    let volumes = if value["spec"]["nodeName"].is_null() { &[] } else { value["spec"]["volumes"].items() };
    volumes.iter().filter_map(claim).map(|claim| Key::new(CLAIMS, namespace.as_str(), claim.as_str())).collect()
}
