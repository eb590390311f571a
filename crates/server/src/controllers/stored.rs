//! What controllers do to stored objects of any type. Each goes through the version that the object is stored in,
//! so a conversion webhook that is down does not stand in the way.

use std::sync::{Arc, LazyLock};

use crdplane_object::{ApiError, Value, json, value};
use crdplane_resource::deletion::{DeleteOptions, Propagation};
use crdplane_store::Object;
use futures_util::{StreamExt, stream};

use crate::access::{MASTERS, User};
use crate::notes::Notes;
use crate::objects::{Call, Edit, PatchType};
use crate::plane::Plane;
use crate::registry::Endpoint;

/// Deletions that run at once share a sync of the disk.
const DELETIONS_AT_ONCE: usize = 64;

/// Admission reviews what these do, as it does in a cluster.
pub static COLLECTOR: LazyLock<User> = LazyLock::new(|| User::controller("generic-garbage-collector"));
pub static NAMESPACE_CONTROLLER: LazyLock<User> = LazyLock::new(|| User::controller("namespace-controller"));
pub static CONTROLLER_MANAGER: LazyLock<User> =
    LazyLock::new(|| User::authenticated("system:kube-controller-manager".into(), vec![MASTERS.into()]));

fn endpoint_of(plane: &Plane, object: &Object) -> Result<Arc<Endpoint>, ApiError> {
    let stored_as = json::members(object.as_json()).find(|member| member.key == b"apiVersion");
    let stored_as = stored_as.and_then(|member| json::parse(member.value).ok()).unwrap_or_default();
    let resource = &object.key().resource;
    let endpoint = plane.registry.find_stored(resource, stored_as.as_str());
    endpoint.ok_or_else(|| ApiError::unavailable(format!("no CRD serves the stored objects of {resource}")))
}

fn unless_gone<T>(outcome: Result<T, ApiError>) -> Result<(), ApiError> {
    outcome.map(drop).or_else(|error| if error.is_not_found() { Ok(()) } else { Err(error) })
}

/// Deletes `object` if it is still as it was read.
pub async fn delete(
    plane: &Arc<Plane>,
    user: &User,
    object: &Object,
    propagation: Option<Propagation>,
) -> Result<(), ApiError> {
    delete_with(plane, user, object, DeleteOptions { propagation, ..DeleteOptions::default() }).await
}

/// [`delete`], with other options than a propagation policy.
pub async fn delete_with(
    plane: &Arc<Plane>,
    user: &User,
    object: &Object,
    options: DeleteOptions,
) -> Result<(), ApiError> {
    let (key, endpoint, notes) = (object.key(), endpoint_of(plane, object)?, Notes::default());
    let options = DeleteOptions {
        uid: Some(object.meta().uid.into()),
        resource_version: Some(object.revision().to_string().into()),
        ..options
    };
    let mut shown = value!({"preconditions": {"uid": object.meta().uid}});
    shown.set_or_remove("propagationPolicy", options.propagation.map(|propagation| format!("{propagation:?}")));
    let call = Call { user, options: &shown, ..Call::internal(plane, &endpoint, &key.namespace, &key.name, &notes) };
    unless_gone(call.delete(&options).await)
}

/// Deletes those of `objects` that wait for no finalizer yet. It tries them all, and returns the first failure.
pub async fn delete_all(
    plane: &Arc<Plane>,
    user: &User,
    objects: impl Iterator<Item = Arc<Object>>,
    propagation: Option<Propagation>,
) -> Result<(), ApiError> {
    let live: Vec<_> =
        objects.filter(|object| !object.meta().deleting || object.meta().finalizers.is_empty()).collect();
    let deletions = stream::iter(0..live.len()).map(|index| delete(plane, user, &live[index], propagation));
    deletions.buffer_unordered(DELETIONS_AT_ONCE).fold(Ok(()), async |first, next| first.and(next)).await
}

/// Merges `patch` into `object`, through `subresource`, if it is still as it was read.
pub async fn patch(
    plane: &Arc<Plane>,
    user: &User,
    object: &Object,
    subresource: &str,
    mut patch: Value,
) -> Result<(), ApiError> {
    let (key, endpoint, notes) = (object.key(), endpoint_of(plane, object)?, Notes::default());
    patch.metadata_mut().set("resourceVersion", object.revision().to_string());
    let call = Call { user, subresource, ..Call::internal(plane, &endpoint, &key.namespace, &key.name, &notes) };
    unless_gone(call.update(Edit::Patch(PatchType::Merge, &json::to_vec(&patch))).await)
}

pub async fn remove_finalizer(
    plane: &Arc<Plane>,
    user: &User,
    object: &Object,
    finalizer: &str,
) -> Result<(), ApiError> {
    let others: Value = object.meta().finalizers.iter().filter(|name| *name != finalizer).collect();
    patch(plane, user, object, "", value!({"metadata": {"finalizers": others}})).await
}
