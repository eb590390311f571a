//! Tests of the real binary. Cargo builds only this file, so each subject is a module.

#![allow(clippy::unwrap_used, reason = "a failed step fails the test")]

mod access;
mod admission;
mod aggregation;
mod bad_input;
mod builtins;
mod cert_manager;
mod certificates;
mod collection;
mod configuration;
mod credentials;
mod dev;
mod envtest;
mod leaks;
mod lifecycle;
mod overload;
mod releases;
mod report;
mod run;
mod scenarios;
mod serve;
mod storage;
mod validate;
mod watches;
mod websockets;
mod widgets;

use std::path::{Path, PathBuf};

const BINARY: &str = env!("CARGO_BIN_EXE_crdplane");

/// A path from the root of the checkout.
fn checkout(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    crdplane_conformance::wait_until(what, || Ok(holds())).unwrap();
}
