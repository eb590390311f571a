//! The defaults that depend on other fields, and the fields that Kubernetes keeps in step as it converts an object.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdplane_facts::Message;
use crdplane_object::{Gate, Map, Release, Value, value};

use super::{drop_if_empty, fill, items_mut};
use crate::check::int;
use crate::pod::resources;

pub fn apply(message: &Message, value: &mut Value, release: Release) {
    match message.name {
        "Container" | "EphemeralContainer" => {
            let policy = if means_latest(value["image"].text()) { "Always" } else { "IfNotPresent" };
            fill(value, "imagePullPolicy", policy);
        }
        "Volume" if value.entries().count() == 1 => value.set("emptyDir", Map::new()),
        "PodSpec" => {
            if let Some(account) = value.get("serviceAccountName").or(value.get("serviceAccount")).cloned() {
                value.set("serviceAccount", &account);
                value.set("serviceAccountName", account);
            }
            if value["os"]["name"] != "windows" {
                value.get_mut("securityContext").into_iter().for_each(|it| drop_if_empty(it, "supplementalGroups"));
            }
        }
        "ResourceSliceSpec" if value["devices"].is_null() || value["sharedCounters"].is_null() => {
            ["devices", "sharedCounters"].iter().for_each(|key| drop_if_empty(value, key));
        }
        "ImageVolumeSource" if release.has(Gate::ImageVolume) => {
            let policy = if means_latest(value["reference"].text()) { "Always" } else { "IfNotPresent" };
            fill(value, "pullPolicy", policy);
        }
        "Pod" => pod(value, release),
        "PodTemplateSpec" => drop_init_annotations(value),
        "PodStatus" => first_of_list(value, "podIP", "podIPs", Some("ip")),
        "NodeSpec" => first_of_list(value, "podCIDR", "podCIDRs", None),
        "NodeStatus" => inherit_whole(value, "allocatable", "capacity"),
        "Secret" => secret(value),
        "Namespace" => crate::kinds::namespace::label_with_name(value),
        "Service" => service(value),
        "PersistentVolume" => {
            fill(value.entry("spec"), "persistentVolumeReclaimPolicy", "Retain");
            fill(value.entry("spec"), "volumeMode", "Filesystem");
        }
        "LimitRangeItem" if value["type"] == "Container" => {
            for (target, source) in [("default", "max"), ("defaultRequest", "default"), ("defaultRequest", "min")] {
                inherit_entries(value, target, source);
            }
        }
        "ReplicationController" => {
            if let Some(labels) = inherit_template_labels(value) {
                fill(value.entry("spec"), "selector", labels);
            }
        }
        "DaemonSet" => drop(fill(value.metadata_mut().entry("annotations"), crate::kinds::apps::TEMPLATE_COUNT, "0")),
        "DeploymentStrategy" => rolling_update(value, "25%".into(), "25%".into()),
        "DaemonSetUpdateStrategy" => rolling_update(value, 1.into(), 0.into()),
        "StatefulSetUpdateStrategy" => {
            if value["type"].is_null() {
                value.set("type", "RollingUpdate");
                fill(value, "rollingUpdate", Map::new());
            }
            if value["type"] == "RollingUpdate" && !value["rollingUpdate"].is_null() {
                fill(value.entry("rollingUpdate"), "partition", 0);
                if release.has(Gate::MaxUnavailableStatefulSet) {
                    fill(value.entry("rollingUpdate"), "maxUnavailable", 1);
                }
            }
        }
        "StatefulSetSpec" => {
            for claim in items_mut(value, "volumeClaimTemplates") {
                claim.set("apiVersion", "v1");
                claim.set("kind", "PersistentVolumeClaim");
            }
        }
        "Job" => {
            inherit_template_labels(value);
            job(value.entry("spec"));
        }
        "HorizontalPodAutoscalerSpec" if message.api_version == "autoscaling/v2" => autoscaler(value),
        "NetworkPolicySpec" => {
            let types = if value["egress"].items().is_empty() { vec!["Ingress"] } else { vec!["Ingress", "Egress"] };
            if value["policyTypes"].items().is_empty() {
                value.set("policyTypes", types);
            }
        }
        "CSIDriverSpec" => {
            fill(value, "volumeLifecycleModes", vec!["Persistent"]);
            if release.has(Gate::VolumeLimitScaling) && message.field("preventPodSchedulingIfMissing").is_some() {
                fill(value, "preventPodSchedulingIfMissing", false);
            }
        }
        "ExactDeviceRequest" | "DeviceSubRequest" if value["allocationMode"] == "ExactCount" => {
            fill(value, "count", 1);
        }
        "Subject" if message.api_version.starts_with("rbac") && matches!(value["kind"].text(), "User" | "Group") => {
            fill(value, "apiGroup", "rbac.authorization.k8s.io");
        }
        _ => {}
    }
}

