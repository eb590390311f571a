//! Node, and the classes that pods name.

use std::cmp::Ordering;
use std::collections::HashSet;

use crdplane_object::release::Change;
use crdplane_object::{ApiError, FieldError, Qualified, Value, names};

use crate::address::{is_one_family_twice, warn_of_cidr};
use crate::check::{At, int};
use crate::pod::{annotations, resources, scheduling, warnings};
use crate::rules::Rules;

pub const NODE: Rules = Rules {
    creates_status: true,
    // Kubelets no longer take their configuration from the API.
    prepare: |node, _| {
        node.entry("spec").remove("configSource");
        node.entry("status").remove("config");
    },
    warn: |node, _, warnings| {
        warnings.extend(
            node["spec"]
                .get("externalID")
                .map(|_| "spec.externalID: this field is deprecated, and is unused by Kubernetes".into()),
        );
        let ranges = node["spec"]["podCIDRs"].strings().enumerate();
        warnings.extend(ranges.flat_map(|(index, range)| warn_of_cidr(format_args!("spec.podCIDRs[{index}]"), range)));
    },
    validate: |at, old| {
        node(at, old);
        let swap = at.field("metadata.nodeSwapStatus.capacity");
        swap.holding(&at["status"]["nodeInfo"]["swap"]["capacity"]).at_least(1, "must be greater than zero");
    },
    validate_part: |at, old, _| node(at, Some(old)),
    selectable: &["spec.unschedulable"],
    select: |node, _| Some(node["spec"]["unschedulable"].is_true().into()),
    ..Rules::PLAIN
};

pub const PRIORITY_CLASS: Rules = Rules {
    prepare: |class, write| {
        if write.old.is_none() {
            class.metadata_mut().set("generation", 1);
        }
    },
    validate: priority_class,
    check_deletion: |class, _| {
        let (classes, why) = (
            Qualified::new("scheduling.k8s.io", "priorityclasses"),
            "this is a system priority class and cannot be deleted",
        );
        if class.name().starts_with("system-") {
            Err(ApiError::forbidden(classes, class.name(), why))
        } else {
            Ok(Vec::new())
        }
    },
    ..Rules::PLAIN
};

pub const RUNTIME_CLASS: Rules = Rules {
    validate: |at, old| {
        match at.field("handler") {
            handler if handler.is_empty() && at.has(Change::RequiredBeforeChoice) => handler.required(""),
            handler => handler.check(names::dns_label),
        }
        resources::overhead(&at.field("overhead").holding(&at["overhead"]["podFixed"]));
        at.field("scheduling.nodeSelector").labels();
        let (list, mut seen) = (at.field("scheduling.tolerations"), HashSet::new());
        let doubled = list.field("tolerations").holding(list.value);
        scheduling::tolerations(if at.has(Change::RuntimeClassTolerationPath) { &list } else { &doubled });
        let identity =
            |toleration: &Value| ["key", "operator", "value", "effect"].map(|key| toleration[key].to_string());
        list.each().filter(|it| !seen.insert(identity(it))).for_each(|it| it.duplicate());
        old.into_iter().for_each(|old| at.immutable("handler", old));
    },
    warn: |class, _, found| {
        let advice =
            class["scheduling"]["nodeSelector"].entries().filter_map(|(label, _)| warnings::label_advice(label));
        found.extend(advice.map(|advice| format!("scheduling.nodeSelector: {advice}")));
    },
    ..Rules::PLAIN
};

