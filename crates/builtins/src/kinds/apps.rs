//! Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet and ControllerRevision.

use crdplane_object::names::{self, NameRule};
use crdplane_object::release::Change;
use crdplane_object::selector::LabelSelector;
use crdplane_object::{Release, Value, go, value};
use crdplane_resource::Part;

use super::{share, storage};
use crate::check::{At, int};
use crate::pod::{self, warnings};
use crate::rules::{Rules, Warnings, Write};
use crate::spelling;

const WORKLOAD: Rules = Rules {
    validate_part: |at, old, _| {
        replica_counts(&at.field("status"), at.kind());
        let collisions = at.field("status.collisionCount");
        if collisions.as_i64() < old["status"]["collisionCount"].as_i64() {
            collisions.invalid_as(collisions.int(), "cannot be decremented");
        }
    },
    warn: |object, old, warnings| warnings::of_template(object, old, "spec.template", warnings),
    ..Rules::COUNTED
};

/// The names of its pods start with its own.
const NAMESAKE: Rules = Rules { warn: super::warn_of_workload, ..WORKLOAD };

pub const DEPLOYMENT: Rules = Rules {
    generation: &[&["spec"], &["metadata", "annotations"]],
    status_resets: &[&["spec"], &["metadata", "labels"]],
    validate: deployment,
    ..NAMESAKE
};

pub const REPLICA_SET: Rules = Rules {
    validate: |at, old| {
        let spec = at.field("spec");
        old.into_iter().for_each(|old| spec.immutable("selector", &old["spec"]));
        counts(&spec, &["replicas", "minReadySeconds"]);
        selector(&spec, "deployment");
        template(&spec, "ReplicaSet");
    },
    ..NAMESAKE
};

pub const REPLICATION_CONTROLLER: Rules = Rules {
    name: NameRule::Any,
    validate: replication_controller,
    warn: |controller, old, found| match old {
        // Kubernetes mixes the two up, and warns of the template that is replaced.
        Some(old) => warnings::of_template(old, Some(controller), "spec.template", found),
        None => super::warn_of_workload(controller, None, found),
    },
    selectable: &["status.replicas"],
    ..NAMESAKE
};

pub const STATEFUL_SET: Rules =
    Rules { name: NameRule::Label, validate: stateful_set, warn: warn_of_stateful_set, ..WORKLOAD };

pub const DAEMON_SET: Rules = Rules {
    unreadable: |set| {
        let count = set.annotations().get(TEMPLATE_COUNT)?.text();
        count.parse::<i64>().err().map(|_| format!("strconv.ParseInt: parsing {}: invalid syntax", go::quote(count)))
    },
    prepare: count_templates,
    validate: daemon_set,
    warn: |set, old, found| {
        if old.is_none_or(|old| old.annotations()[TEMPLATE_COUNT] != set.annotations()[TEMPLATE_COUNT]) {
            warnings::of_template(set, old, "spec.template", found);
        }
    },
    ..WORKLOAD
};

pub const CONTROLLER_REVISION: Rules = Rules {
    validate: |at, old| {
        at.field("revision").non_negative();
        match old {
            Some(old) => at.immutable("data", old),
            None if at["data"].is_null() => at.field("data").required("data is mandatory"),
            None if at["data"].as_map().is_none() => at.field("data").required("data must be a valid JSON object"),
            None => {}
        }
    },
    ..Rules::PLAIN
};

fn counts(at: &At<'_>, keys: &[&str]) {
    keys.iter().for_each(|key| at.field(key).non_negative());
}

fn selector(spec: &At<'_>, kind: &str) {
    let Some(selector) = spec.require("selector") else { return };
    selector.label_selector();
    if selector.entries().next().is_none() {
        selector.invalid(format!("empty selector is invalid for {kind}"));
    }
}

fn template(spec: &At<'_>, kind: &str) {
    match LabelSelector::from_value(&spec["selector"]) {
        Ok(selector) => {
            selects_template(spec, &selector);
            long_running(&spec.field("template"), kind);
        }
        Err(_) if kind == "DaemonSet" => long_running(&spec.field("template"), kind),
        Err(_) if kind == "StatefulSet" => {
            spec.field("selector").invalid("");
            never_ends(&spec.field("template"), kind);
        }
        Err(_) => spec.field("selector").invalid("invalid label selector"),
    }
}

pub fn selects_template(spec: &At<'_>, selector: &LabelSelector) {
    let labels = spec.field("template.metadata.labels");
    if !selector.matches_labels(&labels) {
        unselected(&labels);
    }
}

fn unselected(labels: &At<'_>) {
    labels.invalid_as(labels.value, "`selector` does not match template `labels`");
}

fn long_running(template: &At<'_>, kind: &str) {
    pod::template(template);
    never_ends(template, kind);
}

