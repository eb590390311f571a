//! The last steps of a write: the stored form, and the swap.

use std::sync::Arc;

use crdplane_object::{ApiError, Value, json};
use crdplane_store::{CommitError, Guard, Object, Op, Record, Write};

use super::addresses::claims;
use super::convert::convert;
use super::{Call, store_failure};
use crate::admission::lifecycle;

/// What is stored must also be readable inside a list, a Table or a webhook's answer.
const MAX_STORED_DEPTH: usize = json::MAX_DEPTH - 6;

/// How a swap ended, if it did not fail.
pub enum Swap {
    Done(Arc<Object>),
    /// Another write came first: read again and retry.
    Lost,
}

impl Call<'_> {
    /// What the store keeps of a valid object.
    pub(super) async fn record_of(&self, mut object: Value) -> Result<Record, ApiError> {
        let resource = self.resource();
        if object.depth() > MAX_STORED_DEPTH {
            let limit = format_args!("exceeded max depth of {MAX_STORED_DEPTH} nested lists and objects");
            return Err(ApiError::bad_request(format!("{limit}, counting the object's managedFields")));
        }
        let is_converted = !self.internal && resource.storage_api_version != resource.api_version;
        if is_converted {
            let objects = std::slice::from_mut(&mut object);
            Box::pin(convert(self.plane, self.endpoint, objects, &resource.storage_api_version)).await?;
        } else if resource.custom {
            resource.rules.prune(&mut object).map_err(ApiError::unclassified)?;
        } else {
            resource.rules.decode(&mut object).map_err(ApiError::internal)?;
        }

        let fits =
            |record: &Record| record.len() <= self.plane.config.max_object_bytes || self.dry_run || self.internal;
        let mut record = Record::new(&object);
        // An object that is too large goes without its managers, unless it is being applied.
        if !fits(&record) && !self.is_apply && object.metadata_mut().remove("managedFields").is_some() {
            record = Record::new(&object);
        }
        if !fits(&record) {
            return Err(too_large());
        }
        // Reading defaults again, which may bring back what the write dropped, such as a status.
        let is_stable = !is_converted && !resource.rules.fill_defaults(&mut object);
        Ok(if is_stable { record.stable_under(self.endpoint.form()) } else { record })
    }

    /// Commits `write` over `current`, or on a dry run shows what that would give.
    pub(super) async fn swap(&self, write: Write, current: Option<&Arc<Object>>) -> Result<Swap, ApiError> {
        if let (Op::Put(record), Some(current)) = (&write.op, current)
            && record.same_as(current)
        {
            return Ok(Swap::Done(current.clone()));
        }
        if self.dry_run {
            return Ok(match (write.op, current) {
                (Op::Put(_), None) if self.find().await?.is_some() => Swap::Lost,
                (Op::Put(record), _) => {
                    Swap::Done(Arc::new(Object::new(write.key, record, current.map_or(0, |object| object.revision()))))
                }
                (Op::Delete(_), current) => current.cloned().map_or(Swap::Lost, Swap::Done),
            });
        }
        let outcome = if self.is_service() {
            Box::pin(claims::commit(self.plane, write, current.map(AsRef::as_ref))).await
        } else if current.is_none() && self.resource().is_definition() && self.plane.config.etcd.is_none() {
            self.plane.definitions.create(write).await
        } else {
            self.plane.store.commit(write).await
        };
        let committed = match outcome {
            Ok(object) => object,
            Err(CommitError::AlreadyExists | CommitError::NotFound | CommitError::Conflict) => return Ok(Swap::Lost),
            Err(CommitError::Guard { guard: Guard::Live(key), found }) => {
                return Err(lifecycle::refusal(self, &key, found.is_some()));
            }
            Err(CommitError::Guard { .. }) => return Ok(Swap::Lost),
            Err(CommitError::TooLarge) => return Err(too_large()),
            Err(CommitError::Store(error)) => return Err(store_failure(error)),
        };
        if self.resource().is_definition() {
            self.plane.definitions.settled().await;
        }
        Ok(Swap::Done(committed))
    }
}

/// A real cluster passes on etcd's refusal, and people know it by these words.
fn too_large() -> ApiError {
    ApiError::unclassified("etcdserver: request is too large")
}
