//! Compiles the rules of a CRD that is being written, and adds up what they may cost.

use std::collections::BTreeSet;
use std::rc::Rc;

use crdplane_cel::{MAX_REQUEST_BYTES, Shape};
use crdplane_object::{FieldError, FieldErrorKind, FieldErrors, Path, Release, Str, Value, go};
use foldhash::{HashMap, HashSet};

use super::budget::Budget;
use super::programs::{Compilation, Role, Source};
use super::{each_child, rule_path, shapes};
use crate::{Additional, ListType, Rule, Schema, Type};

/// What an update of a CRD is spared because the stored one already had it.
#[derive(Debug, Default)]
pub struct Exemptions {
    /// These may use libraries that a new expression may not.
    pub stored_rules: HashSet<Str>,
    pub stored_message_expressions: HashSet<Str>,
    /// No single expression of an unchanged schema is refused for its cost.
    pub schema_unchanged: bool,
}

/// Checks the rules of a structural schema. Those at or above one of `other_faults` are not compiled.
pub fn check(root: &Schema, path: &Path<'_>, exemptions: &Exemptions, other_faults: &[FieldError]) -> FieldErrors {
    let (budget, mut errors) = survey(root, path, exemptions, other_faults);
    budget.settle(path, &mut errors);
    errors
}

/// The estimates by which [`check`] accepts or refuses.
pub fn estimate(root: &Schema, path: &Path<'_>) -> Budget {
    survey(root, path, &Exemptions::default(), &[]).0
}

fn survey(
    root: &Schema,
    path: &Path<'_>,
    exemptions: &Exemptions,
    other_faults: &[FieldError],
) -> (Budget, FieldErrors) {
    let mut checker = Checker {
        release: root.release,
        exemptions,
        faulty: other_faults.iter().map(|fault| fault.field.as_str()).collect(),
        compiled: HashMap::default(),
        budget: Budget::new(!exemptions.schema_unchanged),
        errors: Vec::new(),
    };
    checker.visit(root, true, path, Scope { shape: None, untyped: false, occurrences: Some(1), uncorrelated: None });
    (checker.budget, checker.errors)
}

/// What a node has from those above it.
#[derive(Clone, Copy)]
struct Scope<'a> {
    shape: Option<&'a Shape>,
    /// How many values of one object it can describe, if the schema bounds that.
    occurrences: Option<u64>,
    /// Whether a rule above sees a value without a type on the way here.
    untyped: bool,
    /// The outermost list or map whose items cannot be paired with their old selves.
    uncorrelated: Option<&'a Path<'a>>,
}

struct Checker<'a> {
    release: Release,
    exemptions: &'a Exemptions,
    faulty: BTreeSet<&'a str>,
    compiled: HashMap<Source, Rc<Compilation>>,
    budget: Budget,
    errors: FieldErrors,
}

