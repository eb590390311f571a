//! Why kubectl says "no matches for kind".

use std::collections::HashSet;
use std::path::PathBuf;

use crdplane_object::manifests::Manifest;
use crdplane_object::split_api_version;
use crdplane_repository::Loaded;

use super::{Diagnosis, Finding, definitions};
use crate::crd::is_crd;
use crate::text::shell_word;
use crate::{ApiType, Cluster, Crd, Discovery, Error, Result};

/// How many slips of the finger a name may be from a known one.
const MAX_TYPOS: usize = 2;

/// One finding for each type that the manifests use and the cluster does not serve.
pub async fn explain(cluster: &Cluster, paths: &[PathBuf]) -> Result<Diagnosis> {
    let Loaded { manifests, warnings } = crdplane_repository::load(paths)?;
    if manifests.is_empty() {
        return Err(Error::Input("there is no manifest to explain".to_owned()));
    }
    let (discovery, mut diagnosis) = (cluster.discover().await?, Diagnosis::default());
    diagnosis.gaps.extend(warnings);
    let mut seen: HashSet<_> = discovery.types.iter().map(|known| (&*known.api_version, &*known.kind)).collect();
    let unmatched: Vec<_> =
        manifests.iter().filter(|it| seen.insert((it.value.api_version(), it.value.kind()))).collect();
    if unmatched.is_empty() {
        return Ok(diagnosis);
    }
    let crds = match cluster.crds().await {
        Ok(crds) => crds,
        Err(error) => {
            diagnosis.gaps.push(format!("could not examine the CRDs: {}", error.answer()?));
            Vec::new()
        }
    };
    let known = Known { cluster, discovery: &discovery, crds: &crds, manifests: &manifests };
    for manifest in unmatched {
        let (why, fix) = known.cause(manifest);
        let (api_version, kind) = (manifest.value.api_version(), manifest.value.kind());
        let message = format!("no matches for kind {kind:?} in version {api_version:?}: {why}");
        let subject = format!("{}:{}", manifest.path.display(), manifest.line);
        diagnosis.findings.push(Finding::new("no-match", subject, message, fix));
    }
    Ok(diagnosis)
}

struct Known<'a> {
    cluster: &'a Cluster,
    discovery: &'a Discovery,
    crds: &'a [Crd],
    manifests: &'a [Manifest],
}

impl Known<'_> {
    /// The reason, and the command that helps.
    fn cause(&self, manifest: &Manifest) -> (String, String) {
        let (api_version, kind) = (manifest.value.api_version(), manifest.value.kind());
        let (group, version) = split_api_version(api_version);
        let file = |manifest: &Manifest| shell_word(&manifest.path.to_string_lossy());
        let edit = format!("${{EDITOR:-vi}} +{} {}", manifest.line, file(manifest));
        if api_version.is_empty() || kind.is_empty() {
            return ("a manifest needs both apiVersion and kind".to_owned(), edit);
        }
        let defines = |crd: &Crd| crd.group() == group && crd["spec"]["names"]["kind"] == kind;
        let installed = self.crds.iter().find(|crd| defines(crd));
        if let Some(finding) = installed.and_then(|crd| definitions::not_served(self.cluster, crd)) {
            return (format!("its CRD {} exists, but {}", finding.subject, finding.message), finding.fix.concat());
        }
        let mut offered = self.manifests.iter().filter(|it| is_crd(&it.value)).map(|it| (it, Crd(it.value.clone())));
        if let Some((source, _)) = offered.find(|(_, crd)| defines(crd) && crd.serves(version)) {
            let why = "its CRD is among these manifests, and must be installed and served before they are applied";
            return (why.to_owned(), self.cluster.command(format!("crdplane install {}", file(source))));
        }
        if let Some((_, why)) = self.discovery.failures.iter().find(|(failed, _)| failed == api_version) {
            let service = shell_word(&format!("{version}.{group}"));
            return (
                format!("that API does not answer: {why}"),
                self.cluster.command(format!("kubectl describe apiservice {service}")),
            );
        }
        if let Some(crd) = installed {
            let state = if crd.version(version).is_some() { "no longer serves" } else { "has no version" };
            let served = Vec::from_iter(crd.served_versions()).join(", ");
            return (format!("the CRD {} {state} {version}; it serves [{served}]", crd.name()), edit);
        }
        if let Some(meant) = self.nearest(group, kind) {
            return (format!("the cluster has kind {} in {}", meant.kind, meant.api_version), edit);
        }
        let why = match self.discovery.types.iter().any(|known| known.group() == group) {
            true => format!("the group {group:?} has no such kind; its CRD may come with another release or channel"),
            false => format!("the cluster has nothing of the group {group:?}; install its CRDs first"),
        };
        (why, self.cluster.command("crdplane install PATH-TO-THE-CRDS".to_owned()))
    }

    /// The served type that was probably meant: one spelt almost alike, or a built-in kind that moved.
    fn nearest(&self, group: &str, kind: &str) -> Option<&ApiType> {
        let typos = |a: &str, b: &str| strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase());
        let is_builtin = |group: &str| !group.contains('.') || group.ends_with(".k8s.io");
        let distance = |known: &ApiType| {
            let in_kind = if known.answers_to(kind) { 0 } else { typos(&known.kind, kind) };
            let has_moved = in_kind == 0 && !group.contains('.') && is_builtin(known.group());
            let in_group = typos(known.group(), group);
            in_kind + if has_moved { in_group.min(MAX_TYPOS) } else { in_group }
        };
        self.discovery.preferred().filter(|known| distance(known) <= MAX_TYPOS).min_by_key(|known| distance(known))
    }
}
