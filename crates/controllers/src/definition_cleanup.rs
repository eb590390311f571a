//! Removes a deleted CRD's objects, waits for their finalizers, and then lets the CRD go.

use std::sync::Arc;

use crdplane_cluster::Pipeline;
use crdplane_cluster::resources::DEFINITIONS;
use crdplane_object::{ApiError, Str};
use crdplane_resource::definition::{CLEANUP_FINALIZER, finish_deletion, mark_deleting_instances};
use crdplane_store::{Change, ChangeKind, Key, Object, Write};
use foldhash::HashSet;
use parking_lot::Mutex;

use crate::client::Client;
use crate::definitions::Definitions;
use crate::queue::Queue;
use crate::runner::{Controller, Next};

pub struct DefinitionCleanup {
    client: Client,
    definitions: Arc<Definitions>,
    /// The CRDs that wait for this controller. Each is named as its objects are stored.
    going: Mutex<HashSet<Str>>,
}

impl DefinitionCleanup {
    pub fn new(pipeline: &Arc<Pipeline>, definitions: &Arc<Definitions>) -> Self {
        Self { client: Client::system(pipeline), definitions: definitions.clone(), going: Mutex::default() }
    }

    fn note(&self, crd: &Object, exists: bool, queue: &Queue<Str>) {
        let name = &crd.key().name;
        if exists && is_going(crd) {
            self.going.lock().insert(name.clone());
            queue.add(name.clone());
        } else if self.going.lock().remove(name) {
            queue.forget(name);
        }
    }
}

fn is_going(crd: &Object) -> bool {
    crd.meta().deleting && crd.meta().finalizers.iter().any(|finalizer| finalizer == CLEANUP_FINALIZER)
}

impl Controller for DefinitionCleanup {
    type Key = Str;
    const NAME: &'static str = "CRD deletion";

    fn observe(&self, change: &Change, queue: &Queue<Str>) {
        let (resource, is_gone) = (&change.object.key().resource, change.kind == ChangeKind::Deleted);
        if resource == DEFINITIONS {
            self.note(&change.object, !is_gone, queue);
        } else if is_gone && self.going.lock().contains(resource) && self.client.store().count(resource) == 0 {
            queue.add(resource.clone());
        }
    }

    async fn load(&self, queue: &Queue<Str>) -> Result<(), ApiError> {
        let stored = self.client.store().cached_list(DEFINITIONS, None);
        stored.filter(|crd| is_going(crd)).for_each(|crd| self.note(&crd, true, queue));
        Ok(())
    }

    /// Each change to the CRD, and the removal of its last object, brings it back here.
    async fn reconcile(&self, name: Str) -> Result<Next, ApiError> {
        // Its objects can be deleted only once their endpoint is registered.
        self.definitions.settled().await;
        let (cluster, key) = (self.client.cluster(), Key::new(DEFINITIONS, "", &*name));
        let Some(stored) = self.client.get(&key).await?.filter(|crd| is_going(crd)) else { return Ok(Next::OnChange) };
        let mut crd = stored.value();
        if mark_deleting_instances(&mut crd, cluster.clock.now()) {
            return cluster.rewrite(&stored, &crd).await.map(|_| Next::OnChange);
        }

        // A CRD that is named like a built-in resource was never served, and those objects are not its own.
        if cluster.registry.find_stored(&name, None).is_some_and(|endpoint| endpoint.resource.custom) {
            let objects = self.client.list_readable(&name, None).await?;
            if !objects.is_empty() {
                return self.client.delete_all(objects.into_iter(), None).await.map(|()| Next::OnChange);
            }
        }

        finish_deletion(&mut crd, cluster.clock.now());
        if crd.finalizers().next().is_some() {
            cluster.rewrite(&stored, &crd).await?;
        } else {
            cluster.try_commit(Write::delete(key, stored.revision())).await?;
        }
        Ok(Next::OnChange)
    }
}
