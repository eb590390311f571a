//! Fields behind feature gates that are closed: a write drops them without a word, unless the object already uses them.

use std::cell::LazyCell;
use std::collections::HashSet;

use crdplane_facts::{Field, Message, Type};
use crdplane_object::release::Change;
use crdplane_object::{Release, Value};

use crate::defaults::items_mut;
use crate::pod::CONTAINER_LISTS;

const IMAGE_VOLUME: &str = "ImageVolume";
const RESTART_RULES: &str = "ContainerRestartRules";

/// The gates that must all be open for a field, with commas between them.
fn gates_of(message: &Message, field: &Field) -> Option<&'static str> {
    let drops_all = message.release.has(Change::DeviceListsCheckedWhole);
    match (message.name, field.name) {
        // Their source has no marker, or a wrong one.
        (_, "terminatingReplicas") => Some("DeploymentReplicaSetTerminatingReplicas"),
        ("Lifecycle", "stopSignal") => Some("ContainerStopSignals"),
        ("RollingUpdateStatefulSetStrategy", "maxUnavailable") => Some("MaxUnavailableStatefulSet"),
        ("VolumeProjection", "podCertificate") => Some("PodCertificateRequest"),
        ("VolumeMountStatus", "volumeStatus") => Some("ImageVolumeWithDigest"),
        // Kubernetes keeps these although their gates are closed.
        (_, "tolerations" | "distinctAttribute") if !drops_all => None,
        ("ContainerStatus", "stopSignal" | "allocatedResources") | ("TypedObjectReference", "namespace") => None,
        _ => field.feature_gate,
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

pub fn drop_disabled(message: &Message, object: &mut Value, old: Option<&Value>, release: Release) {
    let in_use = LazyCell::new(|| {
        let mut in_use = HashSet::new();
        old.inspect(|old| note_gates(message, old, &mut in_use));
        in_use
    });
    drop_closed(message, object, &|gates| {
        !gates.split(',').all(|gate| release.enables(gate)) && !in_use.contains(gates)
    });
}

fn note_gates(message: &Message, value: &Value, in_use: &mut HashSet<&'static str>) {
    if message.name == "Container" && value["restartPolicy"].as_str().is_some_and(|policy| policy != "Always") {
        in_use.insert(RESTART_RULES);
    }
    for (field, value) in value.entries().filter_map(|(name, value)| Some((message.field(name)?, value))) {
        in_use.extend(gates_of(message, field));
        match (&field.ty, field.ty.message()) {
            (Type::Message(inner), _) => note_gates(inner, value, in_use),
            (Type::Map(_), Some(inner)) => value.entries().for_each(|(_, entry)| note_gates(inner, entry, in_use)),
            (_, Some(inner)) => value.items().iter().for_each(|item| note_gates(inner, item, in_use)),
            _ => {}
        }
    }
}

fn drop_closed(message: &Message, value: &mut Value, is_closed: &impl Fn(&'static str) -> bool) {
    if message.name == "PodSpec" && is_closed(IMAGE_VOLUME) {
        drop_image_volumes(value);
    }
    if message.name == "PodSpec" && is_closed(RESTART_RULES) {
        drop_restart_policies(value);
    }
    let Some(map) = value.as_map_mut().filter(|_| message.name != "ObjectMeta") else { return };
    map.retain(|name, value| {
        // Kubernetes drops nothing from a StatefulSet's claim templates.
        let Some(field) = message.field(name).filter(|_| name != "volumeClaimTemplates") else { return true };
        let had_signal = !value["stopSignal"].is_null();
        match (&field.ty, field.ty.message()) {
            (Type::Message(inner), _) => drop_closed(inner, value, is_closed),
            (Type::List(_), Some(inner)) => {
                value.items_mut().iter_mut().for_each(|item| drop_closed(inner, item, is_closed))
            }
            (Type::Map(_), Some(inner)) => value
                .as_map_mut()
                .into_iter()
                .flat_map(|map| map.values_mut())
                .for_each(|entry| drop_closed(inner, entry, is_closed)),
            _ => {}
        }
        let is_emptied = name == "lifecycle" && had_signal && value.entries().next().is_none();
        !gates_of(message, field).is_some_and(is_closed) && !is_emptied
    });
}
