//! The manifests of `--apply`.

use std::path::PathBuf;

use crdplane_cluster::access::SYSTEM;
use crdplane_cluster::{Call, Edit, Notes, Origin, Pipeline};
use crdplane_object::{ApiError, Value, json, manifests};
use crdplane_resource::FieldValidation;

use crate::error::Error;

const MANAGER: &str = "crdplane";

pub async fn apply_all(pipeline: &Pipeline, paths: &[PathBuf]) -> Result<(), Error> {
    let mut manifests = manifests::load(paths)?;
    manifests::sort_for_applying(&mut manifests);
    for manifest in manifests {
        let place = format!("{}:{}", manifest.path.display(), manifest.line);
        match apply(pipeline, &manifest.value).await {
            Ok(warnings) => warnings.iter().for_each(|warning| tracing::warn!(%place, warning)),
            Err(source) => return Err(Error::Manifest { place, source }),
        }
    }
    Ok(())
}

/// Applies a manifest as `kubectl apply --server-side --force-conflicts` would, and returns the warnings.
pub async fn apply(pipeline: &Pipeline, manifest: &Value) -> Result<Vec<String>, ApiError> {
    let (cluster, api_version, kind, notes) =
        (pipeline.cluster(), manifest.api_version(), manifest.kind(), Notes::default());
    let endpoint = cluster.registry.find_kind(api_version, kind).ok_or_else(|| {
        ApiError::bad_request(format!(
            "no matches for kind {kind:?} in version {api_version:?}; is its CRD among the manifests?"
        ))
    })?;
    let namespace = match manifest.namespace() {
        _ if !endpoint.resource.namespaced => "",
        "" => "default",
        named => named,
    };
    if manifest.name().is_empty() {
        return Err(ApiError::bad_request("metadata.name is required"));
    }
    let call = Call {
        namespace,
        name: manifest.name(),
        manager: MANAGER,
        field_validation: FieldValidation::Strict,
        ..Call::new(cluster, &endpoint, &SYSTEM, &notes, Origin::Manifest)
    };
    pipeline.update(&call, Edit::Apply { body: &json::to_vec(manifest), force: true }).await.map_err(|mut error| {
        if manifests::may_be_secret(manifest) {
            error.message = manifests::without_values(&error.message);
        }
        error
    })?;
    Ok(notes.take_warnings())
}
