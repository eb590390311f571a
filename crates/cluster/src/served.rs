//! From stored bytes to what a client reads. Mostly they are the same bytes, and no tree is built.

use std::sync::Arc;

use bytes::Bytes;
use crdplane_object::release::Change;
use crdplane_object::{ApiError, Value, deadline, json};
use crdplane_store::Object;

use crate::cluster::Cluster;
use crate::convert::convert_unpruned;
use crate::registry::Endpoint;

/// Parses JSON that the server wrote.
pub fn parse(json: &[u8]) -> Result<Value, ApiError> {
    json::parse(json).map_err(ApiError::internal)
}

/// What a webhook made of an object is not kept for reads: each asks again, and so learns when the webhook fails.
fn known(endpoint: &Endpoint, object: &Object) -> Option<Bytes> {
    if object.is_stable_under(endpoint.form()) {
        return Some(object.json());
    }
    let converted = || object.served(endpoint.converted_form()).filter(|_| endpoint.conversion_webhook().is_none());
    object.served(endpoint.form()).or_else(converted)
}

/// In the version that it is stored in.
fn decoded(endpoint: &Endpoint, object: &Object) -> Result<Value, ApiError> {
    let mut value = parse(object.as_json())?;
    if let Some(stored_as) = endpoint.version(value.api_version()) {
        stored_as
            .rules
            .decode(&mut value)
            .map_err(|error| as_corrupt(endpoint, object, ApiError::unclassified(error)))?;
    }
    Ok(value)
}

/// Why a stored object cannot be read, in the words of the endpoint's release.
pub(crate) fn as_corrupt(endpoint: &Endpoint, stored: &Object, error: ApiError) -> ApiError {
    let (resource, key, revision) = (&endpoint.resource, stored.key(), stored.revision());
    if !resource.release.has(Change::CorruptObjects) {
        return error;
    }
    let place = format!("/{}/{}/{}/{}", resource.group, resource.plural, key.namespace, key.name).replace("//", "/");
    ApiError::internal(format!(
        "StorageError: corrupt object, Code: 7, Key: {place}, ResourceVersion: 0, \
         AdditionalErrorMsg: object not decodable revision={revision}: {}",
        error.message
    ))
}

/// [`served`], unless that needs a conversion or fails.
pub(crate) fn served_unconverted(endpoint: &Endpoint, object: &Object) -> Option<Bytes> {
    known(endpoint, object).or_else(|| {
        let value = decoded(endpoint, object).ok()?;
        (value.api_version() == endpoint.resource.api_version).then(|| remember(object, endpoint.form(), &value))
    })
}

/// [`served`] for a watch event, where one conversion serves every watcher.
pub async fn served_in_event(cluster: &Cluster, endpoint: &Endpoint, object: &Arc<Object>) -> Result<Bytes, ApiError> {
    match endpoint.conversion_webhook().and_then(|_| object.served(endpoint.converted_form())) {
        Some(json) => Ok(json),
        None => served(cluster, endpoint, object).await,
    }
}

/// The object as `endpoint` serves it: pruned, defaulted and converted.
pub async fn served(cluster: &Cluster, endpoint: &Endpoint, object: &Arc<Object>) -> Result<Bytes, ApiError> {
    match known(endpoint, object) {
        Some(json) => Ok(json),
        None => {
            Ok(Box::pin(served_all(cluster, endpoint, std::slice::from_ref(object))).await?.pop().unwrap_or_default())
        }
    }
}

/// [`served`] for many objects, with one conversion for all that need it.
pub async fn served_all(
    cluster: &Cluster,
    endpoint: &Endpoint,
    objects: &[Arc<Object>],
) -> Result<Vec<Bytes>, ApiError> {
    let api_version = &*endpoint.resource.api_version;
    let mut forms = Vec::with_capacity(objects.len());
    let (mut foreign_at, mut foreign) = (Vec::new(), Vec::new());
    for (index, object) in objects.iter().enumerate() {
        if let Some(json) = known(endpoint, object) {
            forms.push(json);
            continue;
        }
        deadline::check()?;
        let value = decoded(endpoint, object)?;
        if value.api_version() == api_version {
            forms.push(remember(object, endpoint.form(), &value));
        } else {
            forms.push(Bytes::new());
            foreign_at.push(index);
            foreign.push(value);
        }
    }
    let target = convert_unpruned(cluster, endpoint, &mut foreign, api_version).await?;
    for (index, value) in foreign_at.into_iter().zip(&mut foreign) {
        target
            .rules
            .prune(value)
            .map_err(|error| as_corrupt(endpoint, &objects[index], ApiError::unclassified(error)))?;
        forms[index] = remember(&objects[index], endpoint.converted_form(), value);
    }
    Ok(forms)
}

fn remember(object: &Object, form: u64, served: &Value) -> Bytes {
    let json = json::to_vec(served);
    if json == object.as_json() {
        object.mark_stable_under(form);
        return object.json();
    }
    let json = Bytes::from(json.into_boxed_slice());
    object.cache_served(form, json.clone());
    json
}
