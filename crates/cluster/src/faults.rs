//! The one place where a test can make a request go wrong. A cluster without [`Faults`] never does.

mod rules;

use std::fmt::Debug;
use std::time::Instant;

use crdplane_object::ApiError;
use crdplane_store::{Key, Revision, Write};

pub use self::rules::{FaultRule, FaultRuleError, FaultRules};
use crate::admission::Operation;
use crate::call::{Call, Origin};

/// A client's write that would change something.
pub struct Attempt<'a> {
    /// `create`, `update` or `delete`. A patch is an update.
    pub verb: &'static str,
    pub key: &'a Key,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Refusal {
    Failure,
    /// The object gets a new revision too, as if another client had come first.
    Conflict,
    Throttled,
}

pub enum Delivery {
    Now,
    At(Instant),
    /// The watch ends with 410, and so does any that would take it up.
    Expired,
}

pub trait Faults: Debug + Send + Sync {
    fn before_commit(&self, call: &Call<'_>, attempt: &Attempt<'_>) -> Option<Refusal>;

    /// Whether the client is told that the request timed out.
    fn loses_reply(&self, call: &Call<'_>, attempt: &Attempt<'_>) -> bool;

    /// Before a change to `resource` goes to a watcher.
    fn before_event(&self, user: &str, agent: &str, resource: &str) -> Delivery;

    /// An old revision for a list that takes any.
    fn stale_view(&self, _call: &Call<'_>) -> Option<Revision> {
        None
    }
}

impl Refusal {
    pub const fn code(self) -> u16 {
        match self {
            Self::Failure => 500,
            Self::Conflict => 409,
            Self::Throttled => 429,
        }
    }
}

/// The faults that concern one write.
pub(crate) struct Exposure<'a> {
    faults: &'a dyn Faults,
    call: &'a Call<'a>,
    verb: &'static str,
    key: Key,
}

impl<'a> Exposure<'a> {
    pub fn of(call: &'a Call<'a>, write: &Write, operation: Operation) -> Option<Self> {
        let faults = call.cluster.faults.as_deref().filter(|_| call.origin == Origin::Request)?;
        let verb = match operation {
            Operation::Delete => "delete",
            Operation::Create => "create",
            _ => "update",
        };
        Some(Self { faults, call, verb, key: write.key.clone() })
    }

    const fn attempt(&self) -> Attempt<'_> {
        Attempt { verb: self.verb, key: &self.key }
    }

    pub async fn before_commit(&self) -> Result<(), ApiError> {
        let (call, current) = (self.call, self.call.cluster.store.cached(&self.key));
        // A create of what exists is about to fail by itself.
        if self.verb == "create" && current.is_some() {
            return Ok(());
        }
        Err(match self.faults.before_commit(call, &self.attempt()) {
            None => return Ok(()),
            Some(Refusal::Failure) => ApiError::internal("injected fault"),
            Some(Refusal::Throttled) => {
                ApiError::new(429, "TooManyRequests", "Too many requests, please try again later.")
            }
            Some(Refusal::Conflict) => {
                if let Some(current) = current {
                    call.cluster.rewrite(&current, &current.value()).await?;
                }
                let why = "the object has been modified; please apply your changes to the latest version and try again";
                ApiError::conflict(call.resource().qualified(), &self.key.name, why)
            }
        })
    }

    pub fn after_commit(&self) -> Result<(), ApiError> {
        if self.faults.loses_reply(self.call, &self.attempt()) {
            Err(crdplane_object::deadline::missed())
        } else {
            Ok(())
        }
    }
}
