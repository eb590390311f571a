//! Keeps a Local APIService for each group version that this server serves itself.

use std::collections::BTreeSet;

use crdplane_object::{ApiError, Str, Value, new_uid, time, value};
use crdplane_store::{CommitError, Key, Record, Write};
use futures_util::future::try_join_all;

use crate::discovery::order::{group_priority, version_priority};
use crate::plane::Plane;

pub const API_SERVICES: &str = "apiservices.apiregistration.k8s.io";
const MANAGED_LABEL: &str = "kube-aggregator.kubernetes.io/automanaged";

pub async fn sync_all(plane: &Plane) -> Result<(), ApiError> {
    let stored = plane.store.cached_list(API_SERVICES, None);
    let registered = stored.filter_map(|service| Some(Str::from(service.key().name.split_once('.')?.1)));
    let groups: BTreeSet<_> = registered.chain(plane.registry.groups()).collect();
    try_join_all(groups.iter().map(|group| sync_group(plane, group))).await.map(drop)
}

pub async fn sync_group(plane: &Plane, group: &str) -> Result<(), ApiError> {
    // The aggregator's own group is the one that has no APIService.
    if group == "apiregistration.k8s.io" {
        return Ok(());
    }
    let mut missing: BTreeSet<_> = plane.registry.group(group).iter().map(|e| e.resource.version.clone()).collect();
    let mut writes = Vec::new();
    for service in plane.store.cached_list(API_SERVICES, None) {
        let Some((version, _)) = service.key().name.split_once('.').filter(|(_, of)| *of == group) else { continue };
        if !missing.remove(version) && service.meta().labels.get(MANAGED_LABEL) == Some("true") {
            writes.push(Write::delete(service.key().clone(), service.revision()));
        }
    }
    let managed = if plane.registry.is_builtin_group(group) { "onstart" } else { "true" };
    writes.extend(missing.iter().map(|version| {
        let service = local_service(group, version, managed);
        Write::create(Key::new(API_SERVICES, "", service.name()), Record::new(&service))
    }));
    let commit = |write| async move {
        match plane.store.commit(write).await {
            Err(CommitError::Store(error)) => Err(ApiError::internal(error)),
            // Otherwise somebody else has taken the APIService over.
            _ => Ok(()),
        }
    };
    try_join_all(writes.into_iter().map(commit)).await.map(drop)
}

fn local_service(group: &str, version: &str, managed: &str) -> Value {
    let mut spec = value!({
        "version": version,
        "groupPriorityMinimum": group_priority(group),
        "versionPriority": version_priority(group, version),
    });
    spec.set_or_remove("group", Some(group).filter(|group| !group.is_empty()));
    value!({
        "apiVersion": "apiregistration.k8s.io/v1",
        "kind": "APIService",
        "metadata": {
            "name": format!("{version}.{group}"),
            "uid": new_uid(),
            "creationTimestamp": time::now(),
            "labels": {MANAGED_LABEL: managed},
        },
        "spec": spec,
        "status": {"conditions": [{
            "type": "Available",
            "status": "True",
            "lastTransitionTime": time::now(),
            "reason": "Local",
            "message": "Local APIServices are always available",
        }]},
    })
}
