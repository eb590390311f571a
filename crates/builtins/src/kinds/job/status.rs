//! The order in which a Job may finish. Each rule applies only when what it is about changes.

use std::collections::HashSet;

use crdplane_object::Value;
use crdplane_object::release::Change;

use super::policies;
use crate::check::{At, int};

/// A Job may list a condition more than once.
fn says(job: &Value, condition: &str, status: &str) -> bool {
    job["status"]["conditions"].items().iter().any(|it| it["type"] == condition && it["status"] == status)
}

pub fn holds(job: &Value, condition: &str) -> bool {
    says(job, condition, "True")
}

fn is_finished(job: &Value) -> bool {
    holds(job, "Complete") || holds(job, "Failed")
}

pub fn validate(at: &At<'_>, old: &Value) {
    let status = at.field("status");
    ["active", "succeeded", "failed", "ready", "terminating"].iter().for_each(|key| status.field(key).non_negative());
    let changed = |keys: &[&str]| keys.iter().any(|key| status[*key] != old["status"][*key]);
    let turned = |conditions: &[&str]| conditions.iter().any(|name| holds(at, name) != holds(old, name));
    let (complete, failed, finished) = (holds(at, "Complete"), holds(at, "Failed"), is_finished(at));
    let (conditions, start, end) =
        (status.field("conditions"), status.field("startTime"), status.field("completionTime"));

    let (met, doomed) = (holds(at, "SuccessCriteriaMet"), holds(at, "FailureTarget"));
    let contradictions = [
        (complete && failed && turned(&["Complete", "Failed"]), "Complete=True and Failed=true conditions"),
        (
            complete && doomed && turned(&["Complete", "FailureTarget"]),
            "Complete=True and FailureTarget=true conditions",
        ),
        (
            failed && !doomed && (turned(&["Failed"]) || changed(&["failedIndexes"])),
            "Failed=True condition without the FailureTarget=true condition",
        ),
        (met && failed, "SuccessCriteriaMet=True and Failed=true conditions"),
        (met && doomed, "SuccessCriteriaMet=True and FailureTarget=true conditions"),
        (
            complete && !met && !at["spec"]["successPolicy"].is_null(),
            "Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True",
        ),
        (
            met && holds(old, "Complete") && turned(&["SuccessCriteriaMet"]),
            "SuccessCriteriaMet=True for Job already has Complete=true conditions",
        ),
    ];
    for (_, what) in contradictions.iter().filter(|(applies, _)| *applies) {
        conditions.invalid_unshown(&format!("cannot set {what}"));
    }
    if turned(&["Complete"]) || changed(&["completionTime"]) {
        match (complete, end.is_null()) {
            (false, false) => end.invalid("cannot set completionTime when there is no Complete=True condition"),
            (true, true) => end.required("completionTime is required for Complete jobs"),
            _ => {}
        }
    }
    if changed(&["startTime", "completionTime"]) && !end.is_null() && end.text() < start.text() {
        end.invalid("must be equal to or after `startTime`");
    }
    if complete && !holds(at, "SuccessCriteriaMet") && turned(&["Complete", "SuccessCriteriaMet"]) {
        conditions.invalid_unshown("cannot set Complete=True condition without the SuccessCriteriaMet=true condition");
    }
    let finishes_with = |key: &str| finished && (!is_finished(old) || changed(&[key]));
    for key in ["active", "terminating"].into_iter().filter(|key| finishes_with(key) && int(&status[*key]) > 0) {
        status.field(key).invalid(format!("{key}>0 is invalid for finished job"));
    }
    let is_empty_job = at["spec"]["suspend"].is_true() && at["spec"]["completions"].as_i64() == Some(0);
    if finishes_with("startTime") && start.is_null() && !is_empty_job {
        start.required("startTime is required for finished job");
    }
    uncounted(&status.field("uncountedTerminatedPods"), finishes_with("uncountedTerminatedPods"));
    if changed(&["ready", "active"]) && !status["ready"].is_null() && int(&status["ready"]) > int(&status["active"]) {
        status.field("ready").invalid("cannot set more ready pods than active");
    }

    for name in ["FailureTarget", "Complete", "Failed"].iter().filter(|name| holds(old, name) && !holds(at, name)) {
        conditions.invalid_unshown(&format!("cannot disable the terminal {name}=True condition"));
    }
    if holds(old, "SuccessCriteriaMet") && !holds(at, "SuccessCriteriaMet") {
        conditions.invalid_unshown("cannot disable the SuccessCriteriaMet=True condition");
    }
    indexes(&status, &at["spec"], &old["status"]);
    let is_elastic =
        at["spec"]["completionMode"] == "Indexed" && at["spec"]["completions"] == at["spec"]["parallelism"];
    for key in ["failed", "succeeded"].into_iter().take(if is_elastic { 1 } else { 2 }) {
        if int(&status[key]) < int(&old["status"][key]) {
            status.field(key).invalid_as(int(&status[key]), format!("cannot decrease the {key} counter"));
        }
    }
    if !old["status"]["completionTime"].is_null() && !end.is_null() && changed(&["completionTime"]) {
        end.invalid_as(end.value, "field is immutable");
    }
    let resumes = holds(old, "Suspended") && says(at, "Suspended", "False");
    if !resumes && !old["status"]["startTime"].is_null() && changed(&["startTime"]) && !at["spec"]["suspend"].is_true()
    {
        if at.has(Change::StartTimeImmutable) {
            start.invalid_as(start.value, "field is immutable for unsuspended job once set");
        } else {
            start.required("startTime cannot be removed for unsuspended job");
        }
    }
}

fn uncounted(at: &At<'_>, finishes: bool) {
    let mut seen = HashSet::new();
    for key in ["succeeded", "failed"] {
        for (uid, text) in at.field(key).each().zip(at.value[key].strings()) {
            if text.is_empty() {
                uid.invalid("must not be empty");
            } else if !seen.insert(text) {
                uid.duplicate();
            }
        }
    }
    if finishes && at.entries().next().is_some() {
        at.invalid("must be empty for finished job");
    }
}

fn indexes(status: &At<'_>, spec: &Value, old: &Value) {
    let changed = |key| status.optional(key).filter(|list| *list.value != old[key]);
    let (completed, failed) = (changed("completedIndexes"), changed("failedIndexes"));
    let check =
        |list: &At<'_>, key| spec["completions"].as_i64().map(|completions| policies::indexes(list, key, completions));
    if let Some(list) = completed {
        check(&list, "completedIndexes");
        if spec["completionMode"] != "Indexed" {
            list.invalid("cannot set non-empty completedIndexes when non-indexed completion mode");
        }
    }
    match failed {
        Some(list) if spec["backoffLimitPerIndex"].is_null() => {
            list.invalid("cannot set non-null failedIndexes when backoffLimitPerIndex is null")
        }
        Some(list) => _ = check(&list, "failedIndexes"),
        None => {}
    }
    let shared = policies::shared_index(status["completedIndexes"].text(), status["failedIndexes"].text());
    if let Some(index) = shared.filter(|_| completed.or(failed).is_some()) {
        status.field("failedIndexes").invalid(format!("failedIndexes and completedIndexes overlap at index: {index}"));
    }
}
