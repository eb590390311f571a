//! autoscaling/v1 has fields for CPU only. Whatever else v2 holds travels in annotations, so that nothing is lost.

use crdplane_object::{Map, Release, Value, json, value};

use crate::check::follow;
use crate::defaults;

const METRICS: &str = "autoscaling.alpha.kubernetes.io/metrics";
const CURRENT_METRICS: &str = "autoscaling.alpha.kubernetes.io/current-metrics";
const CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";
const BEHAVIOR: &str = "autoscaling.alpha.kubernetes.io/behavior";

/// Where a metric's fields lie in v2 and in v1, and the sources for which that holds.
const PLACES: [(&str, &str, &str); 14] = [
    ("name", "name", "resource containerResource"),
    ("container", "container", "containerResource"),
    ("describedObject", "target", "object"),
    ("metric.name", "metricName", "object pods external"),
    ("metric.selector", "selector", "object pods"),
    ("metric.selector", "metricSelector", "external"),
    ("target.value", "targetValue", "object external"),
    ("target.averageValue", "averageValue", "object"),
    ("target.averageValue", "targetAverageValue", "resource containerResource pods external"),
    ("target.averageUtilization", "targetAverageUtilization", "resource containerResource"),
    ("current.value", "currentValue", "object external"),
    ("current.averageValue", "averageValue", "object"),
    ("current.averageValue", "currentAverageValue", "resource containerResource pods external"),
    ("current.averageUtilization", "currentAverageUtilization", "resource containerResource"),
];

pub fn cpu_metric(utilization: Value) -> Value {
    let target = value!({"type": "Utilization", "averageUtilization": utilization});
    value!({"type": "Resource", "resource": {"name": "cpu", "target": target}})
}

fn cpu_utilization<'a>(metric: &'a Value, side: &str) -> Option<&'a Value> {
    metric["resource"][side].get("averageUtilization").filter(|_| metric["resource"]["name"] == "cpu")
}

/// Moves a metric's fields to their places in v2, or without a `side` (`target` or `current`) to those in v1.
fn convert_metric(metric: &Value, side: Option<&str>) -> Value {
    let mut converted = value!({"type": &metric["type"]});
    for (source, details) in metric.entries().filter(|(key, _)| *key != "type") {
        let out = converted.entry(source);
        for (new, old, _) in PLACES.iter().filter(|(.., sources)| sources.split(' ').any(|name| name == source)) {
            let (from, to) = if side.is_some() { (old, new) } else { (new, old) };
            let is_other_side =
                side.is_some_and(|side| new.starts_with(if side == "target" { "current." } else { "target." }));
            if !follow(details, from).is_null() && !is_other_side {
                *to.split('.').fold(&mut *out, |value, key| value.entry(key)) = follow(details, from).clone();
            }
        }
        // In v1 these amounts are not optional.
        let always = match (source, details["current"].is_null()) {
            ("pods", true) => Some("targetAverageValue"),
            ("object", true) => Some("targetValue"),
            ("object" | "external", false) => Some("currentValue"),
            (_, is_target) => (!is_target).then_some("currentAverageValue"),
        };
        if let Some(key) = always.filter(|_| side.is_none()) {
            defaults::fill(out, key, "0");
        }
        if side == Some("target") {
            let types = [("averageUtilization", "Utilization"), ("averageValue", "AverageValue")];
            let kind = types.iter().find(|(key, _)| !out["target"][*key].is_null()).map_or("Value", |(_, kind)| kind);
            out.entry("target").set("type", kind);
        }
    }
    converted
}

/// The behaviour's annotation has Go's field names, which start with a capital.
fn recase(value: &Value, change: fn(&mut str)) -> Value {
    match value {
        Value::List(items) => items.iter().map(|item| recase(item, change)).collect(),
        Value::Map(map) => {
            let entries = map.iter().map(|(key, item)| {
                let mut key = key.to_owned();
                key.get_mut(..1).into_iter().for_each(change);
                (key, recase(item, change))
            });
            entries.collect::<Map>().into()
        }
        other => other.clone(),
    }
}