impl Checker<'_> {
    fn visit(&mut self, schema: &Schema, is_resource: bool, path: &Path<'_>, scope: Scope<'_>) {
        if !schema.uses.rules {
            return;
        }
        let shape = shapes::in_scope(schema, is_resource, scope.shape);
        let occurrences = scope.occurrences.zip(fan_out(schema)).map(|(above, here)| above.saturating_mul(here));
        let is_plain_list = schema.items.is_some() && schema.list_type != ListType::Map;
        let uncorrelated = scope.uncorrelated.or((is_plain_list || schema.has_unknown_map_type).then_some(path));
        let untyped = scope.untyped || shape.as_ref().is_some_and(|shape| shape.if_declared().is_none());
        each_child(schema, path, |child, path, name| {
            let shape =
                name.map_or_else(|| shape.as_ref()?.element(), |name| shapes::of_property(shape.as_ref(), name));
            self.visit(child, child.embedded_resource, path, Scope { shape, untyped, occurrences, uncorrelated });
        });
        if schema.rules.is_empty() || self.has_fault_within(path) {
            return;
        }
        let Some(shape) = shape.as_ref().filter(|_| !untyped) else {
            let detail = "internal error: failed to construct type information for x-kubernetes-validations rules: \
                unable to convert structural schema to CEL declarations";
            return self.errors.push(FieldError::internal(path.field("x-kubernetes-validations"), detail));
        };
        for (index, rule) in schema.rules.iter().enumerate() {
            self.check_rule(rule, shape, scope, |field| rule_path(path, index, field));
        }
    }

    fn has_fault_within(&self, path: &Path<'_>) -> bool {
        !self.faulty.is_empty() && {
            let prefix = format!("{path}.");
            self.faulty.range(prefix.as_str()..).next().is_some_and(|field| field.starts_with(&prefix))
        }
    }

    fn compile(&mut self, rule: &Rule, role: Role, shape: &Shape) -> Rc<Compilation> {
        let stored = match role {
            Role::Rule => self.exemptions.stored_rules.contains(rule.rule.as_str()),
            Role::Message => self.exemptions.stored_message_expressions.contains(rule.message_expression.as_str()),
        };
        let entry = self.compiled.entry(Source::new(rule, role, shape, self.release));
        Rc::clone(entry.or_insert_with_key(|source| Rc::new(source.compile(stored))))
    }

    fn check_rule(&mut self, rule: &Rule, shape: &Shape, scope: Scope<'_>, at: impl Fn(&str) -> String) {
        let compiled = self.compile(rule, Role::Rule, shape);
        let occurrences = scope.occurrences.unwrap_or(MAX_REQUEST_BYTES / (shape.min_bytes() + 1));
        self.account(rule, &compiled, occurrences, "rule", &at);
        if compiled.is_ok() && !rule.message_expression.is_empty() {
            let message = self.compile(rule, Role::Message, shape);
            self.account(rule, &message, 1, "messageExpression", &at);
        }
        let uses_old_self =
            (*compiled).as_ref().map_or_else(|refusal| refusal.uses_old_self, |expression| expression.uses_old_self);
        match (uses_old_self, scope.uncorrelated, rule.optional_old_self) {
            (true, Some(list), _) => {
                let detail =
                    format!("oldSelf cannot be used on the uncorrelatable portion of the schema within {list}");
                self.errors.push(FieldError::invalid(at("rule"), &rule.rule, detail));
            }
            (false, _, Some(optional)) => {
                let detail = "may not be set if oldSelf is not used in rule";
                self.errors.push(FieldError::invalid(at("optionalOldSelf"), optional, detail));
            }
            _ => {}
        }
    }

    fn account(&mut self, rule: &Rule, compiled: &Compilation, times: u64, field: &str, at: impl Fn(&str) -> String) {
        self.errors.extend(match compiled {
            Ok(expression) => self.budget.spend(expression.estimated_cost.saturating_mul(times), field, at),
            Err(refusal) => {
                Some(FieldError::new(FieldErrorKind::Invalid, at(field), &refusal.why).showing_text(printed(rule)))
            }
        });
    }
}

/// How many values each child describes for one value of `schema`.
fn fan_out(schema: &Schema) -> Option<u64> {
    let limit = match (schema.ty, &schema.additional) {
        (Type::Array, _) => schema.constraints().max_items,
        (Type::Object, Additional::Bool(_) | Additional::Schema(_)) => schema.constraints().max_properties,
        _ => Some(1),
    };
    limit.map(|limit| limit.max(0).cast_unsigned())
}

/// As Kubernetes prints its own structure for a rule.
fn printed(rule: &Rule) -> String {
    let fields: [(_, Value); 6] = [
        ("Rule", (&rule.rule).into()),
        ("Message", (&rule.message).into()),
        ("MessageExpression", (&rule.message_expression).into()),
        ("Reason", rule.reason.as_ref().into()),
        ("FieldPath", (&rule.field_path).into()),
        ("OptionalOldSelf", rule.optional_old_self.into()),
    ];
    format!("{{{}}}", fields.map(|(name, value)| format!("\"{name}\":{}", go::marshal(&value))).join(","))
}
