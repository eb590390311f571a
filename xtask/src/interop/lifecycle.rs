//! The lifecycle commands: their own tests again on kube-apiserver, and their work beside kubectl and Helm.

mod accidents;
mod release;
mod snapshot;

use std::process::Command;

use anyhow::Result;
use crdplane_conformance::Server;

pub use self::accidents::check as after_accidents;
use crate::tools::{self, HELM, KUBECTL};
use crate::{project, reference};

fn script(server: &Server) -> Result<()> {
    let mut script = tools::command(project::path("conformance/clients/lifecycle"), &[KUBECTL, HELM])?;
    project::run(script.env("KUBECONFIG", server.kubeconfig()).env("CRDPLANE_BIN", project::binary()?))
}

/// The whole workspace is named so that cargo finds what it has already built.
fn tests(filter: &str) -> Command {
    let mut cargo = project::cargo();
    cargo.args(["test", "--workspace", "--test", "main", "--", filter, "--test-threads=6"]);
    cargo
}

pub fn with_clients() -> Result<()> {
    script(&project::serve(&[])?)
}

pub fn on_reference() -> Result<()> {
    let server = reference::start(&[])?;
    // First, while the server has nothing but the script's own CRDs.
    script(&server)?;
    project::run(tests("lifecycle::").env("LIFECYCLE_KUBECONFIG", server.kubeconfig()))
}

pub fn at_scale() -> Result<()> {
    let server = reference::start(&[])?;
    for (filter, count) in [("lifecycle::backup::objects_come", "1000"), ("lifecycle::migrate::a_run_that", "10000")] {
        let mut test = tests(filter);
        project::run(test.env("LIFECYCLE_OBJECTS", count))?;
        project::run(test.env("LIFECYCLE_KUBECONFIG", server.kubeconfig()))?;
    }
    Ok(())
}
