//! The state of one cluster, and the writes that the server makes to it directly.

use std::sync::Arc;

use crdplane_object::time::Clock;
use crdplane_object::{ApiError, Ids, Release, Value};
use crdplane_store::{CommitError, Expect, Guard, Key, Object, Op, Record, Store, Write};

use crate::access::{Action, Authorization, Authorizer, SYSTEM};
use crate::failure::store_failure;
use crate::faults::Faults;
use crate::journal::{Changed, Entry, Journal, Target};
use crate::notes::Notes;
use crate::registry::{Registry, RuntimeConfig};
use crate::webhooks::{NoWebhooks, Webhooks};

pub struct Cluster {
    pub store: Store,
    pub registry: Arc<Registry>,
    pub authorizer: Authorizer,
    pub webhooks: Box<dyn Webhooks>,
    pub journal: Journal,
    pub faults: Option<Arc<dyn Faults>>,
    pub clock: Clock,
    pub ids: Ids,
    /// Holds for as long as no other replica has moved the store to another release.
    pub same_release: Option<Guard>,
}

impl Cluster {
    /// An empty one in memory, in which anybody may do anything and no webhook answers.
    pub fn offline(release: Release) -> Self {
        let store = Store::memory();
        Self {
            registry: Registry::new(release, &RuntimeConfig::default()).into(),
            authorizer: Authorizer::new(&store, vec![Authorization::AlwaysAllow], release),
            webhooks: Box::new(NoWebhooks),
            journal: Journal::default(),
            faults: None,
            clock: Clock::default(),
            // Nothing keeps them, and a random one costs a system call.
            ids: Ids::seeded(0),
            same_release: None,
            store,
        }
    }

    pub fn release(&self) -> Release {
        self.registry.release()
    }

    /// Commits the server's own bookkeeping, which is known to be valid and which no admission reviews.
    /// Whatever a client or a cluster's controller would write goes through the `Pipeline`.
    pub async fn commit(&self, mut write: Write) -> Result<Arc<Object>, CommitError> {
        write.guards.extend(self.same_release.clone());
        let Some(mut open) = self.journal.open(|| self.describe(&write)) else { return self.store.commit(write).await };
        let (before, is_removal) = (self.store.cached(&write.key), matches!(write.op, Op::Delete(_)));
        let outcome = self.store.commit(write).await;
        let code = match &outcome {
            Ok(_) if before.is_none() => 201,
            Ok(_) => 200,
            Err(CommitError::NotFound) => 404,
            Err(CommitError::AlreadyExists | CommitError::Conflict | CommitError::Guard { .. }) => 409,
            Err(CommitError::TooLarge | CommitError::Store(_)) => 500,
        };
        open.note_outcome(code, &Notes::default());
        if let Ok(object) = &outcome {
            open.entry.changes.push(Changed { before, after: (!is_removal).then(|| object.clone()) });
        }
        outcome
    }

    fn describe(&self, write: &Write) -> Entry {
        let Key { resource: stored_as, namespace, name } = &write.key;
        let (resource, group) = stored_as.split_once('.').unwrap_or((stored_as, ""));
        let verb = match (&write.op, write.expect) {
            (Op::Delete(_), _) => "delete",
            (Op::Put(_), Expect::Absent) => "create",
            (Op::Put(_), Expect::Revision(_)) => "update",
        };
        let action = Action { verb, group, resource, namespace, name, ..Action::default() };
        let endpoint = self.registry.find_stored(stored_as, None);
        let target = Target::new(&action, endpoint.as_ref().map_or("", |endpoint| &endpoint.resource.version));
        Entry { received: self.clock.now(), user: Some(SYSTEM.clone()), target, ..Entry::default() }
    }

    /// [`Self::commit`] for a write that is moot once another has come first, which gives `None`.
    pub async fn try_commit(&self, write: Write) -> Result<Option<Arc<Object>>, ApiError> {
        match self.commit(write).await {
            Ok(stored) => Ok(Some(stored)),
            Err(CommitError::Store(error)) => Err(store_failure(error)),
            Err(error @ CommitError::TooLarge) => Err(ApiError::internal(error)),
            Err(_) => Ok(None),
        }
    }

    /// Replaces `current`, as [`Self::try_commit`] does.
    pub async fn rewrite(&self, current: &Object, changed: &Value) -> Result<Option<Arc<Object>>, ApiError> {
        self.try_commit(Write::update(current.key().clone(), current.revision(), Record::new(changed))).await
    }

    /// What the store keeps of a new object of the server's own: `object` with the identity that a create gives.
    pub fn new_record(&self, key: &Key, mut object: Value) -> Record {
        self.identify(key, object.metadata_mut());
        Record::new(&object)
    }

    pub fn identify(&self, key: &Key, metadata: &mut Value) {
        metadata.set("name", &key.name);
        metadata.set_or_remove("namespace", Some(&key.namespace).filter(|namespace| !namespace.is_empty()));
        metadata.set("uid", self.ids.uid());
        metadata.set("creationTimestamp", self.clock.stamp());
    }

    /// The write that creates [`Self::new_record`].
    pub fn creation(&self, key: Key, object: Value) -> Write {
        let record = self.new_record(&key, object);
        Write::create(key, record)
    }
}
