//! The work that a cluster does by itself, driven by the change stream.
//!
//! Each piece is a [`Controller`], which the [`Runner`] gives a queue, retries and leadership. [`start`] lists them.
//! Internal to crdplane: no stability is promised.

mod api_services;
pub mod cert_manager;
mod client;
mod collector;
mod default_objects;
mod definition_cleanup;
mod definitions;
mod event_expiry;
mod events;
mod migration;
mod namespaces;
mod protection;
mod queue;
mod role_aggregation;
mod runner;
mod simulation;
mod startup;
mod system_objects;

pub use definitions::Definitions;
pub use namespaces::ForeignContent;
pub use queue::Queue;
pub use runner::{Controller, Next, Runner};
pub use simulation::{
    Credentials, DefaultAccount, File, Launch, LogLine, REBUILT, Runtime, SimulationSettings, Volume, Wake,
    is_pod_address,
};
pub use startup::{Settings, start};
