//! Empties a deleted namespace, says what remains, and lets it go once nothing does.

mod remains;

use std::sync::Arc;

use async_trait::async_trait;
use crdplane_cluster::Pipeline;
use crdplane_cluster::resources::{NAMESPACES, PODS};
use crdplane_object::{ApiError, Str, Value, value};
use crdplane_store::{Change, ChangeKind, Key};
use foldhash::HashSet;
use futures_util::future::try_join_all;
use parking_lot::Mutex;

use self::remains::Remains;
use crate::client::Client;
use crate::queue::Queue;
use crate::runner::{Controller, Next};

/// The entry of `spec.finalizers` that stands for this controller.
const FINALIZER: &str = "kubernetes";
const SYSTEM_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

pub async fn create_system_ones(pipeline: &Arc<Pipeline>) -> Result<(), ApiError> {
    let client = Client::system(pipeline);
    let missing =
        SYSTEM_NAMESPACES.into_iter().filter(|name| client.store().cached(&Key::new(NAMESPACES, "", *name)).is_none());
    let create =
        |name| client.create("", value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
    try_join_all(missing.map(create)).await.map(drop)
}

/// The objects that other servers keep in a namespace, as aggregated APIs do.
#[async_trait]
pub trait ForeignContent: Send + Sync {
    /// Deletes them, and returns those that remain, each with its type as `plural.group`.
    async fn delete_all(&self, namespace: &str) -> Result<Vec<(Str, Value)>, ApiError>;
}

pub struct NamespaceDeletion {
    client: Client,
    foreign: Arc<dyn ForeignContent>,
    terminating: Mutex<HashSet<Str>>,
}

impl Controller for NamespaceDeletion {
    type Key = Str;
    const NAME: &'static str = "namespace deletion";

    fn observe(&self, change: &Change, queue: &Queue<Str>) {
        let (key, is_gone) = (change.object.key(), change.kind == ChangeKind::Deleted);
        if key.resource == NAMESPACES && is_gone {
            self.terminating.lock().remove(&key.name);
            queue.forget(&key.name);
        } else if key.resource == NAMESPACES && change.object.meta().deleting {
            self.terminating.lock().insert(key.name.clone());
            queue.add(key.name.clone());
        } else if (is_gone || change.object.meta().deleting) && self.terminating.lock().contains(&key.namespace) {
            queue.add(key.namespace.clone());
        }
    }

    async fn load(&self, queue: &Queue<Str>) -> Result<(), ApiError> {
        for namespace in self.client.store().cached_list(NAMESPACES, None).filter(|namespace| namespace.meta().deleting)
        {
            self.terminating.lock().insert(namespace.key().name.clone());
            queue.add(namespace.key().name.clone());
        }
        Ok(())
    }

    async fn reconcile(&self, name: Str) -> Result<Next, ApiError> {
        self.empty(name).await.map(|()| Next::OnChange)
    }
}

impl NamespaceDeletion {
    pub fn new(pipeline: &Arc<Pipeline>, foreign: Arc<dyn ForeignContent>) -> Self {
        Self { client: Client::controller(pipeline, "namespace-controller"), foreign, terminating: Mutex::default() }
    }

    async fn empty(&self, name: Str) -> Result<(), ApiError> {
        let client = &self.client;
        let found = client.get(&Key::new(NAMESPACES, "", &*name)).await?;
        let Some(stored) = found.filter(|namespace| namespace.meta().deleting) else { return Ok(()) };
        let namespace = stored.value();
        if !namespace["spec"]["finalizers"].strings().any(|finalizer| finalizer == FINALIZER) {
            return Ok(());
        }

        // Pods go first, so that none outlives the policies that confine it.
        let mut remains = Remains::default();
        remains.delete(client, PODS.into(), &name).await?;
        if remains.objects.is_empty() {
            for resource in client.store().resources() {
                remains.delete(client, resource, &name).await?;
            }
            remains.note_foreign(self.foreign.delete_all(&name).await);
        }

        let status = remains.status(&namespace, client.cluster().clock.now());
        if status != namespace["status"] {
            // This change brings the namespace back here.
            return client.patch(&stored, "status", value!({"status": {"conditions": &status["conditions"]}})).await;
        }
        if let Some(failure) = remains.failures.pop() {
            return Err(failure);
        }
        if remains.is_unwatched {
            // As an error, this brings the namespace back after a pause.
            return Err(ApiError::unavailable("an aggregated API still has objects in the namespace"));
        }
        if !remains.objects.is_empty() {
            return Ok(());
        }
        let others: Value =
            namespace["spec"]["finalizers"].strings().filter(|&finalizer| finalizer != FINALIZER).collect();
        client.patch(&stored, "finalize", value!({"spec": {"finalizers": others}})).await
    }
}
