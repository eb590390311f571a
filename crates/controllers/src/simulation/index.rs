//! Finds the objects that belong together, so that the work for one change does not grow with the cluster.

use std::collections::BTreeSet;
use std::sync::Arc;

use crdplane_cluster::resources::{CLAIMS, NAMESPACES, PODS, SERVICES, VOLUMES};
use crdplane_cluster::store_failure;
use crdplane_object::selector::Operator;
use crdplane_object::{ApiError, Str, Value};
use crdplane_store::{Change, ChangeKind, Key, Object, Store};
use foldhash::HashMap;
use memchr::memmem;
use parking_lot::Mutex;

use super::entry::*;
use crate::queue::Queue;

const OTHER_KINDS: [&str; 8] = [BUDGETS, CLAIMS, NODES, PODS, QUOTAS, REVISIONS, SERVICES, VOLUMES];

fn indexed() -> impl Iterator<Item = &'static str> {
    WORKLOADS.iter().map(|(_, resource, _)| *resource).chain(OTHER_KINDS)
}

/// What an object can be found by.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Tag {
    /// Its resource and namespace.
    Among(Str, Str),
    /// Its resource, and its controller's UID.
    Controlled(Str, Str),
    /// Its resource and namespace, if nothing controls it.
    Orphan(Str, Str),
    /// A Pod's namespace, and one of its labels.
    Labelled(Str, Str, Str),
    /// Its namespace, and a label that its selector demands; empty if there is none.
    Selecting(Str, Str, Str),
    /// An object whose changes concern it.
    Needing(Key),
    /// Every change to a node concerns it.
    NeedingNodes,
    /// A Pod's address.
    Address(Str),
    /// A volume that no claim has, or a claim that has no volume.
    Unbound(&'static str),
}

/// A label that everything has which `entry` selects.
fn demanded_label(entry: &Entry) -> Option<(Str, Str)> {
    let mut requirements = entry.selector.as_ref()?.requirements().iter();
    // The last, since the most telling labels, such as `pod-template-hash`, come after `app`.
    requirements
        .rfind(|it| matches!(it.operator, Operator::Equals | Operator::In) && it.values.len() == 1)
        .map(|it| (it.key.clone(), it.values[0].clone()))
}

fn tags(entry: &Entry) -> Vec<Tag> {
    let (Key { resource, namespace, .. }, spec) = (entry.key(), entry.spec());
    let needing = |resource: &str, name: &str| Tag::Needing(Key::new(resource, &**namespace, name));
    let mut tags = vec![Tag::Among(resource.clone(), namespace.clone())];
    tags.push(match entry.controller() {
        Some(owner) => Tag::Controlled(resource.clone(), owner["uid"].text().into()),
        None => Tag::Orphan(resource.clone(), namespace.clone()),
    });
    if entry.selector.is_some() {
        let (key, value) = demanded_label(entry).unwrap_or_default();
        tags.push(Tag::Selecting(namespace.clone(), key, value));
    }
    if let Some(template) = spec.get("template") {
        tags.push(needing(ACCOUNTS, template["spec"]["serviceAccountName"].as_str().unwrap_or("default")));
    }
    match &**resource {
        PODS => {
            let labels = entry.labels().entries();
            tags.extend(labels.map(|(key, value)| Tag::Labelled(namespace.clone(), key.into(), value.text().into())));
            tags.extend(entry.status()["podIP"].as_str().map(|address| Tag::Address(address.into())));
            tags.extend(spec["nodeName"].is_null().then_some(Tag::NeedingNodes));
            tags.extend(claims_of(entry).map(|claim| needing(CLAIMS, &claim)));
            tags.extend(configuration_of(entry).map(|(resource, name)| needing(resource, name)));
        }
        DAEMON_SETS => tags.push(Tag::NeedingNodes),
        CLAIMS => tags.push(match spec["volumeName"].as_str() {
            Some(volume) => Tag::Needing(Key::new(VOLUMES, "", volume)),
            None => Tag::Unbound(CLAIMS),
        }),
        VOLUMES => {
            let claim = &spec["claimRef"];
            tags.extend(claim["uid"].is_null().then_some(Tag::Unbound(VOLUMES)));
            tags.push(Tag::Needing(Key::new(CLAIMS, claim["namespace"].text(), claim["name"].text())));
        }
        _ => {}
    }
    tags
}

