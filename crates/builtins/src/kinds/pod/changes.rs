//! The little that may change in a Pod's spec, by an update or through a subresource.

use std::collections::{HashMap, HashSet};

use crdplane_object::release::Change;
use crdplane_object::{Gate, Value, value};

use crate::builtin::restore;
use crate::check::{At, follow};
use crate::defaults::items_mut;
use crate::pod::{annotations, resources};

const CONTAINERS: [&str; 2] = ["containers", "initContainers"];

fn copy_from_containers(spec: &mut Value, source: &Value, keys: &[&str]) {
    for list in CONTAINERS {
        for (container, source) in items_mut(spec, list).iter_mut().zip(source[list].items()) {
            keys.iter().for_each(|key| container.set_or_remove(key, source.get(key)));
        }
    }
}

pub fn update(spec: &At<'_>, old: &Value) {
    if let Some(list) = CONTAINERS.iter().find(|list| spec[**list].items().len() != old[**list].items().len()) {
        return spec.field(list).forbidden("pod updates may not add or remove containers");
    }
    let deadline = spec.field("activeDeadlineSeconds");
    match (deadline.as_i64(), old["activeDeadlineSeconds"].as_i64()) {
        (Some(new), _) if !(0..=i32::MAX.into()).contains(&new) => return deadline.within(0..=i32::MAX.into()),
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
    let list = spec.field("schedulingGates");
    let last: HashMap<_, _> = list.items().iter().map(|gate| gate["name"].text()).zip(0..).collect();
    for (index, gate) in list.each().enumerate() {
        let name = gate["name"].text();
        if gates.contains(name) || last.get(name) != Some(&index) {
            continue;
        }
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
        narrowed_affinity(spec, old);
        let is_kept = |key: &str| spec["affinity"][key] == old["affinity"][key];
        if is_kept("podAffinity") && is_kept("podAntiAffinity") && !is_kept("nodeAffinity") {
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

/// Each required term stays, and may only gain requirements.
fn narrowed_affinity(spec: &At<'_>, old: &Value) {
    const TERMS: &str = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";
    let (terms, before) = (spec.field(TERMS), follow(old, TERMS).items());
    if !before.is_empty() && before.len() != terms.items().len() {
        let shown: Vec<_> = terms.items().iter().map(printed_term).collect();
        return terms.invalid_printed(
            format!("[{}]", shown.join(",")),
            "no additions/deletions to non-empty NodeSelectorTerms list are allowed",
        );
    }
    for (term, before) in terms.each().zip(before).filter(|(term, before)| term.value != *before) {
        let is_kept = |key: &str| term[key].items().starts_with(before[key].items());
        if before.entries().next().is_none() || !is_kept("matchExpressions") || !is_kept("matchFields") {
            term.invalid_printed(printed_term(&term), "only additions are allowed (no mutations or deletions)");
        }
    }
}

/// As Go writes its struct.
fn printed_term(term: &Value) -> String {
    let [labels, fields] = ["matchExpressions", "matchFields"].map(|key| {
        let rule = |it: &Value| value!({"Key": &it["key"], "Operator": &it["operator"], "Values": &it["values"]});
        term.get(key).map_or(Value::Null, |list| list.items().iter().map(rule).collect())
    });
    value!({"MatchExpressions": labels, "MatchFields": fields}).to_string()
}

/// Why the subresource is closed to this Pod.
pub fn obstacle(pod: &At<'_>, old: &Value, part: &str) -> Option<&'static str> {
    let has_own = |pod: &Value| has_own_amounts(&pod["spec"]);
    match part {
        "resize" if (has_own(old) || has_own(pod)) && !pod.has(Gate::InPlacePodLevelResourcesVerticalScaling) => {
            Some(if pod.has(Change::RestartRulesOfInitContainers) {
                "resize of pods with pod-level resources is forbidden when \
                 InPlacePodLevelResourcesVerticalScalingEnabled feature gate is disabled"
            } else {
                "pods with pod-level resources cannot be resized"
            })
        }
        "resize" if annotations::is_mirror(old) => Some("static pods cannot be resized"),
        "resize" => (old["spec"]["os"]["name"] == "windows").then_some("windows pods cannot be resized"),
        _ => annotations::is_mirror(old).then_some("static pods do not support ephemeral containers"),
    }
}

pub fn ephemeral(list: &At<'_>, old: &Value) {
    let by_name: HashMap<_, _> = list.items().iter().map(|c| (c["name"].text(), c)).collect();
    for old in old["spec"]["ephemeralContainers"].items() {
        let what = match by_name.get(old["name"].text()) {
            Some(new) if *new == old => continue,
            Some(_) => "changed",
            None => "removed",
        };
        list.forbidden(format!("existing ephemeral containers {} may not be {what}\n", old["name"]));
    }
}

pub fn has_as_many_containers(spec: &Value, old: &Value) -> bool {
    CONTAINERS.iter().all(|list| spec[*list].items().len() == old[*list].items().len())
}

fn has_same_names(list: &Value, other: &Value) -> bool {
    list.items().iter().map(|it| &it["name"]).eq(other.items().iter().map(|it| &it["name"]))
}

/// A list with other names is taken whole, for validation to refuse.
pub fn take_sizes(spec: &mut Value, sent: &Value) {
    copy_from_containers(spec, sent, &["resources", "resizePolicy"]);
    for list in CONTAINERS {
        if !has_same_names(&spec[list], &sent[list]) {
            spec.set(list, &sent[list]);
        }
    }
}

pub fn resize(spec: &At<'_>, old_pod: &Value) {
    let (old, status) = (&old_pod["spec"], &old_pod["status"]);
    if status["qosClass"] != resources::class_of_service(spec, spec.release()) {
        spec.invalid_as(&status["qosClass"], "Pod QOS Class may not change as a result of resizing");
    }
    let running = status["containerStatuses"].items().iter().find(|it| !it["state"]["running"].is_null());
    if running.is_some_and(|it| it["resources"].is_null()) {
        spec.forbidden("Pod running on node without support for resize");
    }
    let has_own = has_own_amounts(spec) || has_own_amounts(old);
    if has_own {
        own_resources(spec, &old["resources"]);
    }
    let is_aligned = CONTAINERS.iter().all(|list| has_same_names(&spec[*list], &old[*list]));
    for key in CONTAINERS {
        let (list, before) = (spec.field(key), old[key].items());
        if list.items().len() != before.len() {
            list.forbidden(format!("{key} may not be added or removed on resize"));
            continue;
        }
        for (container, before) in list.each().zip(before) {
            if container["name"] != before["name"] {
                container.field("name").forbidden(format!("{key} may not be renamed or reordered on resize"));
            } else if is_aligned {
                resized(spec, &container, before, key == "initContainers");
            }
        }
    }
    if !has_own && spec["resources"] != old["resources"] && spec.fault_count() == 0 {
        spec.forbidden("only cpu and memory resources are mutable");
    }
}

fn has_own_amounts(spec: &Value) -> bool {
    ["requests", "limits"].iter().any(|side| !spec["resources"][*side].is_null())
}

fn own_resources(spec: &At<'_>, before: &Value) {
    let now = spec.field("resources");
    if now.is_null() && !before.is_null() {
        return now.forbidden("pod-level resources cannot be removed");
    }
    for side in ["requests", "limits"] {
        if before[side].entries().any(|(name, _)| now[side].get(name).is_none()) {
            now.field(side).forbidden(format!("pod-level resource {side} cannot be removed"));
        }
    }
    let is_overreaching = ["requests", "limits"].iter().any(|side| !fixed(&now[*side]).eq(fixed(&before[*side])));
    if is_overreaching || now["claims"].items() != before["claims"].items() {
        spec.forbidden("only cpu and memory resources are mutable at pod-level");
    }
}

/// The amounts that no resize may change.
fn fixed(amounts: &Value) -> impl Iterator<Item = (&str, &Value)> {
    amounts.entries().filter(|(name, _)| !matches!(*name, "cpu" | "memory"))
}

fn resized(spec: &At<'_>, container: &At<'_>, old: &Value, is_init: bool) {
    if is_init && old["restartPolicy"] != "Always" {
        if container.value == old {
            return;
        }
        if !spec.has(Gate::InPlacePodVerticalScalingInitContainers) {
            return spec.forbidden("resources for non-sidecar init containers are immutable");
        }
        if container["resizePolicy"].items().iter().any(|policy| policy["restartPolicy"] == "RestartContainer") {
            container
                .forbidden("non-sidecar init containers with a resize policy of RestartContainer cannot be resized");
        }
    }
    let (now, before) = (container.field("resources"), &old["resources"]);
    // Older releases lose the claims as they compare, so a container that has any cannot be resized.
    let claims = if spec.has(Change::PodSpecRevised) { &now["claims"] } else { &Value::Null };
    let mut is_overreaching = before["claims"] != *claims || container["resizePolicy"] != old["resizePolicy"];
    for side in ["requests", "limits"] {
        if before[side].entries().any(|(name, _)| now[side].get(name).is_none()) {
            now.field(side).forbidden(format!("resource {side} cannot be removed"));
        }
        let is_compared = !before[side].is_null() || spec.has(Change::ResizeAddsNoOthers);
        is_overreaching |= is_compared && !fixed(&now[side]).eq(fixed(&before[side]));
    }
    if is_overreaching && is_init && spec.has(Change::PodErrorsRevised) {
        container.forbidden("only cpu and memory resources for init or sidecar containers are mutable");
    } else if is_overreaching {
        spec.forbidden(format!(
            "only cpu and memory resources{} are mutable",
            if is_init { " for sidecar containers" } else { "" }
        ));
    }
}
