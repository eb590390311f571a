//! The checks on what stays behind: children that nothing will remove, and deletions that never end.

use std::collections::VecDeque;
use std::sync::Arc;

use crdplane_cluster::Cluster;
use crdplane_object::time::Timestamp;
use crdplane_object::{Str, Value};
use crdplane_store::{Key, Object};
use foldhash::{HashMap, HashSet};

use crate::clients::{Client, Clients};
use crate::finding::{Check, Finding, Findings, object_name};
use crate::recorder::Moment;
use crate::step::{Step, is_heartbeat};

/// How many of the custom resources that were written last may be a new object's parent.
const CANDIDATES: usize = 256;
/// The finalizers that the server's own controllers remove, once the operators have removed theirs.
const SERVERS_OWN: [&str; 3] = ["foregroundDeletion", "orphan", "customresourcecleanup.apiextensions.k8s.io"];

#[derive(Default)]
pub struct Leftovers {
    /// The custom resources that were written last, latest first, each with its creator.
    recent: VecDeque<(Arc<Object>, Arc<Client>)>,
    children: HashMap<Key, Child>,
    /// The types of which a client has removed a child by itself.
    cleaned: HashSet<(Arc<Client>, Str)>,
    finalized: HashMap<Key, Finalized>,
}

struct Child {
    creator: Arc<Client>,
    parent: Arc<Object>,
    created: Timestamp,
}

#[derive(Default)]
struct Finalized {
    added_by: HashMap<Str, Arc<Client>>,
    deleted: Option<Timestamp>,
}

/// An operator installs these for itself, and not for one of its objects.
fn is_installation(resource: &str) -> bool {
    [".apiextensions.k8s.io", ".admissionregistration.k8s.io", ".apiregistration.k8s.io"]
        .iter()
        .any(|it| resource.ends_with(it))
}

fn is_custom(resource: &str) -> bool {
    let group = resource.split_once('.').map_or("", |(_, group)| group);
    !group.is_empty() && !crdplane_cluster::registry::is_kubernetes_group(group)
}

fn mentions(value: &Value, name: &str) -> bool {
    match value {
        Value::String(text) => text == name,
        Value::List(items) => items.iter().any(|item| mentions(item, name)),
        _ => value.entries().any(|(key, entry)| !matches!(key, "namespace" | "managedFields") && mentions(entry, name)),
    }
}

impl Leftovers {
    pub fn read(&mut self, step: &Step, clients: &Clients) {
        let Some(object) = step.object().filter(|_| !is_heartbeat(&step.key.resource)) else { return };
        self.follow_finalizers(step);
        if step.after.is_none() || !object.meta().owners.is_empty() {
            let removed =
                self.children.remove(&step.key).filter(|child| step.after.is_none() && child.creator == step.client);
            self.cleaned.extend(removed.map(|child| (child.creator, step.key.resource.clone())));
        } else if step.before.is_none()
            && step.client.is_operator()
            && !is_installation(&step.key.resource)
            && let Some(parent) = self.parent_of(object, &step.client, clients)
        {
            self.children.insert(step.key.clone(), Child { creator: step.client.clone(), parent, created: step.time });
        }
        if is_custom(&step.key.resource) {
            let known = self.recent.iter().position(|(known, _)| *known.key() == step.key);
            let creator = known.and_then(|index| self.recent.remove(index)).map(|(_, creator)| creator);
            let creator = creator.or_else(|| step.before.is_none().then(|| step.client.clone()));
            if let Some(entry) = step.after.clone().zip(creator) {
                self.recent.truncate(CANDIDATES - 1);
                self.recent.push_front(entry);
            }
        }
    }

    /// A custom resource of somebody else's that the client looks at, that could own the child, and that it is named after.
    fn parent_of(&self, child: &Object, client: &Arc<Client>, clients: &Clients) -> Option<Arc<Object>> {
        let requests = clients.0.get(client)?;
        let is_read =
            |resource: &str| requests.keys().any(|need| need.verb != "create" && need.type_name() == resource);
        let (key, content) = (child.key(), child.value());
        let candidates = self.recent.iter().filter(|(parent, creator)| {
            let Key { resource, namespace, .. } = parent.key();
            creator != client && (namespace.is_empty() || *namespace == key.namespace) && is_read(resource)
        });
        let is_named_after = |parent: &&Arc<Object>| {
            let name = &*parent.key().name;
            format!("-{}-", key.name).contains(&format!("-{name}-"))
                || mentions(&content, name)
                || mentions(&parent.value(), &key.name)
        };
        candidates.map(|(parent, _)| parent).find(is_named_after).cloned()
    }

    fn follow_finalizers(&mut self, step: &Step) {
        let Some(meta) = step.after.as_ref().map(|after| after.meta()).filter(|meta| !meta.finalizers.is_empty())
        else {
            self.finalized.remove(&step.key);
            return;
        };
        let known = self.finalized.entry(step.key.clone()).or_default();
        known.added_by.retain(|name, _| meta.finalizers.contains(name));
        for name in meta
            .finalizers
            .iter()
            .filter(|name| !SERVERS_OWN.contains(&&***name) && !name.starts_with("kubernetes.io/"))
        {
            known.added_by.entry(name.clone()).or_insert_with(|| step.client.clone());
        }
        if meta.deleting {
            known.deleted.get_or_insert(step.time);
        }
    }

    pub fn report(&self, cluster: &Cluster, moment: Moment, findings: &mut Findings) {
        let now = cluster.clock.now();
        // While the operator runs, it may be about to set the owner or to finish cleaning up.
        let (child_seconds, deletion_seconds) = if moment == Moment::End { (0.0, 1.0) } else { (5.0, 30.0) };
        for (key, Child { creator, parent, created }) in &self.children {
            let living = cluster.store.cached(parent.key()).filter(|now| now.meta().uid == parent.meta().uid);
            let is_looked_after = living.as_ref().is_some_and(|parent| {
                !parent.meta().finalizers.is_empty() || self.cleaned.contains(&(creator.clone(), key.resource.clone()))
            });
            let is_staying = cluster.store.cached(key).is_some_and(|child| !child.meta().deleting);
            if is_staying && !is_looked_after && now.duration_since(*created).as_secs_f64() >= child_seconds {
                let message = format!(
                    "creates {} for {} with no owner, and nothing removes them",
                    key.resource,
                    parent.key().resource
                );
                let fate = if living.is_some() { "would outlive" } else { "has outlived" };
                let detail = format!("It {fate} {}.", object_name(parent.key()));
                findings.add(Finding { detail, ..Finding::new(Check::Ownerless, creator, key, message) });
            }
        }
        for (key, Finalized { added_by, deleted }) in &self.finalized {
            let waited = deleted.map(|deleted| now.duration_since(deleted).as_secs_f64());
            let Some(waited) = waited.filter(|&waited| waited >= deletion_seconds) else { continue };
            for (name, client) in added_by {
                let message = format!("added the finalizer {name} to {}, and it holds up a deletion", key.resource);
                let detail = format!("It was deleted {waited:.0} s ago.");
                findings.add(Finding { detail, ..Finding::new(Check::StuckFinalizer, client, key, message) });
            }
        }
    }
}
