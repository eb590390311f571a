//! Admission policies: which apply to a write, with which parameters, and what their bindings make of a failure.

mod judgement;
pub mod mutating;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use crdplane_builtins::expressions::Scope;
use crdplane_cluster::registry::Endpoint;
use crdplane_cluster::served::{parse, served_all};
use crdplane_object::selector::LabelSelector;
use crdplane_object::{ApiError, Release, Str, Value, split_api_version, value};
use judgement::{Failure, Programs};

use crate::attempt::{Attempt, Objects};
use crate::evaluation::Conditions;
use crate::matching::{Criteria, read_selector};

pub struct Policy {
    name: Str,
    spec: Value,
    criteria: Criteria,
    conditions: Conditions,
    fails_open: bool,
    programs: OnceLock<Programs>,
    release: Release,
}

impl Policy {
    pub fn read(mut policy: Value, release: Release) -> Self {
        let spec = policy.remove("spec").unwrap_or_default();
        Self {
            name: policy.name().into(),
            criteria: Criteria::of_resources(&spec["matchConstraints"]),
            conditions: Conditions::read(&spec, Scope::of_policy(&spec, release)),
            fails_open: spec["failurePolicy"] == "Ignore",
            programs: OnceLock::new(),
            release,
            spec,
        }
    }

    /// The type of its parameters, if it takes any.
    fn param_type(&self, attempt: &Attempt<'_>) -> Result<Option<Arc<Endpoint>>, String> {
        let named = &self.spec["paramKind"];
        if named.is_null() {
            return Ok(None);
        }
        let found = attempt.call.cluster.registry.find_kind(named.api_version(), named.kind());
        found.map(Some).ok_or_else(|| {
            let (group, version) = split_api_version(named.api_version());
            format!("failed to find resource referenced by paramKind: '{group}/{version}, Kind={}'", named.kind())
        })
    }
}

pub struct Binding {
    name: Str,
    pub policy: Str,
    criteria: Criteria,
    actions: Value,
    param_ref: Value,
    param_selector: LabelSelector,
}

impl Binding {
    pub fn read(binding: Value) -> Self {
        let spec = &binding["spec"];
        Self {
            name: binding.name().into(),
            policy: spec["policyName"].text().into(),
            criteria: Criteria::of_resources(&spec["matchResources"]),
            actions: spec["validationActions"].clone(),
            param_ref: spec["paramRef"].clone(),
            param_selector: read_selector(&spec["paramRef"]["selector"]),
        }
    }

    /// The policy is evaluated once for each of these. Without parameters that is once, for null.
    async fn params(&self, attempt: &Attempt<'_>, param_type: Option<&Endpoint>) -> Result<Vec<Value>, String> {
        let reference = &self.param_ref;
        let Some(endpoint) = param_type.filter(|_| !reference.is_null()) else { return Ok(vec![Value::Null]) };
        let namespace = match (endpoint.resource.namespaced, reference["namespace"].text(), attempt.namespace) {
            (false, "", _) => None,
            (false, ..) => {
                return Err("paramRef.namespace must not be provided for a cluster-scoped `paramKind`".into());
            }
            (true, "", "") => {
                return Err(
                    "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources".into()
                );
            }
            (true, "", namespace) | (true, namespace, _) => Some(namespace),
        };
        let cluster = attempt.call.cluster;
        let found: Vec<_> = match reference["name"].text() {
            "" => (cluster.store.cached_list(&endpoint.resource.storage_name, namespace))
                .filter(|object| self.param_selector.matches(|key| object.meta().labels.get(key)))
                .collect(),
            name => cluster.store.cached(&endpoint.key(namespace.unwrap_or_default(), name)).into_iter().collect(),
        };
        if found.is_empty() && reference["parameterNotFoundAction"] == "Deny" {
            return Err("no params found for policy binding with `Deny` parameterNotFoundAction".into());
        }
        let served = served_all(cluster, endpoint, &found).await;
        served.and_then(|served| served.iter().map(|json| parse(json)).collect()).map_err(|error| error.to_string())
    }
}

/// What the policies have made of one write so far.
struct Hearing<'h, 'a> {
    attempt: &'h Attempt<'a>,
    objects: &'h Objects<'a>,
    /// `namespaceObject`, once a policy has needed it.
    namespace: Option<Value>,
    /// Only the first is reported.
    denial: Option<ApiError>,
}

/// Every policy is heard, even after a denial, for its warnings and annotations.
pub async fn validate<'a>(
    bound: &[(Arc<Policy>, Vec<Arc<Binding>>)],
    attempt: &Attempt<'a>,
    objects: &Objects<'a>,
) -> Result<(), ApiError> {
    let mut hearing = Hearing { attempt, objects, namespace: None, denial: None };
    for (policy, bindings) in bound {
        if let Err(why) = hearing.hear(policy, bindings).await {
            hearing.misconfigured(policy, None, &why);
        }
    }
    hearing.denial.map_or(Ok(()), Err)
}

