//! ResourceSlice.

use crdplane_object::release::Change;
use crdplane_object::{Value, go, names};

use super::{MAX_ITEMS, attribute_name, capacity, distinct, each_named, each_of, pool_name, taint};
use crate::check::At;
use crate::defaults::items_mut;
use crate::pod::scheduling;
use crate::pod::vendors::driver_name;
use crate::rules::Rules;

pub const RULES: Rules = Rules {
    counts_dropped: true,
    spares_empty: |path| ["spec.devices", "spec.sharedCounters"].contains(&&*path.to_string()),
    validate: |at, old| spec(&at.field("spec"), old),
    prepare: |slice, write| {
        let devices = items_mut(slice.entry("spec"), "devices").iter_mut();
        devices.flat_map(|device| items_mut(device, "taints")).for_each(|it| taint::stamp(it, write.now));
    },
    warn: |slice, _, warnings| {
        let driver = slice["spec"]["driver"].text();
        if driver.contains(char::is_uppercase) && warnings.release.has(Change::UppercaseDriverWarning) {
            let driver = go::quote(driver);
            warnings
                .push(format!("spec.driver: driver names should be lowercase; {driver} contains uppercase characters"));
        }
    },
    selectable: &["spec.nodeName", "spec.driver", "spec.pool.name"],
    ..Rules::COUNTED
};

fn spec(at: &At<'_>, old: Option<&Value>) {
    driver_name(&at.field("driver"));
    pool_name(&at.field("pool.name"));
    at.field("pool.resourceSliceCount").at_least(1, "must be greater than zero");
    at.field("pool.generation").at_least(0, "must be greater than or equal to zero");
    old.inspect(|old| ["pool.name", "driver", "nodeName"].iter().for_each(|key| at.immutable(key, &old["spec"])));
    nodes(at);
    if !at["sharedCounters"].is_null() && !at["devices"].is_null() {
        at.invalid_as("", "only one of `sharedCounters` or `devices` is allowed");
    }
    let is_advanced =
        at["devices"].items().iter().any(|it| !it["taints"].is_null() || !it["consumesCounters"].is_null());
    each_named(&at.field("devices"), if is_advanced { 64 } else { 128 }, |it| {
        let stored = old.and_then(|old| old["spec"]["devices"].items().iter().find(|old| old["name"] == it["name"]));
        device(it, stored);
        own_nodes(it, at["perDeviceNodeSelection"].is_true());
    });
    counter_sets(&at.field("sharedCounters"), 8, "name");
}

fn counter_sets(list: &At<'_>, most: usize, key: &str) {
    let check = |set: &At<'_>| {
        set.required_name(key, names::dns_label);
        let Some(counters) = set.optional("counters") else { return set.field("counters").required("") };
        let count = counters.entries().count();
        if count > MAX_ITEMS {
            return counters.push(crdplane_object::FieldError::too_many(counters.path, count, MAX_ITEMS));
        }
        counters.entries().for_each(|(name, _)| counters.check_text(name, names::dns_label));
    };
    if each_of(list, most, check) {
        distinct(list, key);
    }
}

/// Those of the fields that choose nodes, as they are named in an error.
fn choices(at: &At<'_>, keys: &[&str]) -> Vec<String> {
    for flag in keys.iter().filter_map(|key| at.optional(key)).filter(|it| **it == Value::Bool(false)) {
        flag.invalid("must be either unset or set to true");
    }
    keys.iter()
        .filter(|key| at.filled(key).is_some_and(|it| *it != Value::Bool(false)))
        .map(|key| format!("`{key}`"))
        .collect()
}

