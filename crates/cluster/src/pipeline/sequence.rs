//! The write sequence. Create, update, every kind of patch and every subresource go through it.

use std::sync::Arc;

use bytes::Bytes;
use crdplane_object::{ApiError, Str, Value, deadline, json};
use crdplane_patch::keep_times_if_unchanged;
use crdplane_resource::remove_repeated_owners;
use crdplane_store::{Object, Write};

use super::{Pipeline, Written, identity};
use crate::admission::Operation;
use crate::call::{Call, Edit};
use crate::served::parse;

/// A write that has passed every check.
pub(super) struct Proposal {
    pub write: Write,
    has_generated_name: bool,
    /// The answer, if the write removes the object or is a dry run that gives back the resource version it came with.
    last_form: Option<Bytes>,
}

/// An object that every rule and all admission have accepted.
pub(super) struct Admitted {
    pub object: Value,
    name: Str,
    has_generated_name: bool,
    /// The update takes a deleted object's last finalizer, and so removes it.
    pub is_released: bool,
}

pub(super) enum Attempt {
    Done(Written),
    /// Another write came first.
    Lost {
        name: Str,
        was_generated: bool,
    },
}

impl Pipeline {
    /// There is no `stored` object on a create.
    pub(super) async fn admit(
        &self,
        call: &Call<'_>,
        edit: Edit<'_>,
        stored: Option<&Arc<Object>>,
    ) -> Result<Admitted, ApiError> {
        let (cluster, resource, hook) = (call.cluster, call.resource(), self.hook_or_plain(call));
        let operation = if stored.is_some() { Operation::Update } else { Operation::Create };
        let url_names_object = !matches!(edit, Edit::Create(_));

        // 1. The candidate: decoded, with its defaults and its field owners.
        identity::check_target(call, &edit, stored.map(Arc::as_ref))?;
        let old = match stored {
            Some(stored) => Some(call.served_value(stored).await?),
            None => None,
        };
        let old = old.as_ref();
        let live = old.map(|old| call.editable(old)).transpose()?;
        let mut object = call.candidate(edit, live.as_deref()).await?;
        if url_names_object {
            identity::check_candidate(call, &mut object, operation)?;
        }

        // 2. Mutating admission, with the tidying that Kubernetes does on both sides of it.
        drop_repeated_owners(call, &mut object, "");
        if self.admission.mutate(call, operation, Some(&mut object), live.as_deref()).await? {
            drop_repeated_owners(call, &mut object, " after mutating admission happens");
        }
        hook.authorize(call, &object, live.as_deref())?;
        let mut object = call.carry_over(object, old)?;

        // 3. The right to write it, and its identity.
        let has_generated_name = object.name().is_empty();
        if let Some(stored) = stored {
            identity::check_revision(call, &mut object, stored.revision())?;
        } else {
            if url_names_object {
                identity::authorize_create(call)?;
                object.metadata_mut().remove("resourceVersion");
            }
            call.notes.warn_all(resource.rules.warnings_on_arrival(&object));
            resource.prepare_create(&mut object, cluster.clock.now(), &cluster.ids);
        }
        resource.place(&mut object, call.namespace)?;
        let name = Str::from(if stored.is_some() { call.name } else { object.name() });
        let call = &Call { name: &name, ..*call };

        // 4. The kind's own rules.
        deadline::check()?;
        hook.before_validation(call, &mut object, old)?;
        let mut warnings = Vec::new();
        let verdict = match old {
            Some(old) => resource.before_update(&mut object, old, call.part(), cluster.clock.now(), &mut warnings),
            None => resource.validate_create(&object).map(|found| warnings = found),
        };
        call.notes.warn_all(warnings);
        verdict?;
        hook.after_validation(call, &mut object, old)?;
        old.inspect(|old| keep_times_if_unchanged(old, &mut object));

        // 5. Validating admission.
        let (shown, shown_old) = (call.view(&object)?, old.map(|old| call.view(old)).transpose()?);
        self.admission.validate(call, operation, Some(&shown), shown_old.as_deref()).await?;
        let is_released = old.is_some_and(|old| resource.is_released(&object, old));
        Ok(Admitted { object, name, has_generated_name, is_released })
    }

    /// Everything before the commit.
    pub(super) async fn propose(
        &self,
        call: &Call<'_>,
        edit: Edit<'_>,
        stored: Option<&Arc<Object>>,
    ) -> Result<Proposal, ApiError> {
        let Admitted { object, name, has_generated_name, is_released } = self.admit(call, edit, stored).await?;
        let call = &Call { name: &name, ..*call };

        // 6. The stored form.
        let (write, last_form) = match stored {
            Some(stored) if is_released => {
                (Write::delete(call.key(), stored.revision()), Some(json::to_vec(&object).into()))
            }
            Some(stored) => (Write::update(call.key(), stored.revision(), self.record_of(call, object).await?), None),
            None => {
                identity::check_unversioned(call, &object)?;
                let echo =
                    (call.dry_run && !object.resource_version().is_empty()).then(|| json::to_vec(&object).into());
                let write = Write::create(call.key(), self.record_of(call, object).await?);
                (Write { guards: self.admission.guards(call), ..write }, echo)
            }
        };
        Ok(Proposal { write, has_generated_name, last_form })
    }

    /// One pass through the whole sequence.
    pub(super) async fn attempt(
        &self,
        call: &Call<'_>,
        edit: Edit<'_>,
        stored: Option<&Arc<Object>>,
    ) -> Result<Attempt, ApiError> {
        let Proposal { write, has_generated_name, last_form } = self.propose(call, edit, stored).await?;

        // 7. The commit, unless the bytes are those that are stored.
        let name = write.key.name.clone();
        let operation = if stored.is_some() { Operation::Update } else { Operation::Create };
        let Some(committed) = self.swap(&Call { name: &name, ..*call }, write, stored, operation).await? else {
            return Ok(Attempt::Lost { name, was_generated: has_generated_name });
        };

        // 8. The answer, through the read path.
        let mut json = match last_form {
            Some(json) => json,
            None => call.served(&committed).await?,
        };
        if call.scale().is_some() {
            json = json::to_vec(&*call.view(&parse(&json)?)?).into();
        }
        Ok(Attempt::Done(Written { json, created: stored.is_none() }))
    }
}

fn drop_repeated_owners(call: &Call<'_>, object: &mut Value, when: &str) {
    let repeated = remove_repeated_owners(object);
    if !repeated.is_empty() {
        call.notes.warn(format!(
                ".metadata.ownerReferences contains duplicate entries{when}; API server dedups owner references in 1.20+, \
                 and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: {}",
                repeated.join(", ")
            ));
    }
}
