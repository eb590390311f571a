//! Upstream is moving its rules from code to markers on its types. Those find the same faults, in plainer words.

use crdplane_object::{FieldError, FieldErrorKind, Value};

use crate::check::without_indices;

/// The fields of a kind that are declared required or immutable, without their indices.
fn declared_fields(kind: &str) -> &'static [&'static str] {
    match kind {
        "ClusterRole" | "Role" => &["rules.verbs"],
        "EndpointSlice" => &["addressType", "endpoints.addresses"],
        "HorizontalPodAutoscaler" => &["spec.maxReplicas"],
        "IPAddress" => &["spec.parentRef"],
        "PriorityLevelConfiguration" => &["spec.exempt", "spec.limited", "spec.limited.limitResponse.queuing"],
        "ResourceClaim" | "VolumeAttachment" => &["spec", "status.allocation"],
        "RuntimeClass" => &["handler"],
        "StorageClass" => &["parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"],
        "ValidatingAdmissionPolicyBinding" => &["spec.validationActions"],
        _ => &[],
    }
}

pub fn reword(kind: &str, error: &mut FieldError) {
    let field = without_indices(&error.field);
    if !declared_fields(kind).contains(&field.as_str()) {
        return;
    }
    if error.kind == FieldErrorKind::Required
        || kind == "PriorityLevelConfiguration" && error.kind == FieldErrorKind::Forbidden
    {
        error.detail.clear();
    } else if error.detail == "field is immutable" {
        let detail = if field == "status.allocation" { "field cannot be modified once set" } else { &error.detail };
        *error = FieldError::invalid(&error.field, Value::Null, detail);
    }
}
