//! PersistentVolumeClaim, PersistentVolume and StorageClass.

use std::collections::HashSet;

use crdplane_object::{FieldError, Value, names, time};
use crdplane_resource::Part;

use crate::builtin::restore;
use crate::check::{At, quantity};
use crate::pod::{scheduling, volumes, warnings};
use crate::rules::{Rules, Write};

pub const CLAIM: Rules = Rules { prepare: align_sources, validate: claim, warn: warn_of_claim, ..Rules::PLAIN };

pub const VOLUME: Rules = Rules { prepare: stamp_phase, validate: volume, warn: warn_of_volume, ..Rules::PLAIN };

pub const CLASS: Rules = Rules { validate: class, ..Rules::PLAIN };

fn warn_of_claim(claim: &Value, _: Option<&Value>, found: &mut Vec<String>) {
    const OLD_CLASS: &str = "volume.beta.kubernetes.io/storage-class";
    if claim.annotations().get(OLD_CLASS).is_some() {
        found.push(format!(
            r#"metadata.annotations[{OLD_CLASS}]: deprecated since v1.8; use "storageClassName" attribute instead"#
        ));
    }
    found.extend(warnings::of_claim_spec(&claim["spec"]));
}

fn warn_of_volume(volume: &Value, _: Option<&Value>, found: &mut Vec<String>) {
    if volume["spec"]["persistentVolumeReclaimPolicy"] == "Recycle" {
        let advice = "The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.";
        found.push(format!("spec.persistentVolumeReclaimPolicy: {advice}"));
    }
}

/// `dataSourceRef` succeeds `dataSource`, which ignores all but claims and snapshots.
fn align_sources(claim: &mut Value, write: Write<'_>) {
    let spec = claim.entry("spec");
    if !spec["dataSourceRef"]["namespace"].is_null() {
        spec.remove("dataSourceRef");
    }
    let source = (spec["dataSource"]["apiGroup"].text(), spec["dataSource"].kind());
    let is_known = matches!(source, ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot"));
    if !is_known && spec["dataSourceRef"].is_null() && write.old.is_none_or(|old| old["spec"]["dataSource"].is_null()) {
        spec.remove("dataSource");
    }
    if let Some(source) = spec.get("dataSource").or(spec.get("dataSourceRef")).cloned() {
        crate::defaults::fill(spec, "dataSource", &source);
        crate::defaults::fill(spec, "dataSourceRef", source);
    }
}

fn access_modes(spec: &At<'_>, detail: &str) {
    let Some(modes) = spec.require_because("accessModes", detail) else { return };
    for mode in modes.items() {
        modes.holding(mode).one_of(&["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"]);
    }
    if modes.strings().any(|mode| mode == "ReadWriteOncePod") && modes.strings().any(|mode| mode != "ReadWriteOncePod")
    {
        modes.forbidden("may not use ReadWriteOncePod with other access modes");
    }
}

fn class_and_mode(spec: &At<'_>) {
    for key in ["storageClassName", "volumeAttributesClassName"] {
        spec.filled(key).iter().for_each(|name| name.check(names::dns_subdomain));
    }
    spec.field("volumeMode").one_of(&["Block", "Filesystem"]);
}

fn positive(size: &At<'_>) {
    if quantity(size).sign() <= 0 {
        size.invalid("must be greater than zero");
    }
}

pub fn claim_spec(spec: &At<'_>) {
    access_modes(spec, "at least 1 access mode is required");
    spec.field("selector").label_selector();
    let resources = spec.field("resources");
    match resources.holding(&resources["requests"]).key("storage") {
        size if size.is_null() => size.required(""),
        size => positive(&size),
    }
    class_and_mode(spec);
    for source in ["dataSource", "dataSourceRef"].iter().filter_map(|key| spec.optional(key)) {
        source.require("name");
        source.require("kind");
        if source["apiGroup"].text().is_empty() && source.kind() != "PersistentVolumeClaim" {
            source.invalid_as(source.kind(), "must be 'PersistentVolumeClaim' when referencing the default apiGroup");
        }
    }
    if spec.get("dataSource").zip(spec.get("dataSourceRef")).is_some_and(|(old, new)| old != new) {
        spec.invalid_printed("{}".into(), "must match dataSourceRef");
    }
}

fn claim(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    claim_spec(&spec);
    let Some(old_claim) = old else { return };
    let (old, mut rest) = (&old_claim["spec"], spec.value.clone());
    for key in ["volumeName", "storageClassName"].into_iter().filter(|key| old[*key].is_null()) {
        rest.remove(key);
    }
    if at["status"]["phase"] == "Bound" {
        restore(&mut rest, old, &["resources", "requests", "storage"]);
        restore(&mut rest, old, &["volumeAttributesClassName"]);
    }
    if rest != *old {
        spec.forbidden(
            "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims",
        );
    }
    let size = spec.field("resources.requests.storage");
    let capacity = quantity(&old_claim["status"]["capacity"]["storage"]);
    if quantity(&size) < quantity(&old["resources"]["requests"]["storage"]) && quantity(&size) <= capacity {
        size.forbidden("field can not be less than status.capacity");
    }
    at.holding(&spec).immutable("volumeMode", old);
}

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
    spec.entries()
        .filter(|(key, value)| value.as_map().is_some() && !matches!(*key, "capacity" | "claimRef" | "nodeAffinity"))
}

