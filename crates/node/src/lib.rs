//! Runs a Pod's containers as local processes, for `crdplane dev`.
//!
//! The simulation's kubelet says what to start. [`Node`] gives each Pod a `sandbox` and each container a supervisor. The
//! namespaces are made by `helper` processes, which are this program again and end when it does.
//! Internal to crdplane: no stability is promised.

mod container;
mod guard;
mod helper;
mod image;
mod log;
mod network;
mod node;
mod plan;
mod probe;
mod sandbox;
mod volumes;

pub use helper::{exit_code, run_if_helper};
pub use image::{Image, ImageError};
pub use network::Network;
pub use node::{Census, Node, Settings};
