//! ReplicaSets and ReplicationControllers keep a number of interchangeable Pods.

use std::cmp::Reverse;

use crdplane_cluster::resources::PODS;
use crdplane_object::{ApiError, value};

use super::entry::{count, holds, is_failing};
use super::ownership::MOST_PODS;
use super::subject::{Subject, after, condition, drop_condition};
use crate::runner::Next;

pub async fn replicate(set: &Subject<'_>) -> Result<Next, ApiError> {
    let outcome = keep_number(set).await;
    let mut pods = set.children(PODS);
    pods.retain(|pod| pod.is_active());
    let (readiness, labels) = (set.readiness(&pods), set.spec()["template"].labels());
    let labelled = pods.iter().filter(|pod| labels.entries().all(|(key, value)| pod.labels()[key] == *value));
    let mut status = value!({
        "observedGeneration": set.generation(),
        "replicas": pods.len(),
        "fullyLabeledReplicas": labelled.count(),
        "readyReplicas": readiness.ready,
        "availableReplicas": readiness.available,
        "conditions": &set.status()["conditions"],
    });
    match &outcome {
        Ok(()) => drop_condition(&mut status, "ReplicaFailure"),
        // The first message stays. Each names another Pod, and a new status would bring the set back at once.
        Err(error) if error.is_conflict() || holds(set, "ReplicaFailure") => {}
        Err(error) => {
            set.note(&mut status, condition("ReplicaFailure", true, "FailedCreate", &error.message), None);
        }
    }
    outcome.and(set.report(status).await).map(|()| after(readiness.next_available))
}

async fn keep_number(set: &Subject<'_>) -> Result<(), ApiError> {
    let (wanted, fails) = (count(&set.spec()["replicas"]).min(MOST_PODS), set.is_failing());
    let active = set.adopt(PODS).await?.into_iter().filter(|pod| pod.is_active());
    let (mut kept, mut surplus): (Vec<_>, Vec<_>) = active.partition(|pod| is_failing(pod) == fails);
    if kept.len() > wanted {
        kept.sort_by_cached_key(|pod| {
            let cost: i64 = pod.annotations()["controller.kubernetes.io/pod-deletion-cost"].text().parse().unwrap_or(0);
            (Reverse(pod.is_ready), Reverse(cost), pod.since)
        });
        surplus.extend(kept.split_off(wanted));
    }
    set.delete(&surplus).await?;
    for _ in kept.len()..wanted {
        set.create_child(set.new_pod(&set.spec()["template"])).await?;
    }
    Ok(())
}
