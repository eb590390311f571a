//! How much an object takes of each item that a quota can bound.

use std::collections::BTreeMap;

use crdplane_builtins::total_of_pod;
use crdplane_object::Value;
use crdplane_object::quantity::Quantity;
use crdplane_resource::Resource;

use crate::plugins::pods::containers;
use crate::plugins::quantity;

pub type Usage = BTreeMap<String, Quantity>;

const PER_CLASS: &str = ".storageclass.storage.k8s.io/";
/// These are also counted under their bare names.
const FIRST_COUNTED: [&str; 7] =
    ["configmaps", "persistentvolumeclaims", "pods", "replicationcontrollers", "resourcequotas", "secrets", "services"];

fn is_count(resource: &Resource, item: &str) -> bool {
    item.strip_prefix("count/").is_some_and(|counted| counted == resource.qualified().to_string())
        || resource.storage_name == item && FIRST_COUNTED.contains(&item)
}

/// The side, `requests` or `limits`, and the resource that an item of a Pod stands for.
fn compute(item: &str) -> Option<(&str, &str)> {
    let (side, name) =
        item.split_once('.').filter(|(side, _)| matches!(*side, "requests" | "limits")).unwrap_or(("requests", item));
    let is_requested = side == "requests" && (name.starts_with("hugepages-") || name.contains('/') && name != item);
    (matches!(name, "cpu" | "memory" | "ephemeral-storage") || is_requested).then_some((side, name))
}

pub fn concerns(resource: &Resource, item: &str) -> bool {
    is_count(resource, item)
        || match &*resource.storage_name {
            "pods" => compute(item).is_some(),
            "services" => matches!(item, "services.nodeports" | "services.loadbalancers"),
            "persistentvolumeclaims" => item == "requests.storage" || item.contains(PER_CLASS),
            _ => false,
        }
}

/// For an item that [`concerns`] the resource.
pub fn of(resource: &Resource, object: &Value, item: &str) -> Quantity {
    let spec = &object["spec"];
    if is_count(resource, item) {
        return 1.into();
    }
    if let Some((side, name)) = compute(item) {
        let total = total_of_pod(spec, side, name).unwrap_or_else(|| 0.into());
        let overhead = spec["overhead"].get(name).filter(|_| side == "requests" || total.sign() != 0);
        return overhead.and_then(|overhead| total.checked_add(&quantity(overhead))).unwrap_or(total);
    }
    let (is_balanced, (class, item)) =
        (spec["type"] == "LoadBalancer", item.split_once(PER_CLASS).unwrap_or(("", item)));
    match item {
        _ if !class.is_empty() && spec["storageClassName"] != class => 0.into(),
        "persistentvolumeclaims" => 1.into(),
        "requests.storage" => quantity(&spec["resources"]["requests"]["storage"]),
        "services.loadbalancers" => i64::from(is_balanced).into(),
        _ => spec["ports"].items().iter().map(|port| i64::from(!port["nodePort"].is_null())).sum::<i64>().into(),
    }
}

/// A Pod must say how much processor time and memory each container takes, if a quota bounds those.
pub fn unnamed(resource: &Resource, pod: &Value, bounded: &[&str]) -> Option<String> {
    let lacking = |item: &&str| {
        let (side, name) = compute(item).filter(|(_, name)| matches!(*name, "cpu" | "memory"))?;
        let silent = containers(&pod["spec"]).filter(|container| container["resources"][side][name].is_null());
        let mut names: Vec<_> = silent.map(|container| container["name"].text()).collect();
        names.sort_unstable();
        (!names.is_empty()).then(|| format!("{item} for: {}", names.join(",")))
    };
    let is_per_container = resource.storage_name == "pods" && pod["spec"]["resources"].entries().next().is_none();
    let faults: Vec<_> = bounded.iter().filter(|_| is_per_container).filter_map(lacking).collect();
    (!faults.is_empty()).then(|| faults.join("; "))
}

pub fn is_in_scope(resource: &Resource, object: &Value, quota: &Value) -> bool {
    let spec = &object["spec"];
    let selects = |name: &Value, operator: &str, values: &[Value]| match operator {
        "In" => values.contains(name),
        "NotIn" => !values.contains(name),
        "DoesNotExist" => name.is_null(),
        _ => !name.is_null(),
    };
    let holds = |scope: &str, operator: &str, values: &[Value]| match (&*resource.storage_name, scope) {
        ("pods", "Terminating") => !spec["activeDeadlineSeconds"].is_null(),
        ("pods", "NotTerminating") => spec["activeDeadlineSeconds"].is_null(),
        ("pods", "BestEffort") => object["status"]["qosClass"] == "BestEffort",
        ("pods", "NotBestEffort") => object["status"]["qosClass"] != "BestEffort",
        ("pods", "PriorityClass") => selects(&spec["priorityClassName"], operator, values),
        ("pods", "CrossNamespacePodAffinity") => names_other_namespaces(&spec["affinity"]),
        ("persistentvolumeclaims", "VolumeAttributesClass") => {
            selects(&spec["volumeAttributesClassName"], operator, values)
        }
        _ => false,
    };
    let mut expressions = quota["scopeSelector"]["matchExpressions"].items().iter();
    quota["scopes"].strings().all(|scope| holds(scope, "Exists", &[]))
        && expressions.all(|it| holds(it["scopeName"].text(), it["operator"].text(), it["values"].items()))
}

fn names_other_namespaces(affinity: &Value) -> bool {
    let lists = ["podAffinity", "podAntiAffinity"].into_iter().flat_map(|key| affinity[key].entries());
    let mut terms = lists.flat_map(|(_, list)| list.items()).map(|term| term.get("podAffinityTerm").unwrap_or(term));
    terms.any(|term| !term["namespaces"].is_null() || !term["namespaceSelector"].is_null())
}
