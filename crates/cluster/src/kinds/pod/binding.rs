//! Placing a Pod on a node.

use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, FieldError, Qualified, Value, go, value};
use crdplane_store::Key;

use super::{check_name, success};
use crate::call::Call;
use crate::failure::store_failure;
use crate::resources::PODS;

/// Returns the Status to answer with.
pub async fn bind(call: &Call<'_>, binding: &Value) -> Result<Value, ApiError> {
    check_name(call, binding, "Binding")?;
    check_target(&binding["target"])?;
    let (name, pods) = (binding.name(), Qualified::new("", PODS));
    loop {
        let found = call.cluster.store.get(&Key::new(PODS, call.namespace, name)).await.map_err(store_failure)?;
        let stored = found.ok_or_else(|| ApiError::not_found(pods, name))?;
        let mut pod = stored.value();
        for (what, key) in [("UID", "uid"), ("ResourceVersion", "resourceVersion")] {
            let (wanted, found) = (binding.metadata()[key].text(), pod.metadata()[key].text());
            if !wanted.is_empty() && wanted != found {
                let why = format!(
                    "StorageError: invalid object, Code: 4, Key: /registry/{}, ResourceVersion: 0, AdditionalErrorMsg: \
                     Precondition failed: {what} in precondition: {wanted}, {what} in object meta: {found}",
                    stored.key()
                );
                return Err(ApiError::conflict(pods, name, why));
            }
        }
        if let Some(obstacle) = obstacle(&pod) {
            return Err(ApiError::conflict(
                Qualified::new("", "pods/binding"),
                name,
                format_args!("pod {name} {obstacle}"),
            ));
        }
        place(&mut pod, binding["target"]["name"].text(), call.cluster.clock.now());
        binding.annotations().entries().for_each(|(key, text)| pod.metadata_mut().entry("annotations").set(key, text));
        if call.dry_run || call.cluster.rewrite(&stored, &pod).await?.is_some() {
            return Ok(success());
        }
    }
}

fn check_target(target: &Value) -> Result<(), ApiError> {
    let is_node = matches!(target.kind(), "" | "Node");
    let kind = (!is_node).then(|| FieldError::not_supported("target.kind", target.kind(), &["Node", "<empty>"]));
    let errors: Vec<_> =
        kind.into_iter().chain(target["name"].is_null().then(|| FieldError::required("target.name", ""))).collect();
    if errors.is_empty() { Ok(()) } else { Err(ApiError::unclassified(go::aggregate(errors))) }
}

/// Why the Pod cannot be placed.
pub fn obstacle(pod: &Value) -> Option<String> {
    match pod["spec"]["nodeName"].as_str() {
        _ if pod.is_deleting() => Some("is being deleted, cannot be assigned to a host".into()),
        Some(node) => Some(format!("is already assigned to node {}", go::quote(node))),
        None => pod["spec"].get("schedulingGates").map(|_| "has non-empty .spec.schedulingGates".into()),
    }
}

pub fn place(pod: &mut Value, node: &str, now: Timestamp) {
    pod.entry("spec").set("nodeName", node);
    pod.entry("status").set_condition(value!({"type": "PodScheduled", "status": "True", "lastProbeTime": null}), now);
}
