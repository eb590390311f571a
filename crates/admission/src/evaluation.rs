//! Runs the expressions of a webhook or policy on one write.

use std::cell::{Cell, RefCell};
use std::sync::OnceLock;

use crdplane_builtins::expressions::{Fault, Purpose, Scope};
use crdplane_cel::{EvalError, Host, Outcome, Program, Val};
use crdplane_object::{Str, Value, go};
use foldhash::HashMap;

use crate::attempt::{Attempt, Objects};
use crate::authorizer;

/// What the conditions of one webhook or policy may cost together.
const CONDITIONS_BUDGET: u64 = 2_500_000;
/// The same for a policy's validations with their messages, and again for its annotations.
pub const POLICY_BUDGET: u64 = 10_000_000;
/// A variable that reads another is evaluated by recursion.
const MAX_VARIABLE_DEPTH: usize = 100;

pub struct Expression {
    pub source: String,
    program: Result<Program, Fault>,
}

impl Expression {
    pub fn compile(scope: &Scope, purpose: Purpose, source: &Value) -> Self {
        Self { source: source.text().to_owned(), program: scope.compile(purpose, source.text()) }
    }
}

/// A policy's variables, by name.
pub type Variables = HashMap<Str, Result<Program, Fault>>;

/// What expressions see.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub attempt: &'a Attempt<'a>,
    pub objects: &'a Objects<'a>,
    pub request: &'a Value,
    pub namespace: &'a Value,
    pub params: &'a Value,
    pub variables: Option<&'a Variables>,
    pub has_authorizer: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("validation failed due to running out of cost budget, no further validation rules will be run")]
pub struct OverBudget;

/// Expressions that share a budget and the values of variables.
pub struct Evaluator<'a> {
    inputs: Inputs<'a>,
    /// In the order that [`Scope`] declares.
    values: [Outcome<'a>; 8],
    known: RefCell<HashMap<&'a str, Outcome<'a>>>,
    /// `None` once it is overdrawn.
    budget: Cell<Option<u64>>,
    depth: Cell<usize>,
}

impl<'a> Evaluator<'a> {
    pub fn new(inputs: Inputs<'a>, budget: u64) -> Self {
        let json = |value| Ok(Val::json(value));
        let [authorizer, request_resource] = match inputs.has_authorizer {
            true => authorizer::values(inputs.attempt).map(Ok),
            false => ["authorizer", "authorizer.requestResource"]
                .map(|name| Err(EvalError::new(format_args!("no such attribute(s): {name}")))),
        };
        let values = [
            json(&inputs.objects.new),
            json(&inputs.objects.old),
            json(inputs.request),
            json(inputs.namespace),
            json(inputs.params),
            authorizer,
            request_resource,
            Ok(Val::Lazy),
        ];
        Self { inputs, values, known: RefCell::default(), budget: Cell::new(Some(budget)), depth: Cell::new(0) }
    }

    pub fn remaining(&self) -> u64 {
        self.budget.get().unwrap_or(0)
    }

    /// The expression's value, or in the inner error why it has none.
    pub fn evaluate(&self, expression: &'a Expression) -> Result<Result<Val<'a>, String>, OverBudget> {
        let outcome = match &expression.program {
            Ok(program) => self
                .run(program)
                .map_err(|error| format!("expression '{}' resulted in error: {error}", expression.source)),
            Err(fault) => Err(format!("compilation error: {fault}")),
        };
        self.budget.get().map(|_| outcome).ok_or(OverBudget)
    }

    fn run(&self, program: &'a Program) -> Outcome<'a> {
        self.budget.get().ok_or(EvalError::CostLimit)?;
        self.depth.update(|depth| depth + 1);
        let evaluation = program.run_with(&self.values, self);
        self.depth.update(|depth| depth - 1);
        self.budget.set(self.budget.get().and_then(|left| left.checked_sub(evaluation.cost)));
        evaluation.result
    }
}

impl<'a> Host<'a> for Evaluator<'a> {
    fn field(&self, name: &str) -> Option<Outcome<'a>> {
        let (name, program) = self.inputs.variables?.get_key_value(name)?;
        if let Some(known) = self.known.borrow().get(name.as_str()) {
            return Some(known.clone());
        }
        let failure = |stage: &str, why: &dyn std::fmt::Display| {
            EvalError::new(format_args!("composited variable {} fails to {stage}: {why}", go::quote(name)))
        };
        let outcome = match program {
            Err(fault) => Err(failure("compile", fault)),
            // This also ends a variable that reaches itself through `dyn`.
            Ok(_) if self.depth.get() > MAX_VARIABLE_DEPTH => {
                Err(failure("evaluate", &"variables are nested too deeply"))
            }
            Ok(program) => self.run(program).map_err(|error| failure("evaluate", &error)),
        };
        self.known.borrow_mut().insert(name, outcome.clone());
        Some(outcome)
    }

    fn call(&self, function: &str, args: &[Val<'a>]) -> Outcome<'a> {
        authorizer::call(self.inputs.attempt, function, args)
    }
}

/// The `matchConditions` of a webhook or policy, compiled when first needed.
pub struct Conditions {
    listed: Value,
    scope: Scope,
    compiled: OnceLock<Vec<Expression>>,
}

impl Conditions {
    pub fn read(owner: &Value, scope: Scope) -> Self {
        Self { listed: owner["matchConditions"].clone(), scope, compiled: OnceLock::new() }
    }

    /// Whether all hold. One that is false outweighs those that fail.
    pub fn hold(&self, attempt: &Attempt<'_>, objects: &Objects<'_>, params: &Value) -> Result<bool, String> {
        if self.listed.items().is_empty() {
            return Ok(true);
        }
        let compile =
            |condition: &Value| Expression::compile(&self.scope, Purpose::Condition, &condition["expression"]);
        let conditions = self.compiled.get_or_init(|| self.listed.items().iter().map(compile).collect());
        // Conditions see the converted kind, but the resource that was asked for.
        let mut request = attempt.describe(objects.version);
        request.set("resource", request["requestResource"].clone());
        let inputs = Inputs {
            attempt,
            objects,
            request: &request,
            namespace: &Value::Null,
            params,
            variables: None,
            has_authorizer: true,
        };
        let evaluator = Evaluator::new(inputs, CONDITIONS_BUDGET);
        let (mut all_hold, mut failures) = (true, Vec::new());
        for condition in conditions {
            match evaluator.evaluate(condition).map_err(|over| over.to_string())? {
                Ok(value) => all_hold &= value.as_bool() != Some(false),
                Err(why) => failures.push(why),
            }
        }
        if all_hold && !failures.is_empty() { Err(go::aggregate(failures)) } else { Ok(all_hold) }
    }
}
