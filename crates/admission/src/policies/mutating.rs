//! MutatingAdmissionPolicies.

use std::collections::HashSet;
use std::sync::Arc;

use crdplane_cel::Val;
use crdplane_object::{ApiError, Str, Value, go, json, value};
use crdplane_patch::{json_patch, merge_configuration};
use crdplane_resource::Resource;

use super::judgement::Programs;
use super::{Binding, Policy, namespace_object};
use crate::attempt::{Attempt, Objects};
use crate::evaluation::{Evaluator, Expression, Inputs, POLICY_BUDGET};
use crate::patching::{complete, misapplied};

/// A binding, and the namespace and name of one of its parameter objects.
type Identity = [Str; 3];

/// The policies over both rounds of one write.
pub struct Mutators<'p> {
    bound: &'p [(Arc<Policy>, Vec<Arc<Binding>>)],
    /// Those that ran in the first round and asked to run again.
    repeating: HashSet<Identity>,
}

struct Invocation<'p, 'a> {
    policy: &'p Policy,
    binding: &'p Binding,
    version: &'a Resource,
    params: Value,
}

/// What fails of policies that may not fail. Each has its message and whether it is the fault of an expression.
#[derive(Default)]
struct Denials(Vec<(String, bool)>);

impl Denials {
    fn add(&mut self, policy: &Policy, binding: Option<&Binding>, why: &str, is_invalid: bool) {
        let title = match binding {
            Some(binding) => format!("'{}' with binding '{}'", policy.name, binding.name),
            None => go::quote(&policy.name),
        };
        self.0.extend((!policy.fails_open).then(|| (format!("policy {title} denied request: {why}"), is_invalid)));
    }

    fn verdict(self, attempt: &Attempt<'_>, objects: &Objects<'_>) -> Result<(), ApiError> {
        let Some((message, is_invalid)) = self.0.first().cloned() else { return Ok(()) };
        let mut error =
            self.0.into_iter().fold(attempt.forbidden(objects, ""), |it, (why, _)| it.with_cause("", why, ""));
        error.message = message;
        if is_invalid {
            error.reason = "Invalid".into();
        }
        Err(error)
    }
}

impl<'p> Mutators<'p> {
    pub fn new(bound: &'p [(Arc<Policy>, Vec<Arc<Binding>>)]) -> Self {
        Self { bound, repeating: HashSet::new() }
    }

    /// Returns whether any mutation was made, even one that changes nothing.
    pub async fn run<'a>(
        &mut self,
        attempt: &Attempt<'a>,
        objects: &mut Objects<'a>,
        is_repeat: bool,
    ) -> Result<bool, ApiError> {
        let (mut denials, mut has_mutated) = (Denials::default(), false);
        if is_repeat && self.repeating.is_empty() {
            return Ok(false);
        }
        for Invocation { policy, binding, version, params } in self.invocations(attempt, objects, &mut denials).await {
            attempt.move_to(objects, version).await?;
            let identity = [binding.name.clone(), params.namespace().into(), params.name().into()];
            let holds = policy.conditions.hold(attempt, objects, &params);
            let holds = holds.inspect_err(|why| denials.add(policy, Some(binding), why, true));
            if holds != Ok(true) || objects.new.is_null() || is_repeat && !self.repeating.contains(&identity) {
                continue;
            }
            let programs = policy.programs.get_or_init(|| Programs::compile(&policy.spec, policy.release));
            let (request, namespace) = (&attempt.describe(version), &namespace_object(attempt));
            for (is_json_patch, expression) in &programs.mutations {
                let variables = Some(&programs.variables);
                let inputs =
                    Inputs { attempt, objects, request, namespace, params: &params, variables, has_authorizer: true };
                match mutate(inputs, expression, *is_json_patch) {
                    Ok(mut mutated) => {
                        complete_strictly(attempt.body_in(version), &mut mutated).map_err(ApiError::internal)?;
                        (*objects.new.to_mut(), has_mutated) = (mutated, true);
                    }
                    Err(why) => denials.add(policy, Some(binding), &why, true),
                }
            }
            self.repeating.extend((policy.spec["reinvocationPolicy"] == "IfNeeded").then_some(identity));
        }
        denials.verdict(attempt, objects).map(|()| has_mutated)
    }

    /// All are chosen before the first runs.
    async fn invocations<'a>(
        &self,
        attempt: &Attempt<'a>,
        objects: &Objects<'a>,
        denials: &mut Denials,
    ) -> Vec<Invocation<'p, 'a>> {
        let mut invocations = Vec::new();
        for (policy, bindings) in self.bound {
            let select = || -> Result<_, String> {
                let version = policy.criteria.select(attempt, objects).map_err(|error| error.to_string())?;
                version.map(|version| Ok((version, policy.param_type(attempt)?))).transpose()
            };
            let selected = select()
                .inspect_err(|why| denials.add(policy, None, &format!("failed to configure policy: {why}"), false));
            let Ok(Some((version, param_type))) = selected else { continue };
            for binding in bindings {
                let params = match binding.criteria.select(attempt, objects) {
                    Ok(None) => continue,
                    Ok(Some(_)) => binding.params(attempt, param_type.as_deref()).await,
                    Err(error) => Err(error.to_string()),
                };
                match params {
                    Ok(all) => invocations.extend(all.into_iter().map(|params| Invocation {
                        policy,
                        binding,
                        version,
                        params,
                    })),
                    Err(why) => {
                        denials.add(policy, Some(binding), &format!("failed to configure binding: {why}"), false)
                    }
                }
            }
        }
        invocations
    }
}

