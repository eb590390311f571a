//! The last steps of a write: the stored form, and the swap.

use std::sync::Arc;

use crdplane_object::{ApiError, Value, deadline, json};
use crdplane_store::{CommitError, Guard, Object, Op, Record, Write};

use super::Pipeline;
use super::exposure::Exposure;
use crate::admission::Operation;
use crate::call::{Call, Origin};
use crate::convert::convert;
use crate::failure::store_failure;
use crate::hook::Committed;
use crate::notes::Changed;

/// What is stored must also be readable inside a list, a Table or a webhook's answer.
const MAX_STORED_DEPTH: usize = json::MAX_DEPTH - 6;

/// No less than the length of the value's JSON. `None` if it is nested more deeply than `levels`.
fn most_bytes(value: &Value, levels: usize) -> Option<usize> {
    // No number is longer, and no escape longer than six bytes.
    let of_text = |text: &str| 32 + 6 * text.len();
    let below = |child| most_bytes(child, levels.checked_sub(1)?);
    let content: Option<usize> = match value {
        Value::List(items) => items.iter().map(below).sum(),
        Value::Map(map) => map.iter().map(|(key, child)| Some(of_text(key) + below(child)?)).sum(),
        _ => Some(0),
    };
    Some(of_text(value.text()) + content?)
}

impl Pipeline {
    /// Whether [`Self::record_of`] is sure to accept the object's size and depth.
    pub(super) fn is_far_from_limits(&self, object: &Value) -> bool {
        most_bytes(object, MAX_STORED_DEPTH / 2).is_some_and(|bytes| bytes < self.max_object_bytes / 2)
    }

    /// What the store keeps of a valid object.
    pub(super) async fn record_of(&self, call: &Call<'_>, mut object: Value) -> Result<Record, ApiError> {
        let resource = call.resource();
        if object.depth() > MAX_STORED_DEPTH {
            let limit = format_args!("exceeded max depth of {MAX_STORED_DEPTH} nested lists and objects");
            return Err(ApiError::bad_request(format!("{limit}, counting the object's managedFields")));
        }
        let is_converted = !call.keeps_version && resource.storage_api_version != resource.api_version;
        if is_converted {
            let objects = std::slice::from_mut(&mut object);
            Box::pin(convert(call.cluster, call.endpoint, objects, &resource.storage_api_version)).await?;
        } else if resource.custom {
            resource.rules.prune(&mut object).map_err(ApiError::unclassified)?;
        } else {
            resource.rules.decode(&mut object).map_err(ApiError::internal)?;
        }

        let fits =
            |record: &Record| record.len() <= self.max_object_bytes || call.dry_run || call.origin == Origin::Server;
        let mut record = Record::new(&object);
        // An object that is too large goes without its managers, unless it is being applied.
        if !fits(&record) && !call.is_apply && object.metadata_mut().remove("managedFields").is_some() {
            record = Record::new(&object);
        }
        if !fits(&record) {
            return Err(too_large());
        }
        // Reading defaults again, which may bring back what the write dropped, such as a status.
        let is_stable = !is_converted && resource.rules.fill_defaults(&mut object).is_ok_and(|changed| !changed);
        Ok(if is_stable { record.stable_under(call.endpoint.form()) } else { record })
    }

    /// Commits `write` over `current`, or on a dry run shows what that would give. `None` if another write came first.
    pub(super) async fn swap(
        &self,
        call: &Call<'_>,
        mut write: Write,
        current: Option<&Arc<Object>>,
        operation: Operation,
    ) -> Result<Option<Arc<Object>>, ApiError> {
        // A check that ran out of time may have been passed over.
        deadline::check()?;
        if let (Op::Put(record), Some(current)) = (&write.op, current)
            && record.same_as(current)
        {
            return Ok(Some(current.clone()));
        }
        if call.dry_run {
            return Ok(match (write.op, current) {
                (Op::Put(_), None) if call.find().await?.is_some() => None,
                (Op::Put(record), _) => {
                    Some(Arc::new(Object::new(write.key, record, current.map_or(0, |object| object.revision()))))
                }
                (Op::Delete(_), current) => current.cloned(),
            });
        }
        write.guards.extend(self.cluster.same_release.clone());
        let remains = matches!(write.op, Op::Put(_));
        let exposure = Exposure::of(call, &write, operation);
        if let Some(exposure) = &exposure {
            Box::pin(exposure.before_commit()).await?;
        }
        let committed = self.judge_commit(call, self.hook_or_plain(call).commit(call, write, current).await)?;
        if let Some(object) = &committed {
            call.notes
                .changes
                .lock()
                .push(Changed { before: current.cloned(), after: remains.then(|| object.clone()) });
            exposure.as_ref().map_or(Ok(()), Exposure::after_commit)?;
        }
        Ok(committed)
    }

    /// `None` if another write came first.
    pub(super) fn judge_commit(&self, call: &Call<'_>, outcome: Committed) -> Result<Option<Arc<Object>>, ApiError> {
        match outcome {
            Ok(object) => Ok(Some(object)),
            Err(CommitError::Guard { guard, .. }) if self.cluster.same_release.as_ref() == Some(&guard) => {
                Err(ApiError::unavailable("another replica has moved the store to another release of Kubernetes"))
            }
            Err(CommitError::Guard { guard: Guard::Live(key), found }) => {
                Err(self.admission.refusal(call, &key, found.is_some()))
            }
            Err(
                CommitError::AlreadyExists | CommitError::NotFound | CommitError::Conflict | CommitError::Guard { .. },
            ) => Ok(None),
            Err(CommitError::TooLarge) => Err(too_large()),
            Err(CommitError::Store(error)) => Err(store_failure(error)),
        }
    }
}

/// A real cluster passes on etcd's refusal, and people know it by these words.
pub fn too_large() -> ApiError {
    ApiError::unclassified("etcdserver: request is too large")
}
