//! Pod and PodTemplate.

use std::collections::HashSet;

use crdplane_object::{Value, names, time, value};
use crdplane_resource::Part;

use crate::address::is_one_family_twice;
use crate::builtin::restore;
use crate::check::{At, int};
use crate::defaults::items_mut;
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

const CONTAINERS: [&str; 2] = ["containers", "initContainers"];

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
    match (write.old, write.part) {
        (None, _) => {
            let mut status = value!({"phase": "Pending", "qosClass": resources::class_of_service(&pod["spec"])});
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
        (Some(old), Part::Status) if pod["status"]["qosClass"].is_null() => restore(pod, old, &["status", "qosClass"]),
        (Some(old), Part::Other(part)) => {
            let mut spec = old["spec"].clone();
            if part == "resize" {
                copy_from_containers(&mut spec, &pod["spec"], &["resources", "resizePolicy"]);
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

fn copy_from_containers(spec: &mut Value, source: &Value, keys: &[&str]) {
    for list in CONTAINERS {
        for (container, source) in items_mut(spec, list).iter_mut().zip(source[list].items()) {
            keys.iter().for_each(|key| container.set_or_remove(key, source.get(key)));
        }
    }
}

fn validate(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    annotations::check(&at.field("metadata.annotations"), &spec);
    pod::spec(&spec);
    for volume in spec.field("volumes").each().filter(|_| spec["serviceAccountName"].is_null()) {
        for source in volume.field("projected.sources").each() {
            let token = source.optional("serviceAccountToken");
            token.iter().for_each(|token| token.forbidden("must not be specified when serviceAccountName is not set"));
        }
    }
    for list in CONTAINERS {
        for container in spec.field(list).each().filter(|c| c["image"].text().trim() != c["image"].text()) {
            container.field("image").invalid("must not have leading or trailing whitespace");
        }
    }
    if let Some(old) = old {
        return changes(&spec, &old["spec"]);
    }
    spec.optional("ephemeralContainers").iter().for_each(|list| list.forbidden("cannot be set on create"));
    if let Some(node) = spec.optional("nodeName").filter(|_| !spec["schedulingGates"].is_null()) {
        node.forbidden("cannot be set until all schedulingGates have been cleared");
    }
}

fn changes(spec: &At<'_>, old: &Value) {
    if let Some(list) = CONTAINERS.iter().find(|list| spec[**list].items().len() != old[**list].items().len()) {
        return spec.field(list).forbidden("pod updates may not add or remove containers");
    }
    let deadline = spec.field("activeDeadlineSeconds");
    match (deadline.as_i64(), old["activeDeadlineSeconds"].as_i64()) {
        (Some(new), Some(old)) if new > old => return deadline.invalid("must be less than or equal to previous value"),
        (None, Some(_)) => deadline.invalid_as(Value::Null, "must not update from a positive integer to nil value"),
        _ => {}
    }
    let identity = |toleration: &Value| ["key", "operator", "value", "effect"].map(|key| toleration[key].to_string());
    let kept: HashSet<_> = spec["tolerations"].items().iter().map(identity).collect();
    if !old["tolerations"].items().iter().all(|toleration| kept.contains(&identity(toleration))) {
        spec.field("tolerations").forbidden("existing toleration can not be modified except its tolerationSeconds");
    }
    let gates: HashSet<_> = old["schedulingGates"].items().iter().map(|gate| gate["name"].text()).collect();
    for gate in spec.field("schedulingGates").each().filter(|gate| !gates.contains(gate["name"].text())) {
        let name = gate["name"].text();
        gate.field("name").forbidden(format!("only deletion is allowed, but found new scheduling gate '{name}'"));
    }

    let mut rest = spec.value.clone();
    copy_from_containers(&mut rest, old, &["image"]);
    for key in ["activeDeadlineSeconds", "tolerations", "schedulingGates"] {
        restore(&mut rest, old, &[key]);
    }
    // Until its gates open, a pod's placement may be narrowed.
    if !gates.is_empty() {
        if old["nodeSelector"].entries().any(|(key, value)| spec["nodeSelector"][key] != *value) {
            let detail = "only additions to spec.nodeSelector are allowed (no mutations or deletions)";
            spec.field("nodeSelector").invalid_as(&spec["nodeSelector"], detail);
        }
        restore(&mut rest, old, &["nodeSelector"]);
        if ["podAffinity", "podAntiAffinity"].iter().all(|key| spec["affinity"][*key] == old["affinity"][*key]) {
            restore(&mut rest, old, &["affinity"]);
        }
    }
    if rest != *old {
        spec.forbidden(
            "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,\
             `spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),\
             `spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)",
        );
    }
}

fn validate_part(at: &At<'_>, old: &Value, part: Part) {
    let spec = at.field("spec");
    match part {
        Part::Other("resize") => {
            pod::spec(&spec);
            if old["status"]["qosClass"] != resources::class_of_service(&spec) {
                spec.invalid_as(&old["status"]["qosClass"], "Pod QOS Class may not change as a result of resizing");
            }
        }
        Part::Other(_) => {
            pod::spec(&spec);
            let list = spec.field("ephemeralContainers");
            let by_name: std::collections::HashMap<_, _> = list.items().iter().map(|c| (c["name"].text(), c)).collect();
            for old in old["spec"]["ephemeralContainers"].items() {
                let what = match by_name.get(old["name"].text()) {
                    Some(new) if *new == old => continue,
                    Some(_) => "changed",
                    None => "removed",
                };
                list.forbidden(format!("existing ephemeral containers {} may not be {what}\n", old["name"]));
            }
        }
        _ => {
            let status = at.field("status");
            status
                .field("conditions")
                .each()
                .for_each(|condition| condition.field("type").check(names::qualified_name));
            status.optional("nominatedNodeName").iter().for_each(|node| node.check(names::dns_subdomain));
            status.immutable("qosClass", &old["status"]);
            for key in ["podIPs", "hostIPs"] {
                let list = status.field(key);
                let families: Vec<_> =
                    list.each().filter_map(|entry| Some(entry.holding(&entry.value["ip"]).ip()?.is_ipv4())).collect();
                if is_one_family_twice(&families) {
                    let shown: Value = list.items().iter().map(|entry| value!({"IP": &entry["ip"]})).collect();
                    list.invalid_as(shown, "may specify no more than one IP for each IP family");
                }
            }
        }
    }
}
