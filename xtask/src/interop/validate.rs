//! `crdplane validate` beside kube-apiserver, and under pre-commit.

use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crdplane_object::{Value, json, manifests};
use tempfile::TempDir;

use crate::tools::Tool;
use crate::{project, reference};

const PRE_COMMIT: Tool = Tool("pre-commit=4.7.0");

/// Shows that the verdicts which the tests expect are those of Kubernetes.
pub fn on_reference() -> Result<()> {
    let folder = project::path("conformance/validate");
    let output = Command::new(project::binary()?).args(["validate", "-o", "json"]).arg(&folder).output()?;
    let report = json::parse(&output.stdout)?;
    let (resources, objects) = (report["resources"].items(), manifests::load(&[&folder])?);
    ensure!(resources.len() == objects.len(), "{} verdicts for {} objects", resources.len(), objects.len());

    let server = reference::start(&[])?;
    let mut client = server.client()?;
    let crd = manifests::load(&[folder.join("crd.yaml")])?.pop().context("crd.yaml is empty")?.value;
    let installed = crdplane_conformance::install(&mut client, &json::to_vec(&crd), Duration::from_secs(60));
    ensure!(installed.status == 201, "the reference refuses crd.yaml: {}", installed.body());
    for (resource, object) in resources.iter().zip(objects).filter(|(_, object)| object.value != crd) {
        let path = format!("{}?dryRun=All&fieldValidation=Strict", collection(&object.value));
        let reply = client.call("POST", &path, Some(&object.value));
        let verdict = match reply.status {
            201 => "statusValid",
            404 => "statusError",
            _ => "statusInvalid",
        };
        ensure!(resource["status"] == verdict, "we say {resource}\nand the reference {}", reply.body());
    }
    Ok(())
}

/// For the few kinds in the folder.
fn collection(object: &Value) -> String {
    let root = if object.api_version() == "v1" { "api" } else { "apis" };
    let scope =
        if matches!(object.kind(), "Namespace" | "CustomResourceDefinition") { "" } else { "namespaces/default/" };
    format!("/{root}/{}/{scope}{}s", object.api_version(), object.kind().to_lowercase())
}

/// The hook passes a sound repository, and fails one in which only the CRD has changed.
pub fn pre_commit() -> Result<()> {
    let (home, repository) = (TempDir::new()?, TempDir::new()?);
    // Not the project's folder: cargo would later take what was built from the hook's clone for the checkout's own.
    let target = home.path().join("target");
    let run_hook = |crd: &str| {
        fs::write(repository.path().join("crd.yaml"), crd)?;
        let mut hook = PRE_COMMIT.command("pre-commit")?;
        hook.current_dir(&repository).env("PRE_COMMIT_HOME", home.path());
        // The hook installs the binary by itself. This only makes that quicker.
        hook.env("MATURIN_PEP517_ARGS", "--profile dev").env("CARGO_TARGET_DIR", &target);
        let output = hook.arg("try-repo").arg(project::path("")).args(["--files", "crd.yaml"]).output()?;
        anyhow::Ok((output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned()))
    };
    project::run(Command::new("git").args(["init", "--quiet"]).arg(repository.path()))?;
    fs::copy(project::path("conformance/validate/route.yaml"), repository.path().join("route.yaml"))?;
    let crd = fs::read_to_string(project::path("conformance/validate/crd.yaml"))?;
    let (passed, output) = run_hook(&crd)?;
    ensure!(passed && output.contains("Passed"), "the hook did not pass:\n{output}");
    let (passed, output) = run_hook(&crd.replace("65535", "1024"))?;
    ensure!(!passed && output.contains("route.yaml:17:13"), "the hook did not find the port:\n{output}");
    Ok(())
}
