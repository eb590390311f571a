//! Requests and limits, and the class of service that follows from them.

use std::collections::{BTreeSet, HashSet};

use crdplane_object::quantity::Quantity;
use crdplane_object::{FieldError, Gate, Release, Value, names, value};

use crate::check::{At, quantity};
use crate::defaults::fill;

/// A resource that is not Kubernetes' own, such as `nvidia.com/gpu`.
fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}

/// A resource of which a container must request all that it may use.
pub fn is_exact(name: &str) -> bool {
    is_extended(name) || is_huge_pages(name)
}

pub fn is_for_pods(name: &str) -> bool {
    is_huge_pages(name) || matches!(name, "cpu" | "memory")
}

pub fn huge_pages_of_containers(spec: &Value) -> BTreeSet<String> {
    let limits = super::containers(spec).flat_map(|container| container["resources"]["limits"].entries());
    limits.map(|(name, _)| name).filter(|name| is_huge_pages(name)).map(String::from).collect()
}

/// A name that a quota can also count, as `requests.NAME`.
fn is_countable(name: &str) -> bool {
    !name.starts_with("requests.") && names::is_qualified(&format!("requests.{name}"))
}

fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

pub fn amount(at: &At<'_>, name: &str) {
    let amount = quantity(at);
    at.non_negative_quantity();
    if (is_extended(name) && is_countable(name) || COUNTED.contains(&name))
        && amount.scaled(-3).is_some_and(|thousandths| thousandths % 1000 != 0)
    {
        at.invalid("must be an integer");
    }
}

/// These come in whole numbers.
const COUNTED: [&str; 9] = [
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];

fn is_for_containers(name: &str) -> bool {
    is_huge_pages(name) || matches!(name, "cpu" | "memory" | "ephemeral-storage")
}

pub fn is_standard(name: &str) -> bool {
    let requested = name.strip_prefix("requests.").unwrap_or(name);
    let is_limit = name.strip_prefix("limits.").is_some_and(|name| is_for_containers(name) && !is_huge_pages(name));
    is_for_containers(requested) || requested == "storage" || is_limit || COUNTED.contains(&name)
}

pub fn name(at: &At<'_>, name: &str) {
    let faults = at.fault_count();
    at.check_text(name, names::qualified_name);
    if at.fault_count() == faults && !name.contains('/') && !is_standard(name) {
        at.invalid_as(name, "must be a standard resource type or fully qualified");
    }
}

pub fn container_name(at: &At<'_>, name: &str) {
    self::name(at, name);
    if !name.contains('/') && !is_for_containers(name) {
        at.invalid_as(name, "must be a standard resource for containers");
    } else if is_extended(name) && !is_countable(name) {
        at.invalid_as(name, "doesn't follow extended resource name standard");
    }
}

fn pod_name(at: &At<'_>, name: &str) {
    let faults = at.fault_count();
    self::name(at, name);
    if at.fault_count() == faults && !is_for_pods(name) {
        at.holding(&name.into()).unsupported(&["cpu", "hugepages-", "memory"]);
    }
}

fn entry(list: &At<'_>, name: &str, check_name: fn(&At<'_>, &str)) {
    let at = list.key(name);
    check_name(&at, name);
    amount(&at, name);
    if let Some(size) = name.strip_prefix("hugepages-") {
        let page = Quantity::parse(size).ok().and_then(|page| page.as_i64()).filter(|page| *page > 0);
        if page.zip(quantity(&at).scaled(0)).is_none_or(|(page, bytes)| bytes % page != 0) {
            at.invalid(format!("{} is not positive integer multiple of {name}", at.text()));
        }
    }
}

pub fn of_container(at: &At<'_>, claims: &HashSet<&str>) {
    requirements(at, claims, container_name);
}

/// What a runtime takes for itself, which Kubernetes checks as if it were a container's limits.
pub fn overhead(at: &At<'_>) {
    of_container(&at.holding(&value!({"limits": at.value})), &HashSet::new());
}

fn requirements(at: &At<'_>, claims: &HashSet<&str>, check_name: fn(&At<'_>, &str)) {
    let (limits, requests) = (at.field("limits"), at.field("requests"));
    limits.entries().for_each(|(name, _)| entry(&limits, name, check_name));
    for (name, request) in requests.entries() {
        entry(&requests, name, check_name);
        let is_exact = is_exact(name);
        match limits.get(name) {
            Some(limit) if is_exact && quantity(request) != quantity(limit) => {
                requests.invalid_as(request, format!("must be equal to {name} limit of {}", limit.text()));
            }
            Some(limit) if quantity(request) > quantity(limit) => {
                requests.invalid_as(request, format!("must be less than or equal to {name} limit of {}", limit.text()));
            }
            None if is_exact => limits.required("Limit must be set for non overcommitable resources"),
            _ => {}
        }
    }
    let named = || limits.entries().chain(requests.entries()).map(|(name, _)| name);
    if named().any(is_huge_pages) && !named().any(|name| matches!(name, "cpu" | "memory")) {
        at.forbidden("HugePages require cpu or memory");
    }
    claim_names(&at.field("claims"), claims);
}

