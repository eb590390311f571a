//! The CEL of an `AuthenticationConfiguration`.

use crdplane_cel::{Environment, Program, Type, Val};
use crdplane_object::{Str, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Mapping,
    ClaimRule,
    UserRule,
}

pub struct Expression {
    pub source: String,
    program: Program,
}

impl Expression {
    pub fn compile(source: &str, purpose: Purpose) -> Result<Self, String> {
        let environment = Environment::new().for_stored_expressions(true);
        let environment = if purpose == Purpose::UserRule {
            let strings = Type::list(Type::String);
            let extra = Type::map(Type::String, strings.clone());
            let fields = [("username", Type::String), ("uid", Type::String), ("groups", strings), ("extra", extra)];
            environment.variable("user", Type::object("kubernetes.UserInfo", fields))
        } else {
            environment.variable("claims", Type::map(Type::String, Type::Dyn))
        };
        let checked = environment.check(source).map_err(|issues| format!("compilation failed: {issues}"))?;
        if purpose != Purpose::Mapping && *checked.result_type() != Type::Bool {
            return Err("must evaluate to bool".into());
        }
        let program = checked.plan().map_err(|error| format!("program instantiation failed: {error}"))?;
        Ok(Self { source: source.into(), program })
    }

    /// `None` for a result that JSON cannot hold.
    pub fn run(&self, variable: &Value) -> Result<Option<Value>, String> {
        let result = self.program.run(&[Ok(Val::json(variable))]).result;
        result
            .map(|value| value.to_json())
            .map_err(|error| format!("expression '{}' resulted in error: {error}", self.source))
    }

    /// A string, a list of them, or null. Empty strings are left out.
    pub fn strings(&self, variable: &Value) -> Result<Vec<Str>, String> {
        let found = self.run(variable)?.as_ref().and_then(strings);
        let found = found.ok_or("expression must return a string or a list of strings")?;
        Ok(found.into_iter().filter(|text| !text.is_empty()).collect())
    }

    /// Whether it has `claims.NAME` or `claims.?NAME`.
    pub fn reads_claim(&self, name: &str) -> bool {
        let dense: String =
            self.source.split('.').map(|part| part.trim().trim_start_matches('?')).collect::<Vec<_>>().join(".");
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        dense.split(&format!("claims.{name}")).skip(1).any(|rest| !rest.starts_with(is_word))
    }
}

/// `None` unless it is a string, a list of them, or null.
pub fn strings(value: &Value) -> Option<Vec<Str>> {
    match value {
        Value::Null => Some(Vec::new()),
        Value::String(text) => Some(vec![text.clone()]),
        Value::List(items) => items.iter().map(|item| item.as_str().map(Str::from)).collect(),
        _ => None,
    }
}
