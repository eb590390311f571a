//! Lets a change wake only the watchers that it concerns, such as the one of a Pod's node.

use std::collections::VecDeque;
use std::sync::Arc;

use crdplane_object::Str;
use foldhash::HashMap;
use tokio::sync::Notify;

use crate::{Change, Object, Revision};

/// Gives `None` if the value cannot be told at once. Writes wait for it.
pub type ReadProperty = Box<dyn Fn(&Object) -> Option<Str> + Send + Sync>;

/// The objects in which one property has one value.
pub struct Topic {
    /// The same for all topics whose `read` is the same.
    pub property: Str,
    pub read: ReadProperty,
    pub value: Str,
}

/// Names a topic that has a watcher.
pub(crate) struct Subscription {
    property: Str,
    value: Str,
}

pub(crate) struct Interest {
    /// `revisions` has every change to the topic after this one.
    pub from: Revision,
    pub revisions: VecDeque<Revision>,
    grown: Arc<Notify>,
    watchers: usize,
}

struct Property {
    read: ReadProperty,
    by_value: HashMap<Str, Interest>,
}

#[derive(Default)]
pub(crate) struct Topics(HashMap<Str, Property>);

impl Interest {
    fn note(&mut self, revision: Revision, history_floor: Revision, signals: &mut Vec<Arc<Notify>>) {
        while let Some(forgotten) = self.revisions.pop_front_if(|oldest| *oldest <= history_floor) {
            self.from = self.from.max(forgotten);
        }
        if self.revisions.back() != Some(&revision) {
            self.revisions.push_back(revision);
            signals.push(self.grown.clone());
        }
    }
}

impl Topics {
    /// An object that leaves a topic concerns it too.
    pub fn note(&mut self, change: &Change, history_floor: Revision, signals: &mut Vec<Arc<Notify>>) {
        for Property { read, by_value } in self.0.values_mut() {
            for object in change.outcome().into_iter().chain(&change.previous) {
                let note = |interest: &mut Interest| interest.note(change.revision, history_floor, signals);
                match read(object) {
                    Some(value) => by_value.get_mut(&value).into_iter().for_each(note),
                    None => by_value.values_mut().for_each(note),
                }
            }
        }
    }

    pub fn interest(&self, subscription: &Subscription) -> Option<&Interest> {
        self.0.get(&subscription.property)?.by_value.get(&subscription.value)
    }

    /// Changes up to `revision` were missed.
    pub fn restart(&mut self, revision: Revision) {
        let interests = self.0.values_mut().flat_map(|property| property.by_value.values_mut());
        interests.for_each(|interest| interest.from = interest.from.max(revision));
    }

    pub fn wake_all(&self) {
        let interests = self.0.values().flat_map(|property| property.by_value.values());
        interests.for_each(|interest| interest.grown.notify_waiters());
    }

    /// Also returns the signal that the watcher waits on.
    pub fn subscribe(&mut self, topic: Topic, now: Revision) -> (Subscription, Arc<Notify>) {
        let Topic { property, read, value } = topic;
        let known = self.0.entry(property.clone()).or_insert_with(|| Property { read, by_value: HashMap::default() });
        let fresh = || Interest { from: now, revisions: VecDeque::new(), grown: Arc::default(), watchers: 0 };
        let interest = known.by_value.entry(value.clone()).or_insert_with(fresh);
        interest.watchers += 1;
        (Subscription { property, value }, interest.grown.clone())
    }

    pub fn unsubscribe(&mut self, Subscription { property, value }: &Subscription) {
        let Some(Property { by_value, .. }) = self.0.get_mut(property) else { return };
        let Some(interest) = by_value.get_mut(value) else { return };
        interest.watchers -= 1;
        if interest.watchers == 0 {
            by_value.remove(value);
        }
        if by_value.is_empty() {
            self.0.remove(property);
        }
    }
}
