//! Job and CronJob.

mod policies;
mod schedule;
mod status;

use crdplane_object::release::Change;
use crdplane_object::selector::LabelSelector;
use crdplane_object::{Gate, Value, names, value};

use super::apps::selects_template;
use crate::check::{At, follow, int};
use crate::defaults::{fill, items_mut};
use crate::pod::{self, warnings};
use crate::rules::{Rules, Warnings, Write};

pub const JOB: Rules = Rules {
    prepare: generate_selector,
    validate: job,
    validate_part: |at, old, _| status::validate(at, old),
    warn: |job, old, found| warn(job, old, "spec", found),
    check_deletion: |_, options| Ok(options.propagation.is_none().then(|| ORPHANS.to_owned()).into_iter().collect()),
    selectable: &["status.successful"],
    select: |job, _| Some(int(&job["status"]["succeeded"]).into()),
    ..Rules::COUNTED
};

pub const CRON_JOB: Rules = Rules {
    validate: cron_job,
    warn: |cron_job, old, found| warn(cron_job, old, "spec.jobTemplate.spec", found),
    ..Rules::COUNTED
};

const ORPHANS: &str = "child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to \
                       remove them or set propagationPolicy=Orphan to suppress this warning";
const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";

/// `keys` lead to the Job's spec.
fn warn(object: &Value, old: Option<&Value>, keys: &str, found: &mut Warnings) {
    if old.is_none() {
        super::warn_of_host_names(object, found);
    }
    let spec = follow(object, keys);
    let is_large = int(&spec["completions"]) > 100_000 && int(&spec["parallelism"]) > 10_000;
    if is_large && spec["completionMode"] == "Indexed" && old.is_none_or(|old| old.generation() != object.generation())
    {
        found.push(format!(
            "{keys}: In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4, \
             Kubernetes might not be able to track completedIndexes when a big number of indexes fail"
        ));
    }
    warnings::of_template(object, old, &format!("{keys}.template"), found);
}

