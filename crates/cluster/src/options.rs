//! The options that come with a write, whether in a request or inside another object.

use crdplane_object::{ApiError, FieldError, FieldErrors, Qualified, Value};
use crdplane_resource::deletion::{DeleteOptions, Propagation};

/// Refuses options of this `kind` if they have errors.
pub fn verdict(kind: &str, errors: FieldErrors) -> Result<(), ApiError> {
    if errors.is_empty() { Ok(()) } else { Err(ApiError::invalid(Qualified::new("meta.k8s.io", kind), "", errors)) }
}

pub fn check_dry_run(options: &Value) -> Option<FieldError> {
    let asked = &options["dryRun"];
    asked.strings().any(|stage| stage != "All").then(|| FieldError::not_supported("dryRun", asked, &["All"]))
}

/// Checks DeleteOptions, and reads what a deletion needs from them.
pub fn read_delete(options: &Value) -> Result<DeleteOptions, ApiError> {
    let mut errors = FieldErrors::new();
    let (policy, orphan) = (options["propagationPolicy"].as_str(), options["orphanDependents"].as_bool());
    if policy.is_some() && orphan.is_some() {
        let detail = "orphanDependents and deletionPropagation cannot be both set";
        errors.push(FieldError::invalid("propagationPolicy", policy, detail));
    }
    let propagation = match (policy, orphan) {
        (Some("Foreground"), _) => Some(Propagation::Foreground),
        (Some("Background"), _) | (None, Some(false)) => Some(Propagation::Background),
        (Some("Orphan"), _) | (None, Some(true)) => Some(Propagation::Orphan),
        (None, None) => None,
        (Some(other), _) => {
            errors.push(FieldError::not_supported(
                "propagationPolicy",
                other,
                &["Foreground", "Background", "Orphan", "nil"],
            ));
            None
        }
    };
    errors.extend(check_dry_run(options));
    verdict("DeleteOptions", errors)?;
    let precondition = |name: &str| options["preconditions"][name].as_str().map(Into::into);
    Ok(DeleteOptions {
        propagation,
        grace_period_seconds: options["gracePeriodSeconds"].as_i64(),
        uid: precondition("uid"),
        resource_version: precondition("resourceVersion"),
    })
}
