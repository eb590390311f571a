//! A journal entry, as the checks and the timeline see it.

use std::sync::Arc;

use crdplane_cluster::journal::{Entry, Target};
use crdplane_object::Str;
use crdplane_object::time::Timestamp;
use crdplane_store::{Key, Object};

use crate::clients::{Client, Need};

pub const SECRETS: &str = "secrets";
const MAX_MESSAGE_BYTES: usize = 1000;

/// The types that are written over and over by design.
pub fn is_heartbeat(resource: &str) -> bool {
    matches!(resource, "leases.coordination.k8s.io" | "events" | "events.events.k8s.io")
}

/// One write to one object, which may have been refused or have changed nothing.
#[derive(Clone)]
pub struct Step {
    pub time: Timestamp,
    pub client: Arc<Client>,
    pub need: Need,
    pub is_apply: bool,
    pub key: Key,
    pub code: u16,
    /// Why it was refused.
    pub message: Str,
    pub before: Option<Arc<Object>>,
    pub after: Option<Arc<Object>>,
}

pub fn need_of(target: &Target) -> Need {
    let Target { verb, group, resource, subresource, .. } = target;
    Need { group: group.clone(), resource: resource.clone(), subresource: subresource.clone(), verb: verb.clone() }
}

pub fn key_of(entry: &Entry) -> Key {
    let target = &entry.target;
    let sent = entry.request.as_ref().and_then(|request| request.sent.as_ref());
    let name = sent.filter(|_| target.name.is_empty()).map_or(&*target.name, |sent| sent.name());
    let resource = Need { subresource: Str::default(), ..need_of(target) }.type_name();
    // A request for a namespace counts as one inside it.
    let namespace = if resource == "namespaces" { "" } else { &target.namespace };
    Key::new(resource, namespace, name)
}

/// The server's words for a failure. Those about a Secret's content could quote it.
pub fn failure_of(entry: &Entry) -> Str {
    let Some(status) = entry.request.as_ref().and_then(|request| request.answered.as_ref()) else {
        return Str::default();
    };
    let is_denial = entry.decision.as_ref().is_some_and(|decision| !decision.allowed);
    let text = status[if entry.target.resource == SECRETS && !is_denial { "reason" } else { "message" }].text();
    text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)].into()
}

impl Step {
    /// One for each object that the entry changed, or else one for its attempt.
    pub fn all_of(entry: &Entry, client: &Arc<Client>) -> Vec<Self> {
        let is_write = matches!(&*entry.target.verb, "create" | "update" | "patch" | "delete" | "deletecollection");
        let code = entry.outcome.map_or(0, |outcome| outcome.code);
        if !is_write || entry.dry_run {
            return Vec::new();
        }
        let attempt = Self {
            time: entry.received,
            client: client.clone(),
            need: need_of(&entry.target),
            is_apply: entry.is_apply,
            key: key_of(entry),
            code,
            message: failure_of(entry),
            before: None,
            after: None,
        };
        if entry.changes.is_empty() {
            // A create that succeeds and stores nothing is a review.
            let is_about_object = !attempt.key.name.is_empty() && code != 201;
            return Vec::from_iter(is_about_object.then_some(attempt));
        }
        let steps = entry.changes.iter().filter_map(|change| {
            let key = change.after.as_ref().or(change.before.as_ref())?.key().clone();
            Some(Self { key, before: change.before.clone(), after: change.after.clone(), ..attempt.clone() })
        });
        steps.collect()
    }

    pub fn object(&self) -> Option<&Arc<Object>> {
        self.after.as_ref().or(self.before.as_ref())
    }
}
