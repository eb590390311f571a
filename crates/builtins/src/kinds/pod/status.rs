//! What a kubelet may report of a Pod.

use std::collections::{HashMap, HashSet};

use crdplane_object::release::Change;
use crdplane_object::{FieldError, Gate, Release, Value, names, value};

use crate::address::{self, is_one_family_twice, warn_of_ip};
use crate::check::{At, int};
use crate::defaults::{drop_if_empty, fill, items_mut};
use crate::pod::warnings::indexed;
use crate::rules::Warnings;

/// A client that is older than these fields does not erase them.
pub fn keep_unstated(status: &mut Value, old: &Value, release: Release) {
    let keep = |new: &mut Value, old: &Value, key: &str| {
        if let Some(value) = old.get(key) {
            fill(new, key, value);
        }
    };
    keep(status, old, "qosClass");
    keep(status, old, "observedGeneration");
    if release.has(Change::PodSpecRevised) {
        ["resourceClaimStatuses", "extendedResourceClaimStatus"].iter().for_each(|key| keep(status, old, key));
    }
    // An empty list erases it.
    drop_if_empty(status, "resourceClaimStatuses");
    let mut earlier: HashMap<_, Vec<_>> = HashMap::new();
    old["conditions"].items().iter().rev().for_each(|it| earlier.entry(it["type"].text()).or_default().push(it));
    for condition in items_mut(status, "conditions") {
        if let Some(before) = earlier.get_mut(condition["type"].text().to_owned().as_str()).and_then(Vec::pop) {
            keep(condition, before, "observedGeneration");
        }
    }
}

pub fn check(status: &At<'_>, old: &Value) {
    const NEGATIVE: &str = "must be a non-negative integer";
    for condition in status.field("conditions").each() {
        condition.field("observedGeneration").at_least(0, NEGATIVE);
        condition.field("Type").check_text(condition["type"].text(), names::qualified_name);
    }
    status.optional_name("nominatedNodeName", names::dns_subdomain);
    let nominated = status.filled("nominatedNodeName").filter(|node| **node != old["status"]["nominatedNodeName"]);
    if !old["spec"]["nodeName"].is_null() && status.has(Gate::ClearingNominatedNodeNameAfterBinding) {
        nominated.inspect(|node| node.forbidden("may not be set on pods that are already bound to a node"));
    }
    status.field("observedGeneration").at_least(0, NEGATIVE);
    status.immutable("qosClass", &old["status"]);
    for key in ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"] {
        restarts(&status.field(key), key, old);
        status.field(key).each().for_each(|container| health(&container, key, &old["spec"]));
        status
            .field(key)
            .each()
            .filter(|it| !it["user"]["linux"].is_null())
            .for_each(|it| user(&it.field("user.linux"), &old["spec"]));
    }
    claims(&status.field("resourceClaimStatuses"), &old["spec"]);
    status.optional("extendedResourceClaimStatus").inspect(|claim| extended_claim(claim, &old["spec"]));
    ["podIPs", "hostIPs"].iter().for_each(|key| addresses(&status.field(key)));
    if status.has(Change::PodSpecRevised) && status["podIP"].is_null() && !status["podIPs"].is_null() {
        status.field("podIPs").invalid("podIP and podIPs must either both be set or both be unset");
    }
    if !status["hostIPs"].is_null() && status["hostIPs"][0]["ip"].text() != status["hostIP"].text() {
        status.field("hostIPs").item(0).field("ip").invalid("must be equal to `hostIP`");
    }
}

/// A container that has ended runs again only if its Pod restarts it.
fn restarts(list: &At<'_>, key: &str, old: &Value) {
    let name = |container: &Value| container["name"].text().to_owned();
    let alive: HashSet<_> = list.items().iter().filter(|it| it["state"]["terminated"].is_null()).map(name).collect();
    let has_rule_for_all =
        |it: &Value| it["restartPolicyRules"].items().iter().any(|it| it["action"] == "RestartAllContainers");
    let is_ephemeral = key == "ephemeralContainerStatuses";
    if !is_ephemeral && crate::pod::containers(&old["spec"]).any(has_rule_for_all) {
        return;
    }
    let own = &old["spec"][if key == "containerStatuses" { "containers" } else { "initContainers" }];
    let containers: HashMap<_, _> = own.items().iter().map(|it| (it["name"].text(), it)).collect();
    for (index, before) in indexed(&old["status"][key]).filter(|(_, before)| alive.contains(before["name"].text())) {
        let Some(end) = before["state"].get("terminated") else { continue };
        let container = containers.get(before["name"].text()).copied().unwrap_or(&Value::Null);
        let is_unknown = container.is_null() && list.has(Gate::ContainerRestartRules);
        if is_ephemeral || is_unknown || !may_restart(container, &old["spec"], int(&end["exitCode"])) {
            list.item(index).field("state").forbidden("may not be transitioned to non-terminated state");
        }
    }
}

fn may_restart(container: &Value, spec: &Value, exit_code: i64) -> bool {
    let applies = |rule: &Value| {
        let codes = &rule["exitCodes"];
        codes["values"].items().iter().any(|code| int(code) == exit_code) == (codes["operator"] == "In")
    };
    let policy = container.get("restartPolicy").unwrap_or(&spec["restartPolicy"]);
    container["restartPolicyRules"].items().iter().any(applies)
        || *policy == "Always"
        || *policy == "OnFailure" && exit_code != 0
}

