//! Nothing is created in a namespace, or under a CRD, that is missing or going.

use crdplane_cluster::resources::{DEFINITIONS, NAMESPACES};
use crdplane_cluster::{Call, Operation, store_failure};
use crdplane_object::{ApiError, Qualified};
use crdplane_store::{Guard, Key};

use crate::choice::{AdmissionPlugins, Plugin};

const IMMORTAL_NAMESPACES: [&str; 3] = ["default", "kube-system", "kube-public"];

fn namespace_key(call: &Call<'_>, enabled: AdmissionPlugins) -> Option<Key> {
    let is_guarded = call.resource().namespaced && enabled.has(Plugin::NamespaceLifecycle);
    is_guarded.then(|| Key::new(NAMESPACES, "", call.namespace))
}

/// Refuses early what [`guards`] would refuse at the commit.
pub async fn check(call: &Call<'_>, enabled: AdmissionPlugins, operation: Operation) -> Result<(), ApiError> {
    let resource = call.resource();
    if operation == Operation::Delete
        && resource.is_namespace()
        && IMMORTAL_NAMESPACES.contains(&call.name)
        && enabled.has(Plugin::NamespaceLifecycle)
    {
        return Err(ApiError::forbidden(resource.qualified(), call.name, "this namespace may not be deleted"));
    }
    // A review is answered for any namespace, or it would tell which ones exist.
    if operation != Operation::Create || resource.kind == "LocalSubjectAccessReview" && !resource.custom {
        return Ok(());
    }
    if call.endpoint.is_terminating() {
        return Err(definition_is_terminating(call));
    }
    let Some(key) = namespace_key(call, enabled) else { return Ok(()) };
    let store = &call.cluster.store;
    let mut namespace = store.cached(&key).filter(|namespace| !namespace.meta().deleting);
    if namespace.is_none() {
        // Another replica may just have made it.
        namespace = store.get(&key).await.map_err(store_failure)?;
    }
    match namespace {
        Some(namespace) if !namespace.meta().deleting => Ok(()),
        found => Err(refusal(call, &key, found.is_some())),
    }
}

/// What must still hold at the moment when a new object is committed.
pub fn guards(call: &Call<'_>, enabled: AdmissionPlugins) -> impl Iterator<Item = Guard> {
    let definition = call.endpoint.custom.as_ref().map(|custom| Key::new(DEFINITIONS, "", &*custom.definition.name));
    definition.into_iter().chain(namespace_key(call, enabled)).map(Guard::Live)
}

/// The error for a guard that failed.
pub fn refusal(call: &Call<'_>, key: &Key, exists: bool) -> ApiError {
    let namespace = &key.name;
    if key.resource == DEFINITIONS {
        definition_is_terminating(call)
    } else if exists {
        let why = format!("unable to create new content in namespace {namespace} because it is being terminated");
        let cause = format!("namespace {namespace} is being terminated");
        ApiError::forbidden(call.resource().qualified(), call.name, why).with_cause(
            "NamespaceTerminating",
            cause,
            "metadata.namespace",
        )
    } else {
        ApiError::not_found(Qualified::new("", NAMESPACES), namespace)
    }
}

fn definition_is_terminating(call: &Call<'_>) -> ApiError {
    let why = "create not allowed while custom resource definition is terminating";
    ApiError::forbidden(call.resource().qualified(), call.name, why)
}
