//! The garbage collector: deletes objects whose owners are gone, and carries out foreground and orphan deletion.
//!
//! The graph only says where to look. Every deletion rests on a fresh read of the owners, and is conditional on the
//! dependent being as it was read.

mod graph;

use std::sync::Arc;

use crdplane_cluster::resources::{DEFINITIONS, NAMESPACES};
use crdplane_cluster::{Pipeline, store_failure};
use crdplane_object::{ApiError, Value, value};
use crdplane_resource::deletion::{DeleteOptions, FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation};
use crdplane_store::{Change, ChangeKind, Key, Object, Owner};
use foldhash::{HashMap, HashSet};
use futures_util::{StreamExt, TryStreamExt, stream};
use graph::Graph;
use memchr::memmem::Finder;
use parking_lot::Mutex;

use crate::client::Client;
use crate::definitions::Definitions;
use crate::events::Recorder;
use crate::queue::Queue;
use crate::runner::{Controller, Next};

const PATCHES_AT_ONCE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// Present, or not known to be otherwise.
    Solid,
    /// Being deleted in the foreground.
    Waiting,
    Gone,
}

#[derive(Default)]
struct Index {
    graph: Graph,
    /// The objects, by UID, whose deletion waits for their dependents.
    waiting: HashMap<crdplane_object::Str, Key>,
    /// Objects that name an owner of a kind that is not served. A new CRD may change that.
    unresolved: HashSet<Key>,
}

impl Index {
    fn enter(&mut self, object: &Object, previous: Option<&Object>, queue: &Queue<Key>) {
        let meta = object.meta();
        if !meta.owners.is_empty() && previous.is_none_or(|previous| previous.meta().owners != meta.owners) {
            self.graph.link(object);
            queue.add(object.key().clone());
        }
        if !waits_for_dependents(object) {
            self.waiting.remove(meta.uid);
            return;
        }
        self.waiting.insert(meta.uid.into(), object.key().clone());
        queue.add(object.key().clone());
        if is_held_by(object, FOREGROUND_FINALIZER)
            && previous.is_none_or(|previous| !is_held_by(previous, FOREGROUND_FINALIZER))
        {
            self.graph.dependents(meta.uid).for_each(|key| queue.add(key.clone()));
        }
    }
}

pub struct Collector {
    client: Client,
    definitions: Arc<Definitions>,
    index: Mutex<Index>,
}

fn has_finalizer(object: &Object, finalizer: &str) -> bool {
    object.meta().finalizers.iter().any(|name| name == finalizer)
}

fn is_held_by(object: &Object, finalizer: &str) -> bool {
    object.meta().deleting && has_finalizer(object, finalizer)
}

fn waits_for_dependents(object: &Object) -> bool {
    is_held_by(object, FOREGROUND_FINALIZER) || is_held_by(object, ORPHAN_FINALIZER)
}

impl Controller for Collector {
    type Key = Key;
    const NAME: &'static str = "garbage collector";

