//! Namespaces that do not finish being deleted.

use std::collections::HashSet;

use crdplane_object::{Value, value};

use super::{Finding, objects};
use crate::cluster::Detail;
use crate::text::shell_word;
use crate::{ApiType, Cluster, Crd, Result};

pub(super) async fn examine(cluster: &Cluster, crds: &[Crd], only: &str) -> Result<Vec<Finding>> {
    let namespaces = ApiType::namespaces();
    let mut going = match only {
        "" => cluster.list(&namespaces.collection("")).await?,
        name => Vec::from_iter(cluster.find(&namespaces.path("", name)).await?),
    };
    going.retain(Value::is_deleting);
    if going.is_empty() {
        return Ok(Vec::new());
    }
    let discovery = cluster.discover().await?;
    // Custom objects have been examined already.
    let custom: HashSet<_> = crds.iter().map(|crd| crd.name()).collect();
    let is_other =
        |api_type: &&ApiType| api_type.namespaced && api_type.watchable && !custom.contains(&*api_type.name());
    let mut findings = Vec::new();
    for namespace in &going {
        for api_type in discovery.preferred().filter(is_other) {
            let mut pages = cluster.pages(&api_type.collection(namespace.name()), Detail::Metadata);
            while let Some(page) = pages.next().await? {
                let held = page.iter().filter(|object| object.is_deleting() && object.finalizers().next().is_some());
                findings.extend(held.map(|object| objects::stuck(cluster, api_type, object)));
            }
        }
        if namespace.finalizers().next().is_some() {
            findings.push(objects::stuck(cluster, &namespaces, namespace));
        }
        let path = namespaces.path_of(namespace);
        let finding = held_up(cluster, namespace, &path, discovery.failures.iter().map(|(version, _)| version));
        findings.extend(finding.map(|finding| finding.if_it_lasts(path, Value::is_deleting)));
    }
    Ok(findings)
}

fn held_up<'a>(
    cluster: &Cluster,
    namespace: &Value,
    path: &str,
    dead_apis: impl Iterator<Item = &'a String>,
) -> Option<Finding> {
    let (own, foreign): (Vec<_>, Vec<_>) =
        namespace["spec"]["finalizers"].strings().partition(|&name| name == "kubernetes");
    let complaints = namespace["status"]["conditions"].items().iter().filter(|condition| condition["status"] == "True");
    let mut reasons: Vec<_> = complaints.map(|condition| condition["message"].text().to_owned()).collect();
    let mut fix = Vec::new();
    for (group, version) in dead_apis.filter_map(|api_version| api_version.split_once('/')).filter(|_| !own.is_empty())
    {
        reasons.push(format!("{group}/{version} does not answer, so it cannot be emptied; repair or delete that API"));
        fix.push(format!("kubectl delete apiservice {}", shell_word(&format!("{version}.{group}"))));
    }
    if !foreign.is_empty() {
        reasons.push(format!("it waits for {}", foreign.join(" and ")));
        let mut released = value!({"apiVersion": "v1", "kind": "Namespace", "spec": {"finalizers": own.clone()}});
        released.set("metadata", namespace.metadata());
        released.metadata_mut().remove("managedFields");
        let (body, path) = (shell_word(&released.to_string()), shell_word(&format!("{path}/finalize")));
        fix.push(format!("printf %s {body} | kubectl replace --raw {path} -f -"));
    } else if own.is_empty() {
        return None;
    }
    if fix.is_empty() {
        reasons.push("it goes once the objects in it have".to_owned());
        fix.push(format!("crdplane doctor -n {}", shell_word(namespace.name())));
    }
    let (subject, message) =
        (format!("namespace {}", namespace.name()), format!("it is terminating: {}", reasons.join("; ")));
    let fix = fix.into_iter().map(|command| cluster.command(command)).collect();
    Some(Finding { fix, ..Finding::new("namespace-stuck", subject, message, String::new()) })
}
