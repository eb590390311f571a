//! What the cluster holds and another release would refuse, were it applied again or restored.

use std::collections::HashSet;

use crdplane_object::{FieldErrors, Release, Value};
use crdplane_resource::{Part, Resource};

use super::{Diagnosis, Finding};
use crate::cluster::{ApiType, Detail};
use crate::text::shell_word;
use crate::{Cluster, Crd, Result};

/// These are many or confidential, and their rules do not differ.
const PASSED_OVER: [&str; 3] = ["Event", "Secret", "ComponentStatus"];

pub(super) async fn examine(
    cluster: &Cluster,
    crds: &[Crd],
    namespace: &str,
    next: Release,
    diagnosis: &mut Diagnosis,
) -> Result<()> {
    let releases = [cluster.release().await?, next];
    let discovery = cluster.discover().await?;
    let is_in_scope = |it: &&ApiType| it.watchable && (it.namespaced || namespace.is_empty());
    for api_type in discovery.preferred().filter(is_in_scope).filter(|it| !PASSED_OVER.contains(&it.kind.as_str())) {
        let crd = crds.iter().find(|crd| crd.name() == api_type.name());
        let rules = releases.map(|release| match crd {
            Some(crd) => crd.engine(release).version(api_type.version()).map(|version| version.resource.clone()),
            None => crdplane_builtins::find(release, &api_type.api_version, &api_type.kind).cloned(),
        });
        if let [Some(before), Some(after)] = rules {
            let findings = objects(cluster, api_type, namespace, [&before, &after]).await;
            diagnosis.take(&format!("the {} for Kubernetes {next}", api_type.name()), findings)?;
        }
    }
    Ok(())
}

async fn objects(
    cluster: &Cluster,
    api_type: &ApiType,
    namespace: &str,
    rules: [&Resource; 2],
) -> Result<Vec<Finding>> {
    let (mut findings, mut pages) = (Vec::new(), cluster.pages(&api_type.collection(namespace), Detail::Whole));
    while let Some(page) = pages.next().await? {
        for object in page {
            let mut refusals = faults(rules[1], &object);
            if !refusals.is_empty() {
                let known: HashSet<_> = faults(rules[0], &object).into_iter().map(|fault| fault.field).collect();
                refusals.retain(|fault| !known.contains(&fault.field));
            }
            let Some(first) = refusals.first() else { continue };
            let (namespace, name) = (object.namespace(), object.name());
            let subject = format!("{} {namespace}{}{name}", api_type.kind, if namespace.is_empty() { "" } else { "/" });
            let place = if namespace.is_empty() { String::new() } else { format!(" -n {}", shell_word(namespace)) };
            let fix = cluster.command(format!("kubectl edit {} {}{place}", api_type.name(), shell_word(name)));
            let message = format!("Kubernetes {} would refuse to create it: {first}", rules[1].release);
            findings.push(Finding::new("refused-after-upgrade", subject, message, fix));
        }
    }
    Ok(findings)
}

fn faults(resource: &Resource, object: &Value) -> FieldErrors {
    let mut object = object.clone();
    object.set("apiVersion", &resource.api_version);
    object.set("kind", &resource.kind);
    match resource.rules.decode(&mut object) {
        Ok(_) => resource.rules.validate(&object, None, Part::Main),
        Err(_) => FieldErrors::new(),
    }
}
