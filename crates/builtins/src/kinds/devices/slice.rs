//! ResourceSlice.

use crdplane_object::{Value, names};

use super::{MAX_ITEMS, attribute_name, each_named, pool_name};
use crate::check::At;
use crate::pod::scheduling;
use crate::pod::vendors::driver_name;
use crate::rules::Rules;

pub const RULES: Rules = Rules {
    counts_dropped: true,
    validate: |at, old| spec(&at.field("spec"), old),
    selectable: &["spec.nodeName", "spec.driver"],
    ..Rules::COUNTED
};

fn spec(at: &At<'_>, old: Option<&Value>) {
    driver_name(&at.field("driver"));
    pool_name(&at.field("pool.name"));
    at.field("pool.resourceSliceCount").at_least(1, "must be greater than zero");
    at.field("pool.generation").at_least(0, "must be greater than or equal to zero");
    old.inspect(|old| ["pool.name", "driver", "nodeName"].iter().for_each(|key| at.immutable(key, &old["spec"])));
    nodes(at);
    each_named(&at.field("devices"), 128, device);
}

fn nodes(spec: &At<'_>) {
    const ONE: &str = "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required";
    match spec.optional("nodeName") {
        Some(name) if name.is_empty() => name.invalid("must be either unset or set to a non-empty string"),
        _ => spec.optional_name("nodeName", names::dns_subdomain),
    }
    if let Some(selector) = spec.optional("nodeSelector") {
        scheduling::node_selector(&selector);
        let terms = selector.field("nodeSelectorTerms");
        if terms.items().len() != 1 {
            terms.invalid_as(terms.value, "must have exactly one node selector term");
        }
    }
    if spec["allNodes"] == Value::Bool(false) {
        spec.field("allNodes").invalid("must be either unset or set to true");
    }
    let is_set = |key: &&str| spec.filled(key).is_some_and(|it| *it != Value::Bool(false));
    let given: Vec<_> = ["nodeName", "nodeSelector", "allNodes"].into_iter().filter(is_set).collect();
    match given.len() {
        0 => spec.required(ONE),
        1 => {}
        _ => spec.invalid_as(format!("{{`{}`}}", given.join("`, `")), format!("{ONE}, but multiple fields are set")),
    }
}

fn device(at: &At<'_>) {
    let (attributes, capacity) = (at.field("attributes"), at.field("capacity"));
    let count = attributes.entries().count() + capacity.entries().count();
    if count > MAX_ITEMS {
        at.invalid_as(count, format!("the total number of attributes and capacities must not exceed {MAX_ITEMS}"));
    }
    for map in [attributes, capacity] {
        map.entries().for_each(|(name, _)| attribute_name(&map.key(name).holding(&name.into())));
    }
    attributes.entries().for_each(|(name, _)| attribute(&attributes.key(name)));
}

fn attribute(at: &At<'_>) {
    const ONE: &str = "exactly one value must be specified";
    if let Some(version) = at.optional("version").filter(|version| semver::Version::parse(version.text()).is_err()) {
        version.invalid("must be a string compatible with semver.org spec 2.0.0");
    }
    ["string", "version"].iter().for_each(|key| at.field(key).max_bytes(64));
    match at.entries().count() {
        0 => at.required(ONE),
        1 => {}
        _ => at.invalid(ONE),
    }
}
