//! A claim gets an administrator's access to devices only in a namespace that is labelled for it.

use crdplane_object::{ApiError, FieldError, Value};
use crdplane_store::Key;

use crate::call::Call;
use crate::hook::Hook;
use crate::resources::NAMESPACES;

const LABEL: &str = "resource.kubernetes.io/admin-access";

pub struct AdminAccess;

impl Hook for AdminAccess {
    fn resources(&self) -> &'static [&'static str] {
        &["resourceclaims.resource.k8s.io", "resourceclaimtemplates.resource.k8s.io"]
    }

    fn before_validation(&self, call: &Call<'_>, claim: &mut Value, old: Option<&Value>) -> Result<(), ApiError> {
        let path = match old {
            None => requested(claim).map(|index| format!("spec.devices.requests[{index}].adminAccess")),
            Some(old) if call.subresource.is_empty() || granted(old).is_some() => None,
            Some(_) => granted(claim).map(|index| format!("status.allocation.devices.results[{index}].adminAccess")),
        };
        let Some(path) = path else { return Ok(()) };
        let namespace = call.cluster.store.cached(&Key::new(NAMESPACES, "", call.namespace));
        if namespace.is_some_and(|namespace| namespace.meta().labels.get(LABEL) == Some("true")) {
            return Ok(());
        }
        let why = format!("admin access to devices requires the `{LABEL}: true` label on the containing namespace");
        // The answer names the claim's other faults too.
        let rules = &call.resource().rules;
        old.inspect(|_| rules.prepare(claim, old, call.part(), call.cluster.clock.now()));
        let mut errors = vec![FieldError::forbidden(path, why)];
        errors.extend(rules.validate(claim, old, call.part()));
        Err(ApiError::invalid(call.resource().qualified_kind(), call.name, errors))
    }
}

fn requested(claim: &Value) -> Option<usize> {
    let spec = claim["spec"].get("spec").unwrap_or(&claim["spec"]);
    spec["devices"]["requests"].items().iter().position(|request| request["exactly"]["adminAccess"].is_true())
}

fn granted(claim: &Value) -> Option<usize> {
    claim["status"]["allocation"]["devices"]["results"]
        .items()
        .iter()
        .position(|result| result["adminAccess"].is_true())
}
