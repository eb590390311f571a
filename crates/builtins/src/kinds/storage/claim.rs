//! PersistentVolumeClaim.

use crdplane_object::{Value, go, names};

use super::{OLD_CLASS, access_modes, positive, valid_amount, warn_of_old_class};
use crate::builtin::restore;
use crate::check::{At, quantity};
use crate::pod::warnings;
use crate::rules::{Rules, Write};

pub const RULES: Rules = Rules {
    spares_empty: |path| path.to_string() == "spec.resources.requests",
    prepare: align_sources,
    validate: claim,
    validate_part: |at, _, _| status(&at.field("status")),
    warn: |claim, _, found| {
        found.extend(warn_of_old_class(claim).into_iter().chain(warnings::of_claim_spec(&claim["spec"])))
    },
    ..Rules::PLAIN
};

/// `dataSourceRef` succeeds `dataSource`, which ignores all but claims and snapshots.
fn align_sources(claim: &mut Value, write: Write<'_>) {
    let spec = claim.entry("spec");
    if !spec["dataSourceRef"]["namespace"].text().is_empty()
        && write.old.is_none_or(|old| old["spec"]["dataSourceRef"].is_null())
    {
        spec.remove("dataSourceRef");
    }
    let source = (spec["dataSource"]["apiGroup"].text(), spec["dataSource"].kind());
    let is_known = matches!(source, ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot"));
    if !is_known && spec["dataSourceRef"].is_null() && write.old.is_none_or(|old| old["spec"]["dataSource"].is_null()) {
        spec.remove("dataSource");
    }
    if let Some(mut source) =
        spec.get("dataSource").or(spec.get("dataSourceRef")).filter(|it| it["namespace"].text().is_empty()).cloned()
    {
        source.remove("namespace");
        crate::defaults::fill(spec, "dataSource", &source);
        crate::defaults::fill(spec, "dataSourceRef", source);
    }
}

pub fn spec(spec: &At<'_>) {
    terms(spec);
    groups(spec);
}

fn groups(spec: &At<'_>) {
    for key in ["dataSource.apiGroup", "dataSourceRef.apiGroup"] {
        spec.filled(key).inspect(|group| group.check(names::dns_subdomain));
    }
}

fn terms(spec: &At<'_>) {
    access_modes(spec, "at least 1 access mode is required");
    spec.field("selector").label_selector();
    let resources = spec.field("resources");
    match resources.holding(&resources["requests"]).key("storage") {
        size if size.is_null() => size.required(""),
        size => positive(&size),
    }
    for key in ["storageClassName", "volumeAttributesClassName"] {
        spec.filled(key).inspect(|name| name.check(names::dns_subdomain));
    }
    spec.field("volumeMode").one_of(&["Block", "Filesystem"]);
    for source in ["dataSource", "dataSourceRef"].iter().filter_map(|key| spec.optional(key)) {
        source.require("name");
        source.require("kind");

        if source["apiGroup"].text().is_empty() && source.kind() != "PersistentVolumeClaim" {
            source.invalid_as(source.kind(), "must be 'PersistentVolumeClaim' when referencing the default apiGroup");
        }
    }
    let (source, reference) = (&spec["dataSource"], &spec["dataSourceRef"]);
    if let Some(namespace) = spec.filled("dataSourceRef.namespace") {
        namespace.check(names::dns_label);
        if !source.is_null() {
            spec.invalid_printed("{}".into(), "may not be specified when dataSourceRef.namespace is specified");
        }
    } else if !source.is_null()
        && !reference.is_null()
        && ["apiGroup", "kind", "name"].iter().any(|key| source[*key] != reference[*key])
    {
        spec.invalid_printed("{}".into(), "must match dataSourceRef");
    }
}

fn claim(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    terms(&spec);
    // A group that was once accepted stays so.
    if old.is_none_or(|old| ["dataSource", "dataSourceRef"].iter().all(|key| old["spec"][*key]["apiGroup"].is_null())) {
        groups(&spec);
    }
    let Some(old_claim) = old else { return };
    let (old, mut rest) = (&old_claim["spec"], spec.value.clone());
    if old["volumeName"].is_null() {
        rest.remove("volumeName");
    }
    // A claim may gain a class once, and only the one that its annotation names.
    let (annotated, was_annotated) = (&at.annotations()[OLD_CLASS], &old_claim.annotations()[OLD_CLASS]);
    let gains_class =
        old["storageClassName"].is_null() && (was_annotated.is_null() || *was_annotated == spec["storageClassName"]);
    if gains_class {
        rest.remove("storageClassName");
    }
    if annotated.text() != was_annotated.text() && !(gains_class && annotated.is_null()) {
        at.field("metadata.annotations").field(OLD_CLASS).invalid_as(annotated.text(), "field is immutable");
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
    let class = spec.field("volumeAttributesClassName");
    if class.is_empty()
        && *class != old["volumeAttributesClassName"]
        && !old_claim["status"]["currentVolumeAttributesClassName"].is_null()
    {
        let to = if class.is_null() { "nil" } else { "empty string" };
        class.forbidden(format!("update to {to} is forbidden when status.currentVolumeAttributesClassName is not nil"));
    }
}

fn status(at: &At<'_>) {
    const STAGES: [&str; 5] = [
        "ControllerResizeInProgress",
        "ControllerResizeInfeasible",
        "NodeResizeInProgress",
        "NodeResizeInfeasible",
        "NodeResizePending",
    ];
    let (capacity, stages, allocated) =
        (at.field("capacity"), at.field("allocatedResourceStatuses"), at.field("allocatedResources"));
    capacity.entries().for_each(|(name, _)| valid_amount(&capacity.key(name)));
    for (name, stage) in stages.entries() {
        is_resource(&stages, name);
        if !STAGES.contains(&stage.text()) {
            stages.holding(&name.into()).unsupported(&STAGES);
        }
    }
    allocated
        .entries()
        .filter(|(name, _)| is_resource(&allocated, name))
        .for_each(|(name, _)| valid_amount(&allocated.key(name)));
}

/// Reports a name that is neither `storage` nor a vendor's.
fn is_resource(at: &At<'_>, name: &str) -> bool {
    let faults = at.fault_count();
    at.check_text(name, names::qualified_name);
    if at.fault_count() == faults && (!name.contains('/') || name.contains("kubernetes.io/")) {
        at.holding(&name.into()).one_of(&["storage"]);
    }
    at.fault_count() == faults
}

/// A list of claims as Go writes its internal structs, with every field.
pub fn printed(claims: &Value) -> String {
    const SPEC: &str = "AccessModes Selector Resources VolumeName StorageClassName VolumeMode DataSource DataSourceRef \
        VolumeAttributesClassName";
    const STATUS: &str = "Phase AccessModes Capacity Conditions AllocatedResources AllocatedResourceStatuses \
        CurrentVolumeAttributesClassName ModifyVolumeStatus HealthStatus";
    fn fields(value: &Value, names: &str) -> String {
        let field = |name: &str| match (name, &value[&*(name[..1].to_lowercase() + &name[1..])]) {
            ("Resources", resources) => fields(resources, "Limits Requests"),
            ("VolumeName", text) => go::quote(text.text()),
            (_, other) => other.to_string(),
        };
        format!("{{{}}}", Vec::from_iter(names.split(' ').map(|name| format!(r#""{name}":{}"#, field(name)))).join(","))
    }
    let claim = |claim: &Value| {
        let own =
            ["name", "labels", "annotations"].into_iter().filter_map(|key| Some((key, claim.metadata().get(key)?)));
        let metadata: String = own.map(|(key, value)| format!(r#""{key}":{value},"#)).collect();
        format!(
            r#"{{{metadata}"Spec":{},"Status":{}}}"#,
            fields(&claim["spec"], SPEC),
            fields(&claim["status"], STATUS)
        )
    };
    claims.as_list().map_or("null".to_owned(), |all| format!("[{}]", Vec::from_iter(all.iter().map(claim)).join(",")))
}
