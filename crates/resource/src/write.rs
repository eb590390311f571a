//! What every kind does to a decoded object before it is stored.

use std::collections::HashSet;

use crdplane_object::names::NameRule;
use crdplane_object::time::{self, Timestamp};
use crdplane_object::{ApiError, FieldErrors, Ids, Path, Qualified, Value, metadata, split_api_version};

use crate::{Part, Resource};

const METADATA: Path<'static> = Path::new("metadata");

impl Resource {
    /// Gives the object the namespace of the request, or none if the kind has none.
    pub fn place(&self, object: &mut Value, namespace: &str) -> Result<(), ApiError> {
        if !self.namespaced {
            object.metadata_mut().remove("namespace");
        } else if object.namespace().is_empty() {
            object.metadata_mut().set("namespace", namespace);
        } else if object.namespace() != namespace {
            let message = "the namespace of the provided object does not match the namespace sent on the request";
            return Err(ApiError::bad_request(message));
        }
        Ok(())
    }

    /// Gives a new object its identity, and resets what a create may not set.
    pub fn prepare_create(&self, object: &mut Value, now: Timestamp, ids: &Ids) {
        forget_system_fields(object);
        let metadata = object.metadata_mut();
        metadata.set("creationTimestamp", time::format(now));
        metadata.set("uid", ids.uid());
        if metadata["name"].text().is_empty() && !metadata["generateName"].text().is_empty() {
            metadata.set("name", ids.name(metadata["generateName"].text()));
        }
        self.rules.prepare(object, None, Part::Main, now);
    }

    /// Validates a prepared new object, and returns the warnings.
    pub fn validate_create(&self, object: &Value) -> Result<Vec<String>, ApiError> {
        let mut errors = self.rules.validate(object, None, Part::Main);
        // A custom kind has just applied a stricter rule.
        if errors.is_empty() && !self.custom {
            errors = self.check_metadata(object);
        }
        self.verdict(object, None, Part::Main, errors)
    }

    /// Completes and validates a changed object. One that is refused has warnings too: the rules that it was spared.
    pub fn before_update(
        &self,
        object: &mut Value,
        old: &Value,
        part: Part,
        now: Timestamp,
        warnings: &mut Vec<String>,
    ) -> Result<(), ApiError> {
        let kept = |key: &str| old.metadata().get(key).filter(|value| !value.is_null());
        object.metadata_mut().set_or_remove("generation", kept("generation"));
        self.rules.prepare(object, Some(old), part, now);
        let metadata = object.metadata_mut();
        for (key, may_differ) in [
            ("uid", true),
            ("creationTimestamp", false),
            ("deletionTimestamp", false),
            ("deletionGracePeriodSeconds", true),
        ] {
            if let Some(value) = kept(key).filter(|_| !may_differ || metadata[key].is_null()) {
                metadata.set(key, value);
            }
        }
        let mut errors = self.check_metadata(object);
        errors.extend(metadata::validate_update(object.metadata(), old.metadata(), &METADATA, self.release));
        errors.extend(self.rules.validate_update(object, old, part, warnings));
        self.verdict(object, Some(old), part, errors).map(|more| warnings.extend(more))
    }

    fn check_metadata(&self, object: &Value) -> FieldErrors {
        metadata::validate(object.metadata(), self.namespaced, NameRule::PathSegment, &METADATA, self.release)
    }

    fn verdict(
        &self,
        object: &Value,
        old: Option<&Value>,
        part: Part,
        errors: FieldErrors,
    ) -> Result<Vec<String>, ApiError> {
        if errors.is_empty() {
            return Ok(self.rules.warnings(object, old, part));
        }
        // An Event is the core group's, through whichever group it comes.
        let group = split_api_version(&self.storage_api_version).0;
        Err(ApiError::invalid(Qualified::new(group, object.kind()), object.name(), errors))
    }
}

/// Drops the metadata that only the server may give a new object.
pub fn forget_system_fields(object: &mut Value) {
    object.metadata_mut().make_map().retain(|key, _| {
        !matches!(key, "uid" | "creationTimestamp" | "deletionTimestamp" | "deletionGracePeriodSeconds" | "selfLink")
    });
}

/// Removes owner references that repeat an earlier one exactly, and returns their UIDs.
pub fn remove_repeated_owners(object: &mut Value) -> Vec<String> {
    let mut repeated = Vec::new();
    if let Some(Value::List(owners)) = object.at_mut(&["metadata", "ownerReferences"])
        && owners.len() > 1
    {
        let mut seen = HashSet::new();
        owners.retain(|owner| {
            let is_new = seen.insert(owner.to_string());
            repeated.extend((!is_new).then(|| owner["uid"].text().to_owned()));
            is_new
        });
    }
    repeated
}
