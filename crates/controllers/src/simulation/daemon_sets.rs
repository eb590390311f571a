//! A DaemonSet keeps a Pod on each node that suits it.

use std::sync::Arc;

use crdplane_cluster::resources::PODS;
use crdplane_object::{ApiError, Value, value};

use super::entry::{Entry, NODES, is_failing};
use super::revisions::{self, REVISION_LABEL};
use super::scheduler::objection;
use super::subject::{Subject, after};
use crate::runner::Next;

/// The taints that Kubernetes lets every daemon bear, each under `node.kubernetes.io/`.
const TOLERATED: [(&str, &str); 6] = [
    ("not-ready", "NoExecute"),
    ("unreachable", "NoExecute"),
    ("disk-pressure", "NoSchedule"),
    ("memory-pressure", "NoSchedule"),
    ("pid-pressure", "NoSchedule"),
    ("unschedulable", "NoSchedule"),
];
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

pub async fn cover_nodes(set: &Subject<'_>) -> Result<Next, ApiError> {
    let (hash, mut pod) = (revisions::record(set, REVISION_LABEL).await?, set.new_pod(&set.spec()["template"]));
    pod.metadata_mut().entry("labels").set(REVISION_LABEL, hash.as_str());
    pod.entry("spec").entry("tolerations").make_list().extend(TOLERATED.map(
        |(taint, effect)| value!({"key": format!("node.kubernetes.io/{taint}"), "operator": "Exists", "effect": effect}),
    ));
    let mut nodes = set.world.index.among(NODES, "");
    nodes.retain(|node| objection(&pod, node).is_none());
    let outcome = place_pods(set, &pod, &nodes, &hash).await;

    let mut pods = set.children(PODS);
    pods.retain(|pod| pod.is_active());
    let readiness = set.readiness(&pods);
    let status = value!({
        "observedGeneration": set.generation(),
        "desiredNumberScheduled": nodes.len(),
        "currentNumberScheduled": pods.len(),
        "updatedNumberScheduled": pods.iter().filter(|pod| pod.labels()[REVISION_LABEL] == *hash).count(),
        "numberReady": readiness.ready,
        "numberAvailable": readiness.available,
        "numberUnavailable": nodes.len().saturating_sub(readiness.available),
    });
    outcome.and(set.report(status).await)?;
    revisions::trim(set, &pods, &[&hash]).await.map(|()| after(readiness.next_available))
}

fn node_of(pod: &Value) -> &str {
    let term = &pod["spec"]["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"][0];
    pod["spec"]["nodeName"].as_str().unwrap_or_else(|| term["matchFields"][0]["values"][0].text())
}

async fn place_pods(set: &Subject<'_>, pod: &Value, nodes: &[Arc<Entry>], hash: &str) -> Result<(), ApiError> {
    let (pods, waits) = (set.adopt(PODS).await?, set.spec()["updateStrategy"]["type"] == "OnDelete");
    let mut bare: foldhash::HashSet<_> = nodes.iter().map(|node| node.name()).collect();
    let mut surplus = Vec::new();
    for pod in &pods {
        let is_current = waits || pod.labels()[REVISION_LABEL] == hash;
        if !bare.remove(node_of(pod)) || !is_current || pod.has_ended || is_failing(pod) != set.is_failing() {
            surplus.push(pod.clone());
        }
    }
    set.delete(&surplus).await?;
    for node in nodes.iter().filter(|node| bare.contains(node.name())) {
        let (mut pod, only) =
            (pod.clone(), value!({"key": "metadata.name", "operator": "In", "values": [node.name()]}));
        let affinity = pod.entry("spec").entry("affinity").entry("nodeAffinity");
        affinity.set(REQUIRED, value!({"nodeSelectorTerms": [{"matchFields": [only]}]}));
        set.create_child(pod).await?;
    }
    Ok(())
}
