//! A Deployment has a ReplicaSet for each of its templates, and moves to the newest in one step.

use crdplane_object::{ApiError, Value, value};

use super::workload::{Child, Workload, count, note_condition};
use super::{ANNOTATION, REPLICA_SETS, is_failing};

const HASH_LABEL: &str = "pod-template-hash";
const REVISION: &str = "deployment.kubernetes.io/revision";

fn revision(set: &Child) -> u64 {
    set.object.annotations()[REVISION].text().parse().unwrap_or(0)
}

/// Each change to a ReplicaSet brings the Deployment back here.
pub async fn roll_out(deployment: &Workload<'_>) -> Result<(), ApiError> {
    let (spec, hash) = (deployment.spec(), deployment.template_hash());
    let mut old = deployment.children(REPLICA_SETS);
    old.sort_by_key(revision);
    let is_paused = spec["paused"].is_true();
    let position = old.iter().position(|set| set.object.labels()[HASH_LABEL] == *hash);
    let current = if is_paused { old.pop() } else { position.map(|index| old.remove(index)) };
    let next = old.last().map_or(0, revision).saturating_add(1);
    let Some(current) = current else {
        return if is_paused { Ok(()) } else { deployment.create(new_set(deployment, &hash, next)).await };
    };
    let (number, fails) = (revision(&current).max(next).to_string(), deployment.is_failing());
    let (set, wanted) = (&current.object, &spec["replicas"]);
    if set["spec"]["replicas"] != *wanted || set.annotations()[REVISION] != *number || is_failing(set) != fails {
        let annotations = value!({REVISION: number, ANNOTATION: fails.then_some("fail")});
        let patch = value!({"metadata": {"annotations": annotations}, "spec": {"replicas": wanted}});
        return deployment.client.patch(&current.stored, "", patch).await;
    }

    let total = |key: &str| old.iter().chain([&current]).map(|set| count(&set.object["status"][key])).sum::<usize>();
    let (wanted, ready) = (count(wanted), total("readyReplicas"));
    let is_up = count(&set["status"]["readyReplicas"]) >= wanted;
    let mut status = value!({
        "observedGeneration": deployment.object.generation(),
        "replicas": total("replicas"),
        "updatedReplicas": count(&set["status"]["replicas"]),
        "readyReplicas": ready,
        "availableReplicas": ready,
        "unavailableReplicas": wanted.saturating_sub(ready),
        "conditions": &deployment.object["status"]["conditions"],
    });
    note_condition(
        &mut status,
        "Available",
        ready >= wanted,
        if ready >= wanted { "MinimumReplicasAvailable" } else { "MinimumReplicasUnavailable" },
        deployment.now(),
    );
    match (is_up, fails) {
        (true, _) => note_condition(&mut status, "Progressing", true, "NewReplicaSetAvailable", deployment.now()),
        (false, false) => note_condition(&mut status, "Progressing", true, "ReplicaSetUpdated", deployment.now()),
        (false, true) => {
            note_condition(&mut status, "Progressing", false, "ProgressDeadlineExceeded", deployment.now())
        }
    }
    deployment.report(value!({"metadata": {"annotations": {REVISION: number}}, "status": status})).await?;
    if is_up { retire(deployment, old).await } else { Ok(()) }
}

fn new_set(deployment: &Workload<'_>, hash: &str, revision: u64) -> Value {
    let spec = deployment.spec();
    let (mut template, mut selector) = (spec["template"].clone(), spec["selector"].clone());
    template.metadata_mut().entry("labels").set(HASH_LABEL, hash);
    selector.entry("matchLabels").set(HASH_LABEL, hash);
    let name = format!("{}-{hash}", deployment.object.name());
    let mut set = value!({
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": {"name": name, "labels": template.labels(), "annotations": {REVISION: revision.to_string()}},
        "spec": {"replicas": &spec["replicas"], "selector": selector},
    });
    set.entry("spec").set("template", template);
    deployment.adopt(&mut set);
    set
}

/// Empties the old ReplicaSets, oldest first, and deletes those beyond the history's length.
async fn retire(deployment: &Workload<'_>, mut old: Vec<Child>) -> Result<(), ApiError> {
    let kept = old.split_off(old.len().saturating_sub(count(&deployment.spec()["revisionHistoryLimit"])));
    for set in kept.iter().filter(|set| count(&set.object["spec"]["replicas"]) > 0) {
        deployment.client.patch(&set.stored, "", value!({"spec": {"replicas": 0}})).await?;
    }
    deployment.delete(old.into_iter()).await
}
