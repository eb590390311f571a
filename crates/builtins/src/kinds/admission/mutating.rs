//! MutatingAdmissionPolicy and its binding.

use crdplane_object::Value;

use super::policy::{check_common, check_target, report};
use crate::check::At;
use crate::expressions::{Purpose, Scope};
use crate::rules::Rules;

pub const MUTATING_POLICY: Rules = Rules { validate: check_policy, warn: super::warn_of_name, ..Rules::COUNTED };
pub const MUTATING_BINDING: Rules = Rules {
    validate: |at, old| {
        check_target(at, old);
        at.optional("spec.matchResources").inspect(check_operations);
    },
    ..MUTATING_POLICY
};

fn check_policy(at: &At<'_>, old: Option<&Value>) {
    let (spec, scope) = (at.field("spec"), check_common(at, old));
    check_operations(&spec.field("matchConstraints"));
    spec.require_because("mutations", "mutations must contain at least one item");
    spec.field("mutations").each().for_each(|mutation| check_mutation(&mutation, &scope));
    spec.require("reinvocationPolicy").inspect(|policy| policy.one_of(&["IfNeeded", "Never"]));
}

/// A deletion has no object to change.
fn check_operations(resources: &At<'_>) {
    let place = resources.field("resourceRules.operations");
    for operation in resources.value["resourceRules"].items().iter().flat_map(|rule| rule["operations"].items()) {
        place.holding(operation).one_of(&["*", "CONNECT", "CREATE", "UPDATE"]);
    }
}

fn check_mutation(mutation: &At<'_>, scope: &Scope) {
    let Some(patch_type) = mutation.require("patchType") else { return };
    let (own, other, purpose) = match patch_type.text() {
        "ApplyConfiguration" => ("applyConfiguration", "jsonPatch", Purpose::ApplyConfiguration),
        "JSONPatch" => ("jsonPatch", "applyConfiguration", Purpose::JsonPatch),
        _ => return patch_type.unsupported(&["ApplyConfiguration", "JSONPatch"]),
    };
    let when = format!("be specified when patchType is {}", patch_type.text());
    if let Some(patch) = mutation.require_because(own, &format!("must {when}")) {
        match (patch.field("expression"), patch["expression"].text().trim()) {
            (expression, "") => expression.required(""),
            (expression, source) => report(&expression, source, scope.compile(purpose, source)),
        }
    }
    mutation.optional(other).inspect(|patch| patch.invalid_as(format!("{{{other}}}"), format!("must not {when}")));
}
