//! HorizontalPodAutoscaler. It is stored and checked as v2.

mod v1;

use crdplane_object::release::Change;
use crdplane_object::{Gate, Value, names, split_api_version};

use crate::check::{self, At, int, quantity};
use crate::pod::resources;
use crate::rules::Rules;

pub use self::v1::cpu_metric;

pub const V2: Rules = Rules {
    // These get no default if they are given empty.
    spares_empty: |path| {
        ["spec.behavior.scaleUp.policies", "spec.behavior.scaleDown.policies"].contains(&&*path.to_string())
    },
    prepare: |scaler, write| match write.old {
        _ if !write.release.has(Gate::HPAGeneration) => {}
        None => scaler.metadata_mut().set("generation", 1),
        Some(old) if stored_spec(old) != stored_spec(scaler) => {
            scaler.metadata_mut().set("generation", old.generation().saturating_add(1))
        }
        Some(_) => {}
    },
    validate: |at, old| spec(&at.field("spec"), old),
    validate_part: |at, _, _| {
        ["status.currentReplicas", "status.desiredReplicas"].iter().for_each(|key| at.field(key).non_negative());
        at.field("status.conditions").each().for_each(|it| it.field("observedGeneration").non_negative());
    },
    ..Rules::PLAIN
};

pub const V1: Rules = Rules {
    validate: |at, old| {
        let mut stored = at.value.clone();
        v1::to_v2(&mut stored);
        at.extend(check::run(&stored, old, at.release(), |at| spec(&at.field("spec"), old)));
    },
    to_storage: v1::to_v2,
    from_storage: v1::from_v2,
    ..V2
};

/// Version 1 keeps part of the spec in annotations.
fn stored_spec(scaler: &Value) -> Value {
    let mut stored = scaler.clone();
    if scaler.api_version() == "autoscaling/v1" {
        v1::to_v2(&mut stored);
    }
    stored.remove("spec").unwrap_or_default()
}

/// Each type of metric, and the field that describes it.
const SOURCES: [(&str, &str); 5] = [
    ("ContainerResource", "containerResource"),
    ("External", "external"),
    ("Object", "object"),
    ("Pods", "pods"),
    ("Resource", "resource"),
];

fn spec(at: &At<'_>, old: Option<&Value>) {
    let may_be_zero =
        at.has(Gate::HPAScaleToZero) || old.is_some_and(|old| old["spec"]["minReplicas"].as_i64() == Some(0));
    let least = i64::from(!may_be_zero);
    at.field("minReplicas").at_least(least, &format!("must be greater than or equal to {least}"));
    match at.field("maxReplicas") {
        most if !at.has(Change::RequiredBeforeChoice) => most.at_least(1, "must be greater than 0"),
        most if most.int() == 0 => most.required("must be set and greater than 0"),
        most => most.at_least(1, "must be greater than or equal to 1"),
    }
    let has_outer_metric = at["metrics"].items().iter().any(|it| matches!(it["type"].text(), "Object" | "External"));
    if at["minReplicas"].as_i64() == Some(0) && !has_outer_metric {
        at.field("metrics")
            .forbidden("must specify at least one Object or External metric to support scaling to zero replicas");
    }
    if int(&at["maxReplicas"]) < int(&at["minReplicas"]) {
        at.field("maxReplicas").invalid("must be greater than or equal to `minReplicas`");
    }
    let target = at.field("scaleTargetRef");
    reference(&target);
    let is_unchanged = old.is_some_and(|old| old["spec"]["scaleTargetRef"] == *target);
    if !is_unchanged {
        api_version(&target, target.kind() == "ReplicationController");
    }
    at.field("metrics").each().for_each(|at| metric(&at));
    ["behavior.scaleUp", "behavior.scaleDown"].iter().filter_map(|key| at.optional(key)).for_each(|at| scaling(&at));
}

fn reference(at: &At<'_>) {
    ["kind", "name"].iter().filter_map(|key| at.require(key)).for_each(|name| name.check(names::path_segment));
}

