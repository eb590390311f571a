//! Keeps a Local APIService for each group version that this server serves itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crdplane_cluster::Cluster;
use crdplane_cluster::registry::order::{group_priority, version_priority};
use crdplane_cluster::resources::API_SERVICES;
use crdplane_object::{ApiError, Str, Value, value};
use crdplane_store::{Key, Object, Write};
use futures_util::future::try_join_all;

const MANAGED_LABEL: &str = "kube-aggregator.kubernetes.io/automanaged";

fn group_of(service: &Object) -> Option<&str> {
    Some(service.key().name.split_once('.')?.1)
}

pub async fn sync_all(cluster: &Cluster) -> Result<(), ApiError> {
    let mut groups: BTreeMap<_, _> = cluster.registry.groups().into_iter().map(|group| (group, Vec::new())).collect();
    for service in cluster.store.cached_list(API_SERVICES, None) {
        if let Some(group) = group_of(&service) {
            groups.entry(group.into()).or_default().push(service);
        }
    }
    try_join_all(groups.iter().map(|(group, stored)| sync(cluster, group, stored))).await.map(drop)
}

pub async fn sync_group(cluster: &Cluster, group: &str) -> Result<(), ApiError> {
    let stored: Vec<_> =
        cluster.store.cached_list(API_SERVICES, None).filter(|it| group_of(it) == Some(group)).collect();
    sync(cluster, group, &stored).await
}

async fn sync(cluster: &Cluster, group: &str, stored: &[Arc<Object>]) -> Result<(), ApiError> {
    // The aggregator's own group is the one that has no APIService.
    if group == "apiregistration.k8s.io" {
        return Ok(());
    }
    let mut missing: BTreeSet<_> = cluster.registry.group(group).iter().map(|e| e.resource.version.clone()).collect();
    let mut writes = Vec::new();
    for service in stored {
        let (version, _) = service.key().name.split_once('.').unwrap_or_default();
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