/// Whether the image's tag is `latest`, as it is for a valid name with neither tag nor digest.
fn means_latest(image: &str) -> bool {
    let (name, digest) = image.split_once('@').map_or((image, None), |(name, digest)| (name, Some(digest)));
    let (repository, tag) = match name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')) {
        Some((repository, tag)) => (repository, Some(tag)),
        None => (name, None),
    };
    let is_label =
        |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-:[]".contains(c));
    let is_host = |first: &str| {
        (first.contains(['.', ':']) || first.contains(char::is_uppercase)) && first.split('.').all(is_label)
    };
    let path = repository.split_once('/').filter(|(first, _)| is_host(first)).map_or(repository, |(_, path)| path);
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_valid = path.split('/').all(|step| {
        step.starts_with(is_plain) && step.ends_with(is_plain) && step.chars().all(|c| is_plain(c) || "._-".contains(c))
    });
    // An official image's path starts with `library/`. A bare identifier is no name.
    let fits = path.len() + if repository.contains('/') { 0 } else { "library/".len() } <= 255;
    let is_identifier = image.len() == 64 && image.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_valid && fits && !is_identifier && tag.map_or(digest.is_none(), |tag| tag == "latest")
}

fn inherit_whole(value: &mut Value, target: &str, source: &str) {
    if let Some(source) = value.get(source).cloned() {
        fill(value, target, source);
    }
}

/// Gives the map `target` those entries of `source` that it lacks.
fn inherit_entries(value: &mut Value, target: &str, source: &str) {
    if !value[source].is_null() {
        let merged: Map = value[source].entries().chain(value[target].entries()).collect();
        value.set(target, merged);
    }
}

fn inherit_template_labels(object: &mut Value) -> Option<Value> {
    let labels = object.at(&["spec", "template", "metadata", "labels"])?.clone();
    fill(object.metadata_mut(), "labels", &labels);
    Some(labels)
}

/// An old single field and the list that succeeds it. Where they disagree, the single one wins.
fn first_of_list(value: &mut Value, single: &str, list: &str, key: Option<&str>) {
    let first = key.map_or(&value[list][0], |key| &value[list][0][key]).clone();
    match value.get(single) {
        Some(given) if *given != first => {
            let item = key.map_or_else(|| given.clone(), |key| value!({key: given}));
            value.set(list, vec![item]);
        }
        None if !first.text().is_empty() => value.set(single, first),
        _ => {}
    }
}

/// Old kubelets would run the containers that these name, unchecked.
fn drop_init_annotations(pod: &mut Value) {
    let Some(metadata) = pod.get_mut("metadata").filter(|it| !it["annotations"].is_null()) else { return };
    metadata.entry("annotations").make_map().retain(|key, _| {
        !matches!(
            key.split_once(".kubernetes.io/"),
            Some(("pod.alpha" | "pod.beta", "init-containers" | "init-container-statuses"))
        )
    });
    drop_if_empty(metadata, "annotations");
}

