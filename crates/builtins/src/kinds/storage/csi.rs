//! CSIDriver, CSINode, CSIStorageCapacity and VolumeAttachment.

use std::collections::{HashMap, HashSet};

use crdplane_object::release::Change;
use crdplane_object::{FieldError, Gate, Value, names};

use super::{MAX_BYTES, max_size, volume};
use crate::check::At;
use crate::pod::vendors::driver_name;
use crate::pod::warnings::{indexed, label_advice, retired};
use crate::rules::Rules;

pub const DRIVER: Rules = Rules {
    // It counts its changes, but starts at none.
    prepare: |driver, write| {
        if let Some(old) = write.old.filter(|old| old["spec"] != driver["spec"]) {
            driver.metadata_mut().set("generation", old.generation().saturating_add(1));
        }
    },
    validate: |at, old| driver(&at.field("spec"), old),
    warn: |driver, old, warnings| {
        let is_new = old.is_none_or(|old| old["spec"]["tokenRequests"] != driver["spec"]["tokenRequests"]);
        let is_undecided =
            !driver["spec"]["tokenRequests"].is_null() && driver["spec"]["serviceAccountTokenInSecrets"].is_null();
        if is_new && is_undecided && warnings.release.has(Gate::CSIServiceAccountTokenSecrets) {
            warnings.push("spec.serviceAccountTokenInSecrets is unset; if supported by this CSI driver, set to true to prevent possible logging of tokens in volume attributes".into());
        }
    },
    ..Rules::PLAIN
};

pub const NODE: Rules =
    Rules { validate: |at, old| node_drivers(&at.field("spec.drivers"), old), ..Rules::GUARDED_STATUS };

pub const CAPACITY: Rules = Rules {
    validate: |at, old| {
        at.field("nodeTopology").label_selector();
        at.field("storageClassName").check(names::dns_subdomain);
        at.field("capacity").non_negative_quantity();
        old.inspect(|old| ["nodeTopology", "storageClassName"].iter().for_each(|key| at.immutable(key, old)));
    },
    warn: |capacity, _, found| {
        let selector = &capacity["nodeTopology"];
        let rules = indexed(&selector["matchExpressions"]);
        found.extend(
            rules.filter_map(|(index, rule)| {
                retired(format!("nodeTopology.matchExpressions[{index}].key"), &rule["key"])
            }),
        );
        let labels = selector["matchLabels"].entries();
        found.extend(
            labels.filter_map(|(label, _)| Some(format!("nodeTopology.matchLabels.{label}: {}", label_advice(label)?))),
        );
    },
    ..Rules::PLAIN
};

pub const ATTACHMENT: Rules = Rules {
    validate: attachment,
    validate_part: |at, _, _| {
        max_size(&at.field("status.attachmentMetadata"));
        for message in ["status.attachError.message", "status.detachError.message"].map(|keys| at.field(keys)) {
            // Older releases name another limit than the one that they apply.
            let named = if at.has(Change::SmallCorrections) { 1024 } else { MAX_BYTES };
            at.extend((message.text().len() > 1024).then(|| FieldError::too_long(message.path, named)));
        }
        let codes = ["status.attachError.errorCode", "status.detachError.errorCode"];
        codes.iter().for_each(|keys| at.field(keys).within(0..=i32::MAX.into()));
    },
    ..Rules::GUARDED_STATUS
};

fn driver(spec: &At<'_>, old: Option<&Value>) {
    spec.field("fsGroupPolicy").one_of(&["File", "None", "ReadWriteOnceWithFSType"]);
    let (requests, mut seen) = (spec.field("tokenRequests"), HashSet::new());
    for request in requests.each() {
        if seen.insert(request.value["audience"].text()) {
            request.field("expirationSeconds").token_lifetime();
        } else {
            request.field("audience").duplicate();
        }
    }
    spec.field("nodeAllocatableUpdatePeriodSeconds").at_least(10, "must be greater than or equal to 10 seconds");
    if let Some(choice) = spec.optional("serviceAccountTokenInSecrets").filter(|_| requests.is_null()) {
        choice.invalid("serviceAccountTokenInSecrets is set but no tokenRequests are specified");
    }
    let modes = spec.field("volumeLifecycleModes");
    modes.items().iter().for_each(|mode| modes.holding(mode).one_of(&["Persistent", "Ephemeral"]));
    let Some(old) = old.map(|old| &old["spec"]) else { return };
    if spec["attachRequired"] != old["attachRequired"] {
        spec.field("attachedRequired").invalid_as(&spec["attachRequired"], "field is immutable");
    }
    spec.immutable("volumeLifecycleModes", old);
}

