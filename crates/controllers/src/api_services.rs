//! Keeps a Local APIService for each group version that this server serves itself.

use std::collections::BTreeSet;

use crdplane_cluster::Cluster;
use crdplane_cluster::registry::order::{group_priority, version_priority};
use crdplane_cluster::resources::API_SERVICES;
use crdplane_object::{ApiError, Str, Value, value};
use crdplane_store::{Key, Write};
use futures_util::future::try_join_all;

const MANAGED_LABEL: &str = "kube-aggregator.kubernetes.io/automanaged";

pub async fn sync_all(cluster: &Cluster) -> Result<(), ApiError> {
    let stored = cluster.store.cached_list(API_SERVICES, None);
    let registered = stored.filter_map(|service| Some(Str::from(service.key().name.split_once('.')?.1)));
    let groups: BTreeSet<_> = registered.chain(cluster.registry.groups()).collect();
    try_join_all(groups.iter().map(|group| sync_group(cluster, group))).await.map(drop)
}

pub async fn sync_group(cluster: &Cluster, group: &str) -> Result<(), ApiError> {
    // The aggregator's own group is the one that has no APIService.
    if group == "apiregistration.k8s.io" {
        return Ok(());
    }
    let mut missing: BTreeSet<_> = cluster.registry.group(group).iter().map(|e| e.resource.version.clone()).collect();
    let mut writes = Vec::new();
    for service in cluster.store.cached_list(API_SERVICES, None) {
        let Some((version, _)) = service.key().name.split_once('.').filter(|(_, of)| *of == group) else { continue };
        if !missing.remove(version) && service.meta().labels.get(MANAGED_LABEL) == Some("true") {
            writes.push(Write::delete(service.key().clone(), service.revision()));
        }
    }
    let managed = if cluster.registry.is_builtin_group(group) { "onstart" } else { "true" };
    writes.extend(missing.iter().map(|version| {
        let service = local_service(group, version, managed, cluster.clock.stamp());
        cluster.creation(Key::new(API_SERVICES, "", format!("{version}.{group}")), service)
    }));
    try_join_all(writes.into_iter().map(|write| cluster.try_commit(write))).await.map(drop)
}

fn local_service(group: &str, version: &str, managed: &str, now: Str) -> Value {
    let mut spec = value!({
        "version": version,
        "groupPriorityMinimum": group_priority(group),
        "versionPriority": version_priority(group, version),
    });
    spec.set_or_remove("group", Some(group).filter(|group| !group.is_empty()));
    value!({
        "apiVersion": "apiregistration.k8s.io/v1",
        "kind": "APIService",
        "metadata": {"labels": {MANAGED_LABEL: managed}},
        "spec": spec,
        "status": {"conditions": [{
            "type": "Available",
            "status": "True",
            "lastTransitionTime": now,
            "reason": "Local",
            "message": "Local APIServices are always available",
        }]},
    })
}
