//! The scripts of `conformance/clients`, each on a fresh server.

use std::fs;
use std::io::Write;

use anyhow::{Context, Result};
use crdplane_conformance::Server;
use crdplane_object::{json, new_uid, value};
use tempfile::NamedTempFile;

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
    let names = ["tutorial", "kubectl", "helm", "python", "node"];
    names.iter().try_for_each(|name| run_on(&reference::start(&[])?, name))?;
    java_on_reference()
}

/// Java's client cannot read the key in the reference's kubeconfig, which is in PKCS #8, so it gets a token.
fn java_on_reference() -> Result<()> {
    let (tokens, token) = (NamedTempFile::new()?, new_uid());
    fs::write(&tokens, format!("{token},admin,admin,system:masters"))?;
    let server = reference::start(&[&format!("--token-auth-file={}", tokens.path().display())])?;
    let mut kubeconfig = json::parse(&fs::read(server.kubeconfig())?)?;
    kubeconfig.set("users", value!([{"name": "admin", "user": {"token": token}}]));
    // The controller manager may still be reading the first.
    let mut replacement = NamedTempFile::new_in(server.folder())?;
    write!(replacement, "{kubeconfig}")?;
    replacement.persist(server.kubeconfig())?;
    run_on(&server, "java")
}
