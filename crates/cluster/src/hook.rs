//! What one built-in kind adds to a write when it needs more than the object: the caller, or other objects.
//!
//! Rules that need only the object are the kind's `Rules`, in `crdplane-builtins`.

use std::sync::Arc;

use async_trait::async_trait;
use crdplane_object::{ApiError, Value};
use crdplane_store::{CommitError, Object, Write};

use crate::call::Call;

pub type Committed = Result<Arc<Object>, CommitError>;

/// The methods stand in the order in which a write calls them. There is no `old` object on a create.
#[async_trait]
pub trait Hook: Send + Sync {
    /// The types that it concerns, by the names that they are stored under.
    fn resources(&self) -> &'static [&'static str];

    /// Whether the caller may write the object as mutating admission has left it.
    fn authorize(&self, _call: &Call<'_>, _object: &Value, _old: Option<&Value>) -> Result<(), ApiError> {
        Ok(())
    }

    fn before_validation(&self, _call: &Call<'_>, _object: &mut Value, _old: Option<&Value>) -> Result<(), ApiError> {
        Ok(())
    }

    fn after_validation(&self, _call: &Call<'_>, _object: &mut Value, _old: Option<&Value>) -> Result<(), ApiError> {
        Ok(())
    }

    /// Not called on a dry run. A failed precondition has the whole write tried again.
    async fn commit(&self, call: &Call<'_>, write: Write, _current: Option<&Arc<Object>>) -> Committed {
        call.cluster.store.commit(write).await
    }

    /// Removes an object that the same deletion has just stored as `marked`.
    async fn remove_marked(&self, call: &Call<'_>, marked: &Arc<Object>) -> Committed {
        self.commit(call, Write::delete(marked.key().clone(), marked.revision()), Some(marked)).await
    }
}

/// The hook of every other kind.
pub(crate) struct Plain;

impl Hook for Plain {
    fn resources(&self) -> &'static [&'static str] {
        &[]
    }
}
