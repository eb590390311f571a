//! What one kind adds to the write path that all kinds share.

use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, FieldErrors, Str, Value};

use crate::Shape;
use crate::deletion::DeleteOptions;

/// The part of an object that a write addresses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The object itself. A write to `/scale` arrives as one of these.
    Main,
    Status,
    /// Another subresource that carries the whole object: `finalize`, `approval`, `resize`, `ephemeralcontainers`.
    Other(&'static str),
}

/// What decoding found.
#[derive(Debug, Default)]
pub struct Decoded {
    /// The paths of the fields that were dropped, in the order in which Kubernetes reports them.
    pub unknown_fields: Vec<String>,
}

/// An object that does not fit its type at all, in the words of Kubernetes' decoder.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(pub String);

/// A column of a Table.
#[derive(Debug, Clone, Default)]
pub struct Column {
    pub name: Str,
    pub column_type: Str,
    pub format: Str,
    pub description: Str,
    pub priority: i32,
}

/// Where kinds differ in how the verbs treat them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Traits {
    /// A PUT needs no resourceVersion.
    pub unconditional_update: bool,
    /// A PUT of a missing object creates it.
    pub create_on_update: bool,
    /// A DELETE answers with the object, not with a Status.
    pub returns_deleted_object: bool,
    /// A DELETE that names no propagation policy orphans the dependents.
    pub orphans_by_default: bool,
    /// A DELETE ignores its propagation policy.
    pub ignores_propagation: bool,
}

/// The rules of one version of one kind. The shared path handles uid, times, names and the update rules of metadata.
pub trait Kind: Send + Sync {
    fn traits(&self) -> Traits;

    /// The type by which patches merge and managers own fields.
    fn shape(&self) -> Shape<'_>;

    /// Drops unknown fields, brings values and metadata to their canonical form, and fills in defaults.
    ///
    /// Runs on a request, after a patch or a mutating webhook, and on stored objects of unknown form.
    fn decode(&self, object: &mut Value) -> Result<Decoded, DecodeError>;

    /// `decode` without the defaults: for an object that was converted to this version.
    fn prune(&self, object: &mut Value) -> Result<(), DecodeError>;

    /// The other half of `decode`, for a custom kind. Says whether anything was missing.
    fn fill_defaults(&self, _object: &mut Value) -> Result<bool, DecodeError> {
        Ok(false)
    }

    /// Changes when `decode` might; equal for two versions that decode alike.
    fn schema_hash(&self) -> u64 {
        0
    }

    /// Resets what this write may not set, and counts the generation (which arrives as the old object's).
    /// There is no old object on a create.
    fn prepare(&self, object: &mut Value, old: Option<&Value>, part: Part, now: Timestamp);

    /// Everything that is wrong with the prepared object, its name and metadata included.
    fn validate(&self, object: &Value, old: Option<&Value>, part: Part) -> FieldErrors;

    /// The same for an update. A fault in what it leaves as it was may become a warning, even if it is refused.
    fn validate_update(&self, object: &Value, old: &Value, part: Part, _warnings: &mut Vec<String>) -> FieldErrors {
        self.validate(object, Some(old), part)
    }

    /// Warnings about a new object before it is prepared. They are sent even if it is refused.
    fn warnings_on_arrival(&self, _object: &Value) -> Vec<String> {
        Vec::new()
    }

    /// Warnings about a valid object.
    fn warnings(&self, _object: &Value, _old: Option<&Value>, _part: Part) -> Vec<String> {
        Vec::new()
    }

    /// The fields that `prepare` resets on a write to `part`, which the writer therefore does not come to own.
    fn reset_fields(&self, part: Part) -> &'static [&'static [&'static str]];

    /// Rewrites a built-in object of this version as the stored version, if that is another one.
    fn convert_to_storage(&self, _object: &mut Value) {}

    /// The reverse of `convert_to_storage`.
    fn convert_from_storage(&self, _object: &mut Value) {}

    /// Refuses the deletion of this object, or returns the warnings about it.
    fn check_deletion(&self, _object: &Value, _options: &DeleteOptions) -> Result<Vec<String>, ApiError> {
        Ok(Vec::new())
    }

    /// The seconds that deleting this object takes, if the kind goes gracefully.
    fn grace_period(&self, _object: &Value, _requested: Option<i64>) -> Option<i64> {
        None
    }

    /// Refuses a field selector's label, other than `metadata.name` and `metadata.namespace`, that the kind lacks.
    fn check_field_label(&self, label: &str) -> Result<(), ApiError> {
        if label == "metadata.namespace" {
            return Ok(());
        }
        Err(ApiError::bad_request(format!("field label not supported: {label}")))
    }

    /// The value that a field selector compares, for a label that `check_field_label` allows.
    fn selectable_field(&self, _object: &Value, _label: &str) -> Str {
        Str::default()
    }

    /// All columns of this kind's Table, starting with its name.
    fn columns(&self) -> Vec<Column>;

    /// One cell for each column.
    fn cells(&self, object: &Value) -> Vec<Value>;

    /// What a Table says of this object's row as a whole.
    fn row_conditions(&self, _object: &Value) -> Option<Value> {
        None
    }

    /// The `status.selector` of this object's Scale.
    fn scale_selector(&self, _object: &Value) -> Result<Str, ApiError> {
        Ok(Str::default())
    }
}