fn never_ends(template: &At<'_>, kind: &str) {
    template.field("spec.restartPolicy").one_of(&["Always"]);
    if let Some(deadline) = template.optional("spec.activeDeadlineSeconds") {
        deadline.forbidden(format!("activeDeadlineSeconds in {kind} is not Supported"));
    }
}

fn deployment(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    counts(&spec, &["replicas"]);
    selector(&spec, "deployment");
    template(&spec, "ReplicaSet");
    let (strategy, rolling) = (spec.field("strategy"), spec.field("strategy.rollingUpdate"));
    match strategy["type"].text() {
        "Recreate" if rolling.is_null() => {}
        "Recreate" => rolling.forbidden("may not be specified when strategy `type` is 'Recreate'"),
        "RollingUpdate" => {
            let (unavailable, surge) = (rolling.field("maxUnavailable"), rolling.field("maxSurge"));
            if [share::check(&unavailable), share::check(&surge)] == [0, 0] {
                unavailable.invalid("may not be 0 when `maxSurge` is 0");
            }
            share::at_most_all(&unavailable);
        }
        _ => {
            let shown = value!({"Type": &strategy["type"], "RollingUpdate": null});
            strategy.holding(&shown).unsupported(&["Recreate", "RollingUpdate"]);
        }
    }
    counts(&spec, &["minReadySeconds", "revisionHistoryLimit", "progressDeadlineSeconds"]);
    if int(&spec["progressDeadlineSeconds"]) <= int(&spec["minReadySeconds"]) {
        spec.field("progressDeadlineSeconds").invalid("must be greater than minReadySeconds");
    }
    old.into_iter().for_each(|old| spec.immutable("selector", &old["spec"]));
}

fn replication_controller(at: &At<'_>, old: Option<&Value>) {
    if !at.has(Change::LongNameOfControllers) {
        at.filled("metadata.generateName")
            .inspect(|it| it.check(|prefix: &str| NameRule::Subdomain.check_prefix(prefix)));
        at.filled("metadata.name").inspect(|name| name.check(names::dns_subdomain));
    } else if old.is_none() {
        at.filled("metadata.name").inspect(|name| name.check(names::long_name));
    }
    let spec = at.field("spec");
    counts(&spec, &["minReadySeconds"]);
    spec.require("selector");
    counts(&spec, &["replicas"]);
    let Some(template) = spec.require("template") else { return };
    if spec["selector"].entries().any(|(key, value)| template.value.labels()[key] != *value) {
        unselected(&template.field("metadata.labels"));
    }
    long_running(&template, "ReplicationController");
}

fn stateful_set(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    if !matches!(spec["podManagementPolicy"].text(), "OrderedReady" | "Parallel") {
        spec.field("podManagementPolicy").invalid("must be 'OrderedReady' or 'Parallel'");
    }
    let (strategy, rolling) = (spec.field("updateStrategy"), spec.field("updateStrategy.rollingUpdate"));
    match strategy["type"].text() {
        "OnDelete" if rolling.is_null() => {}
        "OnDelete" => rolling.invalid("only allowed for updateStrategy 'RollingUpdate'"),
        "RollingUpdate" => {
            counts(&rolling, &["partition"]);
            if let Some(unavailable) = rolling.optional("maxUnavailable") {
                if share::check(&unavailable) == 0 {
                    unavailable.invalid("cannot be 0");
                }
                share::at_most_all(&unavailable);
            }
        }
        _ => strategy.invalid("must be 'RollingUpdate' or 'OnDelete'"),
    }
    for key in ["whenDeleted", "whenScaled"] {
        spec.field("persistentVolumeClaimRetentionPolicy").field(key).one_of(&["Retain", "Delete"]);
    }
    if old.is_none() {
        spec.field("volumeClaimTemplates").each().for_each(|claim| storage::claim::spec(&claim.field("spec")));
        spec.filled("serviceName").iter().for_each(|name| name.check(names::dns_label));
    }
    counts(&spec, &["replicas", "minReadySeconds", "ordinals.start"]);
    selector(&spec, "statefulset");
    template(&spec.holding(&with_claimed_volumes(&spec)), "StatefulSet");
    const FIXED: [&str; 4] = ["podManagementPolicy", "selector", "serviceName", "volumeClaimTemplates"];
    if at.has(Change::ImmutableFieldsNamed) {
        old.inspect(|old| FIXED[..3].iter().for_each(|key| spec.immutable(key, &old["spec"])));
        let claims = spec.field("volumeClaimTemplates");
        if old.is_some_and(|old| old["spec"]["volumeClaimTemplates"] != *claims) {
            claims.invalid_printed(storage::claim::printed(&claims), "field is immutable");
        }
    } else if old.is_some_and(|old| FIXED.iter().any(|key| spec[*key] != old["spec"][*key])) {
        spec.forbidden(
            "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', \
             'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden",
        );
    }
}

