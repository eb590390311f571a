//! Turns stored CRDs into served types: accepts their names, establishes them, and keeps the registry in step.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use crdplane_object::{ApiError, Str, Value, json};
use crdplane_resource::custom::Definition;
use crdplane_resource::definition::{Names, settle_status};
use crdplane_store::{CommitError, Key, Object, Op, Revision, Write};
use foldhash::HashMap;
use memchr::memmem::Finder;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::{RETRY_AFTER, api_services, definition_cleanup, replace};
use crate::plane::Plane;
use crate::registry::DEFINITIONS;

enum Message {
    Changed(Str),
    Create(Box<Write>, oneshot::Sender<Result<Arc<Object>, CommitError>>),
    /// Answered once everything before it is in force.
    Barrier(oneshot::Sender<()>),
}

pub struct DefinitionQueue {
    sender: mpsc::UnboundedSender<Message>,
    receiver: Mutex<Option<mpsc::UnboundedReceiver<Message>>>,
}

impl DefinitionQueue {
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: Mutex::new(Some(receiver)) }
    }

    /// Sending fails only after shutdown, when nobody waits for the result.
    fn send(&self, message: Message) {
        let _ = self.sender.send(message);
    }

    /// Commits a new CRD together with the status that it earns, which saves writing and syncing it twice.
    ///
    /// Not for replicas: they agree on who gets a name only because each judges CRDs in the order of their commits.
    pub async fn create(&self, write: Write) -> Result<Arc<Object>, CommitError> {
        let (done, wait) = oneshot::channel();
        self.send(Message::Create(Box::new(write), done));
        wait.await.map_err(|_| crdplane_store::Error::Closed)?
    }

    /// Waits until every CRD that has been committed is served as it is stored.
    pub async fn settled(&self) {
        let (done, wait) = oneshot::channel();
        self.send(Message::Barrier(done));
        let _ = wait.await;
    }
}

/// What is remembered of a CRD between its changes.
struct Seen {
    revision: Revision,
    uid: Str,
    accepted: Names,
    has_conflict: bool,
    is_being_cleaned: bool,
}

struct Controller {
    plane: Arc<Plane>,
    /// By group, since only names in one group can conflict.
    seen: HashMap<Str, BTreeMap<Str, Seen>>,
    /// Until the stored CRDs are all served, a missing one says nothing about its APIService.
    is_started: bool,
}

pub async fn start(plane: &Arc<Plane>) {
    let Some(mut messages) = plane.definitions.receiver.lock().take() else { return };
    let sender = plane.definitions.sender.clone();
    plane.store.observe(move |change| {
        if change.object.key().resource == DEFINITIONS {
            let _ = sender.send(Message::Changed(change.object.key().name.clone()));
        }
    });
    let mut controller = Controller { plane: plane.clone(), seen: HashMap::default(), is_started: false };
    for stored in plane.store.cached_list(DEFINITIONS, None) {
        controller.handle(stored.key().name.clone()).await;
    }
    controller.is_started = true;
    plane.spawn(async move {
        let plane = controller.plane.clone();
        if let Err(error) = api_services::sync_all(&plane).await {
            tracing::warn!(%error, "cannot register local APIServices");
        }
        while let Some(message) = messages.recv().await {
            match message {
                Message::Changed(name) => controller.handle(name).await,
                Message::Create(write, done) => drop(done.send(controller.create(*write).await)),
                Message::Barrier(done) => drop(done.send(())),
            }
        }
    });
}

fn group_of(name: &str) -> &str {
    name.split_once('.').unwrap_or_default().1
}

/// Schemas are nearly all of a CRD, and this controller needs none of them.
fn without_schemas(mut rest: &[u8]) -> Value {
    const BEFORE: &[u8] = br#""schema":"#;
    static SCHEMA: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#""schema":{"openAPIV3Schema":"#));
    let mut outline = Vec::new();
    while let Some(at) = SCHEMA.find(rest).map(|at| at + BEFORE.len())
        && let Some(schema) = json::members(&rest[at..]).next()
    {
        outline.extend_from_slice(&rest[..at + schema.span.end - schema.value.len()]);
        outline.extend_from_slice(b"null");
        rest = &rest[at + schema.span.end..];
    }
    outline.extend_from_slice(rest);
    json::parse(&outline).unwrap_or_default()
}

