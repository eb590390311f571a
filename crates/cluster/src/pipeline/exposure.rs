//! Where a write meets the faults that a test asks for.

use crdplane_object::ApiError;
use crdplane_store::{Key, Write};

use crate::admission::Operation;
use crate::call::{Call, Origin};
use crate::faults::{Attempt, Faults, Refusal};

/// The faults that concern one write.
pub struct Exposure<'a> {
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

    fn attempt(&self) -> Attempt<'_> {
        let Call { cluster, user, agent, subresource, .. } = *self.call;
        Attempt {
            user: &user.name,
            agent,
            verb: self.verb,
            key: &self.key,
            subresource,
            stored: cluster.store.cached(&self.key),
        }
    }

    pub async fn before_commit(&self) -> Result<(), ApiError> {
        let (call, current) = (self.call, self.call.cluster.store.cached(&self.key));
        // A create of what exists is about to fail by itself.
        if self.verb == "create" && current.is_some() {
            return Ok(());
        }
        Err(match self.faults.before_commit(&self.attempt()) {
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
        if self.faults.loses_reply(&self.attempt()) { Err(crdplane_object::deadline::missed()) } else { Ok(()) }
    }
}
