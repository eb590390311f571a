//! When a Job counts as failed or as done before all its pods have run.

use std::collections::HashSet;

use crdplane_object::{Value, go, names};

use crate::check::{At, int};

pub fn failure_rule(rule: &At<'_>, job: &Value) {
    const ACTIONS: [&str; 4] = ["Count", "FailIndex", "FailJob", "Ignore"];
    if let Some(action) = rule.require_because("action", r#"valid values: ["Count" "FailIndex" "FailJob" "Ignore"]"#) {
        action.one_of(&ACTIONS);
        if *action == "FailIndex" && job["backoffLimitPerIndex"].is_null() {
            action.invalid("requires the backoffLimitPerIndex to be set");
        }
    }
    rule.optional("onExitCodes").iter().for_each(|codes| exit_codes(codes, &job["template"]["spec"]));
    rule.field("onPodConditions").max_items(20);
    for pattern in rule.field("onPodConditions").each() {
        pattern.field("type").check(names::qualified_name);
        pattern.field("status").one_of(&["False", "True", "Unknown"]);
    }
    match (rule["onExitCodes"].is_null(), rule["onPodConditions"].is_null()) {
        (true, true) => rule.invalid_unshown("specifying one of OnExitCodes and OnPodConditions is required"),
        (false, false) => rule.invalid_unshown("specifying both OnExitCodes and OnPodConditions is not supported"),
        _ => {}
    }
}

fn exit_codes(at: &At<'_>, pod: &Value) {
    at.require_because("operator", r#"valid values: ["In" "NotIn"]"#).iter().for_each(|it| it.one_of(&["In", "NotIn"]));
    let mut containers = pod["containers"].items().iter().chain(pod["initContainers"].items());
    if let Some(name) = at.optional("containerName").filter(|name| containers.all(|it| it["name"] != **name)) {
        name.invalid("must be one of the container or initContainer names in the pod template");
    }
    let (codes, mut seen) = (at.field("values"), HashSet::new());
    if codes.is_empty() {
        codes.invalid_as(Value::Null, "at least one value is required");
    }
    codes.max_items(255);
    for code in codes.each() {
        if at["operator"] == "In" && code.int() == 0 {
            code.invalid("must not be 0 for the In operator");
        }
        if !seen.insert(code.int()) {
            code.duplicate();
        }
    }
    if !codes.items().iter().map(int).is_sorted() {
        codes.invalid("must be ordered");
    }
}

pub fn success(policy: &At<'_>, completions: i64) {
    let detail = "at least one rules must be specified when the successPolicy is specified";
    let Some(rules) = policy.require_because("rules", detail) else { return };
    rules.max_items(20);
    for rule in rules.each() {
        if rule.entries().next().is_none() {
            rule.required("at least one of succeededCount or succeededIndexes must be specified");
        }
        rule.field("succeededIndexes").max_bytes(64 << 10);
        let listed = rule.optional("succeededIndexes").map(|list| indexes(&list, "succeededIndexes", completions));
        let Some(count) = rule.optional("succeededCount") else { continue };
        count.non_negative();
        let bounds =
            [(Some(completions), "specified completions"), (listed, "indexes in the specified succeededIndexes field")];
        for (most, what) in
            bounds.into_iter().filter_map(|(most, what)| Some((most.filter(|most| count.int() > *most)?, what)))
        {
            count.invalid(format!("must be less than or equal to {most} (the number of {what})"));
        }
    }
}

/// Checks a list such as `0,2-5`, and returns how many indexes it holds.
pub fn indexes(at: &At<'_>, name: &str, completions: i64) -> i64 {
    count_indexes(at.text(), completions).unwrap_or_else(|why| {
        at.invalid(format!("error parsing {name}: {why}"));
        0
    })
}

fn count_indexes(text: &str, completions: i64) -> Result<i64, String> {
    let (mut total, mut previous) = (0, None);
    for run in text.split(',').filter(|_| !text.is_empty()) {
        let ends: Vec<_> = run.split('-').collect();
        if ends.len() > 2 {
            return Err(format!(
                "the fragment {} violates the requirement that an index interval can have at most two parts separated by '-'",
                go::quote(run)
            ));
        }
        for (position, end) in ends.into_iter().enumerate() {
            let index: i64 =
                end.parse().map_err(|_| format!("cannot convert string to integer for index: {}", go::quote(end)))?;
            match previous.replace(index) {
                _ if index >= completions => return Err(format!("too large index: {}", go::quote(end))),
                Some(before) if before >= index => {
                    return Err(format!("non-increasing order, previous: {before}, current: {index}"));
                }
                Some(before) if position == 1 => total += index - before,
                _ => total += 1,
            }
        }
    }
    Ok(total)
}

/// The first index that two valid lists share.
pub fn shared_index(left: &str, right: &str) -> Option<i64> {
    let runs = |text: &str| -> Vec<(i64, i64)> {
        let ends = text.split(',').map(|run| run.split_once('-').unwrap_or((run, run)));
        ends.filter_map(|(first, last)| Some((first.parse().ok()?, last.parse().ok()?))).collect()
    };
    let right = runs(right);
    runs(left).into_iter().find_map(|(first, last)| {
        let (start, _) = right.get(right.partition_point(|(_, end)| *end < first))?;
        (*start <= last).then_some(first.max(*start))
    })
}
