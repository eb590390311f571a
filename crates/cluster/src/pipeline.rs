//! The one way in which objects are written, for requests, controllers and offline validation alike.

mod commit;
mod delete;
mod exposure;
mod identity;
mod sequence;

use std::sync::Arc;

use bytes::Bytes;
use crdplane_object::{ApiError, Str, Value};
use crdplane_store::{Object, Op};

pub use self::commit::too_large;
pub use self::delete::Deleted;
use self::sequence::Attempt;
use crate::admission::{Admission, Operation};
use crate::call::{Call, Edit, Origin};
use crate::cluster::Cluster;
use crate::hook::{Hook, Plain};
use crate::journal::{Entry, OpenEntry, Target};

/// etcd's default request limit, and so the largest object that a real cluster stores.
pub const DEFAULT_MAX_OBJECT_BYTES: usize = 1536 * 1024;
/// The largest body of a request.
pub const MAX_REQUEST_BYTES: usize = 3 * 1024 * 1024;
/// How many names a `generateName` tries.
const NAME_ATTEMPTS: usize = 8;

pub struct Pipeline {
    cluster: Arc<Cluster>,
    admission: Box<dyn Admission>,
    hooks: Vec<(&'static str, Arc<dyn Hook>)>,
    max_object_bytes: usize,
}

/// What a write left behind.
pub struct Written {
    /// As a get would answer.
    pub json: Bytes,
    pub created: bool,
}

impl Written {
    pub const fn code(&self) -> u16 {
        if self.created { 201 } else { 200 }
    }
}

impl Pipeline {
    pub fn new(
        cluster: Arc<Cluster>,
        admission: Box<dyn Admission>,
        hooks: &[Arc<dyn Hook>],
        max_object_bytes: usize,
    ) -> Self {
        let hooks = hooks.iter().flat_map(|hook| hook.resources().iter().map(|resource| (*resource, hook.clone())));
        Self { cluster, admission, hooks: hooks.collect(), max_object_bytes }
    }

    pub const fn cluster(&self) -> &Arc<Cluster> {
        &self.cluster
    }

    fn hook(&self, call: &Call<'_>) -> Option<&dyn Hook> {
        let resource = Some(call.resource()).filter(|resource| !resource.custom)?;
        self.hooks.iter().find(|(name, _)| resource.storage_name == *name).map(|(_, hook)| &**hook)
    }

    fn hook_or_plain(&self, call: &Call<'_>) -> &dyn Hook {
        self.hook(call).unwrap_or(&Plain)
    }

    /// Creates a decoded object.
    pub async fn create(&self, call: &Call<'_>, object: Value) -> Result<Written, ApiError> {
        let name = Str::from(object.name());
        let call = &Call { name: &name, ..*call };
        let entry = open_entry(call, "create");
        close_entry(entry, call, self.create_under_free_name(call, object).await, Written::code)
    }

    async fn create_under_free_name(&self, call: &Call<'_>, mut object: Value) -> Result<Written, ApiError> {
        // Most creates cannot be tried twice, and are spared the copy. A hook may lose a race for something else.
        let (has_hook, mut names) = (self.hook(call).is_some(), 0);
        loop {
            let may_repeat = has_hook || call.name.is_empty();
            let candidate = if may_repeat { object.clone() } else { object.take() };
            let (name, was_generated) = match self.attempt(call, Edit::Create(candidate), None).await? {
                Attempt::Done(written) => return Ok(written),
                Attempt::Lost { name, was_generated } => (name, was_generated),
            };
            let taken = Call { name: &name, ..*call };
            let holder = taken.find().await?;
            names += usize::from(holder.is_some() || !has_hook);
            if !may_repeat || names == if was_generated { NAME_ATTEMPTS } else { 1 } {
                return Err(identity::already_exists(&taken, holder.as_deref(), was_generated));
            }
        }
    }

    /// Edits the object, or creates it if the edit may. When another write comes first, all runs again on its result.
    pub async fn update(&self, call: &Call<'_>, edit: Edit<'_>) -> Result<Written, ApiError> {
        let call = &Call { is_apply: matches!(edit, Edit::Apply { .. }), ..*call };
        let entry = open_entry(call, if matches!(edit, Edit::Replace(_)) { "update" } else { "patch" });
        let retry = async {
            loop {
                let stored = call.find().await?;
                if let Attempt::Done(written) = self.attempt(call, edit.clone(), stored.as_ref()).await? {
                    return Ok(written);
                }
            }
        };
        close_entry(entry, call, retry.await, Written::code)
    }

    /// What the store would hold if `edit` were made to `stored`, which need not be in it. Nothing is committed.
    /// `None` if the write would remove the object.
    pub async fn rehearse(
        &self,
        call: &Call<'_>,
        edit: Edit<'_>,
        stored: Option<&Arc<Object>>,
    ) -> Result<Option<Object>, ApiError> {
        let write = self.propose(call, edit, stored).await?.write;
        let Op::Put(record) = write.op else { return Ok(None) };
        Ok(Some(Object::new(write.key, record, 0)))
    }

    /// The verdict of [`Self::rehearse`] on an object with no resource version of its own, at less cost.
    pub async fn judge(&self, call: &Call<'_>, edit: Edit<'_>, stored: Option<&Arc<Object>>) -> Result<(), ApiError> {
        let admitted = self.admit(call, edit, stored).await?;
        if !admitted.is_released && !self.is_far_from_limits(&admitted.object) {
            self.record_of(call, admitted.object).await?;
        }
        Ok(())
    }

    /// For a create that stores nothing, such as a review or an eviction: only its admission.
    pub async fn admit_unstored(&self, call: &Call<'_>, body: &mut Value) -> Result<(), ApiError> {
        call.resource().place(body, call.namespace)?;
        call.record_owners(None, body).await;
        self.admission.mutate(call, Operation::Create, Some(body), None).await?;
        self.admission.validate(call, Operation::Create, Some(body), None).await
    }

    /// For an `exec`, `attach` or `portforward`.
    pub async fn admit_connection(&self, call: &Call<'_>, mut options: Value) -> Result<(), ApiError> {
        self.admission.mutate(call, Operation::Connect, Some(&mut options), None).await?;
        self.admission.validate(call, Operation::Connect, Some(&options), None).await
    }
}

fn open_entry(call: &Call<'_>, verb: &str) -> Option<Box<OpenEntry>> {
    if call.origin == Origin::Request {
        return None;
    }
    call.cluster.journal.open(|| Entry {
        received: call.cluster.clock.now(),
        user: Some(call.user.clone()),
        target: Target::new(&call.action(verb), &call.resource().version),
        is_apply: call.is_apply,
        ..Entry::default()
    })
}

fn close_entry<T>(
    entry: Option<Box<OpenEntry>>,
    call: &Call<'_>,
    outcome: Result<T, ApiError>,
    code: impl FnOnce(&T) -> u16,
) -> Result<T, ApiError> {
    if let Some(mut entry) = entry {
        entry.note_outcome(outcome.as_ref().map_or_else(|error| error.code, code), call.notes);
    }
    outcome
}