fn volume(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    access_modes(&spec, "");
    let capacity = spec.field("capacity");
    spec.require("capacity");
    if capacity["storage"].is_null() || capacity.entries().count() > 1 {
        let shown = format!("{}", capacity.value);
        let error = FieldError::not_supported(capacity.path, "", &["storage"]);
        capacity.push(error.showing_text(shown));
    }
    capacity.entries().for_each(|(name, _)| positive(&capacity.key(name)));
    spec.field("persistentVolumeReclaimPolicy").one_of(&["Delete", "Recycle", "Retain"]);
    if let Some(affinity) = spec.optional("nodeAffinity") {
        affinity
            .require_because("required", "must specify required node constraints")
            .iter()
            .for_each(scheduling::node_selector);
    }
    let mut given = sources(&spec).map(|(key, _)| key);
    match given.next() {
        Some(key) => volumes::details(key, &spec.field(key)),
        None => spec.required("must specify a volume type"),
    }
    given.for_each(|key| spec.field(key).forbidden("may not specify more than 1 volume type"));
    if let Some(driver) = spec.optional("csi") {
        driver.require("volumeHandle");
    }
    if !spec["local"].is_null() {
        spec.require_because("nodeAffinity", "Local volume requires node affinity");
    }
    class_and_mode(&spec);
    let Some(old) = old.map(|old| &old["spec"]) else { return };
    if !sources(&spec).eq(sources(old)) {
        spec.field("persistentvolumesource").forbidden("spec.persistentvolumesource is immutable after creation");
    }
    at.holding(&spec).immutable("volumeMode", old);
    if !old["nodeAffinity"].is_null() {
        at.holding(&spec).immutable("nodeAffinity", old);
    }
}

fn class(at: &At<'_>, old: Option<&Value>) {
    if let Some(provisioner) = at.require("provisioner") {
        provisioner.check_text(&provisioner.text().to_lowercase(), names::qualified_name);
    }
    at.filled("reclaimPolicy").iter().for_each(|policy| policy.one_of(&["Delete", "Retain"]));
    topologies(&at.field("allowedTopologies"));
    at.field("volumeBindingMode").one_of(&["Immediate", "WaitForFirstConsumer"]);
    let Some(old) = old else { return };
    for key in ["parameters", "provisioner", "reclaimPolicy"].into_iter().filter(|key| at[*key] != old[*key]) {
        at.field(key).forbidden(format!("updates to {key} are forbidden."));
    }
    at.immutable("volumeBindingMode", old);
}

fn topologies(list: &At<'_>) {
    // Kubernetes takes a term without expressions for a repeated one.
    let mut terms = HashSet::from([Value::Null.to_string()]);
    for term in list.each() {
        let expressions = term.field("matchLabelExpressions");
        for expression in expressions.each() {
            let (values, mut seen) = (expression.field("values"), HashSet::new());
            expression.require("values");
            values.each().filter(|value| !seen.insert(value.value.text())).for_each(|value| value.duplicate());
            expression.field("key").check(names::qualified_name);
        }
        expressions.distinct("key", |it| it.duplicate());
        if !terms.insert(expressions.to_string()) {
            term.push(FieldError::duplicate(expressions.path, ""));
        }
    }
}