fn claim_names(list: &At<'_>, claims: &HashSet<&str>) {
    let (mut whole, mut in_part, mut requests) = (HashSet::new(), HashSet::new(), HashSet::new());
    for claim in list.each() {
        let (name, request) = (claim.value["name"].text(), claim.value["request"].text());
        if name.is_empty() {
            claim.required("");
            continue;
        }
        if whole.contains(name) || request.is_empty() && in_part.contains(name) {
            claim.holding(&claim.value["name"]).duplicate();
        }
        if request.is_empty() {
            whole.insert(name);
        } else if !whole.contains(name) {
            claim.field("request").check(names::dns_label);
            in_part.insert(name);
            if !requests.insert((name, request)) {
                claim.push(FieldError::duplicate(claim.path, format!("{name}/{request}")));
            }
        }
        if claims.contains(name) {
            continue;
        }
        let mut known: Vec<_> = claims.iter().copied().take(32).collect();
        known.sort_unstable();
        let detail = "must be one of the names in pod.spec.resourceClaims".to_owned()
            + &if known.is_empty() { " which is empty".to_owned() } else { format!(": {}", known.join(", ")) };
        claim.push(FieldError { detail, ..FieldError::not_found(claim.path, &claim["name"]) });
    }
}

pub fn of_pod(spec: &At<'_>) {
    let Some(at) = spec.optional("resources") else { return };
    if spec["os"]["name"] == "windows" {
        return at.forbidden("may not be set for a windows pod");
    }
    at.forbid(&["claims"], "claims may not be set for Resources at pod-level");
    requirements(&at, &super::claim_names(spec), pod_name);
    let (requests, containers) = (at.field("requests"), at.field("containers"));
    for (index, container) in spec["containers"].items().iter().enumerate() {
        for (name, limit) in container["resources"]["limits"].entries() {
            if let Some(most) = at["limits"].get(name).filter(|most| quantity(limit) > quantity(most)) {
                let detail = format!("must be less than or equal to pod limits of {}", most.text());
                containers.item(index).key(name).field("limits").invalid_as(limit, detail);
            }
        }
    }
    for (side, list) in [("requests", requests), ("limits", at.field("limits"))] {
        for (name, own) in list.entries().filter(|(name, _)| side == "requests" || is_huge_pages(name)) {
            if let Some(total) = total_of_containers(spec, side, name).filter(|total| *total > quantity(own)) {
                list.key(name)
                    .invalid(format!("must be greater than or equal to aggregate container {side} of {total}"));
            }
        }
    }
}

/// The most of one resource that a pod's containers hold at once, if any names it. `side` is `requests` or `limits`.
pub fn total_of_containers(spec: &Value, side: &str, name: &str) -> Option<Quantity> {
    let amount = |container: &Value| container["resources"][side].get(name).map(quantity);
    let add = |left: Option<Quantity>, right: Option<Quantity>| match (left, right) {
        (Some(left), Some(right)) => left.checked_add(&right),
        (left, right) => left.or(right),
    };
    let (mut sidecars, mut peak) = (None, None);
    for container in spec["initContainers"].items() {
        let running = add(sidecars.clone(), amount(container));
        if container["restartPolicy"] == "Always" {
            sidecars.clone_from(&running);
        }
        peak = peak.max(running);
    }
    spec["containers"].items().iter().map(amount).fold(sidecars, add).max(peak)
}

/// What the pod says of itself, or else [`total_of_containers`].
pub fn total_of_pod(spec: &Value, side: &str, name: &str) -> Option<Quantity> {
    spec["resources"][side].get(name).map(quantity).or_else(|| total_of_containers(spec, side, name))
}

pub fn class_of_service(spec: &Value, release: Release) -> &'static str {
    let containers = spec["containers"].items().iter().chain(spec["initContainers"].items());
    let is_blank = ["requests", "limits"].iter().all(|side| spec["resources"][*side].is_null());
    let has_own = !(spec["resources"].is_null() || is_blank && release.has(Gate::PodLevelResourcesFixKubeletQOSClass));
    let holders: Vec<_> = if has_own { vec![spec] } else { containers.collect() };
    let pairs = holders.iter().flat_map(|holder| {
        ["cpu", "memory"].map(|name| ["requests", "limits"].map(|side| quantity(&holder["resources"][side][name])))
    });
    if pairs.clone().flatten().all(|amount| amount.sign() <= 0) {
        "BestEffort"
    } else if pairs.clone().all(|[request, limit]| limit.sign() > 0 && request == limit) {
        "Guaranteed"
    } else {
        "Burstable"
    }
}

/// A Pod that names resources of its own gets the rest from its containers, or from its limits.
pub fn complete_own(spec: &mut Value, release: Release) {
    if spec["resources"]["limits"].is_null() && spec["resources"]["requests"].is_null() {
        return;
    }
    let total =
        |spec: &Value, side, name: &str| total_of_containers(spec, side, name).map(|sum| Value::from(sum.to_string()));
    for name in huge_pages_of_containers(spec) {
        if let Some(limit) = total(spec, "limits", &name).filter(|_| spec["resources"]["requests"].get(&name).is_none())
        {
            fill(spec.entry("resources").entry("limits"), &name, limit);
        }
    }
    let is_thorough = release.has(Gate::PodLevelResourcesFixDefaulting);
    let limits = spec["resources"]["limits"].clone();
    for name in ["cpu", "memory"].into_iter().filter(|_| is_thorough || !limits.is_null()) {
        if let Some(request) = total(spec, "requests", name) {
            fill(spec.entry("resources").entry("requests"), name, request);
        }
    }
    for (name, limit) in limits.entries().filter(|(name, _)| is_for_pods(name)) {
        fill(spec.entry("resources").entry("requests"), name, limit);
    }
    // A limit follows only if every container has one.
    let requests = spec["resources"]["requests"].clone();
    for (name, request) in requests.entries().filter(|(name, _)| is_thorough && is_for_pods(name)) {
        let are_all_limited = super::containers(spec).all(|it| it["resources"]["limits"].get(name).is_some());
        if let Some(total) = total_of_containers(spec, "limits", name).filter(|_| are_all_limited) {
            fill(spec.entry("resources").entry("limits"), name, total.max(quantity(request)).to_string());
        }
    }
}
