//! Pod and PodTemplate.

mod changes;
mod status;

use crdplane_object::{FieldError, Gate, Value, time, value};
use crdplane_resource::Part;

use crate::builtin::restore;
use crate::check::{At, int};
use crate::defaults::{drop_if_empty, fill, items_mut};
use crate::pod::{self, annotations, resources, warnings};
use crate::rules::{Rules, Write};

pub const TEMPLATE: Rules = Rules {
    generation: &[&["template"]],
    validate: |at, _| pod::template(&at.field("template")),
    warn: |template, old, warnings| warnings::of_template(template, old, "template", warnings),
    ..Rules::PLAIN
};

pub const RULES: Rules = Rules {
    status_resets: &[&["spec"], &["metadata", "deletionTimestamp"], &["metadata", "ownerReferences"]],
    prepare,
    validate,
    validate_part,
    spares_empty: |path| {
        pod::refuses_empty(path) || ["spec.overhead", "status.resourceClaimStatuses"].contains(&&*path.to_string())
    },
    warn_on_arrival: |pod| {
        if pod["spec"]["os"]["name"] == "windows" { Vec::new() } else { warnings::of_app_armor(pod, "") }
    },
    warn_of_status: status::warn,
    warn: |pod, old, warnings| {
        if old.is_none() {
            super::warn_of_host_names(pod, warnings);
            warnings::of_pod(pod, "", warnings);
        }
    },
    selectable: &[
        "spec.host",
        "spec.hostNetwork",
        "spec.nodeName",
        "spec.restartPolicy",
        "spec.schedulerName",
        "spec.serviceAccountName",
        "status.nominatedNodeName",
        "status.phase",
        "status.podIP",
        "status.podIPs",
    ],
    select: |pod, label| match label {
        "spec.host" => Some(pod["spec"]["nodeName"].clone()),
        "spec.hostNetwork" => Some(pod["spec"]["hostNetwork"].is_true().into()),
        "status.podIPs" => Some(Value::Null),
        _ => None,
    },
    grace_period,
    ..Rules::COUNTED
};

/// A pod that runs nowhere has nothing to wait for.
fn grace_period(pod: &Value, requested: Option<i64>) -> Option<i64> {
    let runs = !pod["spec"]["nodeName"].is_null() && !matches!(pod["status"]["phase"].text(), "Succeeded" | "Failed");
    let seconds = requested.unwrap_or_else(|| int(&pod["spec"]["terminationGracePeriodSeconds"]));
    Some(if !runs {
        0
    } else if seconds < 0 {
        1
    } else {
        seconds
    })
}

fn prepare(pod: &mut Value, write: Write<'_>) {
    let completes_resources = write.release.has(Gate::PodLevelResourcesFixDefaulting);
    if let Some(own) = write.old.and_then(|old| old["spec"].get("resources")).filter(|_| completes_resources) {
        fill(pod.entry("spec"), "resources", own);
    }
    // Admission refuses it in a new Pod.
    if write.old.is_some() {
        drop_if_empty(pod.entry("spec"), "overhead");
    }
    match (write.old, write.part) {
        (None, _) => {
            if completes_resources {
                resources::complete_own(pod.entry("spec"), write.release);
            }
            let mut status =
                value!({"phase": "Pending", "qosClass": resources::class_of_service(&pod["spec"], write.release)});
            if !pod["spec"]["schedulingGates"].is_null() {
                let gated = value!({
                    "type": "PodScheduled",
                    "status": "False",
                    "reason": "SchedulingGated",
                    "message": "Scheduling is blocked due to non-empty scheduling gates",
                    "lastProbeTime": null,
                    "lastTransitionTime": time::format(write.now),
                });
                status.set("conditions", vec![gated]);
            }
            pod.set("status", status);
            annotations::copy_app_armor(pod);
            select_by_own_labels(pod);
        }
        (Some(old), Part::Status) => status::keep_unstated(pod.entry("status"), &old["status"], write.release),
        // Validation refuses a resize that names other containers.
        #[expect(clippy::collapsible_match, reason = "a guard that fails would lead to the next arm")]
        (Some(old), Part::Other("resize")) if !changes::has_as_many_containers(&pod["spec"], &old["spec"]) => {
            if completes_resources {
                resources::complete_own(pod.entry("spec"), write.release);
            }
        }
        (Some(old), Part::Other(part)) => {
            let mut spec = old["spec"].clone();
            if part == "resize" {
                changes::take_sizes(&mut spec, &pod["spec"]);
                if write.release.has(Gate::InPlacePodLevelResourcesVerticalScaling) {
                    spec.set_or_remove("resources", pod["spec"].get("resources"));
                }
                if completes_resources {
                    resources::complete_own(&mut spec, write.release);
                }
            } else {
                spec.set_or_remove("ephemeralContainers", pod["spec"].get("ephemeralContainers"));
            }
            pod.set("spec", spec);
            restore(pod, old, &["metadata"]);
        }
        _ => {}
    }
}

