//! Calling a webhook, and the round of validating ones.

use std::time::Duration;

use crdplane_builtins::expressions::Scope;
use crdplane_cluster::CallError;
use crdplane_object::{ApiError, Release, Str, Value, go};
use crdplane_resource::Resource;
use futures_util::future::join_all;

use crate::attempt::{Attempt, Objects};
use crate::evaluation::Conditions;
use crate::matching::Criteria;
use crate::review::{self, Answer, Role};

pub struct Webhook {
    pub name: Str,
    pub configuration: Str,
    pub is_reinvoked: bool,
    criteria: Criteria,
    conditions: Conditions,
    client: Value,
    review_version: &'static str,
    timeout: Duration,
    fails_open: bool,
}

impl Webhook {
    pub fn read_all(configuration: Value, release: Release) -> Vec<Self> {
        let read = |webhook: &Value| {
            let mut versions = webhook["admissionReviewVersions"].strings();
            let is_beta = versions.find(|version| matches!(*version, "v1" | "v1beta1")) == Some("v1beta1");
            Self {
                name: webhook["name"].text().into(),
                configuration: configuration.name().into(),
                is_reinvoked: webhook["reinvocationPolicy"] == "IfNeeded",
                criteria: Criteria::of_webhook(webhook),
                conditions: Conditions::read(webhook, Scope::without_params(release)),
                client: webhook["clientConfig"].clone(),
                review_version: if is_beta { "v1beta1" } else { "v1" },
                timeout: Duration::from_secs(webhook["timeoutSeconds"].as_i64().unwrap_or(10).unsigned_abs()),
                fails_open: webhook["failurePolicy"] == "Ignore",
            }
        };
        configuration["webhooks"].items().iter().map(read).collect()
    }

    /// The version in which the webhook wants to see the write, if its rules and selectors match.
    pub fn select<'a>(&self, attempt: &Attempt<'a>, objects: &Objects<'a>) -> Result<Option<&'a Resource>, ApiError> {
        let version = self.criteria.select(attempt, objects)?;
        // Nothing is converted for a webhook that will not be called: the add-on that converts is likely the same.
        Ok(version.filter(|version| !(attempt.needs_conversion(objects, version) && self.is_skipped(attempt))))
    }

    /// Whether it is to be called about objects that it selected and that are now in its version.
    pub fn is_due(&self, attempt: &Attempt<'_>, objects: &Objects<'_>) -> Result<bool, ApiError> {
        match self.conditions.hold(attempt, objects, &Value::Null) {
            Ok(all_hold) => Ok(all_hold && !self.is_skipped(attempt)),
            Err(_) if self.fails_open => Ok(false),
            Err(why) => Err(attempt.forbidden(objects, why)),
        }
    }

    /// Says so in a warning.
    fn is_skipped(&self, attempt: &Attempt<'_>) -> bool {
        let is_skipped =
            attempt.settings.skip_unserved_webhooks && attempt.call.cluster.webhooks.is_unserved(&self.client);
        if is_skipped {
            let (name, service) = (go::quote(&self.name), &self.client["service"]);
            let service = format!("{}/{}", service["namespace"].text(), service["name"].text());
            attempt
                .call
                .notes
                .warn(format!("admission webhook {name} was skipped: its Service {service} has no endpoints"));
        }
        is_skipped
    }

    /// Passes on the answer's warnings and annotations. An error is the reason for which the call failed.
    pub async fn ask(&self, attempt: &Attempt<'_>, objects: &Objects<'_>, role: Role) -> Result<Answer, String> {
        let question = review::question(attempt, objects, self.review_version);
        let reply = attempt.call.cluster.webhooks.call(&self.client, &question, self.timeout).await.map_err(
            |error| match error {
                CallError::Unserved { .. } => {
                    format!("failed to call webhook: {error}, or pass over such webhooks with --skip-unserved-webhooks")
                }
                CallError::Configuration(_) => format!("could not get REST client: {error}"),
                _ => format!("failed to call webhook: {error}"),
            },
        )?;
        let (answer, notes) = (review::read_answer(&question, reply, role)?, attempt.call.notes);
        for (key, text) in answer.response["auditAnnotations"].entries() {
            attempt.annotate(format!("{}/{key}", self.name), text.text());
        }
        answer.response["warnings"].strings().for_each(|warning| notes.warn(warning));
        Ok(answer)
    }

    /// Applies the failure policy. If that lets the write pass, the audit log learns of it under `annotation`.
    pub fn failed(&self, attempt: &Attempt<'_>, why: &str, annotation: String) -> Result<(), ApiError> {
        if !self.fails_open {
            return Err(ApiError::internal(format_args!("failed calling webhook {}: {why}", go::quote(&self.name))));
        }
        tracing::warn!(webhook = %self.name, why, "the call failed, and its failure policy lets the request pass");
        attempt.annotate(annotation, &*self.name);
        Ok(())
    }
}

/// Asks all webhooks at once, and waits for all, so that a denial comes with the others' warnings.
pub async fn validate<'a>(
    webhooks: Vec<&Webhook>,
    attempt: &Attempt<'a>,
    objects: &Objects<'a>,
) -> Result<(), ApiError> {
    let (mut versions, mut due) = (Vec::<Objects<'_>>::new(), Vec::new());
    for webhook in webhooks {
        let Some(version) = webhook.select(attempt, objects)? else { continue };
        let known = versions.iter().position(|converted| std::ptr::eq(converted.version, version));
        if known.is_none() {
            versions.push(attempt.convert(objects, version).await.map_err(ApiError::internal)?);
        }
        let position = known.unwrap_or(versions.len() - 1);
        if webhook.is_due(attempt, &versions[position])? {
            due.push((webhook, position));
        }
    }
    let (versions, due) = (&versions, &due);
    let judge = |index: usize| async move {
        let (webhook, position) = due[index];
        match webhook.ask(attempt, &versions[position], Role::Validating).await {
            Ok(answer) => answer.denial(&webhook.name).map_or(Ok(()), Err),
            Err(why) => webhook.failed(
                attempt,
                &why,
                format!("failed-open.validating.webhook.admission.k8s.io/round_0_index_{index}"),
            ),
        }
    };
    join_all((0..due.len()).map(judge)).await.into_iter().collect()
}