/// What is said of the devices that a container holds.
fn health(status: &At<'_>, key: &str, spec: &Value) {
    let Some(list) = status.optional("allocatedResourcesStatus") else { return };
    if key == "ephemeralContainerStatuses" {
        return list.forbidden("must not be specified in container status");
    }
    let containers = &spec[if key == "containerStatuses" { "containers" } else { "initContainers" }];
    let held = containers.items().iter().find(|it| it["name"] == status["name"]).map(|it| &it["resources"]);
    for entry in list.each() {
        let name = entry.field("name");
        let is_claim = |claim: &Value| {
            let request = claim["request"].as_str().map(|request| format!("/{request}")).unwrap_or_default();
            *name == format!("claim:{}{request}", claim["name"].text()).as_str()
        };
        match (held, name.text().starts_with("claim:")) {
            (Some(held), true) if !held["claims"].items().iter().any(is_claim) => {
                name.invalid(if name.has(Change::PodSpecRevised) {
                    "must match one of the container's resource claims as 'claim:<claimName>/<requestName>' when \
                 container.resources.claims[*].request is set or 'claim:<claimName>' when it is empty"
                } else {
                    "must match one of the container's resource claims in a format 'claim:<claimName>/<request>' or \
                 'claim:<claimName>' if request is empty"
                })
            }
            (Some(held), false) if held["requests"].get(name.text()).is_none() => {
                name.invalid("must match one of the container's resource requests");
            }
            _ => {}
        }
        for device in entry.field("resources").each() {
            device.field("health").one_of(&["Healthy", "Unhealthy", "Unknown"]);
            if device.optional("message").is_some() {
                device.require_because("message", "must be non-empty if specified").inspect(|it| it.max_bytes(1024));
            }
        }
        entry.field("resources").distinct("resourceID", |id| id.duplicate());
    }
}

fn extended_claim(claim: &At<'_>, spec: &Value) {
    let mut seen = HashSet::new();
    claim.require_because("requestMappings", "at least one request mapping is required");
    for mapping in claim.field("requestMappings").each() {
        let mut containers = spec["containers"].items().iter().chain(spec["initContainers"].items());
        match containers.find(|it| it["name"] == mapping["containerName"]) {
            Some(container) if container["resources"]["requests"].get(mapping["resourceName"].text()).is_some() => {}
            Some(_) => mapping.field("resourceName").invalid(
                "must match the extended resource name of an entry in spec.initContainers.resources.requests or \
                 spec.containers.resources.requests",
            ),
            None => mapping
                .field("containerName")
                .invalid("must match the name of an entry in spec.initContainers.name or spec.containers.name"),
        }
        claim.field("requestName").check_text(mapping["requestName"].text(), names::dns_label);
        if !seen.insert(mapping.to_string()) {
            ["containerName", "resourceName", "requestName"].iter().for_each(|key| mapping.field(key).duplicate());
        }
    }
    claim.required_name("resourceClaimName", names::dns_subdomain);
}

fn user(linux: &At<'_>, spec: &Value) {
    if spec["os"]["name"] == "windows" {
        return linux.forbidden("cannot be set for a windows pod");
    }
    let groups = linux.field("supplementalGroups");
    linux.field("uid").within(0..=if linux.has(Change::PodSpecRevised) { u32::MAX.into() } else { i32::MAX.into() });
    [linux.field("gid")].into_iter().chain(groups.each()).for_each(|id| id.within(0..=i32::MAX.into()));
}

fn claims(list: &At<'_>, spec: &Value) {
    let known = crate::pod::claim_names(spec);
    for claim in list.each() {
        let name = claim.field("name");
        if !known.contains(name.text()) {
            name.invalid("must match the name of an entry in `spec.resourceClaims`");
        }
        let name = if list.has(Change::PodErrorsRevised) { claim.field("resourceClaimName") } else { name };
        claim.get("resourceClaimName").inspect(|made| name.check_text(made.text(), names::dns_subdomain));
    }
    list.distinct("name", |name| name.duplicate());
}

fn addresses(list: &At<'_>) {
    let families: Vec<_> =
        list.each().filter_map(|entry| Some(entry.holding(&entry.value["ip"]).ip()?.is_ipv4())).collect();
    let count = list.items().len();
    let unreadable =
        list.items().iter().map(|entry| entry["ip"].text()).enumerate().find(|(_, ip)| address::parse(ip).is_none());
    if let Some((index, _)) = unreadable.filter(|_| count > 1) {
        list.push(FieldError::internal(
            list.path,
            format!("failed to check for dual stack with error:invalid IP[{index}]: <nil>"),
        ));
    }
    if is_one_family_twice(&families) || count > 1 && unreadable.is_some() {
        let shown: Value = list.items().iter().map(|entry| value!({"IP": entry["ip"].text()})).collect();
        list.invalid_as(shown, "may specify no more than one IP for each IP family");
    }
}

pub fn warn(pod: &Value, warnings: &mut Warnings) {
    for key in ["podIPs", "hostIPs"] {
        let entries = indexed(&pod["status"][key]);
        warnings.extend(
            entries.filter_map(|(index, it)| warn_of_ip(format_args!("status.{key}[{index}].ip"), it["ip"].text())),
        );
    }
}
