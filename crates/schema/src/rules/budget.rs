//! The limits on the estimated cost of one expression and of a whole schema.

use std::cmp::Reverse;

use crdplane_object::{FieldError, FieldErrors, Path};

pub const EXPRESSION_LIMIT: u64 = 10_000_000;
pub const SCHEMA_LIMIT: u64 = 100_000_000;
/// When a schema is over its limit, this many expressions are named, if each has a hundredth of that limit.
const CULPRITS: usize = 4;

/// What the expressions of a schema may cost.
pub struct Budget {
    limits_each: bool,
    pub total: u64,
    /// The cost and the field of each expression.
    pub costs: Vec<(u64, String)>,
}

impl Budget {
    pub(super) const fn new(limits_each: bool) -> Self {
        Self { limits_each, total: 0, costs: Vec::new() }
    }

    /// `field` is `rule` or `messageExpression`.
    pub(super) fn spend(&mut self, cost: u64, field: &str, at: impl Fn(&str) -> String) -> Option<FieldError> {
        self.total = self.total.saturating_add(cost);
        self.costs.push((cost, at(field)));
        (self.limits_each && cost > EXPRESSION_LIMIT).then(|| {
            FieldError::forbidden(at(field), excess(&format!("estimated {field} cost"), cost, EXPRESSION_LIMIT))
        })
    }

    pub(super) fn settle(mut self, root: &Path<'_>, errors: &mut FieldErrors) {
        if self.total <= SCHEMA_LIMIT {
            return;
        }
        self.costs.sort_by_key(|(cost, _)| Reverse(*cost));
        for (_, field) in self.costs.iter().filter(|(cost, _)| *cost >= SCHEMA_LIMIT / 100).take(CULPRITS) {
            let detail = "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema";
            errors.push(FieldError::forbidden(field, detail));
        }
        let what = "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema";
        errors.push(FieldError::forbidden(root, excess(what, self.total, SCHEMA_LIMIT)));
    }
}

fn excess(what: &str, cost: u64, limit: u64) -> String {
    let factor = match cost as f64 / limit as f64 {
        factor if factor > 100.0 => "more than 100".to_owned(),
        factor if factor < 1.5 => format!("{factor:.6}"),
        factor => format!("{factor:.1}"),
    };
    format!(
        "{what} exceeds budget by factor of {factor}x (try simplifying the rule, or adding maxItems, maxProperties, \
         and maxLength where arrays, maps, and strings are declared)"
    )
}
