//! Events. `events.k8s.io` shows the core group's objects under other field names, and is stricter about new ones.

use crdplane_object::names::{self, NameRule};
use crdplane_object::{Release, Value, split_api_version};

use crate::check::{self, At, follow};
use crate::rules::Rules;

pub const CORE: Rules = Rules {
    name: NameRule::PathSegment,
    validate: |at, _| validate_core(at, "reportingComponent"),
    selectable: &[
        "involvedObject.apiVersion",
        "involvedObject.fieldPath",
        "involvedObject.kind",
        "involvedObject.name",
        "involvedObject.namespace",
        "involvedObject.resourceVersion",
        "involvedObject.uid",
        "reason",
        "reportingComponent",
        "source",
        "type",
    ],
    select: |event, label| {
        (label == "source").then(|| event["source"].get("component").unwrap_or(&event["reportingComponent"]).clone())
    },
    ..Rules::PLAIN
};

pub const EVENTS: Rules = Rules {
    validate: |at, old| {
        let as_core = |event: &Value| {
            let mut event = event.clone();
            to_core(&mut event);
            event
        };
        let old = old.map(as_core);
        at.extend(check::run(&as_core(at), None, at.release(), |at| {
            validate_core(at, "reportingController");
            old.map_or_else(|| validate_new(at), |old| validate_change(at, &old));
        }));
    },
    selectable: &[
        "reason",
        "regarding.apiVersion",
        "regarding.fieldPath",
        "regarding.kind",
        "regarding.name",
        "regarding.namespace",
        "regarding.resourceVersion",
        "regarding.uid",
        "reportingController",
        "type",
    ],
    to_storage: to_core,
    from_storage: |event| convert(event, "events.k8s.io/v1", RENAMED),
    name: NameRule::Any,
    ..Rules::PLAIN
};

/// In the core group, and in `events.k8s.io`.
const RENAMED: [(&str, &str); 7] = [
    ("count", "deprecatedCount"),
    ("firstTimestamp", "deprecatedFirstTimestamp"),
    ("involvedObject", "regarding"),
    ("lastTimestamp", "deprecatedLastTimestamp"),
    ("message", "note"),
    ("reportingComponent", "reportingController"),
    ("source", "deprecatedSource"),
];

fn to_core(event: &mut Value) {
    convert(event, "v1", RENAMED.map(|(core, new)| (new, core)));
}

fn convert(event: &mut Value, api_version: &str, renamed: [(&str, &str); 7]) {
    for (from, to) in renamed {
        if let Some(value) = event.remove(from) {
            event.set(to, value);
        }
    }
    event.set("apiVersion", api_version);
    // The two differ in which zero values they write. The types are the same, so this cannot fail.
    let (group, version) = split_api_version(api_version);
    if let Some(message) = crdplane_facts::find(Release::NEWEST, group, version, "Event") {
        drop(crdplane_facts::normalise(message, event, &mut Vec::new()));
    }
}

/// `reporter` is the name by which the client knows `reportingComponent`.
fn validate_core(at: &At<'_>, reporter: &str) {
    let involved = at.field("involvedObject.namespace");
    let is_modern = !at["eventTime"].is_null();
    let fits = match involved.text() {
        "" => at.namespace() == "default" || is_modern && at.namespace() == "kube-system",
        other => is_modern || other == at.namespace(),
    };
    if !fits {
        involved.invalid("does not match event.namespace");
    }
    if !is_modern {
        return;
    }
    let reporter = at.field(reporter).holding(&at.value["reportingComponent"]);
    if reporter.is_empty() {
        reporter.required("");
    }
    reporter.check(names::qualified_name);
    for (key, limit) in [("reportingInstance", 128), ("action", 128), ("reason", 128), ("message", 1024)] {
        if key != "message" {
            at.require(key);
        }
        if at[key].text().len() > limit {
            at.field(key).invalid_as("", format!("can have at most {limit} characters"));
        }
    }
}

fn validate_series(at: &At<'_>) {
    if let Some(series) = at.optional("series") {
        if series.field("count").int() < 2 {
            series.field("count").invalid_as("", "should be at least 2");
        }
        series.require("lastObservedTime");
    }
}

fn validate_new(at: &At<'_>) {
    at.filled("metadata.name").inspect(|name| name.check(names::dns_subdomain));
    at.filled("metadata.generateName")
        .inspect(|prefix| prefix.check(|prefix: &str| NameRule::Subdomain.check_prefix(prefix)));
    validate_series(at);
    at.require("eventTime");
    if !matches!(at["type"].text(), "Normal" | "Warning") {
        at.field("type").invalid_as("", format!("has invalid value: {}", at["type"].text()));
    }
    for key in ["firstTimestamp", "lastTimestamp", "count", "source"] {
        if !at[key].is_null() && at[key].as_map().is_none_or(|source| !source.is_empty()) {
            at.field(key).invalid_as("", "needs to be unset");
        }
    }
}

fn validate_change(at: &At<'_>, old: &Value) {
    if at["series"] != old["series"] {
        validate_series(at);
    }
    let fixed = "involvedObject reason message source firstTimestamp lastTimestamp count type eventTime action related";
    fixed.split(' ').for_each(|key| at.immutable(key, old));
    for (key, shown) in [("reportingComponent", "reportingController"), ("reportingInstance", "reportingInstance")] {
        if at[key] != *follow(old, key) {
            at.field(shown).invalid_as(&at[key], "field is immutable");
        }
    }
}