fn warn_of_stateful_set(set: &Value, old: Option<&Value>, found: &mut Warnings) {
    warnings::of_template(set, old, "spec.template", found);
    for (index, claim) in set["spec"]["volumeClaimTemplates"].items().iter().enumerate() {
        found.extend(
            warnings::of_claim_spec(&claim["spec"]).map(|fault| format!("spec.volumeClaimTemplates[{index}].{fault}")),
        );
    }
    if int(&set["spec"]["revisionHistoryLimit"]) < 0 {
        found.push(
            "spec.revisionHistoryLimit: a negative value retains all historical revisions; a value >= 0 is recommended"
                .into(),
        );
    }
}

/// The spec as its pods get it: each claim template is a volume, and hides one of the same name.
/// The controller chooses their host names.
fn with_claimed_volumes(spec: &Value) -> Value {
    let names: std::collections::BTreeSet<_> = spec["volumeClaimTemplates"].items().iter().map(Value::name).collect();
    let mut completed = spec.clone();
    let pod = completed.entry("template").entry("spec");
    pod.make_map().retain(|key, _| !matches!(key, "hostname" | "subdomain"));
    let volumes = pod.entry("volumes").make_list();
    volumes.retain(|volume| !names.contains(volume["name"].text()));
    volumes
        .splice(..0, names.iter().map(|name| value!({"name": *name, "persistentVolumeClaim": {"claimName": *name}})));
    completed
}

/// An annotation counts the changes of a DaemonSet's template.
pub const TEMPLATE_COUNT: &str = "deprecated.daemonset.template.generation";

fn has_new_template(set: &Value, old: &Value, release: Release) -> bool {
    let (template, old) = (&set["spec"]["template"], &old["spec"]["template"]);
    crdplane_facts::message(release, "v1", "PodTemplateSpec")
        .is_none_or(|message| *spelling::as_in(message, old, template) != *template)
}

fn count_templates(set: &mut Value, write: Write<'_>) {
    let count = |set: &Value| set.annotations()[TEMPLATE_COUNT].text().parse::<i64>().unwrap_or(0);
    let count = match write.old {
        None => count(set).max(1),
        Some(old) if write.part == Part::Main && has_new_template(set, old, write.release) => {
            count(old).saturating_add(1)
        }
        Some(old) => count(old),
    };
    set.metadata_mut().entry("annotations").set(TEMPLATE_COUNT, count.to_string());
}

fn daemon_set(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    old.into_iter().for_each(|old| spec.immutable("selector", &old["spec"]));
    if !spec["selector"].is_null() {
        selector(&spec, "daemonset");
    }
    template(&spec, "DaemonSet");
    counts(&spec, &["minReadySeconds"]);
    let (strategy, rolling) = (spec.field("updateStrategy"), spec.field("updateStrategy.rollingUpdate"));
    match strategy["type"].text() {
        "OnDelete" => {}
        "RollingUpdate" => {
            let (unavailable, surge) = (rolling.field("maxUnavailable"), rolling.field("maxSurge"));
            let amounts = [share::check(&unavailable), share::check(&surge)];
            share::at_most_all(&unavailable);
            share::at_most_all(&surge);
            match amounts {
                [0, 0] => unavailable.required("cannot be 0 when maxSurge is 0"),
                [0, _] | [_, 0] => {}
                _ => surge.invalid("may not be set when maxUnavailable is non-zero"),
            }
        }
        _ => strategy.unsupported(&["RollingUpdate", "OnDelete"]),
    }
    counts(&spec, &["revisionHistoryLimit"]);
}

fn replica_counts(status: &At<'_>, kind: &str) {
    let (parts, ready): (&[&str], _) = match kind {
        "Deployment" => (&["updatedReplicas", "readyReplicas", "availableReplicas"], "readyReplicas"),
        "StatefulSet" => {
            (&["readyReplicas", "currentReplicas", "updatedReplicas", "availableReplicas"], "status.readyReplicas")
        }
        _ => (&["fullyLabeledReplicas", "readyReplicas", "availableReplicas"], "readyReplicas"),
    };
    status.entries().for_each(|(key, _)| status.field(key).non_negative());
    let exceeds = |key: &str, limit: &str| int(&status[key]) > int(&status[limit]);
    for key in parts {
        if exceeds(key, "replicas") {
            status.field(key).invalid("cannot be greater than status.replicas");
        }
    }
    if exceeds("availableReplicas", "readyReplicas") {
        status.field("availableReplicas").invalid(format!("cannot be greater than {ready}"));
    }
}