impl Hearing<'_, '_> {
    /// An error is a fault in the policy's configuration.
    async fn hear(&mut self, policy: &Policy, bindings: &[Arc<Binding>]) -> Result<(), String> {
        let (attempt, objects) = (self.attempt, self.objects);
        let Some(version) = policy.criteria.select(attempt, objects).map_err(|error| error.to_string())? else {
            return Ok(());
        };
        let param_type = policy.param_type(attempt)?;
        let (mut converted, mut annotations) = (None, BTreeMap::<&str, Vec<String>>::new());
        for binding in bindings {
            let prepare = async {
                if binding.criteria.select(attempt, objects).map_err(|error| error.to_string())?.is_none() {
                    return Ok(Vec::new());
                }
                let params = binding.params(attempt, param_type.as_deref()).await?;
                if converted.is_none() && !params.is_empty() {
                    let outcome = attempt.convert(objects, version).await;
                    converted = Some(outcome.map_err(|error| format!("failed to convert object version: {error}"))?);
                }
                Ok::<_, String>(params)
            };
            let all_params =
                prepare.await.inspect_err(|why| self.misconfigured(policy, Some(binding), why)).unwrap_or_default();
            let Some(converted) = &converted else { continue };
            for params in &all_params {
                let namespace = self.namespace.get_or_insert_with(|| namespace_object(attempt));
                let judgement = policy.judge(attempt, converted, namespace, params);
                judgement.failures.iter().for_each(|failure| self.act(policy, binding, failure));
                for (key, outcome) in judgement.annotations {
                    match outcome {
                        Ok(text) if annotations.get(key).is_some_and(|texts| texts.contains(&text)) => {}
                        Ok(text) => annotations.entry(key).or_default().push(text),
                        Err(why) => self.deny(policy, Some(binding), &why, ""),
                    }
                }
            }
        }
        for (key, texts) in annotations {
            attempt.annotate(format!("{}/{key}", policy.name), texts.join(", "));
        }
        Ok(())
    }

    fn act(&mut self, policy: &Policy, binding: &Binding, failure: &Failure<'_>) {
        let Failure { index, message, reason } = failure;
        for action in binding.actions.strings() {
            match action {
                "Deny" => self.deny(policy, Some(binding), message, reason),
                "Warn" => self
                    .attempt
                    .call
                    .notes
                    .warn(format!("Validation failed for {}: {message}", title(policy, Some(binding)))),
                _ => {
                    let record = value!([{
                        "message": message.as_str(),
                        "policy": &policy.name,
                        "binding": &binding.name,
                        "expressionIndex": *index,
                        "validationActions": &binding.actions,
                    }]);
                    self.attempt
                        .annotate("validation.policy.admission.k8s.io/validation_failure".into(), record.to_string());
                }
            }
        }
    }

    /// Denies whatever the binding's actions are.
    fn misconfigured(&mut self, policy: &Policy, binding: Option<&Binding>, why: &str) {
        if !policy.fails_open {
            let what = if binding.is_some() { "binding" } else { "policy" };
            self.deny(policy, binding, &format!("failed to configure {what}: {why}"), "");
        }
    }

    fn deny(&mut self, policy: &Policy, binding: Option<&Binding>, why: &str, reason: &str) {
        self.denial.get_or_insert_with(|| {
            let message = format!("{} denied request: {why}", title(policy, binding));
            let mut error = self.attempt.forbidden(self.objects, &message).with_cause("", message, "");
            (error.code, error.reason) = match reason {
                "Forbidden" => (403, reason.into()),
                "RequestEntityTooLarge" => (413, reason.into()),
                _ => (422, "Invalid".into()),
            };
            error
        });
    }
}

fn title(policy: &Policy, binding: Option<&Binding>) -> String {
    let bound = binding.map(|binding| format!(" with binding '{}'", binding.name)).unwrap_or_default();
    format!("ValidatingAdmissionPolicy '{}'{bound}", policy.name)
}

/// The namespace that the object lies in, without its type, managers and owners. Null if there is none.
fn namespace_object(attempt: &Attempt<'_>) -> Value {
    let Some(stored) = attempt.stored_namespace().ok().filter(|_| attempt.call.resource().namespaced) else {
        return Value::Null;
    };
    let mut namespace = stored.value();
    namespace.make_map().retain(|key, _| !matches!(key, "apiVersion" | "kind"));
    namespace.metadata_mut().make_map().retain(|key, _| !matches!(key, "managedFields" | "ownerReferences"));
    namespace
}
