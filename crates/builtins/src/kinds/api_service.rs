//! APIService. One without a service is served here, and so is available from the start.

use crdplane_object::names::{self, NameRule};
use crdplane_object::{Value, go, time, value};

use crate::check::At;
use crate::rules::{Rules, Write};

pub const RULES: Rules = Rules {
    name: NameRule::PathSegment,
    status_resets: &[
        &["spec"],
        &["metadata", "labels"],
        &["metadata", "annotations"],
        &["metadata", "finalizers"],
        &["metadata", "ownerReferences"],
    ],
    prepare,
    validate,
    validate_part: |at, _, _| {
        for condition in at.field("status.conditions").each() {
            condition.field("status").one_of(&["True", "False", "Unknown"]);
        }
    },
    ..Rules::PLAIN
};

fn prepare(service: &mut Value, write: Write<'_>) {
    if write.old.is_none() && service["spec"]["service"].is_null() {
        let available = value!({
            "type": "Available",
            "status": "True",
            "lastTransitionTime": time::format(write.now),
            "reason": "Local",
            "message": "Local APIServices are always available",
        });
        service.entry("status").set("conditions", vec![available]);
    }
}

fn validate(at: &At<'_>, _: Option<&Value>) {
    let spec = at.field("spec");
    let name = format!("{}.{}", spec["version"].text(), spec["group"].text());
    for given in ["metadata.name", "metadata.generateName"]
        .iter()
        .filter_map(|key| at.filled(key))
        .filter(|it| it.text() != name)
    {
        given.invalid(format!(r#"must be `spec.version+"."+spec.group`: {}"#, go::quote(&name)));
    }
    match spec.filled("group") {
        Some(group) => group.check(names::dns_subdomain),
        None if spec["version"] != "v1" => {
            spec.field("group").required("only v1 may have an empty group and it better be legacy kube");
        }
        None => {}
    }
    spec.field("version").check(names::dns_1035_label);
    for (key, limit) in [("groupPriorityMinimum", 20000), ("versionPriority", 1000)] {
        if !(1..=limit).contains(&spec.field(key).int()) {
            spec.field(key).invalid_as(spec.field(key).int(), format!("must be positive and less than {limit}"));
        }
    }
    let (bundle, skips) = (spec.filled("caBundle"), spec.optional("insecureSkipTLSVerify"));
    let Some(service) = spec.optional("service") else {
        if let Some(bundle) = bundle {
            let size = super::decoded_len(&bundle);
            bundle.invalid_as(format!("{size} bytes"), "local APIServices may not have a caBundle");
        }
        return skips.iter().for_each(|skips| skips.invalid("local APIServices may not have insecureSkipTLSVerify"));
    };
    service.require("namespace");
    service.require("name");
    for fault in names::port_number(service.field("port").int()) {
        service.field("port").invalid(format!("port is not valid: {fault}"));
    }
    if let (Some(_), Some(skips)) = (bundle, skips) {
        skips.invalid("may not be true if caBundle is present");
    }
}
