//! `--simulate-workloads`: stands in for Kubernetes' workload controllers, scheduler and nodes. Nothing runs.

mod deployments;
mod jobs;
mod node;
mod sets;
mod workload;

use std::sync::Arc;

use crdplane_object::{ApiError, Value, value};
use crdplane_store::{Key, Object};

use self::workload::Workload;
use super::protection::CLAIMS;
use super::queue::Queue;
use super::stored;
use crate::objects::addresses::SERVICES;
use crate::objects::pods::PODS;
use crate::objects::store_failure;
use crate::plane::Plane;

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

pub fn start(plane: &Arc<Plane>) {
    tracing::info!("workloads are simulated: their Pods are reported as running, and no container runs");
    let queue = Queue::<Key>::new();
    let observed = queue.clone();
    plane.store.observe(move |change| {
        let key = change.object.key();
        if SIMULATED.iter().any(|(resource, _)| key.resource == *resource) {
            observed.add(key.clone());
            for owner in change.object.meta().owners {
                let known = SIMULATED.iter().find(|(_, kind)| owner.kind == *kind);
                known.inspect(|(resource, _)| observed.add(Key::new(*resource, &*key.namespace, &*owner.name)));
            }
        }
    });
    let plane = plane.clone();
    plane.clone().spawn(async move {
        let stored = SIMULATED.iter().flat_map(|(resource, _)| plane.store.cached_list(resource, None));
        stored.for_each(|object| queue.add(object.key().clone()));
        queue.run(&plane, "simulation", |key| simulate(&plane, key)).await;
    });
}

async fn simulate(plane: &Arc<Plane>, key: Key) -> Result<(), ApiError> {
    let Some(stored) = plane.store.get(&key).await.map_err(store_failure)? else { return Ok(()) };
    let workload = Workload { plane, object: stored.value(), stored: &stored };
    match &*key.resource {
        PODS => node::run(plane, &stored).await,
        _ if stored.meta().deleting => Ok(()),
        DEPLOYMENTS => deployments::roll_out(&workload).await,
        REPLICA_SETS => sets::replicate(&workload).await,
        STATEFUL_SETS => sets::keep_in_order(&workload).await,
        DAEMON_SETS => sets::run_daemon(&workload).await,
        JOBS => jobs::finish(&workload).await,
        CLAIMS => bind_claim(plane, &stored, &workload.object).await,
        _ => give_ingress(plane, &stored, &workload.object).await,
    }
}

fn is_failing(object: &Value) -> bool {
    object.annotations()[ANNOTATION] == "fail"
}

async fn bind_claim(plane: &Arc<Plane>, stored: &Object, claim: &Value) -> Result<(), ApiError> {
    let (modes, size) = (&claim["spec"]["accessModes"], &claim["spec"]["resources"]["requests"]["storage"]);
    if is_failing(claim) || claim["status"]["capacity"]["storage"] == *size {
        return Ok(());
    }
    let status = value!({"phase": "Bound", "accessModes": modes, "capacity": {"storage": size}});
    stored::patch(plane, &stored::CONTROLLER_MANAGER, stored, "status", value!({"status": status})).await
}

/// A Service that names a class is left to that class's balancer.
async fn give_ingress(plane: &Arc<Plane>, stored: &Object, service: &Value) -> Result<(), ApiError> {
    let (spec, ingress) = (&service["spec"], &service["status"]["loadBalancer"]["ingress"]);
    if spec["type"] != "LoadBalancer"
        || !spec["loadBalancerClass"].is_null()
        || !ingress.is_null()
        || is_failing(service)
    {
        return Ok(());
    }
    stored::patch(
        plane,
        &stored::CONTROLLER_MANAGER,
        stored,
        "status",
        value!({"status": {"loadBalancer": {"ingress": [{"ip": &spec["clusterIP"]}]}}}),
    )
    .await
}