fn own_nodes(device: &At<'_>, is_wanted: bool) {
    const KEYS: [&str; 3] = ["nodeName", "nodeSelector", "allNodes"];
    const WHEN: &str = "`perDeviceNodeSelection` is set to true in the ResourceSlice spec";
    if !is_wanted {
        if KEYS.iter().any(|key| device.optional(key).is_some()) {
            device.invalid_as(
                Value::Null,
                format!("`nodeName`, `nodeSelector` and `allNodes` can only be set if {WHEN}"),
            );
        }
        return;
    }
    match device.optional("nodeName") {
        Some(name) if name.is_empty() => name.invalid("must not be empty"),
        _ => device.optional_name("nodeName", names::dns_subdomain),
    }
    device.optional("nodeSelector").inspect(scheduling::node_selector);
    let one = format!("exactly one of `nodeName`, `nodeSelector`, or `allNodes` is required when {WHEN}");
    match &choices(device, &KEYS)[..] {
        [] => device.required(one),
        [_] => {}
        given => device.invalid_as(format!("{{{}}}", given.join(", ")), one),
    }
}

pub fn binding_conditions(at: &At<'_>) {
    const KEYS: [&str; 2] = ["bindingConditions", "bindingFailureConditions"];
    for (own, other) in KEYS.into_iter().zip(KEYS.into_iter().rev()) {
        let list = at.field(own);
        each_of(&list, 4, |condition| condition.check(names::qualified_name));
        list.no_repeats();
        if list.is_null() && !at[other].is_null() {
            list.invalid_as(Value::Null, format!("{own} are required to use {other}"));
        }
    }
    for shared in at.field(KEYS[1]).each().filter(|it| at[KEYS[0]].items().contains(it.value)) {
        shared.invalid("bindingFailureConditions must not overlap with bindingConditions");
    }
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
    let given = choices(spec, &["nodeName", "nodeSelector", "allNodes", "perDeviceNodeSelection"]);
    match given.len() {
        0 => spec.required(ONE),
        1 => {}
        _ => spec.invalid_as(format!("{{{}}}", given.join(", ")), format!("{ONE}, but multiple fields are set")),
    }
}

/// What an update leaves as it is `stored` is not checked again.
fn device(at: &At<'_>, stored: Option<&Value>) {
    let (attributes, amounts) = (at.field("attributes"), at.field("capacity"));
    let count = attributes.entries().count() + amounts.entries().count();
    if count > MAX_ITEMS {
        at.invalid_as(count, format!("the total number of attributes and capacities must not exceed {MAX_ITEMS}"));
    }
    let is_changed = |key: &str| stored.is_none_or(|stored| stored[key] != at[key]);
    each_entry(&attributes, attribute);
    if is_changed("capacity") {
        each_entry(&amounts, |amount| capacity::check(amount, at["allowMultipleAllocations"].is_true()));
    }
    let taints = at.field("taints");
    // A declared rule holds in a list that is too long, too.
    if is_changed("taints") && !each_of(&taints, 16, taint::check) && at.has(Change::DeclarativeValidation) {
        taints.each().for_each(|it| taint::effect(&it));
    }
    counter_sets(&at.field("consumesCounters"), 2, "counterSet");
    binding_conditions(at);
}

fn each_entry(map: &At<'_>, check: impl Fn(&At<'_>)) {
    for (name, _) in map.entries() {
        let place = if map.has(Change::DeviceKeysAtMap) { *map } else { map.key(name) };
        attribute_name(&place.holding(&name.into()), false);
        check(&map.key(name));
    }
}

fn attribute(at: &At<'_>) {
    const ONE: &str = "exactly one value must be specified";
    if let Some(version) = at.optional("version").filter(|version| semver::Version::parse(version.text()).is_err()) {
        version.invalid("must be a string compatible with semver.org spec 2.0.0");
    }
    ["string", "version"].iter().for_each(|key| at.field(key).max_bytes(64));
    match at.entries().count() {
        0 if at.has(Change::DeclarativeValidation) => at.invalid_as(
            "",
            "must specify one of: `int`, `bool`, `string`, `version`, `ints`, `bools`, `strings`, `versions`",
        ),
        0 if at.has(Change::DeviceUnions) => at.invalid_as("", ONE),
        0 => at.required(ONE),
        1 => {}
        _ => at.invalid(ONE),
    }
}
