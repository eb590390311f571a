//! Turns stored CRDs into served types: accepts their names, establishes them, and keeps the registry in step.
//!
//! Every replica does so, in the order of the commits. That is how they agree on who gets a name.

mod served;

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use crdplane_cluster::resources::DEFINITIONS;
use crdplane_cluster::{Call, Cluster, Committed, Hook};
use crdplane_object::{ApiError, Str};
use crdplane_store::{Change, Object, Op, Write};
use parking_lot::Mutex;

use self::served::{Served, without_schemas};
use crate::api_services;
use crate::queue::Queue;
use crate::runner::{Controller, Next};

/// The controller, and the hook by which a write of a CRD is answered only once it is in force.
pub struct Definitions {
    this: Weak<Self>,
    /// Whether other replicas write to the same store.
    is_replicated: bool,
    /// The CRDs that are not served as they are stored, in the order of their changes.
    changed: Mutex<VecDeque<Str>>,
    served: tokio::sync::Mutex<Served>,
}

impl Definitions {
    pub fn new(cluster: &Arc<Cluster>, is_replicated: bool) -> Arc<Self> {
        let served = Served::new(cluster.clone()).into();
        Arc::new_cyclic(|this| Self { this: this.clone(), is_replicated, changed: Mutex::default(), served })
    }

    /// Registers the stored CRDs as their status says. Names can be judged only once all accepted ones are known, so
    /// the CRDs that lack some are left for later.
    pub(crate) async fn serve_stored(&self) {
        drop(self.started().await);
    }

    async fn started(&self) -> tokio::sync::MutexGuard<'_, Served> {
        let mut served = self.served.lock().await;
        if !served.is_started {
            for stored in served.cluster.store.cached_list(DEFINITIONS, None) {
                let crd = without_schemas(stored.as_json());
                if crd.condition("NamesAccepted").is_none_or(|condition| condition["status"] != "True")
                    || crd["spec"]["names"] != crd["status"]["acceptedNames"]
                {
                    self.changed.lock().push_back(stored.key().name.clone());
                }
                served.register(&stored, &crd);
            }
            served.is_started = true;
        }
        served
    }

    /// Waits until every CRD that has been committed is served as it is stored. A failure is the controller's to retry.
    pub async fn settled(&self) {
        let _ = self.catch_up(&mut *self.started().await).await;
    }

    /// A name leaves the list only when its work is done, so a caller that goes away loses nothing.
    async fn catch_up(&self, served: &mut Served) -> Result<(), ApiError> {
        let (mut failed, mut outcome) = (0, Ok(()));
        while let Some(name) = { self.changed.lock().get(failed).cloned() } {
            match served.reconcile_group(&name).await {
                Ok(()) => drop(self.changed.lock().remove(failed)),
                Err(error) => (failed, outcome) = (failed + 1, Err(error)),
            }
        }
        outcome
    }

    /// Commits a new CRD together with the status that it earns, which saves writing and syncing it twice.
    async fn create(self: Arc<Self>, write: Write) -> Committed {
        let mut served = self.started().await;
        let _ = self.catch_up(&mut served).await;
        let Op::Put(record) = &write.op else { return served.cluster.store.commit(write).await };
        let unsettled = Object::new(write.key.clone(), record.clone(), 0);
        let mut crd = without_schemas(unsettled.as_json());
        served.settle(&write.key.name, &mut crd);
        served.cluster.store.commit_then(write, unsettled.with_status(&crd["status"])).await
    }
}

#[async_trait]
impl Hook for Definitions {
    fn resources(&self) -> &'static [&'static str] {
        &[DEFINITIONS]
    }

    async fn commit(&self, call: &Call<'_>, write: Write, current: Option<&Arc<Object>>) -> Committed {
        let committed = match self.this.upgrade().filter(|_| current.is_none() && !self.is_replicated) {
            // In a task of its own: were the request to end in the middle, another CRD could get the same names.
            Some(this) => tokio::spawn(this.create(write)).await.map_err(|_| crdplane_store::Error::Closed)??,
            None => call.cluster.store.commit(write).await?,
        };
        self.settled().await;
        Ok(committed)
    }
}

impl Controller for Definitions {
    /// Changes are taken in their order, so there is only one piece of work.
    type Key = &'static str;
    const NAME: &'static str = "CRD registration";
    const RUNS_ON_EVERY_REPLICA: bool = true;

    fn observe(&self, change: &Change, queue: &Queue<Self::Key>) {
        if change.object.key().resource == DEFINITIONS {
            self.changed.lock().push_back(change.object.key().name.clone());
            queue.add(DEFINITIONS);
        }
    }

    async fn load(&self, queue: &Queue<Self::Key>) -> Result<(), ApiError> {
        queue.add(DEFINITIONS);
        api_services::sync_all(&self.started().await.cluster).await
    }

    async fn reconcile(&self, _: Self::Key) -> Result<Next, ApiError> {
        self.catch_up(&mut *self.started().await).await.map(|()| Next::OnChange)
    }
}
