//! The Scale that stands for an object on its `/scale` subresource.

use crdplane_object::release::Change;
use crdplane_object::{ApiError, FieldError, Map, Path, Qualified, Release, Str, Value, go, metadata, names, value};

use crate::{Resource, ScalePaths};

/// Stands in for replicas that the object does not set, so that a patch which leaves them so can be told.
pub const UNSET_REPLICAS: i64 = i32::MIN as i64;

fn validate(scale: &Value, release: Release) -> Result<(), ApiError> {
    let (own, path) = (scale.metadata(), Path::new("metadata"));
    let mut errors = if release.has(Change::ScaleMetadataUnchecked) {
        metadata::managed_fields(&own["managedFields"], &path.field("managedFields"), release)
    } else {
        metadata::validate(own, true, names::NameRule::Subdomain, &path, release)
    };
    if replicas(scale) < 0 {
        errors.push(FieldError::invalid("spec.replicas", replicas(scale), "must be greater than or equal to 0"));
    }
    if errors.is_empty() {
        Ok(())
    } else {
        Err(ApiError::invalid(Qualified::new("autoscaling", "Scale"), scale.name(), errors))
    }
}

fn replicas(scale: &Value) -> i64 {
    scale["spec"]["replicas"].as_i64().unwrap_or(0)
}

fn dotted(path: &[Str]) -> String {
    path.iter().flat_map(|key| [".", key]).collect()
}

fn count_at(object: &Value, path: &[Str]) -> Result<Option<i64>, ApiError> {
    match object.at(path) {
        None => Ok(None),
        // A Scale holds 32 bits, and Kubernetes drops the rest.
        Some(Value::Int(count)) => Ok(Some((*count as i32).into())),
        Some(other) => Err(ApiError::unclassified(format!(
            "{} accessor error: {} is of the type {}, expected int64",
            dotted(path),
            go::display(other),
            go::type_name(other)
        ))),
    }
}

impl ScalePaths {
    /// `.spec.replicas`, as a CRD writes it.
    pub fn spec_path(&self) -> String {
        dotted(&self.spec_replicas)
    }

    /// The object's Scale, with `if_unset` where the object has no replicas. Without that, it is an error.
    pub fn read(&self, resource: &Resource, object: &Value, if_unset: Option<i64>) -> Result<Value, ApiError> {
        let wanted = count_at(object, &self.spec_replicas)?.or(if_unset).ok_or_else(|| {
            ApiError::internal(format!("the spec replicas field {} does not exist", go::quote(&self.spec_path())))
        })?;
        let identity = ["creationTimestamp", "name", "namespace", "resourceVersion", "uid"];
        let mut scale = value!({
            "apiVersion": "autoscaling/v1",
            "kind": "Scale",
            "metadata": object.metadata().entries().filter(|(key, _)| identity.contains(key)).collect::<Map>(),
            "spec": {},
            "status": {"replicas": count_at(object, &self.status_replicas)?.unwrap_or(0)},
        });
        scale.entry("spec").set_or_remove("replicas", Some(wanted).filter(|&count| count != 0));
        let selector = resource.rules.scale_selector(object)?;
        scale.entry("status").set_or_remove("selector", Some(selector).filter(|selector| !selector.is_empty()));
        Ok(scale)
    }

    /// Gives the object the Scale's replicas and resourceVersion.
    pub fn write(&self, resource: &Resource, scale: &Value, object: &mut Value) -> Result<(), ApiError> {
        if !resource.custom {
            validate(scale, resource.release)?;
        }
        if replicas(scale) == UNSET_REPLICAS {
            let path = go::quote(&self.spec_path());
            return Err(ApiError::bad_request(format!("the spec replicas field {path} cannot be empty")));
        }
        *self.spec_replicas.iter().fold(&mut *object, |value, key| value.entry(key)) = replicas(scale).into();
        if !scale.resource_version().is_empty() {
            object.metadata_mut().set("resourceVersion", scale.resource_version());
        }
        Ok(())
    }
}
