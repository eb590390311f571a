//! Runs the rules over an object.

use std::cell::OnceCell;
use std::ops::ControlFlow::{self, Break, Continue};

use crdplane_cel::{EvalError, Evaluation, Outcome, Val};
use crdplane_object::release::Change;
use crdplane_object::{FieldError, FieldErrorKind, Path, Value, go};

use super::programs::{Compiled, Expression};
use super::{Rules, Verdict, element};
use crate::{OldItems, Rule, Schema};

const MAX_MESSAGE_BYTES: usize = 5 * 1024;
const OUT_OF_BUDGET: &str = "failed due to running out of cost budget, no further validation rules will be run";
const OVER_CALL_LIMIT: &str = "no further validation rules will be run due to call cost exceeds limit for";

/// One pass over one object. It breaks off when a limit of cost is reached.
pub(super) struct Run {
    pub budget: i64,
    pub verdict: Verdict,
    ratchets: bool,
    /// The text of the errors, and of those that are forgiven.
    reported_bytes: [usize; 2],
}

/// A value, and what an update replaces with it.
struct Place<'a> {
    schema: &'a Schema,
    value: &'a Value,
    old: Option<&'a Value>,
    path: &'a Path<'a>,
    /// The nearest place above that has an old value.
    above: Option<&'a Place<'a>>,
    unchanged: OnceCell<bool>,
}

impl<'a> Place<'a> {
    fn child(&'a self, schema: &'a Schema, value: &'a Value, old: Option<&'a Value>, path: &'a Path<'a>) -> Self {
        let above = if self.old.is_some() { Some(self) } else { self.above };
        Self { schema, value, old, path, above, unchanged: OnceCell::new() }
    }

    /// A value without an old one, such as an item of a plain list, is unchanged if all that holds it is.
    fn is_unchanged(&self) -> bool {
        let is_type_meta = matches!(self.path, Path::Field(Path::Root, "apiVersion" | "kind"));
        match self.old {
            Some(old) => !is_type_meta && *self.unchanged.get_or_init(|| self.schema.unchanged(self.value, old)),
            None => self.above.is_some_and(Self::is_unchanged),
        }
    }

    /// The error of a rule that does not hold.
    fn failure(&self, field: impl std::fmt::Display, detail: String) -> FieldError {
        match self.schema.ty {
            _ if !self.schema.release.has(Change::ValuesInRuleErrors) => self.error(field, detail),
            crate::Type::Object | crate::Type::Array => FieldError::new(FieldErrorKind::Invalid, field, detail),
            _ => FieldError::invalid(field, self.value, detail),
        }
    }

    fn error(&self, field: impl std::fmt::Display, detail: String) -> FieldError {
        FieldError::invalid(field, self.schema.ty.name(), detail)
    }
}

fn optional<'a>(old: Option<&Outcome<'a>>, schema: &Schema) -> Outcome<'a> {
    let unconverted =
        |why| EvalError::new(format_args!("unsupported conversion to ref.Val: (*errors.errorString){why}"));
    let old = old.cloned().transpose().map(Val::optional);
    if schema.release.has(Change::CelRevised) { old } else { old.map_err(unconverted) }
}

impl Run {
    pub fn new(budget: i64, ratchets: bool) -> Self {
        Self { budget, verdict: Verdict::default(), ratchets, reported_bytes: [0; 2] }
    }

    pub fn over(mut self, rules: &Rules, schema: &Schema, value: &Value, old: Option<&Value>, path: &Path<'_>) -> Self {
        if self.visit(rules, &Place { schema, value, old, path, above: None, unchanged: OnceCell::new() }).is_break() {
            self.budget = -1;
        }
        self
    }

    fn visit(&mut self, rules: &Rules, place: &Place<'_>) -> ControlFlow<()> {
        let Place { schema, value, old, path, .. } = *place;
        if !schema.rules.is_empty() && !value.is_null() {
            self.run_rules(rules, place)?;
        }
        for (position, rules) in &rules.properties {
            if let Some((name, schema)) = schema.properties.get(*position)
                && let Some(value) = value.get(name)
            {
                self.visit(rules, &place.child(schema, value, old.and_then(|old| old.get(name)), &path.field(name)))?;
            }
        }
        let Some((rules, element)) = rules.element.as_deref().zip(element(schema)) else { return Continue(()) };
        for (key, value) in value.entries() {
            self.visit(rules, &place.child(element, value, old.and_then(|old| old.get(key)), &path.key(key)))?;
        }
        let old_items = old.map(|old| OldItems::new(schema, old));
        for (index, item) in value.items().iter().enumerate() {
            let old = old_items.as_ref().and_then(|old_items| old_items.get(item));
            self.visit(rules, &place.child(element, item, old, &path.index(index)))?;
        }
        Continue(())
    }

    fn refuse(&mut self, place: &Place<'_>, detail: String) {
        self.verdict.errors.push(place.error(place.path, detail));
    }

    fn stop(&mut self, place: &Place<'_>, detail: String) -> ControlFlow<()> {
        self.refuse(place, detail);
        Break(())
    }

    /// Whether the budget has that much left.
    fn spend(&mut self, cost: u64) -> bool {
        self.budget = self.budget.saturating_sub_unsigned(cost);
        self.budget >= 0
    }

