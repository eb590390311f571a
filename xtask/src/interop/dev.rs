//! `crdplane dev`: with a small program of our own, and with real operators from their unedited manifests.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::programs::{self, Workspace};
use crate::project;
use crate::tools::{self, KUBECTL};

pub fn pods() -> Result<()> {
    project::run(tools::command(project::path("conformance/clients/dev"), &[KUBECTL])?.arg(project::binary()?))
}

pub fn jobset() -> Result<()> {
    let script = "kubectl -n jobset-system rollout status deployment --timeout=120s
        kubectl create -f \"$0/jobset.yaml\"
        kubectl wait jobset/pair --for=condition=Completed --timeout=120s";
    let workspace = Workspace::operators()?;
    run_operator(&workspace.build("sigs.k8s.io/jobset", "jobset")?, &workspace.source("sigs.k8s.io/jobset")?, script)
}

/// A Chainsaw test of JobSet.
pub fn chainsaw() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (chainsaw, workspace) = (programs::chainsaw(folder.path())?, Workspace::operators()?);
    let mut dev = with_images(&[&workspace.build("sigs.k8s.io/jobset", "jobset")?])?;
    dev.arg("--apply").arg(workspace.source("sigs.k8s.io/jobset")?.join("config/default"));
    project::run(
        dev.arg("--").arg(chainsaw).arg("test").arg(project::path("conformance/clients/fixtures/dev/chainsaw")),
    )
}

pub fn leader_worker_set() -> Result<()> {
    let script = "kubectl -n lws-system rollout status deployment --timeout=120s
        kubectl create -f \"$0/leader-worker-set.yaml\"
        kubectl wait leaderworkerset/pair --for=jsonpath={.status.readyReplicas}=2 --timeout=120s";
    let workspace = Workspace::operators()?;
    run_operator(&workspace.build("sigs.k8s.io/lws/cmd", "lws")?, &workspace.source("sigs.k8s.io/lws")?, script)
}

/// A fresh project with two versions of a kind, and webhooks that default, validate and convert it.
pub fn kubebuilder() -> Result<()> {
    const KIND: &str = "--group=shop --kind=Order --make=false";
    let (workspace, folder) = (Workspace::operators()?, tempfile::tempdir()?);
    let kubebuilder = workspace.build("sigs.k8s.io/kubebuilder/v4", "kubebuilder")?;
    let generator = workspace.build("sigs.k8s.io/controller-tools/cmd/controller-gen", "controller-gen")?;
    let run = |program: &Path, words: &str| {
        let mut command = tools::command(program, tools::go_unless_installed())?;
        project::run(command.env("CGO_ENABLED", "0").current_dir(&folder).args(words.split(' ')))
    };
    run(&kubebuilder, "init --domain=example.com --repo=example.com/shop --project-name=shop")?;
    run(&kubebuilder, &format!("create api {KIND} --version=v1 --resource --controller"))?;
    run(&kubebuilder, &format!("create api {KIND} --version=v2 --resource --controller=false"))?;
    let webhooks = "--defaulting --programmatic-validation --conversion --spoke=v2";
    run(&kubebuilder, &format!("create webhook {KIND} --version=v1 {webhooks}"))?;
    let outputs = "object rbac:roleName=manager-role crd webhook output:crd:artifacts:config=config/crd/bases";
    run(&generator, &format!("{outputs} paths=./..."))?;

    let script = "kubectl -n shop-system rollout status deployment --timeout=120s
        kubectl create -f \"$0/order.yaml\"
        kubectl get orders.v2.shop.example.com/first
        log=$(kubectl -n shop-system logs deployment/shop-controller-manager)
        for call in 'Defaulting for Order' 'Validation for Order' ConvertFrom; do echo \"$log\" | grep \"$call\"; done";
    workspace.add("example.com/shop", folder.path())?;
    run_operator(&workspace.build("example.com/shop/cmd", "controller")?, folder.path(), script)
}

/// Installs the project's `config/default`, whose image has the program's name, and runs `script` with the fixtures as `$0`.
fn run_operator(program: &Path, source: &Path, script: &str) -> Result<()> {
    let mut dev = with_images(&[program])?;
    dev.arg("--apply").arg(source.join("config/default"));
    project::run(dev.args(["--", "sh", "-ec", script]).arg(project::path("conformance/clients/fixtures/dev")))
}

/// `crdplane dev`, with each program for the image of its name.
pub fn with_images(programs: &[&Path]) -> Result<Command> {
    let mut dev = tools::command(project::binary()?, &[KUBECTL])?;
    let image = |it: &&Path| format!("--image={}={}", it.file_name().unwrap_or_default().display(), it.display());
    dev.arg("dev").args(programs.iter().map(image));
    Ok(dev)
}
