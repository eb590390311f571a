//! Where a pod may run: affinity, tolerations, spread and gates.

use std::collections::{HashMap, HashSet};

use crdplane_object::release::Change;
use crdplane_object::{FieldError, names};

use crate::check::At;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
pub const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

pub fn affinity(at: &At<'_>) {
    let nodes = at.field("nodeAffinity");
    nodes.optional(REQUIRED).iter().for_each(node_selector);
    for term in nodes.field(PREFERRED).each() {
        weight(&term);
        node_term(&term.field("preference"), |_| {});
    }
    for pods in [at.field("podAffinity"), at.field("podAntiAffinity")] {
        pods.field(REQUIRED).each().for_each(|term| pod_term(&term));
        for term in pods.field(PREFERRED).each() {
            weight(&term);
            pod_term(&term.field("podAffinityTerm"));
        }
    }
}

fn weight(term: &At<'_>) {
    if !(1..=100).contains(&term.field("weight").int()) {
        term.field("weight").invalid("must be in the range 1-100");
    }
}

pub fn node_selector(at: &At<'_>) {
    if let Some(terms) = at.require_because("nodeSelectorTerms", "must have at least one node selector term") {
        terms.each().for_each(|term| node_term(&term, |value| value.check(names::label_value)));
    }
}

fn node_term(term: &At<'_>, check_value: fn(&At<'_>)) {
    for rule in term.field("matchExpressions").each() {
        let values = rule.field("values");
        match (rule["operator"].text(), values.items().len()) {
            ("In" | "NotIn", 0) => values.required("must be specified when `operator` is 'In' or 'NotIn'"),
            ("Exists" | "DoesNotExist", 1..) => {
                values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
            }
            ("Gt" | "Lt", 0 | 2..) => values.required("must be specified single value when `operator` is 'Lt' or 'Gt'"),
            ("In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt", _) => {}
            _ => rule.field("operator").invalid("not a valid selector operator"),
        }
        rule.field("key").check(names::qualified_name);
        values.each().for_each(|value| check_value(&value));
    }
    for rule in term.field("matchFields").each() {
        if !matches!(rule["operator"].text(), "In" | "NotIn") {
            rule.field("operator").invalid("not a valid selector operator");
        } else if rule["values"].items().len() != 1 {
            rule.field("values")
                .required("must be only one value when `operator` is 'In' or 'NotIn' for node field selector");
        }
        if rule["key"] == "metadata.name" {
            rule.field("values").each().for_each(|name| name.check(names::dns_subdomain));
        } else {
            rule.field("key").invalid("not a valid field selector key");
        }
    }
}

fn pod_term(term: &At<'_>) {
    term.field("labelSelector").label_selector();
    term.field("namespaceSelector").label_selector();
    term["namespaces"].strings().for_each(|name| term.field("namespace").check_text(name, names::dns_label));
    label_keys(term);
    term.require_because("topologyKey", "can not be empty");
    term.field("topologyKey").check(names::qualified_name);
}

fn label_keys(term: &At<'_>) {
    let (selector, matched) = (&term["labelSelector"], term.field("matchLabelKeys"));
    for list in ["matchLabelKeys", "mismatchLabelKeys"].iter().filter_map(|key| term.optional(key)) {
        if selector.is_null() {
            list.forbidden("must not be specified when labelSelector is not set");
        } else {
            list.each().for_each(|key| key.check(names::qualified_name));
        }
    }
    // A new Pod's selector has gained each key once already, so only a second mention is a fault.
    let positions: HashMap<_, _> = matched.strings().zip(0..).collect();
    let mut seen: HashSet<_> = selector["matchLabels"].entries().map(|(key, _)| key).collect();
    for key in
        selector["matchExpressions"].items().iter().map(|rule| rule["key"].text()).filter(|key| !seen.insert(key))
    {
        if let Some(&index) = positions.get(key) {
            term.item(index).invalid_as(key, "exists in both matchLabelKeys and labelSelector");
        }
    }
    let mismatched: HashSet<_> = term["mismatchLabelKeys"].strings().collect();
    for key in matched.each().filter(|key| mismatched.contains(key.text())) {
        key.invalid("exists in both matchLabelKeys and mismatchLabelKeys");
    }
}

pub fn tolerations(list: &At<'_>) {
    for toleration in list.each() {
        let (operator, effect) = (toleration.field("operator"), toleration.field("effect"));
        match toleration.filled("key") {
            Some(key) => key.check(names::qualified_name),
            None if *operator != "Exists" => operator
                .invalid("operator must be Exists when `key` is empty, which means \"match all values and all keys\""),
            None => {}
        }
        if !toleration["tolerationSeconds"].is_null() && *effect != "NoExecute" {
            effect.invalid("effect must be 'NoExecute' when `tolerationSeconds` is set");
        }
        let value = toleration["value"].text();
        match operator.text() {
            "Equal" | "" => match names::label_value(value, list.release()) {
                faults if faults.is_empty() => {}
                faults => operator.invalid_as(value, faults.join(";")),
            },
            "Exists" if value.is_empty() => {}
            "Exists" => operator.invalid_as(value, "value must be empty when `operator` is 'Exists'"),
            "Lt" | "Gt" if list.has(Change::ComparingTolerations) => {
                operator.unsupported(&["Equal", "Exists", "Lt", "Gt"])
            }
            _ => operator.unsupported(&["Equal", "Exists"]),
        }
        if !effect.is_null() {
            effect.one_of(&EFFECTS);
        }
    }
}

pub fn gates(list: &At<'_>) {
    let mut seen = HashSet::new();
    for gate in list.each() {
        let name = gate.holding(&gate.value["name"]);
        name.check(names::qualified_name);
        if !seen.insert(name.value.text()) {
            name.duplicate();
        }
    }
}

pub fn spread(list: &At<'_>) {
    let pair = |index: usize| (list[index]["topologyKey"].text(), list[index]["whenUnsatisfiable"].text());
    let last: HashMap<_, _> = (0..list.items().len()).map(|index| (pair(index), index)).collect();
    for (index, rule) in list.each().enumerate() {
        rule.field("maxSkew").at_least(1, "must be greater than zero");
        rule.require_because("topologyKey", "can not be empty");
        rule.field("whenUnsatisfiable").one_of(&["DoNotSchedule", "ScheduleAnyway"]);
        let (key, action) = pair(index);
        if last.get(&(key, action)) != Some(&index) {
            let path = rule.path.field("{topologyKey, whenUnsatisfiable}");
            rule.push(FieldError::duplicate(path, format!("{{{key}, {action}}}")));
        }
        if let Some(domains) = rule.optional("minDomains") {
            domains.at_least(1, "must be greater than zero");
            if action != "DoNotSchedule" {
                domains.invalid(format!("can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {action}"));
            }
        }
        for policy in ["nodeAffinityPolicy", "nodeTaintsPolicy"].iter().filter_map(|key| rule.optional(key)) {
            policy.one_of(&["Honor", "Ignore"]);
        }
        label_keys(&rule);
        rule.field("labelSelector").label_selector();
    }
}
