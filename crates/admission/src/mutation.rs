//! The rounds of mutating policies and webhooks.

use std::borrow::Cow;
use std::sync::Arc;

use crdplane_object::{ApiError, Value, go, value};
use crdplane_patch::json_patch;

use crate::attempt::{Attempt, Objects};
use crate::patching::{check_metadata, complete, misapplied};
use crate::policies::mutating::Mutators;
use crate::policies::{Binding, Policy};
use crate::review::Role;
use crate::webhooks::Webhook;

/// Where a webhook stands that asked to be reinvoked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Unasked,
    UpToDate,
    /// The object has changed since it answered.
    Outdated,
}

fn outdate(standings: &mut [Standing]) {
    standings.iter_mut().filter(|it| **it == Standing::UpToDate).for_each(|it| *it = Standing::Outdated);
}

/// One call's place, as the audit log names it.
struct Turn {
    round: usize,
    index: usize,
}

impl Turn {
    fn annotation(&self, prefix: &str) -> String {
        format!("{prefix}.webhook.admission.k8s.io/round_{}_index_{}", self.round, self.index)
    }
}

/// The object as the policies and webhooks leave it, in the version of the request, if any of them patched it.
pub async fn run<'a>(
    policies: &[(Arc<Policy>, Vec<Arc<Binding>>)],
    webhooks: &[&Webhook],
    attempt: &Attempt<'a>,
    mut objects: Objects<'a>,
) -> Result<Option<Value>, ApiError> {
    let mut standings = vec![Standing::Unasked; webhooks.len()];
    let (mut policies, mut is_patched) = (Mutators::new(policies), false);
    for round in 0..2 {
        // Kubernetes' own plugins get to see what the webhooks added, such as a container.
        if round > 0
            && is_patched
            && !objects.version.custom
            && !attempt.needs_conversion(&objects, attempt.call.resource())
        {
            let before = Value::clone(&objects.new);
            crate::plugins::mutate(
                attempt.call,
                attempt.settings.plugins,
                objects.new.to_mut(),
                Some(&*objects.old).filter(|old| !old.is_null()),
            )?;
            if *objects.new != before {
                outdate(&mut standings);
            }
        }
        if (round == 0 || is_patched) && policies.run(attempt, &mut objects, round > 0).await? {
            is_patched = true;
            outdate(&mut standings);
        }
        for (index, webhook) in webhooks.iter().enumerate() {
            if round > 0 && standings[index] != Standing::Outdated {
                continue;
            }
            let Some(version) = webhook.select(attempt, &objects)? else { continue };
            attempt.move_to(&mut objects, version).await?;
            if !webhook.is_due(attempt, &objects)? {
                continue;
            }
            let turn = Turn { round, index };
            let outcome = consult(webhook, attempt, &objects, &turn).await;
            let is_changed = matches!(&outcome, Ok(Some(patched)) if *patched != *objects.new);
            let summary =
                value!({"configuration": &webhook.configuration, "webhook": &webhook.name, "mutated": is_changed});
            attempt.annotate(turn.annotation("mutation"), summary.to_string());
            if let Some(patched) = outcome? {
                (objects.new, is_patched) = (Cow::Owned(patched), true);
            }
            if is_changed {
                outdate(&mut standings);
            }
            if webhook.is_reinvoked {
                standings[index] = Standing::UpToDate;
            }
        }
    }
    if !is_patched {
        return Ok(None);
    }
    let requested = attempt.call.resource();
    if attempt.needs_conversion(&objects, requested) {
        attempt.convert_one(objects.new.to_mut(), requested).await?;
    }
    Ok(Some(objects.new.into_owned()))
}

/// The patched object, if the webhook sends a patch.
async fn consult(
    webhook: &Webhook,
    attempt: &Attempt<'_>,
    objects: &Objects<'_>,
    turn: &Turn,
) -> Result<Option<Value>, ApiError> {
    let failed = |why: String| webhook.failed(attempt, &why, turn.annotation("failed-open.mutation")).map(|()| None);
    let answer = match webhook.ask(attempt, objects, Role::Mutating).await {
        Ok(answer) => answer,
        Err(why) => return failed(why),
    };
    if let Some(denial) = answer.denial(&webhook.name) {
        return Err(denial);
    }
    let operations = match answer.operations() {
        Ok(operations) if operations.is_empty() => return Ok(None),
        Ok(operations) => operations,
        Err(why) => return failed(why),
    };
    if objects.new.is_null() {
        return Err(ApiError::internal(format_args!(
            "admission webhook {} attempted to modify the object, which is not supported for this operation",
            go::quote(&webhook.name)
        )));
    }
    let mut patched = match json_patch(Value::clone(&objects.new), &answer.patch, false) {
        Ok(patched) => patched.object,
        Err(error) if error.code == 422 => {
            return Err(ApiError::internal(misapplied(&objects.new, &operations).unwrap_or(error.to_string())));
        }
        Err(error) => return Err(ApiError::internal(error)),
    };
    check_metadata(attempt.body_in(objects.version), &patched)?;
    complete(attempt.body_in(objects.version), &mut patched).map_err(ApiError::internal)?;
    let record = value!({"configuration": &webhook.configuration, "webhook": &webhook.name, "patch": operations, "patchType": "JSONPatch"});
    attempt.call.notes.annotate_with_content(turn.annotation("patch"), record.to_string());
    Ok(Some(patched))
}
