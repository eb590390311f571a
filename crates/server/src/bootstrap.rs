//! What is in the store before the first request: the system's namespaces and roles, and the manifests of `--apply`.

use std::sync::Arc;

use crdplane_object::{ApiError, Value, json, manifests, value};
use crdplane_resource::FieldValidation;
use futures_util::future::try_join_all;

use crate::Error;
use crate::access::rbac;
use crate::controllers::{role_aggregation, system_objects};
use crate::notes::Notes;
use crate::objects::{Call, Edit};
use crate::plane::Plane;
use crate::registry::Endpoint;

const SYSTEM_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];
const MANIFEST_MANAGER: &str = "crdplane";

pub async fn run(plane: &Arc<Plane>) -> Result<(), Error> {
    let namespace = |name| value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
    let namespaces = try_join_all(SYSTEM_NAMESPACES.map(|name| ensure(plane, namespace(name))));
    tokio::try_join!(
        namespaces,
        rbac::defaults::restore(plane),
        system_objects::start(plane),
        crate::aggregation::publish_identity(plane)
    )?;
    // Any sooner, it would see half of the default roles, and take rules from those that aggregate them.
    role_aggregation::start(plane);

    let mut manifests = manifests::load(&plane.config.apply)?;
    manifests::sort_for_applying(&mut manifests);
    for manifest in manifests {
        let place = format!("{}:{}", manifest.path.display(), manifest.line);
        match apply(plane, &manifest.value).await {
            Ok(warnings) => warnings.iter().for_each(|warning| tracing::warn!(%place, warning)),
            Err(source) => return Err(Error::Manifest { place, source }),
        }
    }
    Ok(())
}

fn endpoint_for(plane: &Plane, object: &Value) -> Result<Arc<Endpoint>, ApiError> {
    let (api_version, kind) = (object.api_version(), object.kind());
    plane.registry.find_kind(api_version, kind).ok_or_else(|| {
        ApiError::bad_request(format!(
            "no matches for kind {kind:?} in version {api_version:?}; is its CRD among the manifests?"
        ))
    })
}

/// Creates one of the server's own objects, unless it exists.
pub async fn ensure(plane: &Arc<Plane>, mut object: Value) -> Result<(), ApiError> {
    let (endpoint, notes, metadata) = (endpoint_for(plane, &object)?, Notes::default(), object.metadata().clone());
    let call = Call::internal(plane, &endpoint, metadata["namespace"].text(), metadata["name"].text(), &notes);
    if call.find().await?.is_some() {
        return Ok(());
    }
    endpoint.resource.rules.decode(&mut object).map_err(ApiError::internal)?;
    match call.create(object).await {
        Err(error) if error.reason != "AlreadyExists" => Err(error),
        _ => Ok(()),
    }
}

/// Applies a manifest as `kubectl apply --server-side --force-conflicts` would, and returns the warnings.
pub async fn apply(plane: &Arc<Plane>, manifest: &Value) -> Result<Vec<String>, ApiError> {
    let (endpoint, notes) = (endpoint_for(plane, manifest)?, Notes::default());
    let namespace = match manifest.namespace() {
        _ if !endpoint.resource.namespaced => "",
        "" => "default",
        named => named,
    };
    if manifest.name().is_empty() {
        return Err(ApiError::bad_request("metadata.name is required"));
    }
    let call = Call {
        manager: MANIFEST_MANAGER,
        field_validation: FieldValidation::Strict,
        internal: false,
        is_apply: false,
        ..Call::internal(plane, &endpoint, namespace, manifest.name(), &notes)
    };
    call.update(Edit::Apply { body: &json::to_vec(manifest), force: true }).await?;
    Ok(notes.take_warnings())
}
