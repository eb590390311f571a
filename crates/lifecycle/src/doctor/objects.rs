//! What is wrong with the objects of one CRD.

use std::collections::BTreeMap;

use crdplane_object::{Value, time, value};

use super::{Finding, definitions};
use crate::cluster::Detail;
use crate::diff::complaints;
use crate::hidden::Hidden;
use crate::text::{counted, object_name, shell_word, some_of};
use crate::{ApiType, Cluster, Crd, Result, managers};

pub(super) const STUCK: &str = "stuck-on-finalizer";
pub(super) const HIDDEN: &str = "hidden-fields";
pub(super) const STRANDED: &str = "stranded-managers";
/// For each CRD and check. The rest are counted.
const OBJECTS_NAMED: usize = 20;

pub(super) async fn examine(cluster: &Cluster, crd: &Crd, namespace: &str) -> Result<Vec<Finding>> {
    let engine = crd.engine(cluster.release().await?);
    let Some(version) = crd.readable_version().ok().flatten().and_then(|name| engine.version(name)) else {
        return Ok(Vec::new());
    };
    let api_type = crd.api_type(&version.name);
    let (mut findings, mut counts) = (Vec::new(), BTreeMap::<_, usize>::new());
    let (mut hidden, mut stranded) = (Hidden::default(), Vec::new());
    let mut pages = cluster.pages(&api_type.collection(namespace), Detail::Whole);
    while let Some(page) = pages.next().await? {
        for object in page {
            hidden.note(crd, &object);
            let gone = managers::versions(&object).find(|name| crd.version(name).is_none());
            stranded.extend(gone.map(|name| format!("{} ({name})", object_name(&object))));
            let found = [
                object.is_deleting().then(|| stuck(cluster, &api_type, &object)),
                invalid(cluster, &api_type, &object, &complaints(&version.resource, &object)),
                behind(cluster, &api_type, &object),
            ];
            for finding in found.into_iter().flatten() {
                let count = counts.entry(finding.check).or_default();
                *count += 1;
                findings.extend((*count <= OBJECTS_NAMED).then_some(finding));
            }
        }
    }
    for (check, count) in counts.into_iter().filter(|(_, count)| *count > OBJECTS_NAMED) {
        let message = format!(
            "the same goes for {}; mend the first, and look again",
            counted(count - OBJECTS_NAMED, "more object")
        );
        findings.push(Finding::new(check, crd.name(), message, cluster.command("crdplane doctor".to_owned())));
    }
    if let Some(hidden) = hidden.describe() {
        let message = format!(
            "{hidden}. The next write to an object destroys them, so stop its controller and put the release \
             back that has them:"
        );
        findings.push(Finding::new(HIDDEN, crd.name(), message, definitions::install_newer(cluster)));
    }
    if !stranded.is_empty() {
        let message = format!(
            "server-side apply fails on {} whose managedFields name a version that is gone: {}",
            counted(stranded.len(), "object"),
            some_of(stranded)
        );
        let migrate = cluster.command(format!("crdplane migrate {}", shell_word(crd.name())));
        findings.push(Finding::new(STRANDED, crd.name(), message, migrate));
    }
    Ok(findings)
}

fn title(api_type: &ApiType, object: &Value) -> String {
    format!("{} {}", api_type.name(), object_name(object))
}

/// The arguments that name an object to kubectl.
fn address(api_type: &ApiType, object: &Value) -> String {
    let name = shell_word(&format!("{}/{}", api_type.name(), object.name()));
    match object.namespace() {
        "" => name,
        namespace => format!("{name} -n {}", shell_word(namespace)),
    }
}

/// The fix takes off the finalizers that it names, and fails if they are no longer in their places.
pub(super) fn stuck(cluster: &Cluster, api_type: &ApiType, object: &Value) -> Finding {
    let is_the_servers = |name: &str| name == crdplane_resource::definition::CLEANUP_FINALIZER;
    let finalizers: Vec<_> = object.finalizers().enumerate().filter(|(_, name)| !is_the_servers(name)).collect();
    let removals = finalizers.iter().rev().flat_map(|&(index, name)| {
        let path = format!("/metadata/finalizers/{index}");
        [value!({"op": "test", "path": &path, "value": name}), value!({"op": "remove", "path": path})]
    });
    let patch = shell_word(&removals.collect::<Value>().to_string());
    let since = time::parse(object.metadata()["deletionTimestamp"].text()).map(time::age).unwrap_or_default();
    let message = format!(
        "it was deleted {since} ago and waits for {}. Start that controller, or else skip its clean-up:",
        some_of(finalizers.iter().map(|(_, name)| name))
    );
    let fix = cluster.command(format!("kubectl patch {} --type=json -p {patch}", address(api_type, object)));
    Finding::new(STUCK, title(api_type, object), message, fix).if_it_lasts(api_type.path_of(object), Value::is_deleting)
}

fn invalid(cluster: &Cluster, api_type: &ApiType, object: &Value, faults: &[(String, String)]) -> Option<Finding> {
    let (field, _) = faults.first()?;
    let has_status_writer =
        object.metadata()["managedFields"].items().iter().any(|entry| entry["subresource"] == "status");
    let subresource = if field.starts_with("status") && has_status_writer { " --subresource=status" } else { "" };
    let message = format!("today's schema would not accept it: {}", some_of(faults.iter().map(|(_, message)| message)));
    let edit = cluster.command(format!("kubectl edit {}{subresource}", address(api_type, object)));
    Some(Finding::new("invalid-object", title(api_type, object), message, edit))
}

/// The newest generation that the status claims to describe, if the object has moved past it.
fn outdated_generation(object: &Value) -> Option<i64> {
    let status = &object["status"];
    let marks = status["conditions"].items().iter().chain([status]);
    let observed = marks.filter_map(|mark| mark["observedGeneration"].as_i64()).max()?;
    (observed < object.generation() && !object.is_deleting()).then_some(observed)
}

fn behind(cluster: &Cluster, api_type: &ApiType, object: &Value) -> Option<Finding> {
    let message = format!(
        "its status describes generation {}, but it is at {}: its controller is down or failing",
        outdated_generation(object)?,
        object.generation()
    );
    let describe = cluster.command(format!("kubectl describe {}", address(api_type, object)));
    let finding = Finding::new("status-behind", title(api_type, object), message, describe);
    let mut finding = finding.if_it_lasts(api_type.path_of(object), |object| outdated_generation(object).is_some());
    finding.fix.push(cluster.command(format!("crdplane trace {}", address(api_type, object))));
    Some(finding)
}
