//! Label selectors, conditions and managers' names.

use std::collections::HashSet;

use crate::names::{self, report};
use crate::release::Change;
use crate::{FieldError, FieldErrors, Path, Release, Value, go};

const MANAGER_LIMIT: usize = 128;
const REASON_LIMIT: usize = 1 << 10;
const MESSAGE_LIMIT: usize = 32 << 10;

pub fn field_manager(manager: &str, path: &Path<'_>) -> FieldErrors {
    let mut errors = FieldErrors::new();
    if manager.len() > MANAGER_LIMIT {
        errors.push(FieldError::too_long(path, MANAGER_LIMIT));
    }
    let is_unprintable = |c: char| if c.is_ascii() { c.is_ascii_control() } else { !go::is_printable(c) };
    // Each error quotes the whole name, so an over-long one must not give one for each character.
    for (position, c) in manager.char_indices().filter(|(_, c)| is_unprintable(*c)).take(MANAGER_LIMIT) {
        let detail = format!("invalid character U+{:04X} (at position {position})", u32::from(c));
        errors.push(FieldError::invalid(path, manager, detail));
    }
    errors
}

/// Checks `matchLabels` and `matchExpressions`. An absent selector is fine.
pub fn label_selector(selector: &Value, path: &Path<'_>, release: Release) -> FieldErrors {
    let mut errors = super::labels(&selector["matchLabels"], &path.field("matchLabels"), release);
    for (index, requirement) in selector["matchExpressions"].items().iter().enumerate() {
        errors.extend(selector_requirement(requirement, &path.field("matchExpressions").index(index), release));
    }
    errors
}

/// Checks one entry of `matchExpressions`.
pub fn selector_requirement(requirement: &Value, path: &Path<'_>, release: Release) -> FieldErrors {
    let (values, values_path) = (requirement["values"].items(), path.field("values"));
    let mut errors = FieldErrors::from_iter(match (requirement["operator"].text(), values.is_empty()) {
        ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true) => None,
        ("In" | "NotIn", true) => {
            Some(FieldError::required(values_path, "must be specified when `operator` is 'In' or 'NotIn'"))
        }
        ("Exists" | "DoesNotExist", false) => {
            let detail = "may not be specified when `operator` is 'Exists' or 'DoesNotExist'";
            Some(FieldError::forbidden(values_path, detail))
        }
        (other, _) => Some(FieldError::invalid(path.field("operator"), other, "not a valid selector operator")),
    });
    report(&mut errors, &path.field("key"), requirement["key"].text(), |text| names::qualified_name(text, release));
    for (index, value) in values.iter().enumerate() {
        report(&mut errors, &values_path.index(index), value.text(), |text| names::label_value(text, release));
    }
    errors
}

/// Checks a list of standard conditions.
pub fn conditions(conditions: &Value, path: &Path<'_>, release: Release) -> FieldErrors {
    const STATUSES: [&str; 3] = ["False", "True", "Unknown"];
    let mut errors = FieldErrors::new();
    let (mut seen, requires) = (HashSet::new(), release.has(Change::MetadataRequired));
    for (index, condition) in conditions.items().iter().enumerate() {
        let path = path.index(index);
        let [name, status, reason] = ["type", "status", "reason"].map(|field| condition[field].text());
        if !seen.insert(name) {
            errors.push(FieldError::duplicate(if requires { path } else { path.field("type") }, name));
        }
        if requires && name.is_empty() {
            errors.push(FieldError::required(path.field("type"), "is required"));
        } else {
            report(&mut errors, &path.field("type"), name, |text| names::qualified_name(text, release));
        }
        if requires && status.is_empty() {
            errors.push(FieldError::required(path.field("status"), ""));
        } else if !STATUSES.contains(&status) {
            errors.push(FieldError::not_supported(path.field("status"), status, &STATUSES));
        }
        if let Some(negative @ ..0) = condition["observedGeneration"].as_i64() {
            let detail = "must be greater than or equal to zero";
            errors.push(FieldError::invalid(path.field("observedGeneration"), negative, detail));
        }
        if condition["lastTransitionTime"].is_null() {
            errors.push(FieldError::required(path.field("lastTransitionTime"), ""));
        }
        if reason.is_empty() {
            errors.push(FieldError::required(path.field("reason"), ""));
        } else {
            report(&mut errors, &path.field("reason"), reason, condition_reason);
        }
        for (field, limit) in [("reason", REASON_LIMIT), ("message", MESSAGE_LIMIT)] {
            if condition[field].text().len() > limit {
                errors.push(FieldError::too_long(path.field(field), limit));
            }
        }
    }
    errors
}

fn condition_reason(reason: &str) -> names::Faults {
    if reason.starts_with(|c: char| c.is_ascii_alphabetic())
        && !reason.ends_with([',', ':'])
        && reason.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_,:".contains(&byte))
    {
        return names::Faults::new();
    }
    let rule = "a condition reason must start with alphabetic character, optionally followed by a string of \
                alphanumeric characters or '_,:', and must end with an alphanumeric character or '_'";
    let examples = ["my_name", "MY_NAME", "MyName", "ReasonA,ReasonB", "ReasonA:ReasonB"];
    vec![names::mismatch(rule, "[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?", &examples)]
}
