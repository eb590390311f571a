//! What may change or refuse a write beside the kind's own rules.

use async_trait::async_trait;
use crdplane_object::{ApiError, Value};
use crdplane_store::{Guard, Key};

use crate::call::Call;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Create,
    Update,
    Delete,
    /// An `exec`, `attach` or `portforward`. Its object is its options.
    Connect,
}

impl Operation {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }

    pub const fn options_kind(self) -> Option<&'static str> {
        match self {
            Self::Create => Some("CreateOptions"),
            Self::Update => Some("UpdateOptions"),
            Self::Delete => Some("DeleteOptions"),
            Self::Connect => None,
        }
    }
}

/// Objects are those of the request's body: a Scale on `/scale`. A delete has only the old object.
#[async_trait]
pub trait Admission: Send + Sync {
    /// Runs before the kind's preparation. Returns whether the object may have changed; it is left with its defaults.
    async fn mutate(
        &self,
        call: &Call<'_>,
        operation: Operation,
        object: Option<&mut Value>,
        old: Option<&Value>,
    ) -> Result<bool, ApiError>;

    /// Runs on the valid object, just before it is stored.
    async fn validate(
        &self,
        call: &Call<'_>,
        operation: Operation,
        object: Option<&Value>,
        old: Option<&Value>,
    ) -> Result<(), ApiError>;

    /// What must still hold at the moment when a new object is committed.
    fn guards(&self, _call: &Call<'_>) -> Vec<Guard> {
        Vec::new()
    }

    /// The error for one of those guards, whose object is going or, unless it `exists`, gone.
    fn refusal(&self, call: &Call<'_>, _guarded: &Key, _exists: bool) -> ApiError {
        call.not_found()
    }
}

/// Changes nothing and refuses nothing.
pub struct AdmitAll;

#[async_trait]
impl Admission for AdmitAll {
    async fn mutate(
        &self,
        _: &Call<'_>,
        _: Operation,
        _: Option<&mut Value>,
        _: Option<&Value>,
    ) -> Result<bool, ApiError> {
        Ok(false)
    }

    async fn validate(&self, _: &Call<'_>, _: Operation, _: Option<&Value>, _: Option<&Value>) -> Result<(), ApiError> {
        Ok(())
    }
}
