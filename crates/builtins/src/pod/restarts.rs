//! A container's own restart policy and rules.

use crdplane_object::release::Change;
use crdplane_object::{FieldError, Gate};

use crate::check::At;

pub fn check(container: &At<'_>, is_init: bool) {
    let (policy, rules) = (container.field("restartPolicy"), container.field("restartPolicyRules"));
    let restarts_all = container.has(Gate::RestartAllContainersOnContainerExits);
    if policy.is_null() && !rules.is_null() {
        if !is_init || container.has(Change::RestartRulesOfInitContainers) {
            policy.required("must specify restartPolicy when restart rules are used");
        }
        if is_init {
            return;
        }
    }
    if is_init && *policy == "Always" && !rules.is_null() && !restarts_all {
        return rules.forbidden("restartPolicyRules are not allowed for init containers with restart policy Always");
    }
    container.optional("restartPolicy").inspect(|policy| policy.one_of(&["Always", "Never", "OnFailure"]));
    at_most(&rules, 20);
    for rule in rules.each() {
        rule.field("action").one_of(if restarts_all { &["Restart", "RestartAllContainers"] } else { &["Restart"] });
        if let Some(codes) = rule.require_because("exitCodes", "must be specified") {
            codes.field("operator").one_of(&["In", "NotIn"]);
            at_most(&codes.field("values"), 255);
        }
    }
}

fn at_most(list: &At<'_>, limit: usize) {
    if list.has(Change::PodErrorsRevised) {
        list.max_items(limit);
    } else if list.items().len() > limit {
        list.push(FieldError::too_long(list.path, limit));
    }
}
