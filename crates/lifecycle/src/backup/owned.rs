//! What the garbage collector would delete along with some objects. Only an object knows its owners, so this takes a
//! look at the metadata of every type.

use std::collections::{HashMap, HashSet};

use crdplane_object::Value;
use futures_util::{StreamExt, stream};

use crate::cluster::Detail;
use crate::text::some_of;
use crate::{ApiType, CONCURRENCY, Cluster, Result};

/// Where an object is, and who owns it.
pub(super) struct Listed<'a> {
    pub api_type: &'a ApiType,
    pub namespace: String,
    pub name: String,
    pub uid: String,
    owners: Vec<String>,
    /// Whether its controller would make it again.
    pub is_remade: bool,
}

impl Listed<'_> {
    pub fn title(&self) -> String {
        let separator = if self.namespace.is_empty() { "" } else { "/" };
        format!("{} {}{separator}{}", self.api_type.kind, self.namespace, self.name)
    }
}

/// The metadata of all objects of `types` in `namespace` (or in all), and what could not be listed.
pub(super) async fn survey<'a>(
    cluster: &Cluster,
    types: &'a [ApiType],
    namespace: &str,
) -> Result<(Vec<Listed<'a>>, Option<String>)> {
    let list = async |api_type: &'a ApiType| {
        let mut listed = Vec::new();
        let note = |object: Value| {
            let owners =
                object.metadata()["ownerReferences"].items().iter().map(|it| it["uid"].text().to_owned()).collect();
            let [namespace, name, uid] = [object.namespace(), object.name(), object.uid()].map(String::from);
            listed.push(Listed { api_type, namespace, name, uid, owners, is_remade: is_remade(api_type, &object) });
            Ok(())
        };
        (api_type, cluster.each(&api_type.collection(namespace), Detail::Metadata, note).await.map(|()| listed))
    };
    let (mut all, mut unread, mut first_reason) = (Vec::new(), Vec::new(), None);
    let mut lists = stream::iter(types).map(list).buffered(CONCURRENCY);
    while let Some((api_type, listed)) = lists.next().await {
        match listed {
            Ok(listed) => all.extend(listed),
            // The type has gone since discovery.
            Err(error) if error.has_code(404) => {}
            Err(error) => {
                first_reason.get_or_insert(error.answer()?);
                unread.push(api_type.name());
            }
        }
    }
    Ok((all, first_reason.map(|why| format!("{}: {why}", some_of(unread)))))
}

fn is_remade(api_type: &ApiType, object: &Value) -> bool {
    let controller = object.metadata()["ownerReferences"].items().iter().find(|owner| owner["controller"].is_true());
    matches!(
        (api_type.group(), &*api_type.kind, object.name(), controller.map(Value::kind)),
        ("", "Pod", _, Some(_))
            | ("", "PersistentVolumeClaim", _, Some("Pod"))
            | ("", "ConfigMap", "kube-root-ca.crt", None)
            | ("apps", "ReplicaSet", _, Some("Deployment"))
            | ("apps", "ControllerRevision", _, Some("StatefulSet" | "DaemonSet"))
            | ("discovery.k8s.io", "EndpointSlice", _, Some("Service" | "Endpoints"))
    )
}

/// All that goes with the objects that have the UIDs `roots`, at any depth, in the order of `listed`.
pub(super) fn below<'l, 'a>(listed: &'l [Listed<'a>], roots: &HashSet<String>) -> Vec<&'l Listed<'a>> {
    let is_namespace = |it: &&Listed<'_>| (it.api_type.group(), &*it.api_type.kind) == ("", "Namespace");
    let namespaces: HashMap<_, _> = listed.iter().filter(is_namespace).map(|it| (&it.name, &it.uid)).collect();
    let mut dependents = HashMap::<_, Vec<_>>::new();
    for object in listed {
        // A namespace takes all that is in it.
        for owner in object.owners.iter().chain(namespaces.get(&object.namespace).copied()) {
            dependents.entry(owner).or_default().push(&object.uid);
        }
    }
    let (mut pending, mut found) = (Vec::from_iter(roots), HashSet::new());
    while let Some(owner) = pending.pop() {
        pending.extend(dependents.remove(owner).into_iter().flatten().filter(|&uid| found.insert(uid)));
    }
    // Two groups can serve one object.
    listed.iter().filter(|object| !roots.contains(&object.uid) && found.remove(&object.uid)).collect()
}

/// Restored, it would run again.
pub(super) fn is_finished_job(object: &Value) -> bool {
    let has_ended =
        ["Complete", "Failed"].iter().any(|name| object.condition(name).is_some_and(|it| it["status"] == "True"));
    (object.api_version(), object.kind()) == ("batch/v1", "Job") && has_ended
}
