//! Compiles rules. Programs that are in use are shared by their text and the shape of `self`.

use std::sync::{Arc, LazyLock, Weak};

use crdplane_cel::{CompileError, Environment, Program, Shape, Type};
use crdplane_object::{Release, Str};
use foldhash::HashMap;
use parking_lot::Mutex;

use super::field_path;
use crate::{Rule, Schema};

/// Which of a rule's expressions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Rule,
    Message,
}

/// An expression in its place.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Source {
    text: Str,
    role: Role,
    shape: Shape,
    optional_old_self: bool,
    release: Release,
}

pub(super) struct Expression {
    pub program: Program,
    pub uses_old_self: bool,
    pub estimated_cost: u64,
}

#[derive(Debug, thiserror::Error)]
#[error("{why}")]
pub(super) struct Refusal {
    /// In Kubernetes' words.
    pub why: String,
    /// Known only of an expression that fails once its types are checked.
    pub uses_old_self: bool,
}

impl From<&str> for Refusal {
    fn from(why: &str) -> Self {
        Self { why: why.to_owned(), uses_old_self: false }
    }
}

pub(super) type Compilation = Result<Expression, Refusal>;

static IN_USE: LazyLock<Mutex<HashMap<Source, Weak<Compilation>>>> = LazyLock::new(Mutex::default);

impl Source {
    pub fn new(rule: &Rule, role: Role, shape: &Shape, release: Release) -> Self {
        let text = if role == Role::Rule { &rule.rule } else { &rule.message_expression };
        Self {
            text: text.clone(),
            role,
            shape: shape.clone(),
            optional_old_self: rule.optional_old_self == Some(true),
            release,
        }
    }

    /// `stored`: whether to allow the libraries that only an expression which is already stored may use.
    pub fn compile(&self, stored: bool) -> Compilation {
        // Kubernetes appends a random number to the name.
        let own = self.shape.declared("selfType").ok_or("failed to convert to declType for CEL validation rules")?;
        let old = if self.optional_old_self { Type::optional(own.clone()) } else { own.clone() };
        let environment =
            Environment::new().of_release(self.release).for_stored_expressions(stored).sizes_from(&self.shape);
        let environment = environment.variable("self", own).variable("oldSelf", old);
        let refusal = |error| match (self.role, error) {
            (Role::Rule, error) => format!("{error}"),
            (Role::Message, CompileError::Constant(why)) => format!("messageExpression instantiation failed: {why}"),
            (Role::Message, error) => format!("messageExpression {error}"),
        };
        let checked = environment.check(&self.text).map_err(|issues| Refusal::from(refusal(issues.into()).as_str()))?;
        match (self.role, checked.result_type()) {
            (Role::Rule, Type::Bool) | (Role::Message, Type::String) => {}
            (Role::Rule, _) => return Err("cel expression must evaluate to a bool".into()),
            (Role::Message, _) => return Err("messageExpression must evaluate to a string".into()),
        }
        let uses_old_self = checked.uses("oldSelf");
        let program = checked.plan().map_err(|error| Refusal { why: refusal(error.into()), uses_old_self })?;
        Ok(Expression { program, uses_old_self, estimated_cost: checked.estimated_cost() })
    }

    fn shared(self) -> Arc<Compilation> {
        if let Some(shared) = IN_USE.lock().get(&self).and_then(Weak::upgrade) {
            return shared;
        }
        let compiled = Arc::new(self.compile(true));
        let mut in_use = IN_USE.lock();
        if in_use.len() == in_use.capacity() {
            in_use.retain(|_, held| held.strong_count() > 0);
            let survivors = in_use.len();
            in_use.reserve(survivors);
        }
        in_use.insert(self, Arc::downgrade(&compiled));
        compiled
    }
}

/// A rule that is ready to run.
pub(super) struct Compiled {
    pub rule: Arc<Compilation>,
    pub message: Option<Arc<Compilation>>,
    /// Its `fieldPath`, as errors print it.
    pub field: Option<String>,
}

impl Compiled {
    pub fn new(rule: &Rule, schema: &Schema, shape: &Shape) -> Self {
        Self {
            rule: Source::new(rule, Role::Rule, shape, schema.release).shared(),
            message: (!rule.message_expression.is_empty())
                .then(|| Source::new(rule, Role::Message, shape, schema.release).shared()),
            field: field_path::resolve(&rule.field_path, schema).filter(|field| !field.is_empty()),
        }
    }

    pub fn uses_old_self(&self) -> bool {
        matches!(&*self.rule, Ok(expression) if expression.uses_old_self)
    }
}