/// The Secrets and ConfigMaps that a Pod names.
fn configuration_of(pod: &Value) -> impl Iterator<Item = (&'static str, &str)> {
    const REFERENCES: [(&str, &str); 6] = [
        ("secret", SECRETS),
        ("secretRef", SECRETS),
        ("secretKeyRef", SECRETS),
        ("configMap", CONFIG_MAPS),
        ("configMapRef", CONFIG_MAPS),
        ("configMapKeyRef", CONFIG_MAPS),
    ];
    let volumes = pod["spec"]["volumes"].items().iter();
    let mounted = volumes.flat_map(|volume| volume["projected"]["sources"].items().iter().chain([volume]));
    let read = all_containers(pod)
        .flat_map(|it| it["env"].items().iter().map(|variable| &variable["valueFrom"]).chain(it["envFrom"].items()));
    mounted.chain(read).flat_map(|holder| {
        REFERENCES.into_iter().filter_map(|(field, resource)| {
            let reference = holder.get(field)?;
            Some((resource, reference.get("secretName").unwrap_or(&reference["name"]).text()))
        })
    })
}

/// Whether a change to a Pod leaves all that Services, budgets and workloads count as it was.
fn counts_the_same(old: &Entry, new: &Entry) -> bool {
    let same_status = |key: &str| old.status()[key] == new.status()[key];
    (old.is_ready, old.is_deleting(), old.controller()) == (new.is_ready, new.is_deleting(), new.controller())
        && is_failing(old) == is_failing(new)
        && old.spec() == new.spec()
        && ["phase", "podIP", "containerStatuses"].into_iter().all(same_status)
        && old.labels()["controller-revision-hash"] == new.labels()["controller-revision-hash"]
}

#[derive(Default)]
struct Tables {
    entries: HashMap<Key, Arc<Entry>>,
    tagged: HashMap<Tag, BTreeSet<Key>>,
}

impl Tables {
    fn keys(&self, tag: &Tag) -> impl Iterator<Item = &Key> + use<'_> {
        self.tagged.get(tag).into_iter().flatten()
    }

    fn find(&self, tag: &Tag) -> impl Iterator<Item = &Arc<Entry>> + use<'_> {
        self.keys(tag).filter_map(|key| self.entries.get(key))
    }

    fn selecting(&self, target: &Entry) -> Vec<Arc<Entry>> {
        let labels = target.labels().entries().map(|(key, value)| (key, value.text())).chain([("", "")]);
        let tags = labels.map(|(key, value)| Tag::Selecting(target.namespace().into(), key.into(), value.into()));
        tags.flat_map(|tag| self.find(&tag)).filter(|it| it.selects(target)).cloned().collect()
    }

    /// Returns the entries before and after.
    fn replace(&mut self, key: &Key, object: Option<&Arc<Object>>) -> [Option<Arc<Entry>>; 2] {
        let old = self.entries.remove(key);
        let new = object.map(|object| Arc::new(Entry::new(object, old.as_deref())));
        let [old_tags, new_tags] = [&old, &new].map(|entry| entry.as_deref().map(tags).unwrap_or_default());
        if old_tags != new_tags {
            for tag in old_tags {
                if self.tagged.get_mut(&tag).is_some_and(|keys| keys.remove(key) && keys.is_empty()) {
                    self.tagged.remove(&tag);
                }
            }
            for tag in new_tags {
                self.tagged.entry(tag).or_default().insert(key.clone());
            }
        }
        self.entries.extend(new.clone().map(|new| (key.clone(), new)));
        [old, new]
    }

    /// Queues those that keep or select an object which has changed.
    fn queue_watchers(&self, versions: &[Option<Arc<Entry>>; 2], queue: &Queue<Key>) {
        let unchanged = match versions {
            [Some(old), Some(new)] if new.key().resource == PODS && counts_the_same(old, new) => Some((old, new)),
            _ => None,
        };
        for entry in versions.iter().flatten() {
            if unchanged.is_none() {
                entry.controller_key().into_iter().for_each(|key| queue.add(key));
            }
            let is_orphan = entry.controller().is_none();
            if entry.key().resource != PODS
                && !(is_orphan && [REPLICA_SETS, REVISIONS].contains(&&*entry.key().resource))
            {
                continue;
            }
            for watcher in self.selecting(entry) {
                let is_news = unchanged.is_none_or(|(old, new)| watcher.selects(old) != watcher.selects(new));
                // A StatefulSet also waits for a stranger that has the name of one of its members.
                let cares = is_orphan || [SERVICES, BUDGETS, STATEFUL_SETS].contains(&&*watcher.key().resource);
                if is_news && cares {
                    queue.add(watcher.key().clone());
                }
            }
        }
    }
}

