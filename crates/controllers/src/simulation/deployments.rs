//! A Deployment has a ReplicaSet for each of its templates, and moves its Pods to the newest.

use std::sync::Arc;
use std::time::Duration;

use crdplane_cluster::resources::PODS;
use crdplane_object::{ApiError, Value, time, value};

use super::entry::{Entry, REPLICA_SETS, SIMULATE, count, is_failing, remaining, share};
use super::index::Tag;
use super::subject::{Subject, after, condition, drop_condition};
use crate::events::fingerprint;
use crate::runner::Next;

const HASH_LABEL: &str = "pod-template-hash";
const REVISION: &str = "deployment.kubernetes.io/revision";
const UPDATED: Option<&str> = Some("lastUpdateTime");

fn revision(set: &Entry) -> u64 {
    set.annotations()[REVISION].text().parse().unwrap_or(0)
}

fn size(set: &Entry) -> usize {
    count(&set.spec()["replicas"])
}

fn available(set: &Entry) -> usize {
    count(&set.status()["availableReplicas"]).min(size(set))
}

struct Rollout<'a> {
    deployment: &'a Subject<'a>,
    /// Oldest first.
    old: Vec<Arc<Entry>>,
    wanted: usize,
    /// The most Pods that there may be, and the fewest that must be available.
    most: usize,
    fewest: usize,
}

/// Each change to a ReplicaSet brings the Deployment back here.
pub async fn roll_out(deployment: &Subject<'_>) -> Result<Next, ApiError> {
    let (spec, wanted) = (deployment.spec(), size(deployment));
    let hash = fingerprint(&spec["template"]);
    let mut old = deployment.adopt(REPLICA_SETS).await?;
    old.sort_by_key(|set| revision(set));
    let is_paused = spec["paused"].is_true();
    let position = old.iter().position(|set| set.labels()[HASH_LABEL] == *hash || has_template(set, &spec["template"]));
    let current = if is_paused { old.pop() } else { position.map(|index| old.remove(index)) };
    let next = old.last().map_or(0, |set| revision(set)).saturating_add(1);

    let limits = &spec["strategy"]["rollingUpdate"];
    let (surge, spare) = (share(&limits["maxSurge"], wanted, true), share(&limits["maxUnavailable"], wanted, false));
    let spare = if surge == 0 && !limits.is_null() { spare.max(1) } else { spare };
    let rollout =
        Rollout { deployment, old, wanted, most: wanted.saturating_add(surge), fewest: wanted.saturating_sub(spare) };
    let Some(current) = current else {
        if !is_paused {
            let size = rollout.size_of_new(0);
            deployment.create(new_set(deployment, &hash, next, size)).await?;
            rollout.announce(&format!("{}-{hash}", deployment.name()), 0, size).await;
        }
        return Ok(Next::OnChange);
    };
    let (number, fails) = (revision(&current).max(next).to_string(), deployment.is_failing());
    if current.annotations()[REVISION] != *number
        || is_failing(&current) != fails
        || current.spec()["minReadySeconds"] != spec["minReadySeconds"]
    {
        let annotations = value!({REVISION: number, SIMULATE: fails.then_some("fail")});
        let patch =
            value!({"metadata": {"annotations": annotations}, "spec": {"minReadySeconds": &spec["minReadySeconds"]}});
        return deployment.patch(&current, patch).await.map(|()| Next::OnChange);
    }
    if deployment.annotations()[REVISION] != *number {
        let patch = value!({"metadata": {"annotations": {REVISION: number}}});
        return deployment.world.client.patch(&deployment.stored, "status", patch).await.map(|()| Next::OnChange);
    }
    rollout.resize(&current, rollout.size_of_new(size(&current))).await?;
    if !is_paused {
        rollout.retire_old(&current).await?;
    }
    let deadline = rollout.report(&current).await?;
    // The end of a terminating Pod does not show in its ReplicaSet's status.
    Ok(after(if rollout.awaits_old_pods() { Some(Duration::from_millis(100)) } else { deadline }))
}

fn has_template(set: &Entry, template: &Value) -> bool {
    let mut own = set.spec()["template"].clone();
    own.metadata_mut().entry("labels").remove(HASH_LABEL);
    own == *template
}

