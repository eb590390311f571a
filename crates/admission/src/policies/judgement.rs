//! One evaluation of a policy, with one parameter object.

use crdplane_builtins::expressions::{Purpose, Scope};
use crdplane_object::{Release, Str, Value};

use super::Policy;
use crate::attempt::{Attempt, Objects};
use crate::evaluation::{Evaluator, Expression, Inputs, OverBudget, POLICY_BUDGET, Variables};

const MAX_MESSAGE_BYTES: usize = 5 * 1024;
const MAX_ANNOTATION_BYTES: usize = 10 * 1024;

pub struct Programs {
    pub(super) variables: Variables,
    /// Each with whether it gives a JSON patch.
    pub(super) mutations: Vec<(bool, Expression)>,
    validations: Vec<Validation>,
    annotations: Vec<(Str, Expression)>,
}

struct Validation {
    expression: Expression,
    message_expression: Option<Expression>,
    /// For when there is no such expression, or it gives nothing usable.
    message: String,
    reason: Str,
}

#[derive(Default)]
pub struct Judgement<'p> {
    pub failures: Vec<Failure<'p>>,
    pub annotations: Vec<Annotation<'p>>,
}

/// A key, with its text or why its expression failed.
type Annotation<'p> = (&'p str, Result<String, String>);

pub struct Failure<'p> {
    /// The validation's place in the policy.
    pub index: usize,
    pub message: String,
    pub reason: &'p str,
}

impl Programs {
    pub(super) fn compile(spec: &Value, release: Release) -> Self {
        let mut scope = Scope::of_policy(spec, release);
        let declare = |variable: &Value| {
            let name = variable["name"].text();
            (name.into(), scope.declare(name, variable["expression"].text()))
        };
        let variables = spec["variables"].items().iter().map(declare).collect();
        let validation = |listed: &Value| Validation {
            expression: Expression::compile(&scope, Purpose::Validation, &listed["expression"]),
            message_expression: listed
                .get("messageExpression")
                .map(|source| Expression::compile(&scope, Purpose::Message, source)),
            message: match listed["message"].text().trim() {
                "" => format!("failed expression: {}", listed["expression"].text().trim()),
                message => message.to_owned(),
            },
            reason: listed["reason"].text().into(),
        };
        let annotation = |listed: &Value| {
            (listed["key"].text().into(), Expression::compile(&scope, Purpose::Annotation, &listed["valueExpression"]))
        };
        let mutation = |listed: &Value| match listed.get("jsonPatch") {
            Some(patch) => (true, Expression::compile(&scope, Purpose::JsonPatch, &patch["expression"])),
            None => (
                false,
                Expression::compile(&scope, Purpose::ApplyConfiguration, &listed["applyConfiguration"]["expression"]),
            ),
        };
        Self {
            variables,
            mutations: spec["mutations"].items().iter().map(mutation).collect(),
            validations: spec["validations"].items().iter().map(validation).collect(),
            annotations: spec["auditAnnotations"].items().iter().map(annotation).collect(),
        }
    }
}

impl Policy {
    pub(super) fn judge(
        &self,
        attempt: &Attempt<'_>,
        objects: &Objects<'_>,
        namespace: &Value,
        params: &Value,
    ) -> Judgement<'_> {
        let outcome = self.conditions.hold(attempt, objects, params).and_then(|all_hold| {
            if !all_hold {
                return Ok(Judgement::default());
            }
            let programs = self.programs.get_or_init(|| Programs::compile(&self.spec, self.release));
            let (request, variables) = (&attempt.describe(objects.version), Some(&programs.variables));
            let inputs = Inputs { attempt, objects, request, namespace, params, variables, has_authorizer: true };
            let judged = self.failures(programs, inputs).and_then(|failures| {
                Ok(Judgement {
                    failures,
                    annotations: self.annotations(programs, Inputs { has_authorizer: false, ..inputs })?,
                })
            });
            judged.map_err(|over| over.to_string())
        });
        outcome.unwrap_or_else(|why| Judgement {
            failures: self.broken(0, why).into_iter().collect(),
            annotations: Vec::new(),
        })
    }

    /// What the failure policy makes of an expression that has no value.
    fn broken(&self, index: usize, message: String) -> Option<Failure<'static>> {
        (!self.fails_open).then_some(Failure { index, message, reason: "" })
    }

    fn failures<'p>(&self, programs: &'p Programs, inputs: Inputs<'_>) -> Result<Vec<Failure<'p>>, OverBudget> {
        let evaluator = Evaluator::new(inputs, POLICY_BUDGET);
        let mut unmet = Vec::new();
        for (index, validation) in programs.validations.iter().enumerate() {
            match evaluator.evaluate(&validation.expression)? {
                Ok(value) if value.as_bool() == Some(true) => {}
                outcome => unmet.push((index, validation, outcome.err())),
            }
        }
        if unmet.is_empty() {
            return Ok(Vec::new());
        }
        let messages = Evaluator::new(Inputs { has_authorizer: false, ..inputs }, evaluator.remaining());
        let explain = |(index, validation, error): (usize, &'p Validation, Option<String>)| {
            if let Some(why) = error {
                return self.broken(index, why);
            }
            let computed = match validation.message_expression.as_ref().map(|expression| messages.evaluate(expression))
            {
                Some(Err(over)) => return self.broken(index, format!("failed messageExpression: {over}")),
                Some(Ok(Ok(value))) => value.text().trim().to_owned(),
                _ => String::new(),
            };
            let is_usable = !computed.is_empty() && computed.len() <= MAX_MESSAGE_BYTES && !computed.contains('\n');
            Some(Failure {
                index,
                message: if is_usable { computed } else { validation.message.clone() },
                reason: &validation.reason,
            })
        };
        Ok(unmet.into_iter().filter_map(explain).collect())
    }

    fn annotations<'p>(&self, programs: &'p Programs, inputs: Inputs<'_>) -> Result<Vec<Annotation<'p>>, OverBudget> {
        let mut annotations = Vec::new();
        if programs.annotations.is_empty() {
            return Ok(annotations);
        }
        let evaluator = Evaluator::new(inputs, POLICY_BUDGET);
        for (key, expression) in &programs.annotations {
            match evaluator.evaluate(expression)? {
                Ok(value) => {
                    let text = value.text().trim();
                    let text = &text[..text.floor_char_boundary(MAX_ANNOTATION_BYTES)];
                    annotations.extend((!text.is_empty()).then(|| (key.as_str(), Ok(text.to_owned()))));
                }
                Err(_) if self.fails_open => {}
                Err(why) => annotations.push((key, Err(why))),
            }
        }
        Ok(annotations)
    }
}
