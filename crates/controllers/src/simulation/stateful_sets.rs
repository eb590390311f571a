//! A StatefulSet starts its numbered Pods upwards, and stops and updates them downwards.

use std::collections::BTreeMap;

use crdplane_cluster::resources::{CLAIMS, PODS};
use crdplane_object::{ApiError, Value, value};
use crdplane_store::Key;

use super::entry::{Entry, count, is_failing};
use super::ownership::{MOST_PODS, controller_reference, ordinal};
use super::revisions::{self, REVISION_LABEL};
use super::subject::{Subject, after};
use crate::runner::Next;

pub async fn keep_in_order(set: &Subject<'_>) -> Result<Next, ApiError> {
    let update = format!("{}-{}", set.name(), revisions::record(set, "controller.kubernetes.io/hash").await?);
    let current = set.status()["currentRevision"].as_str().unwrap_or(&update);
    let outcome = take_step(set, current, &update).await;

    let pods = set.children(PODS);
    let having = |it: &str| pods.iter().filter(|pod| pod.is_active() && pod.labels()[REVISION_LABEL] == it).count();
    let readiness = set.readiness(&pods);
    let is_done = [having(&update), readiness.ready, count(&set.spec()["replicas"])] == [pods.len(); 3];
    let current = if is_done { &update } else { current };
    let status = value!({
        "observedGeneration": set.generation(),
        "replicas": pods.len(),
        "readyReplicas": readiness.ready,
        "availableReplicas": readiness.available,
        "currentRevision": current,
        "currentReplicas": having(current),
        "updateRevision": update.as_str(),
        "updatedReplicas": having(&update),
        "collisionCount": 0,
    });
    outcome.and(set.report(status).await)?;
    revisions::trim(set, &pods, &[current, &update]).await.map(|()| after(readiness.next_available))
}

/// Does what can be done without waiting for a Pod.
async fn take_step(set: &Subject<'_>, current: &str, update: &str) -> Result<(), ApiError> {
    let (spec, pods) = (set.spec(), set.adopt(PODS).await?);
    let (first, is_ordered) = (count(&spec["ordinals"]["start"]), spec["podManagementPolicy"] != "Parallel");
    let wanted = first..first + count(&spec["replicas"]).min(MOST_PODS);
    let first_updated = first + count(&spec["updateStrategy"]["rollingUpdate"]["partition"]);
    let members: BTreeMap<_, _> = pods.iter().filter_map(|pod| Some((ordinal(set, pod)?, pod.clone()))).collect();

    let mut spoiled = pods.clone();
    spoiled.retain(|pod| pod.has_ended || is_failing(pod) != set.is_failing());
    if !spoiled.is_empty() {
        return set.delete(&spoiled).await;
    }
    let mut are_all_available = true;
    for number in wanted.clone() {
        match members.get(&number) {
            Some(pod) if set.is_available(pod) => continue,
            Some(_) => {}
            None => match (number < first_updated).then(|| revisions::template(set, current)).flatten() {
                Some(template) => add_member(set, number, current, &template).await?,
                None => add_member(set, number, update, &spec["template"]).await?,
            },
        }
        are_all_available = false;
        if is_ordered {
            return Ok(());
        }
    }
    for (_, pod) in members.iter().rev().filter(|(number, _)| !wanted.contains(number)) {
        set.delete(std::slice::from_ref(pod)).await?;
        if spec["persistentVolumeClaimRetentionPolicy"]["whenScaled"] == "Delete" {
            let key = |template| Key::new(CLAIMS, set.namespace(), claim_name(template, pod.name()));
            let claims = spec["volumeClaimTemplates"].items().iter().filter_map(|it| set.world.index.get(&key(it)));
            set.delete(&claims.collect::<Vec<_>>()).await?;
        }
        if is_ordered {
            return Ok(());
        }
    }
    if spec["updateStrategy"]["type"] == "OnDelete" {
        return Ok(());
    }
    let is_outdated = |pod: &Entry| pod.labels()[REVISION_LABEL] != update;
    for number in (first_updated..wanted.end).rev() {
        match members.get(&number) {
            Some(pod) if is_outdated(pod) => return set.delete(std::slice::from_ref(pod)).await,
            Some(pod) if are_all_available || set.is_available(pod) => {}
            _ => break,
        }
    }
    Ok(())
}

fn claim_name(template: &Value, pod: &str) -> String {
    format!("{}-{pod}", template.name())
}

async fn add_member(set: &Subject<'_>, ordinal: usize, revision: &str, template: &Value) -> Result<(), ApiError> {
    let (name, mut pod) = (format!("{}-{ordinal}", set.name()), set.new_pod(template));
    pod.metadata_mut().set("name", name.as_str());
    let labels = pod.metadata_mut().entry("labels");
    labels.set(REVISION_LABEL, revision);
    labels.set("statefulset.kubernetes.io/pod-name", name.as_str());
    labels.set("apps.kubernetes.io/pod-index", ordinal.to_string());
    let spec = pod.entry("spec");
    spec.set("hostname", name.as_str());
    spec.set("subdomain", &set.spec()["serviceName"]);
    for template in set.spec()["volumeClaimTemplates"].items() {
        let claim_name = claim_name(template, &name);
        let metadata =
            value!({"name": claim_name.as_str(), "labels": template.labels(), "annotations": template.annotations()});
        let mut claim = value!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": &template["spec"]});
        for (key, label) in set.spec()["selector"]["matchLabels"].entries() {
            claim.metadata_mut().entry("labels").set(key, label);
        }
        if set.spec()["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete" {
            claim.metadata_mut().set("ownerReferences", vec![controller_reference(set)]);
        }
        match set.world.index.get(&Key::new(CLAIMS, set.namespace(), &*claim_name)) {
            None => set.create(claim).await?,
            Some(old) if old.is_deleting() => {
                return Err(ApiError::unavailable(format!("pvc {claim_name} is being deleted")));
            }
            Some(_) => {}
        }
        let volumes = spec.entry("volumes").make_list();
        volumes.retain(|volume| volume["name"] != template.name());
        volumes.push(value!({"name": template.name(), "persistentVolumeClaim": {"claimName": claim_name}}));
    }
    set.create_child(pod).await
}
