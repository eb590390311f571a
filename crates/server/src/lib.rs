//! The API server: HTTP in front of `crdplane-cluster`.
//!
//! `http` serves connections, and `api` takes each request through `access` and `limits` to its handler: `verbs`,
//! `discovery`, `openapi` and the rest. `server` puts the parts together. Internal to crdplane: no stability is promised.

mod access;
mod aggregation;
mod api;
mod audit;
mod config;
mod discovery;
mod error;
mod files;
mod health;
mod http;
mod kubeconfig;
mod limits;
mod manifests;
mod metrics;
mod openapi;
mod outbound;
mod pki;
mod pods;
mod recording;
mod server;
mod tokens;
mod verbs;

pub use config::{Access, AuditLog, Config, DEFAULT_ISSUER, KeyPairFiles, Limits, OPERATOR, Pods, Storage};
pub use crdplane_admission::{AdmissionPlugins, PluginError};
pub use crdplane_cluster::DEFAULT_MAX_OBJECT_BYTES;
pub use crdplane_cluster::access::Authorization;
pub use crdplane_cluster::faults::{FaultRule, FaultRuleError, FaultRules, Faults};
pub use crdplane_cluster::kinds::service::{AddressRange, PortRange, RangeError};
pub use crdplane_cluster::registry::builtin_types;
pub use error::Error;
pub use health::GIT_VERSION;
pub use outbound::ServiceAddress;
pub use server::{STACK_BYTES, STORE_FILE, Server};
