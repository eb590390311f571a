//! StorageClass and VolumeAttributesClass.

use std::collections::{BTreeMap, BTreeSet};

use crdplane_object::release::Change;
use crdplane_object::{FieldError, Value, names};

use crate::check::At;
use crate::pod::warnings::{indexed, label_advice};
use crate::rules::{Rules, Warnings};

pub const STORAGE: Rules = Rules { validate: storage, warn, ..Rules::PLAIN };

pub const ATTRIBUTES: Rules = Rules {
    validate: |at, old| {
        driver(at, "driverName");
        at.require_because("parameters", "must contain at least one key/value pair");
        fixed(at, old, &["driverName", "parameters"]);
    },
    ..Rules::PLAIN
};

/// The driver that `key` names, and the parameters for it.
fn driver(at: &At<'_>, key: &str) {
    at.require(key).inspect(|name| name.check_text(&name.text().to_lowercase(), names::qualified_name));
    let parameters = at.field("parameters");
    if parameters.entries().count() > 512 {
        return at.push(FieldError::too_long(parameters.path, 512));
    }
    if parameters.get("").is_some() {
        parameters.invalid_as("", "field can not be empty.");
    }
    super::max_size(&parameters);
}

fn fixed(at: &At<'_>, old: Option<&Value>, keys: &[&str]) {
    for key in keys.iter().filter(|key| old.is_some_and(|old| at[**key] != old[**key])) {
        at.field(key).forbidden(format!("updates to {key} are forbidden."));
    }
}

fn storage(at: &At<'_>, old: Option<&Value>) {
    driver(at, "provisioner");
    at.filled("reclaimPolicy").inspect(|policy| policy.one_of(&["Delete", "Retain"]));
    topologies(&at.field("allowedTopologies"));
    at.field("volumeBindingMode").one_of(&["Immediate", "WaitForFirstConsumer"]);
    const FIXED: [&str; 3] = ["parameters", "provisioner", "reclaimPolicy"];
    match old {
        Some(old) if at.has(Change::ImmutableStorageClass) => FIXED.iter().for_each(|key| at.immutable(key, old)),
        _ => fixed(at, old, &FIXED),
    }
    old.inspect(|old| at.immutable("volumeBindingMode", old));
}

fn topologies(list: &At<'_>) {
    // Kubernetes takes a term without expressions for a repeated one.
    let mut terms = BTreeSet::from([BTreeMap::new()]);
    for term in list.each() {
        let expressions = term.field("matchLabelExpressions");
        for expression in expressions.each() {
            expression.require("values").inspect(At::no_repeats);
            expression.field("key").check(names::qualified_name);
        }
        expressions.distinct("key", |it| it.duplicate());
        let rules = term.value["matchLabelExpressions"].items().iter();
        if !terms.insert(rules.map(|it| (it["key"].text(), BTreeSet::from_iter(it["values"].strings()))).collect()) {
            term.push(FieldError::duplicate(expressions.path, ""));
        }
    }
}

fn warn(class: &Value, _: Option<&Value>, found: &mut Warnings) {
    for (index, term) in indexed(&class["allowedTopologies"]) {
        found.extend(indexed(&term["matchLabelExpressions"]).filter_map(|(position, rule)| {
            Some(format!(
                "allowedTopologies[{index}].matchLabelExpressions[{position}].key: {}",
                label_advice(rule["key"].text())?
            ))
        }));
    }
}
