//! How each kind of write makes its candidate.

use crdplane_object::release::Change;
use crdplane_object::{ApiError, FieldError, Qualified, Value, go, json, split_api_version, yaml};
use crdplane_patch::{Applied, Patched, describe, json_patch, merge_patch, strategic_patch};
use crdplane_resource::{FieldValidation, Resource, Shape, Undecodable, forget_system_fields};

use super::Call;
use crate::notes::Remark;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PatchType {
    Json,
    Merge,
    Strategic,
}

#[derive(Clone)]
pub enum Edit<'a> {
    /// A decoded object that is to be new.
    Create(Value),
    /// A decoded object that takes the live one's place.
    Replace(&'a Value),
    Patch(PatchType, &'a [u8]),
    /// Server-side apply of a YAML or JSON text.
    Apply {
        body: &'a [u8],
        force: bool,
    },
}

impl Call<'_> {
    /// The edited object, decoded and with its field owners.
    pub(crate) async fn candidate(&self, edit: Edit<'_>, live: Option<&Value>) -> Result<Value, ApiError> {
        let mut object = match (edit, live) {
            (Edit::Apply { body, force }, _) => return self.applied(body, force, live).await,
            (Edit::Create(mut object), _) => {
                forget_system_fields(&mut object);
                self.resource().place(&mut object, self.namespace)?;
                object
            }
            (Edit::Replace(object), _) => object.clone(),
            (Edit::Patch(patch_type, body), Some(live)) => self.patched(patch_type, body, live)?,
            (Edit::Patch(..), None) => return Err(self.not_found()),
        };
        self.record_owners(live, &mut object).await;
        Ok(object)
    }

    /// Prunes and defaults a body, in whose text the parser found `faults`.
    pub fn decode(&self, object: &mut Value, json: Option<&[u8]>, faults: Vec<String>) -> Result<(), Undecodable> {
        // The journal hears of pruned fields even if the client does not want to.
        let is_ignored = self.field_validation == FieldValidation::Ignore;
        let validation = if is_ignored { FieldValidation::Warn } else { self.field_validation };
        self.notes.receive(object);
        let warnings = self.body_resource().decode(object, json, faults, validation)?;
        let pruned = warnings.iter().filter_map(|warning| warning.strip_prefix("unknown field "));
        self.notes.remarks.lock().extend(pruned.map(|path| Remark::Pruned(path.trim_matches('"').to_owned())));
        if !is_ignored {
            self.notes.warn_all(warnings);
        }
        Ok(())
    }

    /// Checks that the object is the one that the URL names.
    pub fn check_identity(&self, object: &mut Value) -> Result<(), ApiError> {
        self.resource().place(object, self.namespace)?;
        let (found, expected) = (object.name(), self.name);
        if found == expected {
            return Ok(());
        }
        Err(ApiError::bad_request(if found.is_empty() {
            format!("the name of the object ({expected} based on URL) was undeterminable: name must be provided")
        } else {
            format!("the name of the object ({found}) does not match the name on the URL ({expected})")
        }))
    }

    fn patched(&self, patch_type: PatchType, body: &[u8], live: &Value) -> Result<Value, ApiError> {
        let (resource, strict) = (self.body_resource(), self.field_validation != FieldValidation::Ignore);
        let patch = || match patch_type {
            PatchType::Json => json_patch(live.clone(), body, strict),
            PatchType::Merge => merge_patch(live.clone(), body, strict).map_err(|error| {
                let is_reworded = body.is_empty()
                    || error.message == "Invalid JSON Patch" && crdplane_object::json::parse(body).is_err();
                if is_reworded && self.cluster.release().has(Change::PatchDecodingWording) {
                    return ApiError::bad_request("invalid JSON patch");
                }
                error
            }),
            PatchType::Strategic => strategic_patch(live.clone(), body, strict, resource.rules.shape()),
        };
        let Patched { mut object, strict_errors } = patch()?;
        match self.decode(&mut object, None, strict_errors) {
            Ok(()) => {}
            Err(error) => {
                // The message quotes the object as it was before decoding changed it.
                let (shown, why) = match patch_type {
                    PatchType::Strategic => {
                        (go::display(&crate::served::parse(body)?), tree_fault(resource, &mut object))
                    }
                    _ => (go::marshal(&patch()?.object), None),
                };
                return Err(ApiError::invalid(
                    Qualified::new("", ""),
                    "",
                    vec![FieldError::invalid("patch", shown, why.unwrap_or(error.problem))],
                ));
            }
        }
        Ok(object)
    }

    async fn applied(&self, body: &[u8], force: bool, live: Option<&Value>) -> Result<Value, ApiError> {
        let what = if self.cluster.release().has(Change::PatchDecodingWording) { "patch" } else { "YAML" };
        let (applied, duplicates) = parse_applied(body, what)?;
        // Kubernetes cannot convert a custom resource's Scale once it has merged one.
        let is_custom_scale = self.scale().is_some() && self.resource().custom;
        if is_custom_scale && live.is_some_and(|scale| scale.metadata()["managedFields"].is_null()) {
            return Err(ApiError::unclassified(format!(
                "failed to create manager for existing fields: failed to convert live object \
                 (/; autoscaling/v1, Kind=Scale) to proper version: {SCALE_IS_NO_VERSION}"
            )));
        }
        let Applied { mut object, is_changed } = self.writer().apply(live, &applied, force).await?;
        if is_changed {
            let completed =
                if is_custom_scale { Err(SCALE_IS_NO_VERSION.to_owned()) } else { self.complete(&mut object) };
            completed.map_err(|why| {
                let subject = describe(&applied);
                ApiError::unclassified(format!("failed to convert new object ({subject}) to proper version: {why}"))
            })?;
        }
        match (self.field_validation, yaml::strict_error(&duplicates)) {
            (FieldValidation::Strict, Some(error)) => {
                return Err(ApiError::bad_request(format!("error strict decoding {what}: {NOT_YAML}: {error}")));
            }
            (FieldValidation::Warn, _) => self.notes.warn_all(duplicates.iter().map(ToString::to_string).collect()),
            _ => {}
        }
        Ok(object)
    }

    /// Gives the result of an apply its defaults. A custom object is pruned only when it is stored.
    fn complete(&self, object: &mut Value) -> Result<(), String> {
        let resource = self.body_resource();
        if resource.custom {
            return resource.rules.fill_defaults(object).map(drop).map_err(|error| error.0);
        }
        self.notes.receive(object);
        resource.rules.decode(object).map(drop).map_err(|error| {
            let (group, version) = split_api_version(&resource.api_version);
            let why = tree_fault(resource, object).unwrap_or(error.0);
            format!("unable to convert unstructured object to {group}/{version}, Kind={}: {why}", resource.kind)
        })
    }
}