fn api_version(reference: &At<'_>, may_be_core: bool) {
    let at = reference.field("apiVersion");
    match split_api_version(at.text()) {
        _ if at.text().matches('/').count() > 1 => at.invalid(format!("unexpected GroupVersion string: {}", at.text())),
        ("", _) if !may_be_core => at.invalid("apiVersion must specify API group"),
        _ => {}
    }
}

fn metric(at: &At<'_>) {
    at.require_because("type", "must specify a metric source type");
    at.field("type").one_of(&SOURCES.map(|(kind, _)| kind));
    let first = ["object", "external", "pods", "resource", "containerResource"]
        .into_iter()
        .find_map(|key| Some((key, at.optional(key)?)));
    first.inspect(|(key, details)| source(key, details));
    for (kind, key) in SOURCES {
        match (at["type"] == kind, at.optional(key)) {
            (true, None) => at.field(key).required("must populate information for the given metric source"),
            (false, Some(details)) if at.entries().count() > 2 => {
                details.forbidden("must populate the given metric source only")
            }
            _ => {}
        }
    }
}

fn source(key: &str, at: &At<'_>) {
    if key == "object" {
        reference(&at.field("describedObject"));
        api_version(&at.field("describedObject"), true);
    }
    let is_resource = matches!(key, "resource" | "containerResource");
    if is_resource {
        let name = at.require_because("name", "must specify a resource name");
        name.filter(|_| key == "containerResource").inspect(|name| resources::container_name(name, name.text()));
    } else {
        at.require_because("metric.name", "must specify a metric name").inspect(|name| name.check(names::path_segment));
    }
    if key == "containerResource" {
        at.require_because("container", "must specify a container").inspect(|name| name.check(names::dns_label));
    }
    let target = at.field("target");
    target.require_because("type", "must specify a metric target type");
    if !matches!(target["type"].text(), "Utilization" | "Value" | "AverageValue") {
        target.field("type").invalid("must be either Utilization, Value, or AverageValue");
    }
    for amount in ["value", "averageValue"].iter().filter_map(|key| target.optional(key)) {
        if quantity(&amount).sign() <= 0 {
            amount.invalid("must be positive");
        }
    }
    target.field("averageUtilization").at_least(1, "must be greater than 0");
    let has = |key: &str| !Value::is_null(&target[key]);
    let (average, other) = (target.field("averageValue"), if is_resource { "averageUtilization" } else { "value" });
    match (key, has("averageValue"), has(other)) {
        (_, false, false) if is_resource => {
            target.field(other).required("must set either a target raw value or a target utilization");
        }
        (_, true, true) if is_resource => {
            average.forbidden("may not set both a target raw value and a target utilization")
        }
        ("pods", false, _) => average.required("must specify a positive target averageValue"),
        ("object", false, false) => average.required("must set either a target value or averageValue"),
        ("external", false, false) => average.required("must set either a target value for metric or a per-pod target"),
        ("external", true, true) => {
            target.field(other).forbidden("may not set both a target value for metric and a per-pod target")
        }
        _ => {}
    }
}

fn at_most(at: &At<'_>, limit: i64) {
    if at.int() > limit {
        at.invalid(format!("must be less than or equal to {limit}"));
    }
}

fn scaling(at: &At<'_>) {
    at.field("stabilizationWindowSeconds").at_least(0, "must be greater than or equal to zero");
    at_most(&at.field("stabilizationWindowSeconds"), 3600);
    at.field("tolerance").non_negative_quantity();
    at.field("selectPolicy").one_of(&["Disabled", "Max", "Min"]);
    at.require_because("policies", "must specify at least one Policy");
    for policy in at.field("policies").each() {
        policy.field("type").one_of(&["Percent", "Pods"]);
        policy.field("value").at_least(1, "must be greater than zero");
        policy.field("periodSeconds").at_least(1, "must be greater than zero");
        at_most(&policy.field("periodSeconds"), 1800);
    }
}