#[derive(Default)]
pub struct Index(Mutex<Tables>);

impl Index {
    pub fn get(&self, key: &Key) -> Option<Arc<Entry>> {
        self.0.lock().entries.get(key).cloned()
    }

    /// In the order of their names.
    pub fn find(&self, tag: &Tag) -> Vec<Arc<Entry>> {
        self.0.lock().find(tag).cloned().collect()
    }

    pub fn among(&self, resource: &str, namespace: &str) -> Vec<Arc<Entry>> {
        self.find(&Tag::Among(resource.into(), namespace.into()))
    }

    /// The workload that controls it.
    pub fn controller_of(&self, entry: &Entry) -> Option<Arc<Entry>> {
        let uid = entry.controller()?["uid"].text();
        self.get(&entry.controller_key()?).filter(|owner| owner.uid() == uid)
    }

    pub fn pods_selected_by(&self, entry: &Entry) -> Vec<Arc<Entry>> {
        let mut pods = match demanded_label(entry) {
            Some((key, value)) => self.find(&Tag::Labelled(entry.namespace().into(), key, value)),
            None => self.among(PODS, entry.namespace()),
        };
        pods.retain(|pod| entry.selects(pod));
        pods
    }

    pub async fn load(&self, store: &Store, queue: &Queue<Key>) -> Result<(), ApiError> {
        for resource in indexed().chain([NAMESPACES, SECRETS]) {
            for listed in store.list(resource, None, None, None).await.map_err(store_failure)? {
                let key = listed.key();
                if indexed().any(|it| it == resource) {
                    // Read again under the lock: a change that the observer has already seen must not be undone.
                    let mut tables = self.0.lock();
                    tables.replace(key, store.cached(key).as_ref());
                }
                if resource != SECRETS || may_be_token(&listed) {
                    queue.add(key.clone());
                }
            }
        }
        Ok(())
    }

    pub fn observe(&self, change: &Change, queue: &Queue<Key>) {
        let (key, mut tables) = (change.object.key(), self.0.lock());
        let resource = &*key.resource;
        let mut is_recounted = change.kind != ChangeKind::Modified;
        if indexed().any(|it| it == resource) {
            let versions = tables.replace(key, (change.kind != ChangeKind::Deleted).then_some(&change.object));
            tables.queue_watchers(&versions, queue);
            if let [Some(old), Some(new)] = &versions {
                is_recounted = old.has_ended != new.has_ended || old.spec() != new.spec();
            }
            queue.add(key.clone());
        }
        let queue_all = |tag: Tag| tables.keys(&tag).for_each(|key| queue.add(key.clone()));
        match resource {
            NAMESPACES => queue.add(key.clone()),
            NODES => queue_all(Tag::NeedingNodes),
            ENDPOINTS => queue.add(Key::new(SERVICES, &*key.namespace, &*key.name)),
            SLICES => {
                let services = change.object.meta().owners.iter().filter(|owner| owner.kind == "Service");
                services.for_each(|owner| queue.add(Key::new(SERVICES, &*key.namespace, &*owner.name)));
            }
            ACCOUNTS | CONFIG_MAPS | SECRETS | CLAIMS | VOLUMES => queue_all(Tag::Needing(key.clone())),
            _ => {}
        }
        match (resource, &*key.name) {
            (ACCOUNTS, "default") | (CONFIG_MAPS, ROOT_CA) => queue.add(Key::new(NAMESPACES, "", &*key.namespace)),
            (SECRETS, _) if may_be_token(&change.object) => queue.add(key.clone()),
            (VOLUMES, _) if change.kind == ChangeKind::Added => queue_all(Tag::Unbound(CLAIMS)),
            _ => {}
        }
        if is_recounted && resource != "events" {
            queue_all(Tag::Among(QUOTAS.into(), key.namespace.clone()));
        }
    }
}

fn may_be_token(secret: &Object) -> bool {
    memmem::find(secret.as_json(), TOKEN_TYPE.as_bytes()).is_some()
}
