//! PersistentVolume.

use crdplane_object::{FieldError, Value, names, time};
use crdplane_resource::Part;

use super::{access_modes, positive, valid_amount, warn_of_old_class};
use crate::builtin::restore;
use crate::check::At;
use crate::defaults::items_mut;
use crate::pod::warnings::{RETIRED_VOLUMES, indexed, label_advice, retired, shown_source};
use crate::pod::{scheduling, vendors, volumes};
use crate::rules::{Rules, Warnings, Write};

pub const RULES: Rules = Rules { prepare: stamp_phase, validate, warn, ..Rules::PLAIN };

const OLD_OPTIONS: &str = "volume.beta.kubernetes.io/mount-options";
const WITHOUT_OPTIONS: [&str; 9] =
    ["csi", "fc", "flexVolume", "flocker", "hostPath", "local", "portworxVolume", "scaleIO", "storageos"];

fn stamp_phase(volume: &mut Value, write: Write<'_>) {
    const KEY: &str = "lastPhaseTransitionTime";
    let status = volume.entry("status");
    match write.old.map(|old| &old["status"]) {
        Some(_) if write.part == Part::Main => {}
        Some(old) if old["phase"] == status["phase"] && status[KEY].is_null() => restore(status, old, &[KEY]),
        Some(old) if old["phase"] == status["phase"] || !status[KEY].is_null() && status[KEY] != old[KEY] => {}
        _ => status.set(KEY, time::format(write.now)),
    }
}

fn sources(spec: &Value) -> impl Iterator<Item = (&str, &Value)> {
    volumes::PERSISTENT_SOURCES.split(' ').filter_map(|key| Some((key, spec.get(key)?)))
}

/// What also holds for the volume that an attachment describes inline.
pub fn source(spec: &At<'_>, name: &str) {
    access_modes(spec, "");
    match volumes::source(spec, true) {
        Some("local") => _ = spec.require_because("nodeAffinity", "Local volume requires node affinity"),
        Some("iscsi") => vendors::iscsi_name(
            &spec.field("iscsi.targetportal").holding(&spec["iscsi"]["targetPortal"]),
            &spec["iscsi"],
            name,
        ),
        _ => {}
    }
}

fn validate(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    source(&spec, at.name());
    let (capacity, policy) = (spec.field("capacity"), spec.field("persistentVolumeReclaimPolicy"));
    spec.require("capacity");
    if capacity["storage"].is_null() || capacity.entries().count() > 1 {
        capacity
            .push(FieldError::not_supported(capacity.path, "", &["storage"]).showing_text(capacity.value.to_string()));
    }
    for (name, _) in capacity.entries() {
        valid_amount(&capacity.key(name));
        positive(&capacity.key(name));
    }
    policy.one_of(&["Delete", "Recycle", "Retain"]);
    let path = spec["hostPath"]["path"].text();
    if *policy == "Recycle" && path.starts_with('/') && path.split('/').all(|step| matches!(step, "" | ".")) {
        policy.forbidden("may not be 'recycle' for a hostPath mount of '/'");
    }
    if let Some(affinity) = spec.optional("nodeAffinity") {
        affinity
            .require_because("required", "must specify required node constraints")
            .inspect(scheduling::node_selector);
    }
    spec.optional_name("storageClassName", names::dns_subdomain);
    spec.field("volumeMode").one_of(&["Block", "Filesystem"]);
    if !spec["volumeAttributesClassName"].is_null() {
        spec.require_because("volumeAttributesClassName", "an empty string is disallowed")
            .inspect(|name| name.check(names::dns_subdomain));
        spec.require_because("csi", "has to be specified when using volumeAttributesClassName");
    }
    if at.annotations().get(OLD_OPTIONS).is_some() && sources(&spec).all(|(key, _)| WITHOUT_OPTIONS.contains(&key)) {
        at.field("metadata.annotations")
            .field(OLD_OPTIONS)
            .forbidden("may not specify mount options for this volume type");
    }
    old.inspect(|old| changes(at, &old["spec"]));
}

fn changes(at: &At<'_>, old: &Value) {
    const EXPANSION: [&str; 2] = ["csi", "controllerExpandSecretRef"];
    let (spec, mut rest) = (at.field("spec"), at["spec"].clone());
    if old.at(&EXPANSION).is_none() {
        restore(&mut rest, old, &EXPANSION);
    }
    if !sources(&rest).eq(sources(old)) {
        spec.field("persistentvolumesource").forbidden("spec.persistentvolumesource is immutable after creation");
    }
    at.holding(&spec).immutable("volumeMode", old);
    if !old["nodeAffinity"].is_null() && !is_same_affinity(&spec["nodeAffinity"], &old["nodeAffinity"]) {
        at.field("nodeAffinity")
            .invalid_as(&spec["nodeAffinity"], "field is immutable, except for updating from beta label to GA");
    }
    if !old["volumeAttributesClassName"].is_null() && spec["volumeAttributesClassName"].is_null() {
        spec.field("volumeAttributesClassName").forbidden("update from non-nil value to nil is forbidden");
    }
}

/// A retired label may give way to its successor.
fn is_same_affinity(new: &Value, old: &Value) -> bool {
    let mut renamed = old.clone();
    for (term, now) in items_mut(renamed.entry("required"), "nodeSelectorTerms")
        .iter_mut()
        .zip(new["required"]["nodeSelectorTerms"].items())
    {
        for (rule, now) in items_mut(term, "matchExpressions").iter_mut().zip(now["matchExpressions"].items()) {
            let advice = label_advice(rule["key"].text()).filter(|_| rule["key"].text().contains("beta."));
            // To Kubernetes, the successor of any other label is the empty one.
            if advice.map_or(now["key"] == "", |advice| advice.contains(&now["key"].to_string())) {
                rule.set("key", &now["key"]);
            }
        }
    }
    renamed == *new
}

fn warn(volume: &Value, _: Option<&Value>, found: &mut Warnings) {
    let spec = &volume["spec"];
    found.extend(warn_of_old_class(volume));
    if volume.annotations().get(OLD_OPTIONS).is_some() {
        found.push(format!(
            r#"metadata.annotations[{OLD_OPTIONS}]: deprecated since v1.31; use "mountOptions" attribute instead"#
        ));
    }
    if spec["persistentVolumeReclaimPolicy"] == "Recycle" {
        let advice = "The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.";
        found.push(format!("spec.persistentVolumeReclaimPolicy: {advice}"));
    }
    for (index, term) in indexed(&spec["nodeAffinity"]["required"]["nodeSelectorTerms"]) {
        let path = |rule| format!("spec.nodeAffinity.required.nodeSelectorTerms[{index}].matchExpressions[{rule}].key");
        found.extend(indexed(&term["matchExpressions"]).filter_map(|(index, rule)| retired(path(index), &rule["key"])));
    }
    let gone =
        RETIRED_VOLUMES.iter().filter(|(key, _)| !spec[*key].is_null() && !matches!(*key, "flocker" | "quobyte"));
    found.extend(gone.map(|(key, advice)| format!("spec.{}: {advice}", shown_source(key))));
}