/// Why a merged object does not fit its built-in type. Kubernetes words that differently from a fault in JSON text.
fn tree_fault(resource: &Resource, object: &mut Value) -> Option<String> {
    let Shape::Struct { message, .. } = resource.rules.shape() else { return None };
    crdplane_facts::normalise(message, object, &mut Vec::new()).err().map(|error| error.in_tree_words())
}

const SCALE_IS_NO_VERSION: &str = "request to convert CR to an invalid group/version: autoscaling/v1";

const NOT_YAML: &str = "error converting YAML to JSON";

fn parse_applied(body: &[u8], what: &str) -> Result<(Value, Vec<yaml::Duplicate>), ApiError> {
    // Most clients send JSON, which reads several times faster as such. Only floats and duplicates would differ.
    if let Ok((value @ Value::Map(_), duplicates)) = json::parse_noting_duplicates(body)
        && duplicates.is_empty()
        && !has_float(&value)
    {
        return Ok((value, Vec::new()));
    }
    let undecodable = |why: String| ApiError::bad_request(format!("error decoding {what}: {why}"));
    match yaml::parse_noting_duplicates(body).map_err(|error| undecodable(format!("{NOT_YAML}: {error}")))? {
        parsed @ (Value::Map(_) | Value::Null, _) => Ok(parsed),
        (other, _) => Err(undecodable(format!(
            "error unmarshaling JSON: while decoding JSON: json: cannot unmarshal {} into Go value of type \
             map[string]interface {{}}",
            go::json_type(&other)
        ))),
    }
}

fn has_float(value: &Value) -> bool {
    match value {
        Value::Float(_) => true,
        Value::List(items) => items.iter().any(has_float),
        Value::Map(map) => map.values().any(has_float),
        _ => false,
    }
}