fn mutate<'a>(inputs: Inputs<'a>, expression: &'a Expression, is_json_patch: bool) -> Result<Value, String> {
    let object = &*inputs.objects.new;
    let given = Evaluator::new(inputs, POLICY_BUDGET).evaluate(expression).map_err(|over| over.to_string())??;
    if !is_json_patch {
        let mut configuration = typed_json(&given)?;
        configuration.set("apiVersion", object.api_version());
        configuration.set("kind", object.kind());
        let shape = inputs.attempt.body_in(inputs.objects.version).rules.shape();
        return merge_configuration(object, &configuration, shape)
            .map_err(|why| format!("error applying patch: {why}"));
    }
    let operations = given.to_items().map_err(|error| error.to_string())?;
    let operations = operations.iter().map(operation).collect::<Result<Vec<_>, _>>()?;
    match json_patch(object.clone(), &json::to_vec(&operations.clone().into()), false) {
        Ok(patched) => Ok(patched.object),
        Err(error) => match misapplied(object, &operations).unwrap_or(error.to_string()) {
            // A test is how a patch says when it applies.
            why if why.starts_with("testing value ") => Ok(object.clone()),
            why => Err(format!("JSON Patch: {why}")),
        },
    }
}

fn operation(patch: &Val<'_>) -> Result<Value, String> {
    let text = |key| patch.entry(key).map_or(String::new(), |it| it.text().to_owned());
    let mut operation = value!({"op": text("op"), "path": text("path")});
    operation.set_or_remove("from", Some(text("from")).filter(|from| !from.is_empty()));
    if let Some(value) = patch.entry("value") {
        operation.set("value", typed_json(&value)?);
    }
    Ok(operation)
}

fn typed_json(value: &Val<'_>) -> Result<Value, String> {
    match &value.misplaced_types()[..] {
        [] => value.to_patch().map_err(|error| error.to_string()),
        complaints => Err(format!("type mismatch: {}", complaints.join("\n"))),
    }
}

/// Unlike a webhook, a policy may not add a field that a built-in kind lacks.
fn complete_strictly(body: &Resource, object: &mut Value) -> Result<(), String> {
    let unknown = complete(body, object)?;
    let unknown: Vec<_> = unknown.iter().map(|field| format!("unknown field {}", go::quote(field))).collect();
    if unknown.is_empty() { Ok(()) } else { Err(format!("strict decoding error: {}", unknown.join(", "))) }
}
