//! Which controllers run, and what must be in the store before the first request.

use std::sync::Arc;
use std::time::Duration;

use crdplane_cluster::Pipeline;
use crdplane_cluster::kinds::service::AddressRange;
use crdplane_object::{ApiError, Gate};

use crate::cert_manager::CertManager;
use crate::collector::Collector;
use crate::default_objects;
use crate::definition_cleanup::DefinitionCleanup;
use crate::definitions::Definitions;
use crate::event_expiry::EventExpiry;
use crate::migration::Migration;
use crate::namespaces::{self, ForeignContent, NamespaceDeletion};
use crate::protection::Protection;
use crate::role_aggregation::RoleAggregation;
use crate::runner::Runner;
use crate::simulation::{Simulation, SimulationSettings};
use crate::system_objects::SystemObjects;

pub struct Settings {
    pub collect_garbage: bool,
    pub delete_namespaces: bool,
    pub simulation: Option<SimulationSettings>,
    /// Zero is for ever.
    pub event_lifetime: Duration,
    pub service_addresses: AddressRange,
    /// Where the server listens, for the Service `kubernetes`.
    pub port: u16,
}

/// Returns once every stored CRD is served, and the system's namespaces, roles and other objects exist.
pub async fn start(
    runner: &Runner,
    pipeline: &Arc<Pipeline>,
    definitions: &Arc<Definitions>,
    foreign: Arc<dyn ForeignContent>,
    settings: Settings,
) -> Result<(), ApiError> {
    let cluster = pipeline.cluster();
    runner.start_shared(definitions.clone());
    definitions.serve_stored().await;
    runner.start(DefinitionCleanup::new(pipeline, definitions));
    if settings.collect_garbage {
        runner.start(Collector::new(pipeline, definitions));
    }
    if settings.collect_garbage && cluster.release().has(Gate::StorageVersionMigrator) {
        runner.start(Migration::new(pipeline));
    }
    if settings.collect_garbage || settings.delete_namespaces {
        runner.start(Protection::new(pipeline));
    }
    if !settings.event_lifetime.is_zero() {
        runner.start(EventExpiry::new(cluster, settings.event_lifetime));
    }
    if settings.delete_namespaces {
        runner.start(NamespaceDeletion::new(pipeline, foreign));
    }

    default_objects::upgrade(pipeline).await?;
    let system = SystemObjects::new(cluster, settings.service_addresses, settings.port);
    tokio::try_join!(namespaces::create_system_ones(pipeline), default_objects::restore(cluster), system.create_all())?;
    runner.start(system);
    if let Some(settings) = settings.simulation {
        let simulation = Simulation::new(pipeline, settings);
        simulation.prepare().await?;
        runner.start(simulation);
        runner.start(CertManager::new(pipeline));
    }
    // Any sooner, it would see half of the default roles, and take rules from those that aggregate them.
    runner.start(RoleAggregation::new(pipeline));
    Ok(())
}