/// Turns `matchLabelKeys` and `mismatchLabelKeys` into requirements on the values that this Pod has.
fn select_by_own_labels(pod: &mut Value) {
    let labels = pod.labels().clone();
    let complete = |term: &mut Value| {
        for (list, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
            let requirement =
                |key: &str| Some(value!({"key": key, "operator": operator, "values": [labels.get(key)?]}));
            let added: Vec<_> = term[list].strings().filter_map(requirement).collect();
            if let Some(selector) = term.get_mut("labelSelector").filter(|_| !added.is_empty()) {
                selector.entry("matchExpressions").make_list().extend(added);
            }
        }
    };
    items_mut(pod.entry("spec"), "topologySpreadConstraints").iter_mut().for_each(complete);
    for key in ["podAffinity", "podAntiAffinity"] {
        let lists = pod
            .at_mut(&["spec", "affinity", key])
            .and_then(Value::as_map_mut)
            .into_iter()
            .flat_map(|it| it.values_mut());
        for term in lists.flat_map(Value::items_mut) {
            complete(if term["podAffinityTerm"].is_null() { term } else { term.entry("podAffinityTerm") });
        }
    }
}

/// What holds for a Pod after any write to its spec.
fn whole(at: &At<'_>) {
    let spec = at.field("spec");
    annotations::check(&at.field("metadata.annotations"), &spec);
    pod::spec(&spec, Some(at));
    for volume in spec.field("volumes").each().filter(|_| spec["serviceAccountName"].is_null()) {
        for source in volume.field("projected.sources").each() {
            let token = source.optional("serviceAccountToken");
            token.iter().for_each(|token| token.forbidden("must not be specified when serviceAccountName is not set"));
        }
    }
    for list in ["containers", "initContainers"] {
        spec.field(list).each().for_each(|it| pod::container::unpadded_image(&it));
    }
}

fn validate(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    whole(at);
    if let Some(old) = old {
        annotations::check_changes(&at.field("metadata.annotations"), old.annotations());
        return changes::update(&spec, &old["spec"]);
    }
    annotations::match_fields(at);
    spec.optional("ephemeralContainers").iter().for_each(|list| list.forbidden("cannot be set on create"));
    if let Some(node) = spec.optional("nodeName").filter(|_| !spec["schedulingGates"].is_null()) {
        node.forbidden("cannot be set until all schedulingGates have been cleared");
    }
}

fn validate_part(at: &At<'_>, old: &Value, part: Part) {
    let Part::Other(part) = part else {
        annotations::check(&at.field("metadata.annotations"), &at["spec"]);
        annotations::check_changes(&at.field("metadata.annotations"), old.annotations());
        return status::check(&at.field("status"), old);
    };
    if let Some(why) = changes::obstacle(at, old, part) {
        return at.push(FieldError::forbidden("[]", why));
    }
    whole(at);
    if part == "resize" {
        changes::resize(&at.field("spec"), old)
    } else {
        changes::ephemeral(&at.field("spec.ephemeralContainers"), old)
    }
}
