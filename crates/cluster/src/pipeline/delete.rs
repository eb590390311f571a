//! Deleting an object: at once, or by marking it.

use std::sync::Arc;

use bytes::Bytes;
use crdplane_object::{ApiError, Str};
use crdplane_resource::deletion::{DeleteOptions, Deletion};
use crdplane_store::{Object, Write};

use super::{Pipeline, close_entry, open_entry};
use crate::admission::Operation;
use crate::call::Call;
use crate::notes::Changed;

pub struct Deleted {
    pub uid: Str,
    /// The object, if the client is to see it and not just a Status.
    pub shown: Option<Bytes>,
    pub is_gone: bool,
}

impl Pipeline {
    pub async fn delete(&self, call: &Call<'_>, options: &DeleteOptions) -> Result<Deleted, ApiError> {
        let entry = open_entry(call, "delete");
        let retry = async {
            loop {
                if let Some(deleted) = self.delete_stored(call, call.get().await?, options).await? {
                    return Ok(deleted);
                }
            }
        };
        close_entry(entry, call, retry.await, |_| 200)
    }

    /// `None` if another write came first.
    async fn delete_stored(
        &self,
        call: &Call<'_>,
        stored: Arc<Object>,
        options: &DeleteOptions,
    ) -> Result<Option<Deleted>, ApiError> {
        let resource = call.resource();
        let old = call.served_value(&stored).await?;
        resource.check_preconditions(&old, options)?;
        call.notes.warn_all(resource.rules.check_deletion(&old, options)?);
        let mut object = old.clone();
        let plan = resource.plan_deletion(&mut object, options, call.cluster.clock.now());
        // An eviction has been admitted as such.
        if plan != Deletion::Pending && call.subresource.is_empty() {
            self.admission.mutate(call, Operation::Delete, None, Some(&old)).await?;
            self.admission.validate(call, Operation::Delete, None, Some(&old)).await?;
        }
        let (key, revision) = (call.key(), stored.revision());
        let mut last = match plan {
            Deletion::Pending => Some(stored),
            Deletion::Remove => self.swap(call, Write::delete(key, revision), Some(&stored), Operation::Delete).await?,
            Deletion::Mark | Deletion::MarkAndRemove => {
                let write = Write::update(key, revision, self.record_of(call, object).await?);
                self.swap(call, write, Some(&stored), Operation::Delete).await?
            }
        };
        if let Some(marked) = last.take_if(|_| plan == Deletion::MarkAndRemove && !call.dry_run) {
            last = self.remove_marked(call, marked).await?;
        }
        let Some(last) = last else { return Ok(None) };
        let is_shown = plan == Deletion::Mark || resource.rules.traits().returns_deleted_object;
        let shown = if is_shown { Some(call.served(&last).await?) } else { None };
        let is_gone = matches!(plan, Deletion::Remove | Deletion::MarkAndRemove);
        Ok(Some(Deleted { uid: last.meta().uid.into(), shown, is_gone }))
    }

    /// The object's last state, or `None` if it was changed and is still there.
    async fn remove_marked(&self, call: &Call<'_>, marked: Arc<Object>) -> Result<Option<Arc<Object>>, ApiError> {
        if let Some(last) = self.judge_commit(call, self.hook_or_plain(call).remove_marked(call, &marked).await)? {
            call.notes.changes.lock().push(Changed { before: Some(marked), after: None });
            return Ok(Some(last));
        }
        // Whoever else removes it has finished this deletion, even if another object has its name by now.
        let is_gone = call.find().await?.is_none_or(|found| found.meta().uid != marked.meta().uid);
        Ok(is_gone.then_some(marked))
    }
}