    /// No finalizer may be released before the graph is whole.
    async fn load(&self, queue: &Queue<Key>) -> Result<(), ApiError> {
        let store = self.client.store();
        // Most objects have neither, and are then not parsed.
        let marks = [Finder::new(r#""ownerReferences""#), Finder::new(r#""deletionTimestamp""#)];
        for resource in store.resources() {
            for listed in store.list(&resource, None, None, None).await.map_err(store_failure)? {
                if marks.iter().any(|mark| mark.find(listed.as_json()).is_some()) {
                    // Read again under the lock: a change that the observer has already seen must not be undone.
                    let mut index = self.index.lock();
                    store.cached(listed.key()).inspect(|current| index.enter(current, None, queue));
                }
                tokio::task::coop::consume_budget().await;
            }
        }
        Ok(())
    }

    fn observe(&self, change: &Change, queue: &Queue<Key>) {
        let (object, is_gone) = (&change.object, change.kind == ChangeKind::Deleted);
        let had_owners = change.previous.as_ref().is_some_and(|previous| !previous.meta().owners.is_empty());
        let is_definition = object.key().resource == DEFINITIONS;
        if !(is_gone || had_owners || is_definition || object.meta().deleting || !object.meta().owners.is_empty()) {
            return;
        }
        let mut index = self.index.lock();
        if is_definition {
            index.unresolved.drain().for_each(|key| queue.add(key));
        }
        if let Some(previous) =
            change.previous.as_ref().filter(|previous| is_gone || previous.meta().owners != object.meta().owners)
        {
            index.graph.unlink(previous);
            let owners = previous.meta().owners.iter().filter_map(|owner| index.waiting.get(&owner.uid));
            owners.for_each(|key| queue.add(key.clone()));
        }
        if is_gone {
            let uid = object.meta().uid;
            index.waiting.remove(uid);
            index.unresolved.remove(object.key());
            queue.forget(object.key());
            index.graph.mark_gone(uid);
            index.graph.dependents(uid).for_each(|key| queue.add(key.clone()));
        } else {
            index.enter(object, change.previous.as_deref(), queue);
        }
    }

    async fn reconcile(&self, key: Key) -> Result<Next, ApiError> {
        self.examine(key).await.map(|()| Next::OnChange)
    }
}

impl Collector {
    pub fn new(pipeline: &Arc<Pipeline>, definitions: &Arc<Definitions>) -> Self {
        let client = Client::controller(pipeline, "generic-garbage-collector");
        Self { client, definitions: definitions.clone(), index: Mutex::default() }
    }

    fn dependents(&self, owner: &Object) -> Vec<Arc<Object>> {
        let keys: Vec<_> = self.index.lock().graph.dependents(owner.meta().uid).cloned().collect();
        keys.iter().filter_map(|key| self.client.store().cached(key)).collect()
    }

    async fn examine(&self, key: Key) -> Result<(), ApiError> {
        let Some(object) = self.client.get(&key).await? else { return Ok(()) };
        let uid = object.meta().uid;
        if !object.meta().deleting {
            self.follow_owners(&object).await
        } else if has_finalizer(&object, ORPHAN_FINALIZER) {
            let dependents = self.dependents(&object);
            let releases = stream::iter(0..dependents.len()).map(|index| {
                edit_owners(&self.client, &dependents[index], |owners| owners.retain(|owner| owner["uid"] != uid))
            });
            releases.buffer_unordered(PATCHES_AT_ONCE).try_collect::<()>().await?;
            self.client.remove_finalizer(&object, ORPHAN_FINALIZER).await
        } else if has_finalizer(&object, FOREGROUND_FINALIZER) && !self.index.lock().graph.is_blocked(uid) {
            self.client.remove_finalizer(&object, FOREGROUND_FINALIZER).await
        } else {
            Ok(())
        }
    }

    /// Deletes an object that has no solid owner; one that has loses its other references.
    async fn follow_owners(&self, object: &Object) -> Result<(), ApiError> {
        let (mut leaving, mut is_awaited) = (Vec::new(), false);
        for owner in object.meta().owners {
            let standing = self.standing(object.key(), owner).await?;
            if self.is_elsewhere(object.key(), owner, standing) {
                self.report_misplaced(object, owner).await;
            }
            is_awaited |= standing == Standing::Waiting;
            leaving.extend((standing != Standing::Solid).then_some(&*owner.uid));
        }
        if leaving.is_empty() {
            return Ok(());
        }
        if leaving.len() < object.meta().owners.len() {
            return edit_owners(&self.client, object, |owners| {
                owners.retain(|owner| !leaving.contains(&owner["uid"].text()))
            })
            .await;
        }
        let dependents = if is_awaited { self.dependents(object) } else { Vec::new() };
        let blocks = object.meta().owners.iter().any(|owner| owner.block_owner_deletion);
        if blocks && dependents.iter().any(|dependent| is_held_by(dependent, FOREGROUND_FINALIZER)) {
            // This may be a cycle, in which each would wait for the next. The change brings the object back here.
            return edit_owners(&self.client, object, |owners| {
                owners.iter_mut().for_each(|owner| owner.set("blockOwnerDeletion", false))
            })
            .await;
        }
        let propagation = if !dependents.is_empty() || has_finalizer(object, FOREGROUND_FINALIZER) {
            Propagation::Foreground
        } else if has_finalizer(object, ORPHAN_FINALIZER) {
            Propagation::Orphan
        } else {
            Propagation::Background
        };
        self.client.delete(object, DeleteOptions { propagation: Some(propagation), ..DeleteOptions::default() }).await
    }

    /// Whether the owner is in a namespace that is not the dependent's.
    fn is_elsewhere(&self, dependent: &Key, owner: &Owner, standing: Standing) -> bool {
        let endpoint = self.client.cluster().registry.find_kind(&owner.api_version, &owner.kind);
        let Some(endpoint) = endpoint.filter(|endpoint| endpoint.resource.namespaced) else { return false };
        if dependent.namespace.is_empty() {
            return true;
        }
        // Most owners were seen to go, and are not looked for.
        if standing != Standing::Gone || self.index.lock().graph.is_gone(&owner.uid) {
            return false;
        }
        let store = self.client.store();
        store.cached_list(NAMESPACES, None).any(|namespace| {
            store.cached(&endpoint.key(&namespace.key().name, &owner.name)).is_some_and(|it| it.meta().uid == owner.uid)
        })
    }

    async fn report_misplaced(&self, object: &Object, owner: &Owner) {
        let (Owner { api_version, kind, name, uid, .. }, namespace) = (owner, &object.key().namespace);
        let message = format!(
            "ownerRef [{api_version}/{kind}, namespace: {namespace}, name: {name}, uid: {uid}] does not exist in namespace \"{namespace}\""
        );
        let events =
            Recorder { client: &self.client, component: "garbage-collector-controller", about: &object.value() };
        events.warn("OwnerRefInvalidNamespace", message).await;
    }

    async fn standing(&self, dependent: &Key, owner: &Owner) -> Result<Standing, ApiError> {
        let find = || self.client.cluster().registry.find_kind(&owner.api_version, &owner.kind);
        if find().is_none() {
            if self.index.lock().graph.is_gone(&owner.uid) {
                return Ok(Standing::Gone);
            }
            // Noted before the second look, so a CRD that arrives in between is not missed.
            self.index.lock().unresolved.insert(dependent.clone());
            self.definitions.settled().await;
        }
        // A namespaced owner of a cluster-scoped object cannot be looked up, so that object stays.
        let Some(endpoint) =
            find().filter(|endpoint| !(endpoint.resource.namespaced && dependent.namespace.is_empty()))
        else {
            return Ok(Standing::Solid);
        };
        let found = self.client.get(&endpoint.key(&dependent.namespace, &owner.name)).await?;
        Ok(match found.filter(|found| found.meta().uid == owner.uid) {
            None => Standing::Gone,
            Some(found) if is_held_by(&found, FOREGROUND_FINALIZER) => Standing::Waiting,
            Some(_) => Standing::Solid,
        })
    }
}

async fn edit_owners(client: &Client, object: &Object, edit: impl FnOnce(&mut Vec<Value>)) -> Result<(), ApiError> {
    let mut owners = object.value().metadata_mut().entry("ownerReferences").take();
    edit(owners.make_list());
    client.patch(object, "", value!({"metadata": {"ownerReferences": owners}})).await
}
