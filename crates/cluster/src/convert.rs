//! From one version of a type to another.

mod webhook;

use crdplane_object::{ApiError, Value};
use crdplane_resource::Resource;

use crate::cluster::Cluster;
use crate::registry::Endpoint;

/// Converts `objects`, none of which is in `api_version`, and prunes them to that version's schema.
pub async fn convert(
    cluster: &Cluster,
    endpoint: &Endpoint,
    objects: &mut [Value],
    api_version: &str,
) -> Result<(), ApiError> {
    let target = convert_unpruned(cluster, endpoint, objects, api_version).await?;
    objects.iter_mut().try_for_each(|object| target.rules.prune(object).map_err(ApiError::unclassified))
}

/// Converts `objects`, and returns the version that they are now in.
pub async fn convert_unpruned<'e>(
    cluster: &Cluster,
    endpoint: &'e Endpoint,
    objects: &mut [Value],
    api_version: &str,
) -> Result<&'e Resource, ApiError> {
    let version = |direction: &str, name: &str| {
        let unknown =
            || ApiError::unclassified(format!("request to convert CR {direction} an invalid group/version: {name}"));
        endpoint.version(name).ok_or_else(unknown)
    };
    let target = version("to", api_version)?;
    for object in objects.iter_mut() {
        version("from", object.api_version())?.rules.convert_to_storage(object);
    }
    if let Some((client_config, review_versions)) = endpoint.conversion_webhook() {
        webhook::convert(cluster, client_config, review_versions, objects, api_version).await?;
    }
    for object in objects {
        target.rules.convert_from_storage(object);
        object.set("apiVersion", api_version);
    }
    Ok(target)
}
