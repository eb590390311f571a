//! Fields behind feature gates that are off in a default cluster: a write drops them without a word.

use std::collections::HashSet;

use crdplane_facts::{Field, Message, Type};
use crdplane_object::Value;

use crate::defaults::items_mut;
use crate::pod::CONTAINER_LISTS;

const DISABLED: [&str; 16] = [
    "ClusterTrustBundleProjection",
    "ContainerRestartRules",
    "ContainerStopSignals",
    "CoordinatedLeaderElection",
    "DRAConsumableCapacity",
    "DRADeviceBindingConditions,DRAResourceClaimDeviceStatus",
    "DRADeviceTaints",
    "DRAExtendedResource",
    "DRAPartitionableDevices",
    "EnvFiles",
    "HPAConfigurableTolerance",
    "HostnameOverride",
    "ImageVolume",
    "MutableCSINodeAllocatableCount",
    "PodCertificateProjection",
    "ResourceHealthStatus",
];

fn is_disabled(message: &Message, field: &Field) -> bool {
    match (message.name, field.name) {
        // Their source has no marker.
        (_, "terminatingReplicas")
        | ("Lifecycle", "stopSignal")
        | ("RollingUpdateStatefulSetStrategy", "maxUnavailable") => true,
        // Kubernetes keeps these although their gates are off.
        (_, "tolerations" | "distinctAttribute") | ("ContainerStatus", "stopSignal") => false,
        _ => field.feature_gate.is_some_and(|gate| DISABLED.contains(&gate)),
    }
}

/// A volume of an image goes as a whole, with its mounts.
fn drop_image_volumes(spec: &mut Value) {
    let images = spec["volumes"].items().iter().filter(|volume| !volume["image"].is_null());
    let names: HashSet<_> = images.map(|volume| volume["name"].text().to_owned()).collect();
    let prune = |holder: &mut Value, key: &str| {
        let kept: Vec<_> =
            holder[key].items().iter().filter(|it| !names.contains(it["name"].text())).cloned().collect();
        holder.set_or_remove(key, Some(kept).filter(|kept| !kept.is_empty()));
    };
    if !names.is_empty() {
        prune(spec, "volumes");
        for list in CONTAINER_LISTS {
            items_mut(spec, list).iter_mut().for_each(|container| prune(container, "volumeMounts"));
        }
    }
}

/// Only a sidecar has a restart policy of its own.
fn drop_restart_policies(spec: &mut Value) {
    for list in CONTAINER_LISTS {
        for container in items_mut(spec, list) {
            if list != "initContainers" || container["restartPolicy"] != "Always" {
                container.remove("restartPolicy");
            }
        }
    }
}

pub fn drop_disabled(message: &Message, value: &mut Value) {
    if message.name == "PodSpec" {
        drop_image_volumes(value);
        drop_restart_policies(value);
    }
    let Some(map) = value.as_map_mut().filter(|_| message.name != "ObjectMeta") else { return };
    map.retain(|name, value| {
        let Some(field) = message.field(name) else { return true };
        let had_signal = !value["stopSignal"].is_null();
        match (&field.ty, field.ty.message()) {
            (Type::Message(inner), _) => drop_disabled(inner, value),
            (Type::List(_), Some(inner)) => value.items_mut().iter_mut().for_each(|item| drop_disabled(inner, item)),
            (Type::Map(_), Some(inner)) => value
                .as_map_mut()
                .into_iter()
                .flat_map(|map| map.values_mut())
                .for_each(|entry| drop_disabled(inner, entry)),
            _ => {}
        }
        let is_emptied = name == "lifecycle" && had_signal && value.entries().next().is_none();
        !is_disabled(message, field) && !is_emptied
    });
}
