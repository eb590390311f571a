//! The object that is being worked on, and what can be done to it.

use std::ops::Deref;
use std::time::Duration;

use crdplane_object::time::{self, Timestamp};
use crdplane_object::{ApiError, Value, value};

use super::entry::Entry;
use super::world::World;
use crate::events::Recorder;
use crate::runner::Next;

pub struct Subject<'a> {
    pub world: &'a World,
    pub entry: &'a Entry,
}

impl Deref for Subject<'_> {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        self.entry
    }
}

impl Subject<'_> {
    pub fn now(&self) -> Timestamp {
        self.world.now()
    }

    pub fn events<'a>(&'a self, component: &'a str) -> Recorder<'a> {
        Recorder { client: &self.world.client, component, about: self.entry }
    }

    /// Creates an object beside it.
    pub async fn create(&self, object: Value) -> Result<(), ApiError> {
        self.world.create(self.namespace(), object).await
    }

    /// Merges `patch` into another object, or into its own.
    pub async fn patch(&self, target: &Entry, patch: Value) -> Result<(), ApiError> {
        Box::pin(self.world.client.patch(&target.stored, "", patch)).await
    }

    /// Merges these fields into its status, unless that has them already.
    pub async fn report(&self, status: Value) -> Result<(), ApiError> {
        let is_nothing =
            |it: &Value| it.is_null() || it.as_i64() == Some(0) || it.as_list().is_some_and(<[_]>::is_empty);
        let known = self.status();
        if status.entries().all(|(key, new)| known[key] == *new || is_nothing(&known[key]) && is_nothing(new)) {
            return Ok(());
        }
        Box::pin(self.world.client.patch(&self.stored, "status", value!({"status": status}))).await
    }

    /// Sets a condition in `status`, and says whether that changed it. `stamp` names a field for the time of the change.
    pub fn note(&self, status: &mut Value, mut condition: Value, stamp: Option<&str>) -> bool {
        let mut known = status["conditions"].items().iter();
        let known = known.find(|it| it["type"] == condition["type"]);
        let says_it = |known: &Value| {
            condition.entries().all(|(key, new)| known[key] == *new || known[key].is_null() && new == "")
        };
        if known.is_some_and(says_it) {
            return false;
        }
        stamp.into_iter().for_each(|field| condition.set(field, time::format(self.now())));
        status.set_condition(condition, self.now())
    }
}

pub fn condition(name: &str, holds: bool, reason: &str, message: &str) -> Value {
    value!({"type": name, "status": if holds { "True" } else { "False" }, "reason": reason, "message": message})
}

pub fn drop_condition(status: &mut Value, name: &str) {
    status.entry("conditions").make_list().retain(|it| it["type"] != name);
}

pub fn after(pause: Option<Duration>) -> Next {
    pause.map_or(Next::OnChange, Next::After)
}
