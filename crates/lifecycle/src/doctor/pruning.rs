//! CRDs that Helm, Flux or Argo CD would delete, and with them all their objects.

use std::collections::HashSet;

use crdplane_object::Value;

use super::{Finding, Level};
use crate::helm::Release;
use crate::protect::{self, HELM_POLICY};
use crate::text::shell_word;
use crate::{Cluster, Crd, Discovery, Result};

const FLUX: &str = "kustomize.toolkit.fluxcd.io";

/// The CRDs that no policy of `protect` keeps.
pub(super) fn unprotected<'a>(crds: &'a [Crd], bindings: &HashSet<String>) -> Vec<&'a Crd> {
    crds.iter().filter(|crd| !crd.is_deleting() && !bindings.contains(&protect::policy(crd.name()).name)).collect()
}

fn finding(cluster: &Cluster, check: &'static str, crd: &Crd, message: String) -> Finding {
    Finding::new(check, crd.name(), message, cluster.command(format!("crdplane protect {}", shell_word(crd.name()))))
}

/// `helm uninstall` goes by its record alone, whatever annotations the live CRD has.
pub(super) fn by_helm(cluster: &Cluster, crds: &[&Crd], release: &Release) -> Vec<Finding> {
    let is_kept = |template: &Value| template.annotations()[HELM_POLICY].text().trim().eq_ignore_ascii_case("keep");
    let templates = release.current.iter().flat_map(|revision| &revision.crds).filter(|template| !is_kept(template));
    let Release { namespace, name, .. } = release;
    let message = format!("uninstalling the Helm release {namespace}/{name} would delete it, and all its objects");
    let exposed = templates.filter_map(|template| crds.iter().find(|crd| crd.name() == template.name()));
    exposed.map(|crd| finding(cluster, "helm-would-delete", crd, message.clone())).collect()
}

pub(super) async fn by_flux(cluster: &Cluster, crds: &[&Crd], discovery: &Discovery) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for crd in crds {
        let key = |name: &str| format!("{FLUX}/{name}");
        let is_off = |name| [crd.labels(), crd.annotations()].iter().any(|marks| marks[&*key(name)] == "disabled");
        let [namespace, name] = ["namespace", "name"].map(|part| crd.labels()[&*key(part)].text());
        if name.is_empty() || is_off("prune") || is_off("reconcile") {
            continue;
        }
        let kustomization = match discovery.kind(FLUX, "Kustomization") {
            Some(api_type) => cluster.find(&api_type.path(namespace, name)).await?,
            None => None,
        };
        let prunes = kustomization.map(|found| {
            found["spec"]["prune"].is_true()
                || ["Delete", "WaitForTermination"].contains(&found["spec"]["deletionPolicy"].text())
        });
        let tool = format!("the Flux Kustomization {namespace}/{name}");
        findings.extend(pruned(cluster, "flux-would-prune", crd, &tool, prunes));
    }
    Ok(findings)
}

pub(super) async fn by_argo(cluster: &Cluster, crds: &[&Crd], discovery: &Discovery) -> Result<Vec<Finding>> {
    let applications = match discovery.kind("argoproj.io", "Application") {
        Some(api_type) if !crds.is_empty() => cluster.list(&api_type.collection("")).await?,
        _ => Vec::new(),
    };
    let examine = |crd: &&Crd| {
        let options = crd.annotations()["argocd.argoproj.io/sync-options"].text();
        if options.split(',').any(|option| matches!(option.trim(), "Prune=false" | "Prune=confirm")) {
            return None;
        }
        let tracked = crd.annotations()["argocd.argoproj.io/tracking-id"].as_str().and_then(|id| id.split(':').next());
        let tracked = tracked.or(crd.labels()["argocd.argoproj.io/instance"].as_str());
        // Argo CD leaves its mark off most CRDs, but lists them in the application's status.
        let application = applications.iter().find(|application| {
            let destination = &application["spec"]["destination"];
            let is_here =
                destination["name"] == "in-cluster" || destination["server"].text().contains("kubernetes.default");
            let is_it = |resource: &Value| resource.kind() == crd.kind() && resource["name"] == crd.name();
            tracked.is_some_and(|name| name.rsplit('_').next() == Some(application.name()))
                || is_here && application["status"]["resources"].items().iter().any(is_it)
        });
        let tool = format!("the Argo CD application {}", application.map(Value::name).or(tracked)?);
        let prunes = application.map(|found| found["spec"]["syncPolicy"]["automated"]["prune"].is_true());
        pruned(cluster, "argo-would-prune", crd, &tool, prunes)
    };
    Ok(crds.iter().filter_map(examine).collect())
}

/// Whether the tool `prunes` is not known if it runs in another cluster.
fn pruned(cluster: &Cluster, check: &'static str, crd: &Crd, tool: &str, prunes: Option<bool>) -> Option<Finding> {
    let effect = "would delete it, and all its objects, once it is gone from Git";
    let (level, message) = match prunes {
        Some(false) => return None,
        Some(true) => (Level::Problem, format!("{tool} prunes: it {effect}")),
        None => (Level::Note, format!("{tool} is not in this cluster; if it prunes, it {effect}")),
    };
    Some(Finding { level, ..finding(cluster, check, crd, message) })
}