fn pod(pod: &mut Value, release: Release) {
    drop_init_annotations(pod);
    let spec = pod.entry("spec");
    fill(spec, "enableServiceLinks", true);
    if int(&spec["terminationGracePeriodSeconds"]) < 0 {
        spec.set("terminationGracePeriodSeconds", 1);
    }
    let uses_host_network = spec["hostNetwork"].is_true();
    for list in ["containers", "initContainers"] {
        for container in items_mut(spec, list) {
            inherit_entries(container.entry("resources"), "requests", "limits");
            for port in items_mut(container, "ports")
                .iter_mut()
                .filter(|it| uses_host_network && it["containerPort"].as_i64() != Some(0))
            {
                inherit_whole(port, "hostPort", "containerPort");
            }
        }
    }
    if !release.has(Gate::PodLevelResourcesFixDefaulting) {
        resources::complete_own(spec, release);
    }
}

fn secret(secret: &mut Value) {
    if let Some(Value::Map(texts)) = secret.remove("stringData") {
        let encoded = texts.into_iter().map(|(key, text)| (key, STANDARD.encode(text.text()).into()));
        secret.entry("data").make_map().extend(encoded);
    }
}

fn service(service: &mut Value) {
    let spec = service.entry("spec");
    if *fill(spec, "sessionAffinity", "None") == "None" {
        spec.remove("sessionAffinityConfig");
    } else if spec["sessionAffinity"] == "ClientIP" {
        fill(spec.entry("sessionAffinityConfig").entry("clientIP"), "timeoutSeconds", 10800);
    }
    for port in items_mut(spec, "ports") {
        if port["targetPort"] == "" || port["targetPort"].as_i64() == Some(0) {
            port.set("targetPort", port["port"].clone());
        }
    }
    let service_type = fill(spec, "type", "ClusterIP").clone();
    if crate::kinds::service::is_reachable_from_outside(spec) {
        fill(spec, "externalTrafficPolicy", "Cluster");
    }
    if matches!(service_type.text(), "ClusterIP" | "NodePort" | "LoadBalancer") {
        fill(spec, "internalTrafficPolicy", "Cluster");
    }
    if service_type == "LoadBalancer" {
        fill(spec, "allocateLoadBalancerNodePorts", true);
        for ingress in items_mut(service.entry("status").entry("loadBalancer"), "ingress") {
            if !ingress["ip"].is_null() {
                fill(ingress, "ipMode", "VIP");
            }
        }
    }
}

fn rolling_update(strategy: &mut Value, unavailable: Value, surge: Value) {
    if strategy["type"] == "RollingUpdate" {
        fill(strategy.entry("rollingUpdate"), "maxUnavailable", unavailable);
        fill(strategy.entry("rollingUpdate"), "maxSurge", surge);
    }
}

fn job(spec: &mut Value) {
    if spec["parallelism"].is_null() {
        fill(spec, "completions", 1);
        spec.set("parallelism", 1);
    }
    fill(spec, "backoffLimit", if spec["backoffLimitPerIndex"].is_null() { 6 } else { i32::MAX });
    fill(
        spec,
        "podReplacementPolicy",
        if spec["podFailurePolicy"].is_null() { "TerminatingOrFailed" } else { "Failed" },
    );
    fill(spec, "completionMode", "NonIndexed");
    fill(spec, "manualSelector", false);
    fill(spec, "suspend", false);
}

fn autoscaler(spec: &mut Value) {
    fill(spec, "metrics", vec![crate::kinds::autoscaler::cpu_metric(80.into())]);
    if let Some(behavior) = spec.get_mut("behavior") {
        let policy = |unit: &str, amount: i64| value!({"type": unit, "value": amount, "periodSeconds": 15});
        let up = behavior.entry("scaleUp");
        fill(up, "stabilizationWindowSeconds", 0);
        fill(up, "selectPolicy", "Max");
        fill(up, "policies", vec![policy("Pods", 4), policy("Percent", 100)]);
        let down = behavior.entry("scaleDown");
        fill(down, "selectPolicy", "Max");
        fill(down, "policies", vec![policy("Percent", 100)]);
    }
}
