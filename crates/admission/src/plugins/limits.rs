//! A namespace's LimitRanges: defaults for containers, and bounds for containers, Pods and claims.

use std::collections::BTreeMap;

use crdplane_builtins::total_of_pod;
use crdplane_object::quantity::Quantity;
use crdplane_object::{ApiError, Value, go};

use super::{Attempt, quantity};

const LIMIT_RANGES: &str = "limitranges";

fn of_type<'a>(range: &'a Value, limit_type: &'a str) -> impl Iterator<Item = &'a Value> {
    range["spec"]["limits"].items().iter().filter(move |limit| limit["type"] == limit_type)
}

pub fn fill_defaults(attempt: Attempt<'_>, pod: &mut Value) -> Result<(), ApiError> {
    for range in attempt.neighbours(LIMIT_RANGES) {
        let mut report = Vec::new();
        for (list, role) in [("containers", "container"), ("initContainers", "init container")] {
            for container in pod.at_mut(&["spec", list]).map(Value::items_mut).unwrap_or_default() {
                for (source, side, word) in [("defaultRequest", "requests", "request"), ("default", "limits", "limit")]
                {
                    let mut defaults: BTreeMap<_, _> =
                        of_type(&range, "Container").flat_map(|it| it[source].entries()).collect();
                    defaults.retain(|name, _| container["resources"][side].get(name).is_none());
                    defaults
                        .iter()
                        .for_each(|(name, amount)| container.entry("resources").entry(side).set(name, *amount));
                    if !defaults.is_empty() {
                        let names = defaults.into_keys().collect::<Vec<_>>().join(", ");
                        report.push(format!("{names} {word} for {role} {}", container["name"].text()));
                    }
                }
            }
        }
        if !report.is_empty() {
            let note = format!("LimitRanger plugin set: {}", report.join("; "));
            pod.metadata_mut().entry("annotations").set("kubernetes.io/limit-ranger", note);
        }
    }
    Ok(())
}

pub fn check_pod(attempt: Attempt<'_>, pod: &Value) -> Result<(), ApiError> {
    let spec = &pod["spec"];
    check(attempt, pod, |limit, faults| match limit["type"].text() {
        "Container" => {
            ["containers", "initContainers"].iter().flat_map(|list| spec[*list].items()).for_each(|container| {
                bounds(limit, |side, name| container["resources"][side].get(name).map(quantity), faults);
            })
        }
        "Pod" => bounds(limit, |side, name| total_of_pod(spec, side, name), faults),
        _ => {}
    })
}

pub fn check_claim(attempt: Attempt<'_>, claim: &Value) -> Result<(), ApiError> {
    if attempt.old.is_some_and(Value::is_deleting) {
        return Ok(());
    }
    check(attempt, claim, |limit, faults| {
        if limit["type"] == "PersistentVolumeClaim" {
            let requests = &claim["spec"]["resources"]["requests"];
            bounds(limit, |side, name| requests.get(name).filter(|_| side == "requests").map(quantity), faults);
        }
    })
}

fn check(attempt: Attempt<'_>, object: &Value, judge: impl Fn(&Value, &mut Vec<String>)) -> Result<(), ApiError> {
    attempt.neighbours(LIMIT_RANGES).try_for_each(|range| {
        let mut faults = Vec::new();
        range["spec"]["limits"].items().iter().for_each(|limit| judge(limit, &mut faults));
        if faults.is_empty() { Ok(()) } else { Err(attempt.forbidden(object, go::aggregate(faults))) }
    })
}

/// `amount` gives the `requests` or `limits` of a resource.
fn bounds(limit: &Value, amount: impl Fn(&str, &str) -> Option<Quantity>, faults: &mut Vec<String>) {
    let holder = limit["type"].text();
    let (request, ceiling) = (("request", "requests"), ("limit", "limits"));
    // A claim is bounded by its request alone.
    let for_most = if holder == "PersistentVolumeClaim" { [request; 2] } else { [ceiling, request] };
    for (key, word, sides) in [("min", "minimum", [request, ceiling]), ("max", "maximum", for_most)] {
        for (name, bound) in limit[key].entries() {
            let rule = format!("{word} {name} usage per {holder} is {}", bound.text());
            let is_beyond =
                |given: &Quantity| if key == "min" { *given < quantity(bound) } else { *given > quantity(bound) };
            if amount(sides[0].1, name).is_none() {
                faults.push(format!("{rule}.  No {} is specified", sides[0].0));
            } else if let Some((side, given)) =
                sides.iter().find_map(|(word, side)| Some((word, amount(side, name).filter(is_beyond)?)))
            {
                faults.push(format!("{rule}, but {side} is {given}"));
            }
        }
    }
    for (name, most) in limit["maxLimitRequestRatio"].entries() {
        let rule = format!("{name} max limit to request ratio per {holder} is {}", most.text());
        let positive = |side| amount(side, name).filter(|given| given.sign() != 0);
        let thousandths = |given: Quantity| given.scaled(-3).map_or(given.approximate() * 1e3, |exact| exact as f64);
        match (positive("requests").map(thousandths), positive("limits").map(thousandths)) {
            (None, _) => faults.push(format!("{rule}, but no request is specified or request is 0")),
            (_, None) => faults.push(format!("{rule}, but no limit is specified or limit is 0")),
            (Some(request), Some(ceiling)) if ceiling / request * 1e3 > thousandths(quantity(most)) => {
                faults.push(format!("{rule}, but provided ratio is {:.6}", ceiling / request));
            }
            _ => {}
        }
    }
}
