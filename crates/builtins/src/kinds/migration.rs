//! StorageVersionMigration.

use crdplane_object::{Value, go, metadata, names};

use crate::check::At;
use crate::rules::Rules;

pub const RULES: Rules = Rules {
    validate: |at, old| {
        let joined =
            |field: &At<'_>, faults: Vec<String>| _ = (!faults.is_empty()).then(|| field.invalid(faults.join(",")));
        let plural = at.require_because("spec.resource.resource", "resource is required to be set");
        plural.inspect(|plural| joined(plural, names::dns_1035_label(plural.text())));
        at.filled("spec.resource.group").inspect(|group| joined(group, names::dns_subdomain(group.text())));
        old.inspect(|old| at.immutable("spec", old));
    },
    validate_part: |at, old, _| status(at, old),
    ..Rules::GUARDED_STATUS
};

fn status(at: &At<'_>, old: &Value) {
    let (version, conditions) = (at.field("status.resourceVersion"), at.field("status.conditions"));
    if version.text().starts_with('0') || !version.text().bytes().all(|byte| byte.is_ascii_digit()) {
        version.invalid(format!("resource version is not well formed: {}", go::display(&version)));
    }
    at.extend(metadata::conditions(&conditions, &conditions.path, at.release()));
    if !old["status"]["resourceVersion"].is_null() {
        at.immutable("status.resourceVersion", old);
    }
    let is = |migration: &Value, state| migration.condition(state).is_some_and(|it| it["status"] == "True");
    if is(at, "Succeeded") && is(at, "Failed") {
        conditions.invalid_as(conditions.value, "Both success and failed conditions cannot be true at the same time");
    }
    for (state, name) in [("Succeeded", "Success"), ("Failed", "Failed")] {
        if is(old, state) && !is(at, state) {
            conditions.invalid_as(conditions.value, format!("{name} condition cannot be set to false once it is true"));
        }
    }
}
