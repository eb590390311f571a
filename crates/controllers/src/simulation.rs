//! `--simulate-workloads`: stands in for Kubernetes' workload controllers, scheduler and nodes. Nothing runs.

mod deployments;
mod jobs;
mod node;
mod sets;
mod workload;

use std::sync::Arc;

use crdplane_cluster::Pipeline;
use crdplane_cluster::resources::{CLAIMS, PODS, SERVICES};
use crdplane_object::{ApiError, Value, value};
use crdplane_store::{Change, Key, Object};

use self::workload::Workload;
use crate::client::Client;
use crate::queue::Queue;
use crate::runner::{Controller, Next};

/// With the value `fail`, on a workload or a Pod.
const ANNOTATION: &str = "crdplane.io/simulate";
/// The message of every condition that the simulation writes.
const NOTICE: &str = "Simulated by crdplane; no container runs.";

const DEPLOYMENTS: &str = "deployments.apps";
const REPLICA_SETS: &str = "replicasets.apps";
const STATEFUL_SETS: &str = "statefulsets.apps";
const DAEMON_SETS: &str = "daemonsets.apps";
const JOBS: &str = "jobs.batch";

const SIMULATED: [(&str, &str); 8] = [
    (DEPLOYMENTS, "Deployment"),
    (REPLICA_SETS, "ReplicaSet"),
    (STATEFUL_SETS, "StatefulSet"),
    (DAEMON_SETS, "DaemonSet"),
    (JOBS, "Job"),
    (PODS, "Pod"),
    (CLAIMS, "PersistentVolumeClaim"),
    (SERVICES, "Service"),
];

pub struct Simulation(Client);

impl Simulation {
    pub fn new(pipeline: &Arc<Pipeline>) -> Self {
        tracing::info!("workloads are simulated: their Pods are reported as running, and no container runs");
        Self(Client::controller_manager(pipeline))
    }
}

impl Controller for Simulation {
    type Key = Key;
    const NAME: &'static str = "simulation";

    fn observe(&self, change: &Change, queue: &Queue<Key>) {
        let key = change.object.key();
        if SIMULATED.iter().any(|(resource, _)| key.resource == *resource) {
            queue.add(key.clone());
            for owner in change.object.meta().owners {
                let known = SIMULATED.iter().find(|(_, kind)| owner.kind == *kind);
                known.inspect(|(resource, _)| queue.add(Key::new(*resource, &*key.namespace, &*owner.name)));
            }
        }
    }

    async fn load(&self, queue: &Queue<Key>) -> Result<(), ApiError> {
        let stored = SIMULATED.iter().flat_map(|(resource, _)| self.0.store().cached_list(resource, None));
        stored.for_each(|object| queue.add(object.key().clone()));
        Ok(())
    }

    async fn reconcile(&self, key: Key) -> Result<Next, ApiError> {
        simulate(&self.0, key).await.map(|()| Next::OnChange)
    }
}

async fn simulate(client: &Client, key: Key) -> Result<(), ApiError> {
    let Some(stored) = client.get(&key).await? else { return Ok(()) };
    let workload = Workload { client, object: stored.value(), stored: &stored };
    match &*key.resource {
        PODS => node::run(client, &stored).await,
        _ if stored.meta().deleting => Ok(()),
        DEPLOYMENTS => deployments::roll_out(&workload).await,
        REPLICA_SETS => sets::replicate(&workload).await,
        STATEFUL_SETS => sets::keep_in_order(&workload).await,
        DAEMON_SETS => sets::run_daemon(&workload).await,
        JOBS => jobs::finish(&workload).await,
        CLAIMS => bind_claim(client, &stored, &workload.object).await,
        _ => give_ingress(client, &stored, &workload.object).await,
    }
}

fn is_failing(object: &Value) -> bool {
    object.annotations()[ANNOTATION] == "fail"
}

async fn bind_claim(client: &Client, stored: &Object, claim: &Value) -> Result<(), ApiError> {
    let (modes, size) = (&claim["spec"]["accessModes"], &claim["spec"]["resources"]["requests"]["storage"]);
    if is_failing(claim) || claim["status"]["capacity"]["storage"] == *size {
        return Ok(());
    }
    let status = value!({"phase": "Bound", "accessModes": modes, "capacity": {"storage": size}});
    client.patch(stored, "status", value!({"status": status})).await
}

/// A Service that names a class is left to that class's balancer.
async fn give_ingress(client: &Client, stored: &Object, service: &Value) -> Result<(), ApiError> {
    let (spec, ingress) = (&service["spec"], &service["status"]["loadBalancer"]["ingress"]);
    if spec["type"] != "LoadBalancer"
        || !spec["loadBalancerClass"].is_null()
        || !ingress.is_null()
        || is_failing(service)
    {
        return Ok(());
    }
    client
        .patch(stored, "status", value!({"status": {"loadBalancer": {"ingress": [{"ip": &spec["clusterIP"]}]}}}))
        .await
}
