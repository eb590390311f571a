//! Work that the server does by itself, driven by the change stream.

pub mod api_services;
mod collector;
mod definition_cleanup;
pub mod definitions;
mod event_expiry;
mod namespaces;
pub mod protection;
mod queue;
pub mod role_aggregation;
mod simulation;
mod stored;
pub mod system_objects;

use std::sync::Arc;
use std::time::Duration;

use crdplane_object::{ApiError, Value};
use crdplane_store::{CommitError, Object, Record, Write};

use crate::plane::Plane;

/// How long a controller waits after a failure.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// Starts the controllers, and returns once every stored CRD is served.
pub async fn start(plane: &Arc<Plane>) {
    definitions::start(plane).await;
    if plane.config.collect_garbage {
        collector::start(plane);
    }
    if plane.config.collect_garbage || plane.config.delete_namespaces {
        protection::start(plane);
    }
    if plane.config.simulate_workloads {
        simulation::start(plane);
    }
    event_expiry::start(plane);
    if plane.config.delete_namespaces {
        namespaces::start(plane);
    }
}

/// Stores a controller's own change of a built-in object, past admission and validation.
/// `None` if another write came first.
pub async fn rewrite(plane: &Plane, current: &Object, changed: &Value) -> Result<Option<Arc<Object>>, ApiError> {
    replace(plane, current, Record::new(changed)).await
}

async fn replace(plane: &Plane, current: &Object, record: Record) -> Result<Option<Arc<Object>>, ApiError> {
    match plane.store.commit(Write::update(current.key().clone(), current.revision(), record)).await {
        Ok(stored) => Ok(Some(stored)),
        Err(CommitError::Conflict | CommitError::NotFound) => Ok(None),
        Err(error) => Err(ApiError::internal(error)),
    }
}
