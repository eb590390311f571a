//! ReplicaSets, StatefulSets and DaemonSets.

use std::ops::Range;

use crdplane_cluster::resources::PODS;
use crdplane_object::{ApiError, Value, value};

use super::is_failing;
use super::workload::{Child, MOST_PODS, Workload, count};

const REVISION_LABEL: &str = "controller-revision-hash";

fn ready(pods: &[Child]) -> usize {
    pods.iter().filter(|pod| pod.is_ready()).count()
}

pub async fn replicate(set: &Workload<'_>) -> Result<(), ApiError> {
    let outcome = set.keep_pods(count(&set.spec()["replicas"]), &set.new_pod(), |_| true).await;
    let pods = set.children(PODS);
    let status = value!({
        "observedGeneration": set.object.generation(),
        "replicas": pods.len(),
        "fullyLabeledReplicas": pods.len(),
        "readyReplicas": ready(&pods),
        "availableReplicas": ready(&pods),
    });
    outcome.and(set.report(value!({"status": status})).await)
}

/// There is one simulated node, and it suits every DaemonSet.
pub async fn run_daemon(set: &Workload<'_>) -> Result<(), ApiError> {
    let (hash, mut pod) = (set.template_hash(), set.new_pod());
    pod.metadata_mut().entry("labels").set(REVISION_LABEL, hash.as_str());
    let is_updated = |pod: &Value| pod.labels()[REVISION_LABEL] == *hash;
    let waits = set.spec()["updateStrategy"]["type"] == "OnDelete";
    let outcome = set.keep_pods(1, &pod, |pod| waits || is_updated(pod)).await;
    let pods = set.children(PODS);
    let status = value!({
        "observedGeneration": set.object.generation(),
        "desiredNumberScheduled": 1,
        "currentNumberScheduled": pods.len(),
        "updatedNumberScheduled": pods.iter().filter(|pod| is_updated(&pod.object)).count(),
        "numberReady": ready(&pods),
        "numberAvailable": ready(&pods),
        "numberUnavailable": usize::from(ready(&pods) == 0),
    });
    outcome.and(set.report(value!({"status": status})).await)
}

pub async fn keep_in_order(set: &Workload<'_>) -> Result<(), ApiError> {
    let revision = format!("{}-{}", set.object.name(), set.template_hash());
    let first = count(&set.spec()["ordinals"]["start"]);
    let outcome = keep_members(set, first..first + count(&set.spec()["replicas"]).min(MOST_PODS), &revision).await;
    let pods = set.children(PODS);
    let having = |revision: &str| pods.iter().filter(|pod| pod.object.labels()[REVISION_LABEL] == revision).count();
    let current = set.object["status"]["currentRevision"]
        .as_str()
        .filter(|_| having(&revision) < pods.len())
        .unwrap_or(&revision);
    let status = value!({
        "observedGeneration": set.object.generation(),
        "replicas": pods.len(),
        "readyReplicas": ready(&pods),
        "availableReplicas": ready(&pods),
        "currentRevision": current,
        "currentReplicas": having(current),
        "updateRevision": revision.as_str(),
        "updatedReplicas": having(&revision),
    });
    outcome.and(set.report(value!({"status": status})).await)
}

async fn keep_members(set: &Workload<'_>, ordinals: Range<usize>, revision: &str) -> Result<(), ApiError> {
    let strategy = &set.spec()["updateStrategy"];
    let first_updated = if strategy["type"] == "OnDelete" {
        ordinals.end
    } else {
        ordinals.start + count(&strategy["rollingUpdate"]["partition"])
    };
    let ordinal = |pod: &Child| pod.object.name().rsplit('-').next().and_then(|digits| digits.parse().ok());
    let is_good = |pod: &Child| {
        let is_current = |ordinal| ordinal < first_updated || pod.object.labels()[REVISION_LABEL] == revision;
        ordinal(pod).is_some_and(|it| ordinals.contains(&it) && is_current(it))
            && is_failing(&pod.object) == set.is_failing()
    };
    let (good, surplus): (Vec<_>, Vec<_>) = set.children(PODS).into_iter().partition(is_good);
    set.delete(surplus.into_iter()).await?;
    let present: foldhash::HashSet<_> = good.iter().filter_map(ordinal).collect();
    for missing in ordinals.filter(|ordinal| !present.contains(ordinal)) {
        add_member(set, missing, revision).await?;
    }
    Ok(())
}

async fn add_member(set: &Workload<'_>, ordinal: usize, revision: &str) -> Result<(), ApiError> {
    let (name, mut pod) = (format!("{}-{ordinal}", set.object.name()), set.new_pod());
    pod.metadata_mut().set("name", name.as_str());
    let labels = pod.metadata_mut().entry("labels");
    labels.set(REVISION_LABEL, revision);
    labels.set("statefulset.kubernetes.io/pod-name", name.as_str());
    labels.set("apps.kubernetes.io/pod-index", ordinal.to_string());
    let spec = pod.entry("spec");
    spec.set("hostname", name.as_str());
    spec.set("subdomain", &set.spec()["serviceName"]);
    for template in set.spec()["volumeClaimTemplates"].items() {
        let claim_name = format!("{}-{name}", template.name());
        let metadata =
            value!({"name": claim_name.as_str(), "labels": template.labels(), "annotations": template.annotations()});
        let mut claim = value!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": &template["spec"]});
        for (key, label) in set.spec()["selector"]["matchLabels"].entries() {
            claim.metadata_mut().entry("labels").set(key, label);
        }
        if set.spec()["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete" {
            claim.metadata_mut().set("ownerReferences", set.new_pod().metadata()["ownerReferences"].clone());
        }
        set.create(claim).await?;
        let volumes = spec.entry("volumes").make_list();
        volumes.retain(|volume| volume["name"] != template.name());
        volumes.push(value!({"name": template.name(), "persistentVolumeClaim": {"claimName": claim_name}}));
    }
    set.create(pod).await
}
