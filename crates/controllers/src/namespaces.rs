//! Empties a deleted namespace, says what remains, and lets it go once nothing does.

mod remains;

use std::sync::Arc;

use async_trait::async_trait;
use crdplane_cluster::Pipeline;
use crdplane_cluster::resources::{NAMESPACES, PODS};
use crdplane_object::{ApiError, Str, Value, value};
use crdplane_store::{Change, ChangeKind, Key};
use foldhash::{HashMap, HashSet};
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
    terminating: Mutex<HashMap<Str, Progress>>,
}

/// So that a namespace whose objects go one by one is not searched again for each.
#[derive(Default)]
struct Progress {
    /// What the last pass left, if all of it only waits.
    remains: Option<Remains>,
    /// The objects that have changed since that pass began.
    changed: HashSet<Key>,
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
            self.terminating.lock().entry(key.name.clone()).or_default();
            queue.add(key.name.clone());
        } else if (is_gone || change.object.meta().deleting)
            && let Some(progress) = self.terminating.lock().get_mut(&key.namespace)
        {
            progress.changed.insert(key.clone());
            queue.add(key.namespace.clone());
        }
    }

    async fn load(&self, queue: &Queue<Str>) -> Result<(), ApiError> {
        for namespace in self.client.store().cached_list(NAMESPACES, None).filter(|namespace| namespace.meta().deleting)
        {
            self.terminating.lock().entry(namespace.key().name.clone()).or_default();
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

    /// Deletes all that the namespace holds.
    async fn search(&self, name: &str) -> Result<Remains, ApiError> {
        // Pods go first, so that none outlives the policies that confine it.
        let (client, mut remains) = (&self.client, Remains::default());
        remains.delete(client, PODS.into(), name).await?;
        if remains.objects.is_empty() {
            for resource in client.store().resources() {
                remains.delete(client, resource, name).await?;
            }
            remains.note_foreign(self.foreign.delete_all(name).await);
        }
        Ok(remains)
    }

    async fn empty(&self, name: Str) -> Result<(), ApiError> {
        let client = &self.client;
        let found = client.get(&Key::new(NAMESPACES, "", &*name)).await?;
        let Some(stored) = found.filter(|namespace| namespace.meta().deleting) else { return Ok(()) };
        let namespace = stored.value();
        if !namespace["spec"]["finalizers"].strings().any(|finalizer| finalizer == FINALIZER) {
            return Ok(());
        }

        let known = self.terminating.lock().get_mut(&name).map(std::mem::take).unwrap_or_default();
        let mut remains = match known.remains.and_then(|remains| remains.updated(client, &known.changed)) {
            Some(remains) => remains,
            None => self.search(&name).await?,
        };
        let status = remains.status(&namespace, client.cluster().clock.now());
        let only_wait = remains.only_wait();
        let (failure, is_unwatched, is_empty) =
            (remains.failures.pop(), remains.is_unwatched, remains.objects.is_empty());
        if let Some(progress) = self.terminating.lock().get_mut(&name) {
            progress.remains = only_wait.then_some(remains);
        }
        if status != namespace["status"] {
            // This change brings the namespace back here.
            return client.patch(&stored, "status", value!({"status": {"conditions": &status["conditions"]}})).await;
        }
        if let Some(failure) = failure {
            return Err(failure);
        }
        if is_unwatched {
            // As an error, this brings the namespace back after a pause.
            return Err(ApiError::unavailable("an aggregated API still has objects in the namespace"));
        }
        if !is_empty {
            return Ok(());
        }
        let others: Value =
            namespace["spec"]["finalizers"].strings().filter(|&finalizer| finalizer != FINALIZER).collect();
        client.patch(&stored, "finalize", value!({"spec": {"finalizers": others}})).await
    }
}
