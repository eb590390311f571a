//! Placing a Pod on a node.

use crdplane_object::release::Change;
use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, FieldError, Gate, Path, Qualified, Release, Value, go, metadata, names, value};
use crdplane_store::Key;

use super::{check_name, success};
use crate::call::Call;
use crate::failure::store_failure;
use crate::resources::PODS;

/// Returns the Status to answer with.
pub async fn bind(call: &Call<'_>, binding: &Value) -> Result<Value, ApiError> {
    check_name(call, binding, "Binding")?;
    let release = call.cluster.release();
    check(binding, release)?;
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
        for (key, text) in binding.labels().entries().filter(|_| release.has(Gate::PodTopologyLabelsAdmission)) {
            pod.metadata_mut().entry("labels").set(key, text);
        }
        if release.has(Gate::ClearingNominatedNodeNameAfterBinding) {
            pod.entry("status").remove("nominatedNodeName");
        }
        if call.dry_run || call.cluster.rewrite(&stored, &pod).await?.is_some() {
            return Ok(success());
        }
    }
}

fn check(binding: &Value, release: Release) -> Result<(), ApiError> {
    let target = &binding["target"];
    let is_node = matches!(target.kind(), "" | "Node");
    let kind = (!is_node).then(|| FieldError::not_supported("target.kind", target.kind(), &["Node", "<empty>"]));
    let mut errors: Vec<_> =
        kind.into_iter().chain(target["name"].is_null().then(|| FieldError::required("target.name", ""))).collect();
    if is_node && !target["name"].is_null() && release.has(Change::BindingTargetChecked) {
        names::report(&mut errors, &Path::new("target.name"), target["name"].text(), names::dns_subdomain);
    }
    if release.has(Change::BindingMetadataChecked) {
        errors.extend(metadata::annotations(binding.annotations(), &Path::new("metadata.annotations"), release));
        errors.extend(metadata::labels(binding.labels(), &Path::new("metadata.labels"), release));
    }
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