    fn run_rules(&mut self, rules: &Rules, place: &Place<'_>) -> ControlFlow<()> {
        let (Some(shape), schema) = (&rules.shape, place.schema) else { return Continue(()) };
        if self.budget <= 0 {
            return self.stop(place, format!("validation {OUT_OF_BUDGET}"));
        }
        let compiled =
            rules.compiled.get_or_init(|| schema.rules.iter().map(|rule| Compiled::new(rule, schema, shape)).collect());
        let old = place.old.filter(|old| !old.is_null());
        let variables = [Val::shaped(place.value, shape), old.map_or(Ok(Val::Null), |old| Val::shaped(old, shape))];
        let variables = &variables[..1 + usize::from(old.is_some())];
        for (rule, compiled) in schema.rules.iter().zip(compiled) {
            let expression = match &*compiled.rule {
                Ok(expression) => expression,
                Err(why) if shape.if_declared().is_none() => {
                    self.refuse(place, format!("rule compiler initialization error: {why}"));
                    break;
                }
                Err(why) => {
                    self.refuse(place, format!("rule compile error: {why}"));
                    continue;
                }
            };
            let Evaluation { result, cost } = match (expression.uses_old_self, rule.optional_old_self) {
                (true, Some(true)) => {
                    expression.program.run(&[variables[0].clone(), optional(variables.get(1), schema)])
                }
                (true, _) if old.is_none() => continue,
                _ => expression.program.run(variables),
            };
            if !self.spend(cost) {
                return self.stop(place, format!("validation {OUT_OF_BUDGET}"));
            }
            match result {
                Ok(Val::Bool(true)) => {}
                Ok(_) => {
                    // Kubernetes binds `oldSelf` for a message only if some rule here uses it, and never as an optional.
                    let binds_old = rules.compiled.get().into_iter().flatten().any(Compiled::uses_old_self);
                    self.failed(rule, compiled, place, if binds_old { variables } else { &variables[..1] })?;
                }
                Err(error) => self.broke(rule, &error, place)?,
            }
        }
        Continue(())
    }

    /// The rule has no value. That is never ratcheted.
    #[cold]
    fn broke(&mut self, rule: &Rule, error: &EvalError, place: &Place<'_>) -> ControlFlow<()> {
        let name = if rule.message.is_empty() { rule.rule.trim() } else { rule.message.trim() };
        let detail = match error {
            EvalError::CostLimit => return self.stop(place, format!("'{error}': {OVER_CALL_LIMIT} rule: {name}")),
            EvalError::Failed(why) if why.starts_with("no such overload") => format!(
                "'{why}': call arguments did not match a supported operator, function or macro signature for rule: {name}"
            ),
            EvalError::Failed(why) => format!("{why} evaluating rule: {name}"),
        };
        self.refuse(place, detail);
        Continue(())
    }

    /// The rule is false.
    #[cold]
    fn failed(
        &mut self,
        rule: &Rule,
        compiled: &Compiled,
        place: &Place<'_>,
        variables: &[Outcome<'_>],
    ) -> ControlFlow<()> {
        let field = compiled.field.as_ref().map_or(*place.path, |field| place.path.field(field));
        let message = match compiled.message.as_deref() {
            Some(Ok(expression)) => self.message(rule, expression, variables),
            _ => Continue(None),
        };
        let (error, flow) = match message {
            Break(detail) => (place.error(field, detail), Break(())),
            Continue(message) => {
                let message = message.unwrap_or_else(|| match rule.message.as_str() {
                    "" => format!("failed rule: {}", rule.rule.trim()),
                    message => message.trim().to_owned(),
                });
                let error = match rule.reason.as_deref() {
                    Some("FieldValueForbidden") => FieldError::forbidden(field, message),
                    Some("FieldValueRequired") => FieldError::required(field, message),
                    Some("FieldValueDuplicate") => {
                        FieldError { kind: FieldErrorKind::Duplicate, ..place.failure(field, String::new()) }
                    }
                    _ => place.failure(field, message),
                };
                (error, Continue(()))
            }
        };
        let is_ratcheted = self.ratchets && !compiled.uses_old_self() && place.is_unchanged();
        let reported = &mut self.reported_bytes[usize::from(is_ratcheted)];
        if *reported < crdplane_object::MAX_REPORT_BYTES {
            *reported += error.text_len();
            if is_ratcheted { &mut self.verdict.ratcheted } else { &mut self.verdict.errors }.push(error);
        }
        flow
    }

    /// The message, if the expression gives one that will do. Breaks with the reason why no more rules may run.
    fn message(
        &mut self,
        rule: &Rule,
        expression: &Expression,
        variables: &[Outcome<'_>],
    ) -> ControlFlow<String, Option<String>> {
        let Evaluation { result, cost } = expression.program.run(variables);
        match result {
            _ if !self.spend(cost) => Break(format!("messageExpression evaluation {OUT_OF_BUDGET}")),
            Err(EvalError::CostLimit) => {
                Break(format!("{OVER_CALL_LIMIT} messageExpression: {}", go::quote(&rule.message_expression)))
            }
            _ => {
                let message = result.as_ref().map_or("", |message| message.text().trim());
                let will_do = (1..=MAX_MESSAGE_BYTES).contains(&message.len()) && !message.contains('\n');
                Continue(will_do.then(|| message.to_owned()))
            }
        }
    }
}