fn generated_labels(job: &Value) -> [(&'static str, String); 4] {
    let (name, uid) = (job.name(), job.uid());
    [("controller-uid", uid), ("job-name", name), (UID_LABEL, uid), ("batch.kubernetes.io/job-name", name)]
        .map(|(key, value)| (key, value.to_owned()))
}

fn generate_selector(job: &mut Value, write: Write<'_>) {
    if write.old.is_some() || job["spec"]["manualSelector"].is_true() {
        return;
    }
    let (labels, uid) = (generated_labels(job), Value::from(job.uid()));
    let spec = job.entry("spec");
    for (key, value) in labels {
        fill(spec.entry("template").metadata_mut().entry("labels"), key, value);
    }
    fill(spec.entry("selector").entry("matchLabels"), UID_LABEL, uid);
}

fn job(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    let is_checked = old.is_none() || !at.has(Change::PodSpecRevised);
    if is_checked && !spec["manualSelector"].is_true() && !spec["selector"].is_null() {
        generated_selector(at, old);
    }
    job_spec(&spec);
    spec.require("selector").iter().for_each(At::label_selector);
    if let Ok(selector) = LabelSelector::from_value(&spec["selector"]) {
        selects_template(&spec, &selector);
    }
    if let Some(old) = old {
        changes(&spec, old);
    }
    let last_host = format!("{}-{}", at.name(), int(&spec["completions"]) - 1);
    if spec["completionMode"] == "Indexed" && int(&spec["completions"]) > 0 && !names::dns_label(&last_host).is_empty()
    {
        at.field("metadata.name").invalid(format!("will not able to create pod with invalid DNS label: {last_host}"));
    }
}

fn generated_selector(at: &At<'_>, old: Option<&Value>) {
    let (labels, mut expected) = (at.field("spec.template.metadata.labels"), Vec::from(generated_labels(at)));
    // A Job from before the labels had a prefix need not gain one.
    if old.is_some_and(|old| expected[2..].iter().any(|(key, _)| old["spec"]["template"].labels().get(key).is_none())) {
        expected.truncate(2);
    }
    for (key, value) in expected.iter().filter(|(key, value)| labels[*key] != value.as_str()) {
        match (labels.key(key), format!("must be '{value}'")) {
            (label, detail) if label.is_null() => label.required(detail),
            (label, detail) => label.invalid_as(labels.value, detail),
        }
    }
    let selector = at.field("spec.selector");
    let expected = Value::Map(expected.into_iter().collect());
    if LabelSelector::from_value(&selector).is_ok_and(|selector| !selector.matches_labels(&expected)) {
        selector.invalid("`selector` not auto-generated");
    }
}

fn job_spec(spec: &At<'_>) {
    const INDEXED_ONLY: &str = "requires indexed completion mode";
    for key in [
        "parallelism",
        "completions",
        "activeDeadlineSeconds",
        "backoffLimit",
        "ttlSecondsAfterFinished",
        "backoffLimitPerIndex",
        "maxFailedIndexes",
    ] {
        spec.field(key).non_negative();
    }
    if !spec["maxFailedIndexes"].is_null() {
        spec.require_because("backoffLimitPerIndex", "when maxFailedIndexes is specified");
    }
    if let Some(manager) = spec.optional("managedBy") {
        spec.extend(names::domain_prefixed_path(&manager.path, manager.text()));
        manager.max_bytes(63);
    }
    spec.optional("completionMode").iter().for_each(|mode| mode.one_of(&["NonIndexed", "Indexed"]));
    if spec["completionMode"] == "Indexed" {
        spec.require_because("completions", "when completion mode is Indexed");
        if int(&spec["parallelism"]) > 100_000 {
            spec.field("parallelism").invalid("must be less than or equal to 100000 when completion mode is Indexed");
        }
        let completions = spec["completions"].as_i64().unwrap_or(i64::MAX);
        if let Some(most) = spec.optional("maxFailedIndexes").filter(|most| most.int() > completions) {
            most.invalid("must be less than or equal to completions");
        }
        large_job(spec);
        spec.optional("successPolicy").iter().for_each(|policy| policies::success(policy, completions));
    } else {
        let is_known = spec.get("completionMode").is_none_or(|mode| *mode == "NonIndexed");
        let per_index = ["backoffLimitPerIndex", "maxFailedIndexes"].into_iter().filter(|_| is_known);
        per_index.chain(["successPolicy"]).filter_map(|key| spec.optional(key)).for_each(|it| it.invalid(INDEXED_ONLY));
    }
    let has_failure_policy = !spec["podFailurePolicy"].is_null();
    spec.field("podFailurePolicy.rules").max_items(20);
    spec.field("podFailurePolicy.rules").each().for_each(|rule| policies::failure_rule(&rule, spec));
    if let Some(policy) = spec.optional("podReplacementPolicy") {
        policy.one_of(if has_failure_policy { &["Failed"] } else { &["Failed", "TerminatingOrFailed"] });
    }
    pod::template(&spec.field("template"));
    let restart = spec.field("template.spec.restartPolicy");
    match restart.text() {
        "Always" => restart.required(r#"valid values: "OnFailure", "Never""#),
        "OnFailure" if has_failure_policy => {
            restart.invalid(r#"only "Never" is supported when podFailurePolicy is specified"#)
        }
        _ => restart.one_of(&["OnFailure", "Never"]),
    }
}

/// The status must have room for the indexes that failed.
fn large_job(spec: &At<'_>) {
    let most_failed = spec.field("maxFailedIndexes");
    if most_failed.int() > 100_000 {
        most_failed.invalid("must be less than or equal to 100000");
    }
    if int(&spec["completions"]) > 100_000 && !spec["backoffLimitPerIndex"].is_null() {
        spec.require_because("maxFailedIndexes", "must be specified when completions is above 100000");
        for count in [spec.field("parallelism"), most_failed].iter().filter(|count| count.int() > 10_000) {
            count.invalid("must be less than or equal to 10000 when completions are above 100000 and used with backoff limit per index");
        }
    }
}

fn changes(spec: &At<'_>, old_job: &Value) {
    let old = &old_job["spec"];
    if spec["completionMode"] != "Indexed" {
        spec.immutable("completions", old);
    } else if !spec["completions"].is_null()
        && spec["completions"] != old["completions"]
        && spec["completions"] != spec["parallelism"]
    {
        spec.field("completions").invalid("can only be modified in tandem with spec.parallelism");
    }
    spec.immutable("selector", old);
    let mut template = old["template"].clone();
    // Until it first runs, a suspended Job may be told where to.
    let (status, is_suspended) = (&old_job["status"], old["suspend"].is_true());
    let has_stopped = status::holds(old_job, "Suspended");
    let is_idle = is_suspended && (status["startTime"].is_null() || has_stopped) && int(&status["active"]) == 0;
    let may_move = match spec.has(Gate::MutableSchedulingDirectivesForSuspendedJobs) {
        true => is_idle,
        false => is_suspended && status["startTime"].is_null(),
    };
    if may_move {
        let paths = [
            ["metadata", "labels"],
            ["metadata", "annotations"],
            ["spec", "nodeSelector"],
            ["spec", "tolerations"],
            ["spec", "schedulingGates"],
            ["spec", "affinity"],
        ];
        let keeps_pod_affinity = ["podAffinity", "podAntiAffinity"]
            .iter()
            .all(|key| template["spec"]["affinity"][*key] == spec["template"]["spec"]["affinity"][*key]);
        let paths = &paths[..paths.len() - usize::from(!keeps_pod_affinity)];
        paths.iter().for_each(|path| crate::builtin::restore(&mut template, &spec["template"], path));
    }
    if is_idle && spec.has(Gate::MutablePodResourcesForSuspendedJobs) {
        for list in ["containers", "initContainers"] {
            let pairs = items_mut(template.entry("spec"), list).iter_mut().zip(spec["template"]["spec"][list].items());
            pairs.for_each(|(container, now)| container.set_or_remove("resources", now.get("resources")));
        }
        spec.immutable("template.spec", &value!({"template": template}));
    } else {
        spec.immutable("template", &value!({"template": template}));
    }
    for key in ["completionMode", "podFailurePolicy", "backoffLimitPerIndex", "managedBy", "successPolicy"] {
        spec.immutable(key, old);
    }
}

fn cron_job(at: &At<'_>, old: Option<&Value>) {
    let spec = at.field("spec");
    if let Some(schedule) = spec.require("schedule") {
        if let Err(fault) = schedule::check(schedule.text()) {
            schedule.invalid(fault);
        }
        if schedule.text().contains("TZ") {
            schedule.invalid("cannot use TZ or CRON_TZ in schedule, use timeZone field instead");
        }
    }
    spec.field("startingDeadlineSeconds").non_negative();
    if let Some(zone) = spec.optional("timeZone").filter(|zone| old.is_none_or(|old| old["spec"]["timeZone"] != **zone))
        && let Err(fault) = schedule::check_zone(zone.text())
    {
        zone.invalid(fault);
    }
    spec.field("concurrencyPolicy").one_of(&["Allow", "Forbid", "Replace"]);
    let job = spec.field("jobTemplate.spec");
    job_spec(&job);
    job.optional("selector").iter().for_each(|selector| selector.invalid("`selector` will be auto-generated"));
    if job["manualSelector"].is_true() {
        job.field("manualSelector").unsupported(&["nil", "false"]);
    }
    spec.field("successfulJobsHistoryLimit").non_negative();
    spec.field("failedJobsHistoryLimit").non_negative();
    if old.is_none() && at.name().len() > 52 {
        at.field("metadata.name").invalid("must be no more than 52 characters");
    }
}
