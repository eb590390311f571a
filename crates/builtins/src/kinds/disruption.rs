//! PodDisruptionBudget.

use crdplane_object::metadata;
use crdplane_object::names::NameRule;

use super::share;
use crate::check::At;
use crate::rules::Rules;

pub const RULES: Rules = Rules {
    name: NameRule::PathSegment,
    validate: |at, _| spec(&at.field("spec")),
    validate_part: |at, _, _| {
        let status = at.field("status");
        at.extend(metadata::conditions(&status["conditions"], &status.path.field("conditions"), at.release()));
        for key in ["disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods"] {
            status.field(key).non_negative();
        }
    },
    ..Rules::COUNTED
};

fn spec(at: &At<'_>) {
    let bounds = [at.optional("minAvailable"), at.optional("maxUnavailable")];
    if bounds.iter().all(Option::is_some) {
        let [least, selector, most, policy] =
            ["minAvailable", "selector", "maxUnavailable", "unhealthyPodEvictionPolicy"].map(|key| &at[key]);
        let shown = format!(
            r#"{{"MinAvailable":{least},"Selector":{selector},"MaxUnavailable":{most},"UnhealthyPodEvictionPolicy":{policy}}}"#
        );
        at.invalid_printed(shown, "minAvailable and maxUnavailable cannot be both set");
    }
    for bound in bounds.iter().flatten() {
        share::check(bound);
        share::at_most_all(bound);
    }
    at.field("selector").label_selector();
    at.optional("unhealthyPodEvictionPolicy")
        .iter()
        .for_each(|policy| policy.one_of(&["AlwaysAllow", "IfHealthyBudget"]));
}