/// JSON with the fields in the order of Go's structs. One order fits them all.
fn in_go_order(value: &Value) -> String {
    const ORDER: &str = "kind type status name target metricName metricSelector targetValue currentValue \
        targetAverageUtilization currentAverageUtilization targetAverageValue currentAverageValue selector \
        lastTransitionTime reason matchLabels ScaleUp StabilizationWindowSeconds SelectPolicy Policies Type Value";
    match value {
        Value::List(items) => format!("[{}]", items.iter().map(in_go_order).collect::<Vec<_>>().join(",")),
        Value::Map(map) => {
            let mut fields: Vec<_> = map.iter().collect();
            fields.sort_by_key(|(key, _)| ORDER.split(' ').position(|known| known == *key).unwrap_or(usize::MAX));
            let fields: Vec<_> =
                fields.into_iter().map(|(key, item)| format!("{}:{}", Value::from(key), in_go_order(item))).collect();
            format!("{{{}}}", fields.join(","))
        }
        other => other.to_string(),
    }
}

pub fn from_v2(object: &mut Value) {
    let spec = object.entry("spec");
    let (metrics, behavior) = (spec.remove("metrics").unwrap_or_default(), spec.remove("behavior"));
    let behavior = behavior.map(|mut behavior| {
        for rules in behavior.make_map().values_mut() {
            ["stabilizationWindowSeconds", "tolerance"].iter().for_each(|key| _ = rules.entry(key));
        }
        behavior
    });
    let wanted = metrics.items().iter().find_map(|metric| cpu_utilization(metric, "target"));
    spec.set_or_remove("targetCPUUtilizationPercentage", wanted);
    let status = object.entry("status");
    let (current, conditions) = (status.remove("currentMetrics").unwrap_or_default(), status.remove("conditions"));
    let measured = current.items().iter().find_map(|metric| cpu_utilization(metric, "current"));
    status.set_or_remove("currentCPUUtilizationPercentage", measured);

    let others = metrics.items().iter().filter(|metric| cpu_utilization(metric, "target").is_none());
    let extras: [(_, Value); 4] = [
        (METRICS, others.map(|metric| convert_metric(metric, None)).collect()),
        (CURRENT_METRICS, current.items().iter().map(|metric| convert_metric(metric, None)).collect()),
        (CONDITIONS, conditions.into()),
        (BEHAVIOR, recase(&behavior.into(), str::make_ascii_uppercase)),
    ];
    for (key, extra) in extras.iter().filter(|(_, extra)| extra.as_map().is_some() || !extra.items().is_empty()) {
        object.metadata_mut().entry("annotations").set(key, in_go_order(extra));
    }
    settle(object, "v1");
}

pub fn to_v2(object: &mut Value) {
    // An annotation that does not fit its type is ignored.
    let mut take = |key: &str| {
        let text = object.at_mut(&["metadata", "annotations"]).and_then(|annotations| annotations.remove(key));
        text.and_then(|text| json::parse(text.text().as_bytes()).ok()).unwrap_or_default()
    };
    let [metrics, current, conditions, behavior] = [METRICS, CURRENT_METRICS, CONDITIONS, BEHAVIOR].map(&mut take);
    let convert = |list: &Value, side| list.items().iter().map(|metric| convert_metric(metric, Some(side))).collect();
    let (mut metrics, mut current): (Vec<_>, Vec<_>) = (convert(&metrics, "target"), convert(&current, "current"));
    metrics.extend(object.entry("spec").remove("targetCPUUtilizationPercentage").map(cpu_metric));
    if let Some(measured) =
        object.entry("status").remove("currentCPUUtilizationPercentage").filter(|_| current.is_empty())
    {
        current.push(
            value!({"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": measured}}}),
        );
    }
    let parts = [
        ("spec", "metrics", "HorizontalPodAutoscalerSpec", metrics.into()),
        ("spec", "behavior", "HorizontalPodAutoscalerSpec", recase(&behavior, str::make_ascii_lowercase)),
        ("status", "currentMetrics", "HorizontalPodAutoscalerStatus", current.into()),
        ("status", "conditions", "HorizontalPodAutoscalerStatus", conditions),
    ];
    for (parent, key, message, part) in parts {
        if normalise("autoscaling/v2", message, &mut value!({key: &part})).is_some() {
            object.entry(parent).set(key, part);
        }
    }
    settle(object, "v2");
}

fn normalise(api_version: &str, name: &str, value: &mut Value) -> Option<&'static crdplane_facts::Message> {
    let message = crdplane_facts::message(Release::NEWEST, api_version, name)?;
    crdplane_facts::normalise(message, value, &mut Vec::new()).ok().map(|()| message)
}

fn settle(object: &mut Value, version: &str) {
    let api_version = format!("autoscaling/{version}");
    object.set("apiVersion", &api_version);
    if let Some(message) = normalise(&api_version, "HorizontalPodAutoscaler", object) {
        defaults::apply(message, object, message.release);
    }
}