impl Rollout<'_> {
    fn recreates(&self) -> bool {
        self.deployment.spec()["strategy"]["type"] == "Recreate"
    }

    fn awaits_old_pods(&self) -> bool {
        let pods = |set: &Entry| self.deployment.world.index.find(&Tag::Controlled(PODS.into(), set.uid().into()));
        self.recreates()
            && !self.deployment.spec()["paused"].is_true()
            && self.old.iter().any(|set| size(set) > 0 || pods(set).iter().any(|pod| !pod.has_ended))
    }

    fn size_of_new(&self, now: usize) -> usize {
        let room = self.most.saturating_sub(self.old.iter().map(|set| size(set)).sum());
        if self.awaits_old_pods() { now } else { room.max(now).min(self.wanted) }
    }

    async fn resize(&self, set: &Entry, to: usize) -> Result<(), ApiError> {
        if size(set) != to {
            self.deployment.patch(set, value!({"spec": {"replicas": to}})).await?;
            self.announce(set.name(), size(set), to).await;
        }
        Ok(())
    }

    async fn announce(&self, set: &str, from: usize, to: usize) {
        if from != to {
            let message =
                format!("Scaled {} replica set {set} from {from} to {to}", if to > from { "up" } else { "down" });
            self.deployment.events("deployment-controller").inform("ScalingReplicaSet", message).await;
        }
    }

    /// Takes from the old sets what can be spared, the Pods that are not available first, and trims the history.
    async fn retire_old(&self, current: &Entry) -> Result<(), ApiError> {
        let old_pods: usize = self.old.iter().map(|set| size(set)).sum();
        let needed = if self.recreates() { 0 } else { self.fewest.saturating_sub(available(current)) };
        let mut spare = old_pods.saturating_sub(needed);
        let mut sizes: Vec<_> = self.old.iter().map(|set| size(set)).collect();
        for spares_available in [false, true] {
            for (set, size) in self.old.iter().zip(&mut sizes) {
                let taken = spare.min(size.saturating_sub(if spares_available { 0 } else { available(set) }));
                (*size, spare) = (*size - taken, spare - taken);
            }
        }
        for (set, size) in self.old.iter().zip(sizes) {
            self.resize(set, size).await?;
        }
        let beyond = self.old.len().saturating_sub(count(&self.deployment.spec()["revisionHistoryLimit"]));
        let mut forgotten = self.old[..beyond].to_vec();
        forgotten.retain(|set| size(set) + count(&set.status()["replicas"]) == 0);
        self.deployment.delete(&forgotten).await
    }

    /// Returns how long the rollout may still go without progress.
    async fn report(&self, current: &Arc<Entry>) -> Result<Option<Duration>, ApiError> {
        let (deployment, sets) = (self.deployment, || [current].into_iter().chain(&self.old));
        let total = |key: &str| sets().map(|set| count(&set.status()[key])).sum::<usize>();
        let (updated, available) = (count(&current.status()["replicas"]), total("availableReplicas"));
        let mut status = value!({
            "observedGeneration": deployment.generation(),
            "replicas": total("replicas"),
            "updatedReplicas": updated,
            "readyReplicas": total("readyReplicas"),
            "availableReplicas": available,
            "unavailableReplicas": sets().map(|set| size(set)).sum::<usize>().saturating_sub(available),
            "conditions": &deployment.status()["conditions"],
        });
        let availability = if available >= self.fewest {
            condition("Available", true, "MinimumReplicasAvailable", "Deployment has minimum availability.")
        } else {
            condition(
                "Available",
                false,
                "MinimumReplicasUnavailable",
                "Deployment does not have minimum availability.",
            )
        };
        deployment.note(&mut status, availability, UPDATED);
        let is_done = [updated, total("replicas"), available] == [self.wanted; 3];
        let deadline = self.note_progress(&mut status, current, is_done);
        match sets().find_map(|set| set.condition("ReplicaFailure")) {
            Some(it) => {
                let failure = condition("ReplicaFailure", true, it["reason"].text(), it["message"].text());
                deployment.note(&mut status, failure, UPDATED);
            }
            None => drop_condition(&mut status, "ReplicaFailure"),
        }
        deployment.report(status).await.map(|()| deadline)
    }

    fn note_progress(&self, status: &mut Value, current: &Entry, is_done: bool) -> Option<Duration> {
        let deployment = self.deployment;
        let progress = |holds, reason, words| {
            condition("Progressing", holds, reason, &format!("ReplicaSet \"{}\" {words}.", current.name()))
        };
        let known = deployment.condition("Progressing").unwrap_or(&Value::Null);
        let has_grown = |key: &str| count(&status[key]) > count(&deployment.status()[key]);
        let has_moved = ["updatedReplicas", "readyReplicas", "availableReplicas"].into_iter().any(has_grown)
            || !known["message"].text().contains(current.name());
        let patience = count(&deployment.spec()["progressDeadlineSeconds"]);
        let left = if has_moved {
            Some(Duration::from_secs(patience as u64))
        } else {
            remaining(&known["lastUpdateTime"], patience, deployment.now())
        };
        let was_done = known["reason"] == "NewReplicaSetAvailable"
            && known["message"].text().contains(current.name())
            && status["replicas"] == status["updatedReplicas"];
        let (new, deadline) = if deployment.spec()["paused"].is_true() {
            let message = "Deployment is paused";
            (
                value!({"type": "Progressing", "status": "Unknown", "reason": "DeploymentPaused", "message": message}),
                None,
            )
        } else if is_done || was_done && !deployment.is_failing() {
            (progress(true, "NewReplicaSetAvailable", "has successfully progressed"), None)
        } else if deployment.is_failing() || left.is_none() || known["status"] == "False" && !has_moved {
            (progress(false, "ProgressDeadlineExceeded", "has timed out progressing"), None)
        } else {
            (progress(true, "ReplicaSetUpdated", "is progressing"), left)
        };
        if deadline.is_some() && has_moved {
            let mut new = new;
            new.set("lastUpdateTime", time::format(deployment.now()));
            status.set_condition(new, deployment.now());
        } else {
            deployment.note(status, new, UPDATED);
        }
        deadline
    }
}

fn new_set(deployment: &Subject<'_>, hash: &str, revision: u64, size: usize) -> Value {
    let spec = deployment.spec();
    let (mut template, mut selector) = (spec["template"].clone(), spec["selector"].clone());
    template.metadata_mut().entry("labels").set(HASH_LABEL, hash);
    selector.entry("matchLabels").set(HASH_LABEL, hash);
    let mut annotations = deployment.annotations().clone();
    annotations.set(REVISION, revision.to_string());
    annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
    let name = format!("{}-{hash}", deployment.name());
    let mut set = value!({
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": {"name": name, "labels": template.labels(), "annotations": annotations},
        "spec": {"replicas": size, "minReadySeconds": &spec["minReadySeconds"], "selector": selector},
    });
    set.entry("spec").set("template", template);
    deployment.own(&mut set);
    set
}
