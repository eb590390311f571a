//! The manifests of `--apply`.

use std::collections::HashMap;

use crdplane_cluster::access::SYSTEM;
use crdplane_cluster::{Call, Edit, Notes, Origin, Pipeline, Written};
use crdplane_controllers::cert_manager;
use crdplane_object::manifests::{self, Manifest};
use crdplane_object::{ApiError, Str, Value, json};
use crdplane_repository::Loaded;
use crdplane_resource::FieldValidation;

use crate::config::Config;
use crate::error::Error;

const MANAGER: &str = "crdplane";

pub async fn apply_all(pipeline: &Pipeline, config: &Config) -> Result<(), Error> {
    let Loaded { mut manifests, warnings } = crdplane_repository::load(&config.apply)?;
    warnings.iter().for_each(|warning| tracing::warn!(warning));
    let misses_cert_manager =
        config.simulate_workloads && cert_manager::is_missed_by(manifests.iter().map(|it| &it.value));
    if misses_cert_manager || config.pods.simulates_cert_manager {
        simulate_cert_manager(pipeline).await?;
    }
    manifests::sort_for_applying(&mut manifests);
    let (mut new_uids, mut owned) = (HashMap::new(), Vec::new());
    for mut manifest in manifests {
        let old_uid = Str::from(manifest.value.uid());
        let owners = forget_cluster(&mut manifest.value);
        let uid = apply_from_file(pipeline, &manifest, !old_uid.is_empty()).await?;
        new_uids.extend(uid.map(|uid| (old_uid, uid)));
        owned.extend(owners.map(|owners| (manifest, owners)));
    }
    // Owners have new uids here. A reference to one that did not come along would have the object collected.
    for (mut manifest, mut owners) in owned {
        owners.make_list().retain_mut(|it| new_uids.get(it["uid"].text()).map(|uid| it.set("uid", uid)).is_some());
        manifest.value.metadata_mut().set("ownerReferences", owners);
        apply_from_file(pipeline, &manifest, false).await?;
    }
    Ok(())
}

/// Unless the cluster has one from an earlier start.
async fn simulate_cert_manager(pipeline: &Pipeline) -> Result<(), ApiError> {
    if pipeline.cluster().registry.find_kind("cert-manager.io/v1", "Certificate").is_none() {
        tracing::info!("cert-manager is simulated");
        for definition in cert_manager::definitions() {
            write(pipeline, &definition).await?;
        }
    }
    Ok(())
}

/// Takes from the output of `kubectl get` what holds only in the cluster that it came from. Returns its owners.
fn forget_cluster(object: &mut Value) -> Option<Value> {
    let metadata = object.get_mut("metadata")?;
    let is_copy = metadata.remove("uid").is_some();
    for key in ["resourceVersion", "managedFields", "selfLink", "deletionTimestamp", "deletionGracePeriodSeconds"] {
        metadata.remove(key);
    }
    let owners = is_copy.then(|| metadata.remove("ownerReferences")).flatten();
    if is_copy && (object.api_version(), object.kind()) == ("v1", "Service") && object["spec"]["clusterIP"] != "None" {
        object.entry("spec").make_map().retain(|key, _| !matches!(key, "clusterIP" | "clusterIPs"));
    }
    owners
}

async fn apply_from_file(pipeline: &Pipeline, manifest: &Manifest, wants_uid: bool) -> Result<Option<Str>, Error> {
    let place = format!("{}:{}", manifest.path.display(), manifest.line);
    let outcome = write(pipeline, &manifest.value).await;
    let (written, warnings) = outcome.map_err(|source| Error::Manifest { place: place.clone(), source })?;
    warnings.iter().for_each(|warning| tracing::warn!(%place, warning));
    Ok(wants_uid.then(|| json::parse(&written.json).unwrap_or_default().uid().into()))
}

/// Applies a manifest as `kubectl apply --server-side --force-conflicts` would, and returns the warnings.
pub async fn apply(pipeline: &Pipeline, manifest: &Value) -> Result<Vec<String>, ApiError> {
    write(pipeline, manifest).await.map(|(_, warnings)| warnings)
}

async fn write(pipeline: &Pipeline, manifest: &Value) -> Result<(Written, Vec<String>), ApiError> {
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
    let body = &json::to_vec(manifest);
    let written = pipeline.update(&call, Edit::Apply { body, force: true }).await.map_err(|mut error| {
        if manifests::may_be_secret(manifest) {
            error.message = manifests::without_values(&error.message);
        }
        error
    })?;
    Ok((written, notes.take_warnings()))
}
