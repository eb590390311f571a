//! `--simulate-workloads`: stands in for Kubernetes' workload controllers, scheduler and kubelet.
//!
//! It is one controller whose keys are objects. The `index` says which objects a change concerns, and a module for each
//! kind works on one object. No container runs, unless a [`Runtime`] takes it.

mod accounts;
mod budgets;
mod cron_jobs;
mod daemon_sets;
mod deployments;
mod endpoints;
mod entry;
mod index;
mod indexes;
mod inputs;
mod jobs;
mod kubelet;
mod leases;
mod nodes;
mod ownership;
mod quotas;
mod references;
mod replica_sets;
mod revisions;
mod runtime;
mod scheduler;
mod stateful_sets;
mod subject;
mod volumes;
mod world;

use std::sync::Arc;

use crdplane_cluster::Pipeline;
use crdplane_cluster::resources::{CLAIMS, NAMESPACES, PODS, SERVICES, VOLUMES};
use crdplane_object::ApiError;
use crdplane_store::{Change, Key};

pub use self::accounts::DefaultAccount;
use self::entry::*;
pub use self::kubelet::is_pod_address;
pub use self::runtime::{Credentials, File, Launch, LogLine, REBUILT, Runtime, Volume, Wake};
use self::subject::Subject;
pub use self::world::SimulationSettings;
use self::world::World;
use crate::client::Client;
use crate::queue::Queue;
use crate::runner::{Controller, Next};

pub struct Simulation(World);

impl Simulation {
    pub fn new(pipeline: &Arc<Pipeline>, settings: SimulationSettings) -> Self {
        if settings.runtime.is_none() {
            tracing::info!("workloads are simulated: their Pods are reported as running, and no container runs");
        }
        Self(World::new(Client::controller_manager(pipeline), settings))
    }

    /// Creates what the first request should find: the node, and what every namespace has.
    pub async fn prepare(&self) -> Result<(), ApiError> {
        for namespace in self.0.client.store().cached_list(NAMESPACES, None) {
            // A webhook may be in the way. The controller tries again.
            drop(accounts::furnish(&self.0, namespace.key()).await);
        }
        nodes::register(&self.0).await
    }
}

impl Controller for Simulation {
    type Key = Key;
    const NAME: &'static str = "simulation";

    fn observe(&self, change: &Change, queue: &Queue<Key>) {
        self.0.index.observe(change, queue);
    }

    fn queue(&self) -> Arc<Queue<Key>> {
        self.0.queue.clone()
    }

    async fn load(&self, queue: &Queue<Key>) -> Result<(), ApiError> {
        self.0.index.load(self.0.client.store(), queue).await
    }

    async fn reconcile(&self, key: Key) -> Result<Next, ApiError> {
        let world = &self.0;
        match &*key.resource {
            NAMESPACES => return Box::pin(accounts::furnish(world, &key)).await,
            SECRETS => return Box::pin(accounts::fill_token(world, &key)).await,
            _ => {}
        }
        let Some(entry) = world.index.get(&key) else {
            match &*key.resource {
                PODS => world.settings.runtime.iter().for_each(|runtime| runtime.remove(&key)),
                SERVICES => Box::pin(endpoints::withdraw(world, &key)).await?,
                NODES => Box::pin(nodes::register(world)).await?,
                _ => {}
            }
            return Ok(Next::OnChange);
        };
        let subject = &Subject { world, entry: &entry };
        if key.resource == PODS || key.resource == REPLICA_SETS {
            Box::pin(ownership::review(subject)).await?;
        }
        // Boxed, so that the work on one kind does not carry the state of all.
        match &*key.resource {
            PODS if entry.spec()["nodeName"].is_null() => Box::pin(scheduler::schedule(subject)).await,
            PODS => Box::pin(kubelet::run(subject)).await,
            VOLUMES => Box::pin(volumes::reclaim(subject)).await,
            _ if entry.is_deleting() => Ok(Next::OnChange),
            DEPLOYMENTS => Box::pin(deployments::roll_out(subject)).await,
            REPLICA_SETS | REPLICATION_CONTROLLERS => Box::pin(replica_sets::replicate(subject)).await,
            STATEFUL_SETS => Box::pin(stateful_sets::keep_in_order(subject)).await,
            DAEMON_SETS => Box::pin(daemon_sets::cover_nodes(subject)).await,
            JOBS => Box::pin(jobs::advance(subject)).await,
            CRON_JOBS => Box::pin(cron_jobs::keep_schedule(subject)).await,
            CLAIMS => Box::pin(volumes::bind(subject)).await,
            SERVICES => Box::pin(endpoints::publish(subject)).await,
            BUDGETS => Box::pin(budgets::assess(subject)).await,
            QUOTAS => Box::pin(quotas::recount(subject)).await,
            NODES => Box::pin(nodes::bring_up(subject)).await,
            _ => Ok(Next::OnChange),
        }
    }
}
