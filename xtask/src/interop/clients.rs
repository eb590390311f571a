//! The scripts of `conformance/clients`, each on a fresh server.

use anyhow::{Context, Result};
use crdplane_conformance::Server;

use crate::tools::{self, HELM, KUBECTL, MAVEN, NODE};
use crate::{project, reference};

fn run_on(server: &Server, name: &str) -> Result<()> {
    let mut needed = vec![KUBECTL, HELM];
    needed.extend(match name {
        "java" => tools::unless_installed(MAVEN, "mvn"),
        "node" => tools::unless_installed(NODE, "npm"),
        _ => None,
    });
    let mut script = tools::command(project::path("conformance/clients").join(name), &needed)?;
    project::run(script.env("KUBECONFIG", server.kubeconfig()))
        .with_context(|| format!("the server's log ends:\n{}\n", server.log_tail()))
}

pub fn script(name: &str) -> Result<()> {
    run_on(&project::serve(&[])?, name)
}

pub fn simulation() -> Result<()> {
    let rules = project::path("conformance/clients/fixtures/simulation/rules.yaml");
    run_on(&project::serve(&["--simulate-workloads", "--pod-rules", &rules.to_string_lossy()])?, "simulation")
}

/// Shows that the scripts expect what Kubernetes does.
pub fn on_reference() -> Result<()> {
    ["tutorial", "kubectl", "helm", "python", "java", "node"]
        .iter()
        .try_for_each(|name| run_on(&reference::start(&[])?, name))
}
