//! What every new Pod is given: tolerations, and whatever its runtime class asks for.

use crdplane_object::release::Change;
use crdplane_object::{ApiError, Gate, Value, go, names, value};

use super::{Attempt, quantity};

const RUNTIME_CLASSES: &str = "runtimeclasses.node.k8s.io";
const TOLERATION_SECONDS: i64 = 300;

pub fn containers_mut(pod: &mut Value) -> impl Iterator<Item = &mut Value> {
    let spec = pod.entry("spec").make_map().iter_mut();
    spec.filter(|(key, _)| matches!(*key, "containers" | "initContainers")).flat_map(|(_, list)| list.items_mut())
}

/// Every container, in the order in which messages name them.
pub fn containers(spec: &Value) -> impl Iterator<Item = &Value> + Clone {
    ["initContainers", "containers", "ephemeralContainers"].into_iter().flat_map(|list| spec[list].items())
}

pub fn tolerate_lost_nodes(_: Attempt<'_>, pod: &mut Value) -> Result<(), ApiError> {
    let tolerations = pod.entry("spec").entry("tolerations").make_list();
    for key in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let covers =
            |it: &Value| [key, ""].contains(&it["key"].text()) && matches!(it["effect"].text(), "NoExecute" | "");
        if !tolerations.iter().any(covers) {
            tolerations
                .push(value!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": TOLERATION_SECONDS}));
        }
    }
    Ok(())
}

pub fn always_pull(attempt: Attempt<'_>, pod: &mut Value) -> Result<(), ApiError> {
    let is_known =
        |new: &Value| attempt.old.is_some_and(|old| containers(&old["spec"]).any(|it| it["image"] == new["image"]));
    if !containers(&pod["spec"]).all(is_known) {
        containers_mut(pod).for_each(|container| container.set("imagePullPolicy", "Always"));
    }
    Ok(())
}

/// Null if the Pod names none.
fn runtime_class(attempt: Attempt<'_>, pod: &Value) -> Result<Value, ApiError> {
    let Some(name) = pod["spec"]["runtimeClassName"].as_str() else { return Ok(Value::Null) };
    // Kubernetes asks itself for the class, and its client refuses such a name.
    if name.is_empty() {
        return Err(ApiError::unclassified("resource name may not be empty"));
    }
    let faults = names::path_segment(name);
    if !faults.is_empty() {
        return Err(ApiError::unclassified(format!(
            "invalid resource name {}: [{}]",
            go::quote(name),
            faults.join(" ")
        )));
    }
    let missing = || attempt.forbidden(pod, format_args!("pod rejected: RuntimeClass {} not found", go::quote(name)));
    attempt.find(RUNTIME_CLASSES, name).ok_or_else(missing)
}

fn match_overhead(attempt: Attempt<'_>, pod: &Value, class: &Value) -> Result<(), ApiError> {
    let amounts =
        |list: &Value| list.entries().map(|(name, amount)| (name.to_owned(), quantity(amount))).collect::<Vec<_>>();
    let is_unasked = class["overhead"].is_null() && !pod["spec"]["overhead"].is_null();
    let why = if !is_unasked && amounts(&pod["spec"]["overhead"]) == amounts(&class["overhead"]["podFixed"]) {
        return Ok(());
    } else if class["overhead"].is_null() {
        "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead"
    } else {
        "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead"
    };
    Err(attempt.forbidden(pod, why))
}

pub fn check_overhead(attempt: Attempt<'_>, pod: &Value) -> Result<(), ApiError> {
    match_overhead(attempt, pod, &runtime_class(attempt, pod)?)
}

pub fn apply_runtime_class(attempt: Attempt<'_>, pod: &mut Value) -> Result<(), ApiError> {
    let class = runtime_class(attempt, pod)?;
    if let Some(overhead) = class.get("overhead") {
        if pod["spec"]["overhead"].entries().next().is_some() {
            match_overhead(attempt, pod, &class)?;
        }
        pod.entry("spec").set_or_remove("overhead", overhead.get("podFixed"));
    }
    let Some(scheduling) = class.get("scheduling") else { return Ok(()) };
    for (key, wanted) in scheduling["nodeSelector"].entries() {
        if let Some(given) = pod["spec"]["nodeSelector"].get(key).filter(|given| *given != wanted) {
            let (wanted, given) = (wanted.text(), given.text());
            let why = format!(
                "conflict: runtimeClass.scheduling.nodeSelector[{key}] = {wanted}; pod.spec.nodeSelector[{key}] = {given}"
            );
            return Err(attempt.forbidden(pod, why));
        }
        pod.entry("spec").entry("nodeSelector").set(key, wanted);
    }
    let all: Vec<_> = pod["spec"]["tolerations"].items().iter().chain(scheduling["tolerations"].items()).collect();
    let mut merged = Vec::new();
    for (index, &toleration) in all.iter().enumerate() {
        let is_outdone = all[index + 1..].iter().any(|&later| later != toleration && includes(later, toleration));
        if !is_outdone && !merged.iter().any(|earlier| includes(earlier, toleration)) {
            merged.push(toleration.clone());
        }
    }
    pod.entry("spec").set_or_remove("tolerations", Some(merged).filter(|merged| !merged.is_empty()));
    Ok(())
}

/// Whether `wide` tolerates all that `narrow` does.
fn includes(wide: &Value, narrow: &Value) -> bool {
    let is_any_value = wide["operator"] == "Exists";
    let lasts = match (wide["tolerationSeconds"].as_i64(), narrow["tolerationSeconds"].as_i64()) {
        (Some(long), short) if wide["effect"] == "NoExecute" => short.is_some_and(|short| short <= long),
        _ => true,
    };
    wide == narrow
        || (wide["key"] == narrow["key"] || wide["key"].is_null() && is_any_value)
            && (wide["effect"].is_null() || wide["effect"] == narrow["effect"])
            && (is_any_value || narrow["operator"] == "Equal" && wide["value"] == narrow["value"])
            && lasts
}

/// Gives a Pod, or the Binding that places it, its node's zone and region.
pub fn copy_topology(attempt: Attempt<'_>, object: &mut Value) -> Result<(), ApiError> {
    let node = if object["target"].kind() == "Node" { &object["target"]["name"] } else { &object["spec"]["nodeName"] };
    let node = node.as_str().filter(|_| attempt.call.cluster.release().has(Gate::PodTopologyLabelsAdmission));
    let node = node.and_then(|name| attempt.find("nodes", name)).unwrap_or_default();
    for key in ["topology.kubernetes.io/zone", "topology.kubernetes.io/region"] {
        node.labels().get(key).inspect(|place| object.metadata_mut().entry("labels").set(key, *place));
    }
    Ok(())
}

pub fn check_resize(attempt: Attempt<'_>, pod: &Value) -> Result<(), ApiError> {
    let is_change = attempt.old.is_some_and(|old| old["spec"] != pod["spec"]);
    let applies = is_change && attempt.call.cluster.release().has(Change::ResizeNeedsNode);
    let Some(name) = pod["spec"]["nodeName"].as_str().filter(|_| applies) else { return Ok(()) };
    let node =
        attempt.find("nodes", name).ok_or_else(|| attempt.forbidden(pod, format_args!("node {name:?} not found")))?;
    match node.labels()["kubernetes.io/os"].as_str() {
        None | Some("linux") => Ok(()),
        Some(system) => {
            let why = format!("pod resize is only supported on linux nodes, node {name:?} is {system:?}");
            Err(attempt.forbidden(pod, why).with_cause("UnsupportedPlatform", "", ""))
        }
    }
}
