//! Rules that are close to their cost limit, and the fields that make them so.

use std::cmp::Reverse;

use crdplane_object::{Path, Release, Value};
use crdplane_schema::Schema;
use crdplane_schema::rules::{Budget, EXPRESSION_LIMIT, SCHEMA_LIMIT, estimate};

use crate::locate::as_written_in_crd;
use crate::report::{Code, Finding};

/// The share of a limit from which it is near.
const NEAR_PERCENT: u64 = 50;
/// With every field bounded, the author has chosen the cost, and is told only when there is hardly any room.
const NEAR_PERCENT_IF_BOUNDED: u64 = 90;
/// Each field that is tried takes an estimate of the whole schema, so both are limited.
const MAX_RULES_EXPLAINED: usize = 8;
const MAX_FIELDS_TRIED: usize = 12;
const TRIAL_BOUND: i64 = 16;

fn estimate_of(root: &Value, root_field: &str, release: Release) -> Budget {
    estimate(&Schema::new(root, release), &Path::new(root_field))
}

pub fn warn(root: &Value, root_field: &str, release: Release, findings: &mut Vec<Finding>) {
    let mut budget = estimate_of(root, root_field, release);
    let near = |cost: u64, limit: u64| Some(cost / (limit / 100)).filter(|percent| *percent >= NEAR_PERCENT);
    budget.costs.sort_by_key(|(cost, _)| Reverse(*cost));
    for (index, (cost, field)) in budget.costs.iter().enumerate() {
        let Some(percent) = near(*cost, EXPRESSION_LIMIT) else { break };
        let unbounded = (index < MAX_RULES_EXPLAINED).then(|| blame(root, root_field, release, field, *cost)).flatten();
        if unbounded.is_none() && percent < NEAR_PERCENT_IF_BOUNDED {
            continue;
        }
        let cause = unbounded.as_ref().map_or(String::new(), |cause| format!(", because {cause}"));
        let message = format!("this rule's estimated cost is {percent}% of its budget of {EXPRESSION_LIMIT}{cause}");
        let hint = unbounded.map(|_| "a bound leaves room to extend the rule, and is hard to add later".to_owned());
        findings.push(Finding::new(Code::RuleCost, field, message).hinting(hint));
    }
    if let Some(percent) = near(budget.total, SCHEMA_LIMIT).filter(|percent| *percent >= NEAR_PERCENT_IF_BOUNDED) {
        let problem = format!("the estimated cost of all its rules is {percent}% of their budget of {SCHEMA_LIMIT}");
        findings.push(Finding::about(Code::RuleCost, root_field, problem));
    }
}

/// The server says that a bound is missing, but not where.
pub fn explain_refusals(root: &Value, root_field: &str, release: Release, findings: &mut [Finding]) {
    let mut budget = None;
    let is_about_cost = |finding: &&mut Finding| finding.message.contains("estimated rule cost");
    let is_here = |finding: &&mut Finding| as_written_in_crd(&finding.field).starts_with(root_field);
    for finding in findings.iter_mut().filter(is_about_cost).filter(is_here).take(MAX_RULES_EXPLAINED) {
        let field = as_written_in_crd(&finding.field);
        let costs = &budget.get_or_insert_with(|| estimate_of(root, root_field, release)).costs;
        let cost = costs.iter().find(|(_, dear)| *dear == field).map(|(cost, _)| *cost);
        finding.hint = cost.and_then(|cost| blame(root, root_field, release, &field, cost));
    }
}

/// A node of a schema.
#[derive(Clone)]
struct Node<'a> {
    schema: &'a Value,
    /// The way to it from the root of the schema.
    keys: Vec<&'a str>,
    /// What it describes in an object: `spec.ports[*].name`.
    name: String,
}

impl<'a> Node<'a> {
    fn property(&self, name: &'a str) -> Self {
        let dot = if self.name.is_empty() { "" } else { "." };
        let keys = [&self.keys[..], &["properties", name]].concat();
        Self { schema: &self.schema["properties"][name], keys, name: format!("{}{dot}{name}", self.name) }
    }

    fn element(&self) -> Option<Self> {
        let key = ["items", "additionalProperties"].into_iter().find(|key| self.schema[*key].as_map().is_some())?;
        Some(Self {
            schema: &self.schema[key],
            keys: [&self.keys[..], &[key]].concat(),
            name: format!("{}[*]", self.name),
        })
    }

    /// The keyword that would bound it, if it has none.
    fn missing_bound(&self) -> Option<&'static str> {
        let keyword = match self.schema["type"].text() {
            "array" => "maxItems",
            "object" if self.element().is_some() => "maxProperties",
            "string" if self.schema["enum"].is_null() => "maxLength",
            "" if self.schema["x-kubernetes-int-or-string"].is_true() => "maxLength",
            _ => return None,
        };
        self.schema[keyword].is_null().then_some(keyword)
    }
}

/// Names the unbounded fields that the expression at `field` owes its cost to, by trying a bound on each.
fn blame(root: &Value, root_field: &str, release: Release, field: &str, cost: u64) -> Option<String> {
    let helps = |(node, keyword): &(Node<'_>, &str)| {
        let mut bounded = root.clone();
        bounded.at_mut(&node.keys).into_iter().for_each(|schema| schema.set(keyword, TRIAL_BOUND));
        let costs = estimate_of(&bounded, root_field, release).costs;
        costs.iter().all(|(after, dear)| dear != field || *after <= cost / 4 * 3)
    };
    let suspects = suspects(root, field.strip_prefix(root_field)?)?.into_iter();
    let unbounded = suspects.filter_map(|node| node.missing_bound().map(|keyword| (node, keyword)));
    let culprits = unbounded.take(MAX_FIELDS_TRIED).filter(helps);
    let describe = |(node, keyword): (Node<'_>, &str)| {
        let is_nested = node.schema["allOf"].items().iter().any(|part| !part[keyword].is_null());
        let aside = if is_nested { " of its own (the estimate does not look inside allOf)" } else { "" };
        format!("{} has no {keyword}{aside}", node.name)
    };
    let named: Vec<_> = culprits.map(describe).collect();
    (!named.is_empty()).then(|| named.join(" and "))
}

/// The nodes above an expression, which repeat it, and those below that it mentions.
fn suspects<'a>(root: &'a Value, mut rest: &'a str) -> Option<Vec<Node<'a>>> {
    let mut suspects = Vec::new();
    let mut node = Node { schema: root, keys: Vec::new(), name: String::new() };
    let expression = loop {
        let next = if let Some(rule) = rest.strip_prefix(".x-kubernetes-validations[") {
            let (index, key) = rule.split_once("].")?;
            break node.schema["x-kubernetes-validations"][index.parse::<usize>().ok()?][key].text();
        } else if let Some(property) = rest.strip_prefix(".properties[") {
            let name;
            (name, rest) = property.split_once(']')?;
            node.property(name)
        } else {
            rest = rest.strip_prefix(".items").or_else(|| rest.strip_prefix(".additionalProperties"))?;
            node.element()?
        };
        suspects.push(std::mem::replace(&mut node, next));
    };
    // CEL spells `-`, `.` and `/` in a name as words, so only the name's start is looked for.
    let is_mentioned = |name: &&str| expression.contains(name.split(['-', '.', '/']).next().unwrap_or(name));
    let mut next = suspects.len();
    suspects.push(node);
    while let Some(node) = suspects.get(next).cloned() {
        let mentioned = node.schema["properties"].entries().map(|(name, _)| name).filter(is_mentioned);
        suspects.extend(mentioned.map(|name| node.property(name)).chain(node.element()));
        next += 1;
    }
    Some(suspects)
}
