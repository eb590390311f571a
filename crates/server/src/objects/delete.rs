//! Deleting an object.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use crdplane_object::{ApiError, Str};
use crdplane_resource::deletion::{DeleteOptions, Deletion};
use crdplane_store::{Object, Write};

use super::Call;
use super::commit::Swap;
use crate::admission::{self, Operation};

/// In Kubernetes a Pod that goes at once is still terminating for the time of one etcd write. Controllers that read
/// from an informer's cache rely on finding it so.
const SEEN_TERMINATING: Duration = Duration::from_millis(10);
const ABANDONED: Duration = Duration::from_secs(1);

pub struct Deleted {
    pub uid: Str,
    /// The object, if the client is to see it and not just a Status.
    pub shown: Option<Bytes>,
    pub is_gone: bool,
}

impl Call<'_> {
    pub async fn delete(&self, options: &DeleteOptions) -> Result<Deleted, ApiError> {
        loop {
            if let Some(deleted) = self.delete_stored(self.get().await?, options).await? {
                return Ok(deleted);
            }
        }
    }

    /// Whether `object` is gone, even if another has its name by now.
    async fn has_lost(&self, object: &Object) -> Result<bool, ApiError> {
        Ok(self.find().await?.is_none_or(|found| found.meta().uid != object.meta().uid))
    }

    /// A request can end at any wait, and nothing else would remove `marked`.
    fn finish_if_abandoned(&self, marked: Arc<Object>) {
        let store = self.plane.store.clone();
        self.plane.spawn(async move {
            tokio::time::sleep(ABANDONED).await;
            if store.cached(marked.key()).is_some() {
                // It fails if the object has changed, which has then finished the deletion.
                let _ = store.commit(Write::delete(marked.key().clone(), marked.revision())).await;
            }
        });
    }

    /// `None` if another write came first.
    async fn delete_stored(
        &self,
        mut stored: Arc<Object>,
        options: &DeleteOptions,
    ) -> Result<Option<Deleted>, ApiError> {
        let resource = self.resource();
        let old = self.served_value(&stored).await?;
        resource.check_preconditions(&old, options)?;
        self.notes.warn_all(resource.rules.check_deletion(&old, options)?);
        let mut object = old.clone();
        let plan = resource.plan_deletion(&mut object, options);
        // An eviction has been admitted as such.
        if plan != Deletion::Pending && self.subresource.is_empty() {
            admission::mutate(self, Operation::Delete, None, Some(&old)).await?;
            admission::validate(self, Operation::Delete, None, Some(&old)).await?;
        }
        if matches!(plan, Deletion::Mark | Deletion::MarkAndRemove) {
            let write = Write::update(self.key(), stored.revision(), self.record_of(object).await?);
            let Swap::Done(marked) = self.swap(write, Some(&stored)).await? else { return Ok(None) };
            stored = marked;
        }
        if plan == Deletion::MarkAndRemove && !self.dry_run && self.plane.store.is_watched(stored.key()) {
            self.finish_if_abandoned(stored.clone());
            tokio::time::sleep(SEEN_TERMINATING).await;
        }
        let is_gone = matches!(plan, Deletion::Remove | Deletion::MarkAndRemove);
        if is_gone {
            match self.swap(Write::delete(self.key(), stored.revision()), Some(&stored)).await? {
                Swap::Done(last) => stored = last,
                // Once it is marked, whoever else removes it has finished this deletion.
                Swap::Lost if plan == Deletion::MarkAndRemove && self.has_lost(&stored).await? => {}
                Swap::Lost => return Ok(None),
            }
        }
        let is_shown = plan == Deletion::Mark || resource.rules.traits().returns_deleted_object;
        let shown = if is_shown { Some(self.served(&stored).await?) } else { None };
        Ok(Some(Deleted { uid: stored.meta().uid.into(), shown, is_gone }))
    }
}
