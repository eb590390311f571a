//! The API server: HTTP in front of `crdplane-cluster`.
//!
//! `http` serves connections, and `api` takes each request through `access` and `limits` to its handler: `verbs`,
//! `discovery`, `openapi` and the rest. `server` puts the parts together. Internal to crdplane: no stability is promised.

mod access;
mod aggregation;
mod api;
mod audit;
mod authorization;
mod config;
mod config_file;
mod credential_id;
mod credentials;
mod discovery;
mod encryption;
mod error;
mod expiring;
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
mod release;
mod reload;
mod server;
mod tokens;
mod verbs;

pub use config::{
    Access, AuditLog, AuthorizationMode, AuthorizationWebhook, Config, DEFAULT_ISSUER, KeyPairFiles, Limits, OPERATOR,
    Oidc, Pods, REVIEW_TIMEOUT, ReleaseChoice, ReviewVersion, STORE_FILE, Storage, TokenWebhook,
};
pub use crdplane_admission::{AdmissionPlugins, PluginError};
pub use crdplane_cluster::DEFAULT_MAX_OBJECT_BYTES;
pub use crdplane_cluster::faults::{FaultRule, FaultRuleError, FaultRules, Faults};
pub use crdplane_cluster::kinds::service::{AddressRange, PortRange, RangeError};
pub use crdplane_cluster::registry::RuntimeConfig;
pub use encryption::read_keyring;
pub use error::Error;
pub use health::git_version;
pub use outbound::ServiceAddress;
pub use server::{STACK_BYTES, Server};
pub use tokens::oidc::ALGORITHMS as OIDC_ALGORITHMS;
