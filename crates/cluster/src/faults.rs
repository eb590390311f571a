//! The one place where a test can make a request go wrong. A cluster without [`Faults`] never does.

mod rules;

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Instant;

use crdplane_store::{Key, Object, Revision};

pub use self::rules::{FaultRule, FaultRuleError, FaultRules};

/// A client's write that would change something.
pub struct Attempt<'a> {
    pub user: &'a str,
    pub agent: &'a str,
    /// `create`, `update` or `delete`. A patch is an update.
    pub verb: &'static str,
    pub key: &'a Key,
    pub subresource: &'a str,
    /// What the key holds at this moment.
    pub stored: Option<Arc<Object>>,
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
    fn before_commit(&self, attempt: &Attempt<'_>) -> Option<Refusal>;

    /// Whether the client is told that the request timed out.
    fn loses_reply(&self, attempt: &Attempt<'_>) -> bool;

    /// Before a change to `resource` goes to a watcher.
    fn before_event(&self, user: &str, agent: &str, resource: &str) -> Delivery;

    /// An old revision for a list that takes any.
    fn stale_view(&self, _user: &str, _resource: &str) -> Option<Revision> {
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
