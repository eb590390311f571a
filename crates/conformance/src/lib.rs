//! Plays scenarios against an API server, and compares its replies with those that kube-apiserver gave.
//!
//! `conformance/README.md` describes the format. Internal to crdplane: no stability is promised.

mod client;
mod compare;
mod definitions;
mod dialer;
mod mask;
mod pick;
pub mod pki;
mod play;
mod recording;
mod scenario;
mod server;
mod template;
pub mod walk;
mod webhooks;

pub use client::{Client, Reply, Request};
pub use compare::{Mismatch, Outcome, Score};
pub use definitions::{open_crd, open_version};
pub use dialer::{Dialer, Events, Http2};
pub use mask::Mask;
pub use play::install;
pub use scenario::Scenario;
pub use server::{Process, Server, wait_until};
pub use webhooks::Webhooks;