impl Controller {
    async fn create(&mut self, write: Write) -> Result<Arc<Object>, CommitError> {
        let Op::Put(record) = &write.op else { return self.plane.store.commit(write).await };
        let (name, unsettled) = (write.key.name.clone(), Object::new(write.key.clone(), record.clone(), 0));
        let mut crd = without_schemas(unsettled.as_json());
        let others = self.seen.get(group_of(&name)).into_iter().flatten().filter(|(peer, _)| **peer != name);
        settle_status(&mut crd, others.map(|(_, seen)| &seen.accepted));
        let created = self.plane.store.commit_then(write, unsettled.with_status(&crd["status"])).await?;
        // The next one may be waiting already, and must find these names taken.
        self.handle(name).await;
        Ok(created)
    }

    async fn handle(&mut self, name: Str) {
        if let Err(error) = self.reconcile_group(&name).await {
            tracing::warn!(definition = %name, %error, "cannot settle a CRD; will try again");
            let plane = self.plane.clone();
            self.plane.spawn(async move {
                tokio::time::sleep(RETRY_AFTER).await;
                plane.definitions.send(Message::Changed(name));
            });
        }
    }

    async fn reconcile_group(&mut self, name: &Str) -> Result<(), ApiError> {
        let group = group_of(name);
        let stored = self.plane.store.cached(&Key::new(DEFINITIONS, "", &**name));
        let seen = self.seen.get(group).and_then(|peers| peers.get(name));
        if stored.is_some_and(|stored| Some(stored.revision()) == seen.map(|seen| seen.revision)) {
            return Ok(());
        }
        while !self.reconcile(name).await? {}
        // This CRD may have given up a name that another one waits for.
        let peers = self.seen.get(group).into_iter().flatten();
        let waiting: Vec<_> =
            peers.filter(|(peer, seen)| seen.has_conflict && *peer != name).map(|(peer, _)| peer.clone()).collect();
        for peer in waiting.iter().filter(|_| self.is_started).collect::<Vec<_>>() {
            while !self.reconcile(peer).await? {}
        }
        if self.is_started { api_services::sync_group(&self.plane, group).await } else { Ok(()) }
    }

    /// False if the CRD changed meanwhile.
    async fn reconcile(&mut self, name: &Str) -> Result<bool, ApiError> {
        let plane = &self.plane;
        let peers = self.seen.entry(group_of(name).into()).or_default();
        let Some(mut stored) = plane.store.cached(&Key::new(DEFINITIONS, "", &**name)) else {
            peers.remove(name);
            if peers.is_empty() {
                self.seen.remove(group_of(name));
            }
            plane.registry.define(name, None);
            return Ok(true);
        };
        let mut crd = without_schemas(stored.as_json());
        let others = peers.iter().filter(|(peer, _)| *peer != name).map(|(_, seen)| &seen.accepted);
        if !self.is_started {
            // Names can be judged only once all accepted ones are known, so that waits for a second visit.
            if crd.condition("NamesAccepted").is_none_or(|condition| condition["status"] != "True")
                || crd["spec"]["names"] != crd["status"]["acceptedNames"]
            {
                plane.definitions.send(Message::Changed(name.clone()));
            }
        } else if settle_status(&mut crd, others) {
            let Some(settled) = replace(plane, &stored, stored.with_status(&crd["status"])).await? else {
                return Ok(false);
            };
            stored = settled;
        }

        let definition = Definition::from_crd(&crd, stored.json());
        let before = peers.get(name).filter(|seen| seen.uid == definition.uid);
        if before.is_none() && self.is_started {
            plane.store.begin_history(name, stored.revision());
        }
        if crd.is_deleting() && !before.is_some_and(|seen| seen.is_being_cleaned) {
            plane.spawn(definition_cleanup::run(plane.clone(), stored.key().clone(), definition.uid.clone()));
        }
        let seen = Seen {
            revision: if self.is_started { stored.revision() } else { 0 },
            uid: definition.uid.clone(),
            accepted: definition.names.clone(),
            has_conflict: !definition.names_accepted,
            is_being_cleaned: crd.is_deleting(),
        };
        peers.insert(name.clone(), seen);
        plane
            .registry
            .define(name, Some(definition).filter(|definition| definition.established || definition.names_accepted));
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;

    #[test]
    fn an_outline_lacks_the_schemas_and_nothing_else() {
        let crd = |schema: Value| {
            let version = value!({"name": "v", "schema": {"openAPIV3Schema": schema}, "served": true});
            let applied = r#"{"schema":{"openAPIV3Schema":{}}}"#;
            value!({"metadata": {"annotations": {"applied": applied}}, "spec": {"versions": [&version, &version]}})
        };
        let schema = value!({"default": {"schema": {"openAPIV3Schema": 1}}, "description": "\"}"});
        assert_eq!(without_schemas(&json::to_vec(&crd(schema))), crd(Value::Null));
    }
}