fn node_drivers(list: &At<'_>, old: Option<&Value>) {
    let before: HashMap<_, _> =
        old.iter().flat_map(|old| old["spec"]["drivers"].items()).map(|it| (it["name"].text(), it)).collect();
    for driver in list.each() {
        driver_name(&driver.field("name"));
        if let Some(id) = driver.require("nodeID").filter(|id| id.text().len() > 256) {
            id.invalid("must be 256 characters or less");
        }
        driver.field("allocatable.count").non_negative();
        let mut seen = HashSet::new();
        for key in driver.value["topologyKeys"].items().iter().map(|key| driver.holding(key)) {
            if key.is_empty() {
                key.required("");
            }
            if !seen.insert(key.value.text()) {
                key.duplicate();
            }
            key.check(names::qualified_name);
        }
        let is_fixed =
            |(key, _): &(&str, &Value)| *key != "allocatable" || !list.has(Gate::MutableCSINodeAllocatableCount);
        let differs = |before: &&Value| before.entries().filter(is_fixed).ne(driver.entries().filter(is_fixed));
        if before.get(driver["name"].text()).is_some_and(differs) {
            list.invalid_as(driver.value, "field is immutable");
        }
    }
    list.distinct("name", |name| name.duplicate());
}

fn attachment(at: &At<'_>, old: Option<&Value>) {
    const ONE: &str = "must specify exactly one of inlineVolumeSpec and persistentVolumeName";
    let (spec, source) = (at.field("spec"), at.field("spec.source"));
    spec.require("attacher");
    match (source.optional("inlineVolumeSpec"), source.optional("persistentVolumeName")) {
        (None, None) => source.required(ONE),
        (Some(_), Some(_)) => source.forbidden(ONE),
        (Some(inline), None) => inline_volume(&inline),
        (None, Some(_)) => {
            _ = source.require_because("persistentVolumeName", "must specify non empty persistentVolumeName")
        }
    }
    spec.field("nodeName").check(names::dns_subdomain);
    old.inspect(|old| at.immutable("spec", old));
    if old.is_some() && !at.has(Change::ImmutableStorageClass) {
        return;
    }
    let attacher = spec.field("attacher");
    if at.has(Change::DeclarativeValidation) && !attacher.is_empty() {
        attacher.max_bytes(63);
        attacher.check(caseless_name);
    } else {
        driver_name(&attacher);
    }
    source.optional_name("persistentVolumeName", names::dns_subdomain);
}

fn inline_volume(spec: &At<'_>) {
    const HERE: &str = "in the context of inline volumes";
    spec.forbid(&["claimRef", "capacity", "nodeAffinity", "storageClassName"], &format!("may not be specified {HERE}"));
    spec.require_because("csi", &format!("has to be specified {HERE}"));
    // An affinity is refused here, and so does not count.
    let mut rest = spec.value.clone();
    rest.remove("nodeAffinity");
    volume::source(&spec.holding(&rest), "");
    if let Some(policy) = spec.optional("persistentVolumeReclaimPolicy").filter(|policy| **policy != "Retain") {
        policy.forbidden(format!("may only be Retain {HERE}"));
    }
    if let Some(mode) = spec.optional("volumeMode").filter(|mode| **mode != "Filesystem") {
        mode.forbidden(format!("may not specify volumeMode other than Filesystem {HERE}"));
    }
}

fn caseless_name(name: &str) -> Vec<String> {
    let reword = |fault: &String| {
        let fault = fault.replace("a lowercase RFC", "an RFC").replace("lower case ", "");
        fault.replace("'example.com'", "'Example.com'")
    };
    names::dns_subdomain(&name.to_lowercase()).iter().map(reword).collect()
}
