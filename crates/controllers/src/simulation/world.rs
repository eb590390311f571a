//! What every part of the simulation works with.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, Value};
use crdplane_store::Key;

use super::index::Index;
use super::runtime::{Credentials, Runtime};
use crate::client::Client;
use crate::queue::Queue;

pub struct SimulationSettings {
    pub credentials: Arc<dyn Credentials>,
    pub runtime: Option<Arc<dyn Runtime>>,
    /// For a Pod that names none of its own.
    pub start_delay: Duration,
    /// What the node reports as its kubelet's.
    pub version: String,
}

pub struct World {
    pub client: Client,
    pub index: Index,
    pub queue: Arc<Queue<Key>>,
    pub settings: SimulationSettings,
    addresses: AtomicU32,
}

impl World {
    pub fn new(client: Client, settings: SimulationSettings) -> Self {
        Self { client, settings, index: Index::default(), queue: Arc::default(), addresses: AtomicU32::new(0) }
    }

    pub fn now(&self) -> Timestamp {
        self.client.cluster().clock.now()
    }

    /// Counts up, so that Pods which start at once get different addresses.
    pub fn next_address_number(&self) -> u32 {
        self.addresses.fetch_add(1, Ordering::Relaxed)
    }

    pub async fn read(&self, resource: &str, namespace: &str, name: &str) -> Result<Option<Value>, ApiError> {
        Ok(self.client.get(&Key::new(resource, namespace, name)).await?.map(|stored| stored.value()))
    }

    /// Creates an object, unless one has that name or the namespace is going.
    pub async fn create(&self, namespace: &str, object: Value) -> Result<(), ApiError> {
        let outcome = Box::pin(self.client.create(namespace, object)).await;
        outcome.or_else(|error| if is_too_late(&error) { Ok(()) } else { Err(error) })
    }
}

pub fn is_too_late(error: &ApiError) -> bool {
    error.details.iter().flat_map(|details| &details.causes).any(|cause| cause.reason == "NamespaceTerminating")
}
