//! What may change or refuse a write beside the kind's own rules: Kubernetes' plugins, webhooks and policies.
//!
//! [`Chain`] runs them in kube-apiserver's order. Internal to crdplane: no stability is promised.

mod attempt;
mod authorizer;
mod chain;
mod choice;
mod configuration;
mod evaluation;
mod lifecycle;
mod matching;
mod mutation;
mod param_access;
mod patching;
mod plugins;
mod policies;
mod review;
mod webhooks;

pub use chain::Chain;
pub use choice::{AdmissionPlugins, PluginError, Settings};
pub use plugins::quota::usage as quota_usage;