fn node(at: &At<'_>, old: Option<&Value>) {
    annotations::embedded_list(
        &at.field("metadata.annotations"),
        "scheduler.alpha.kubernetes.io/taints",
        "Taint",
        taints,
    );

    taints(&at.field("metadata.taints").holding(&at["spec"]["taints"]));
    for key in ["status.capacity", "status.allocatable"] {
        let list = at.field(key);
        list.entries().for_each(|(name, amount)| resources::amount(&list.field(name).holding(amount), name));
    }
    declared_features(&at.field("status.declaredFeatures"));
    let spec = at.field("spec");
    let ranges = spec.field("podCIDRs");
    let families: Vec<_> =
        ranges.each().filter_map(|range| range.cidr().map(|_| !range.text().contains(':'))).collect();
    let is_unreadable = ranges.items().len() > 1.max(families.len());
    if is_unreadable {
        ranges.push(FieldError::internal(
            ranges.path,
            "invalid PodCIDRs. failed to check with dual stack with error:invalid CIDR",
        ));
    }
    if is_unreadable || is_one_family_twice(&families) {
        ranges.invalid("may specify no more than one CIDR for each IP family");
    }
    let (addresses, mut seen) = (at.field("status.addresses"), HashSet::new());
    for address in addresses.each().filter(|address| old.is_some() && !seen.insert(address.to_string())) {
        let shown = format!(r#"{{"Type":{},"Address":{}}}"#, address["type"], address["address"]);
        address.push(FieldError::duplicate(address.path, "").showing_text(shown));
    }
    let Some(old) = old.map(|old| &old["spec"]) else { return };
    if old["externalID"] != spec["externalID"] {
        spec.field("externalID").forbidden("may not be updated");
    }
    for (key, name) in [("podCIDRs", "podCIDR"), ("providerID", "providerID")] {
        if key == "providerID" && at.has(Change::ImmutableFieldsNamed) && !old[key].is_null() && old[key] != spec[key] {
            let how = if spec[key].is_null() { "cleared" } else { "modified" };
            spec.field(key).invalid_as(Value::Null, format!("field cannot be {how} once set"));
        } else if !old[key].is_null() && old[key] != spec[key] {
            spec.field(key).forbidden(format!(r#"node updates may not change {name} except from "" to valid"#));
        }
    }
}

fn declared_features(list: &At<'_>) {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic()) && word.bytes().all(|it| it.is_ascii_alphanumeric())
    };
    for (index, feature) in list.each().enumerate() {
        let (name, quoted) = (feature.text(), crdplane_object::go::quote(feature.text()));
        if name.len() > 253 {
            feature.invalid(format!("invalid feature name {quoted}: must be no more than 253 characters"));
        } else if !name.starts_with(|c: char| c.is_ascii_uppercase()) || !name.split('/').all(is_word) {
            feature.invalid(format!(
                "invalid feature name {quoted}: must start with an UpperCamelCase segment, with subsequent segments \
                 separated by '/' (e.g., MyFeature or MyFeature/mySubFeature), and contain only alphanumeric characters \
                 and slashes"
            ));
        }
        match index.checked_sub(1).map(|before| list[before].text().cmp(name)) {
            Some(Ordering::Equal) => feature.duplicate(),
            Some(Ordering::Greater) => feature.invalid("list must be sorted alphabetically"),
            _ => {}
        }
    }
}

fn taints(list: &At<'_>) {
    let mut seen = HashSet::new();
    for taint in list.each() {
        taint.field("key").check(names::qualified_name);
        taint.field("value").check(names::label_value);
        taint.require("effect").iter().for_each(|effect| effect.one_of(&scheduling::EFFECTS));
        if !seen.insert((taint.value["key"].text(), taint.value["effect"].text())) {
            let detail = "taints must be unique by key and effect pair".into();
            taint.push(FieldError { detail, ..FieldError::duplicate(taint.path, taint.value) });
        }
    }
}

fn priority_class(at: &At<'_>, old: Option<&Value>) {
    let (name, value) = (at.name(), int(&at["value"]));
    if let Some(old) = old {
        if value != int(&old["value"]) {
            at.field("value").forbidden("may not be changed in an update.");
        }
        return at.immutable("preemptionPolicy", old);
    }
    let reserved = |why: String| {
        at.field("metadata.name").forbidden(format!(
            "priority class names with 'system-' prefix are reserved for system use only. error: {why}"
        ))
    };
    let known = [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];
    match known.into_iter().find(|(known, _)| *known == name) {
        Some((_, fixed)) if value != fixed => reserved(format!("value of {name} PriorityClass must be {fixed}")),
        Some(_) if at["globalDefault"].is_true() => {
            reserved(format!("globalDefault of {name} PriorityClass must be false"))
        }
        None if name.starts_with("system-") => reserved(format!("{name} is not a known system priority class")),
        None if value > 1_000_000_000 => {
            at.field("value").forbidden("maximum allowed value of a user defined priority is 1000000000")
        }
        _ => {}
    }
    at.require("preemptionPolicy").inspect(|policy| policy.one_of(&["PreemptLowerPriority", "Never"]));
}
