//! A small object that a schema accepts, for the generated test to create.

use crdplane_object::{Map, Value};
use crdplane_schema::{Additional, Schema, Type};
use regex_syntax::hir::{Class, Hir, HirKind};

/// Bounds what a schema with huge minimums makes us build: values, and characters of one string.
const BUDGET: usize = 4096;
const MAX_CANDIDATES: usize = 200;

/// The first of these that a string's schema accepts is used. They cover the common formats.
const STRINGS: &[&str] = &[
    "example",
    "example.com",
    "https://example.com",
    "user@example.com",
    "192.0.2.1",
    "192.0.2.0/24",
    "2001:db8::1",
    "1s",
    "1",
    "2026-01-01T00:00:00Z",
    "2026-01-01",
    "ZXhhbXBsZQ==",
    "6ba7b810-9dad-41d1-80b4-00c04fd430c8",
];

/// The smallest object, and then that with one more field somewhere, for rules such as "either a or b must be set".
pub fn candidates(schema: &Schema) -> Vec<Value> {
    let smallest = object(schema);
    let larger = with_one_more(schema, &smallest);
    std::iter::once(smallest).chain(larger).collect()
}

fn with_one_more(schema: &Schema, present: &Value) -> Vec<Value> {
    if let (Some(item), Some(first)) = (&schema.items, present.items().first()) {
        return with_one_more(item, first).into_iter().map(|item| Value::List(vec![item])).collect();
    }
    let variations = schema.properties.iter().flat_map(|(name, field)| {
        let values =
            present.get(name).map_or_else(|| vec![value(field, &mut { BUDGET })], |it| with_one_more(field, it));
        values.into_iter().map(move |value| {
            let mut larger = present.clone();
            larger.set(name, value);
            larger
        })
    });
    variations.take(MAX_CANDIDATES).collect()
}

/// The required fields, and the spec.
fn object(schema: &Schema) -> Value {
    let mut budget = BUDGET;
    let mut object = value(schema, &mut budget);
    if let Some(spec) = schema.property("spec").filter(|_| object.get("spec").is_none()) {
        object.set("spec", value(spec, &mut budget));
    }
    object
}

fn value(schema: &Schema, budget: &mut usize) -> Value {
    let Some(left) = budget.checked_sub(1) else { return Value::Null };
    *budget = left;
    let limits = schema.constraints();
    if let Some(given) = schema.default.as_deref().or(limits.allowed.first()) {
        return given.clone();
    }
    let at_least = |minimum: Option<i64>| usize::try_from(minimum.unwrap_or(0)).unwrap_or(0).min(BUDGET);
    match schema.ty {
        Type::Boolean => false.into(),
        Type::Integer | Type::Number => {
            let (low, high) = (limits.minimum.unwrap_or(0.0).ceil(), limits.maximum.unwrap_or(0.0).floor());
            let step = limits.multiple_of.unwrap_or(1.0);
            let whole = [1.0, low, low + 1.0, high, high - 1.0, (low / step).ceil() * step];
            let between = f64::midpoint(limits.minimum.unwrap_or(0.0), limits.maximum.unwrap_or(0.0));
            // Validation compares an integer with a bound that has lost its fraction, so it would let 0 pass for 0.25.
            let within =
                |it: &f64| limits.minimum.is_none_or(|min| *it >= min) && limits.maximum.is_none_or(|max| *it <= max);
            let whole = whole.into_iter().filter(within).map(|it| Value::Int(it as i64));
            first_valid(schema, whole.chain([between.into()]))
        }
        Type::String => {
            let matching = regex_syntax::parse(&limits.pattern).ok().map(|pattern| matched_by(&pattern));
            let made = [Some("a".repeat(at_least(limits.min_length).max(1))), matching].into_iter().flatten();
            first_valid(schema, STRINGS.iter().map(|&text| text.into()).chain(made.map(Value::from)))
        }
        Type::Array => {
            let count = at_least(limits.min_items).max(usize::from(limits.max_items != Some(0)));
            let Some(item) = &schema.items else { return Value::List(Vec::new()) };
            Value::List((0..count.min(*budget)).map(|_| value(item, budget)).collect())
        }
        Type::Any if schema.int_or_string => first_valid(schema, [1.into(), "1".into()].into_iter()),
        Type::Object | Type::Any => map(schema, at_least(limits.min_properties), budget),
    }
}

fn map(schema: &Schema, min_properties: usize, budget: &mut usize) -> Value {
    let limits = schema.constraints();
    let first_choices = limits.all_of.iter().chain(limits.one_of.first()).chain(limits.any_of.first());
    let required = limits.required.iter().chain(first_choices.flat_map(|choice| &choice.constraints().required));
    let mut map = Map::new();
    for name in required {
        map.insert(name.clone(), schema.field(name).map_or("example".into(), |field| value(field, budget)));
    }
    for (name, field) in &schema.properties {
        if map.len() < min_properties && !map.contains_key(name) {
            map.insert(name.clone(), value(field, budget));
        }
    }
    if let Additional::Schema(field) = &schema.additional {
        for index in map.len()..min_properties.min(*budget) {
            map.insert(format!("key{index}"), value(field, budget));
        }
    }
    if schema.embedded_resource {
        map.insert("apiVersion", "v1".into());
        map.insert("kind", "ConfigMap".into());
    }
    map.into()
}

fn first_valid(schema: &Schema, candidates: impl Iterator<Item = Value>) -> Value {
    let candidates: Vec<_> = candidates.collect();
    let is_valid = |candidate: &&Value| {
        let mut errors = Vec::new();
        schema.validate(candidate, &crdplane_object::Path::new("sample"), &mut errors);
        errors.is_empty()
    };
    candidates.iter().find(is_valid).or(candidates.first()).cloned().unwrap_or_default()
}

/// One of the shortest strings that a pattern matches.
fn matched_by(pattern: &Hir) -> String {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            ['a', '1', 'A', ' ']
                .into_iter()
                .find(has)
                .or(class.iter().next().map(|range| range.start()))
                .into_iter()
                .collect()
        }
        HirKind::Repetition(repeat) => {
            let once = matched_by(&repeat.sub);
            once.repeat((repeat.min as usize).min(BUDGET / once.len().max(1)))
        }
        HirKind::Capture(group) => matched_by(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(matched_by).collect(),
        HirKind::Alternation(choices) => choices.first().map(matched_by).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use crdplane_object::Release;
    use crdplane_object::value;

    use super::*;

    #[test]
    fn a_sample_meets_the_constraints_of_the_required_fields() {
        let properties = value!({
            "cron": {"type": "string", "pattern": r"^\S+( +\S+){4}$"},
            "mode": {"type": "string", "enum": ["On", "Off"]},
            "net": {"type": "array", "items": {"type": "string", "format": "cidr"}},
            "port": {"type": "integer", "minimum": 1024, "exclusiveMinimum": true},
            "ratio": {"type": "number", "minimum": 0.25, "maximum": 0.75},
            "unused": {"type": "string"},
        });
        let spec =
            value!({"type": "object", "required": ["cron", "mode", "net", "port", "ratio"], "properties": properties});
        let sample = object(&Schema::new(&value!({"type": "object", "properties": {"spec": spec}}), Release::NEWEST));
        let expected = value!({"cron": "a a a a a", "mode": "On", "net": ["192.0.2.0/24"], "port": 1025, "ratio": 0.5});
        assert_eq!(sample, value!({"spec": expected}));
    }

    #[test]
    fn later_candidates_have_one_optional_field_each() {
        let spec = value!({"type": "object", "properties": {"a": {"type": "boolean"}, "b": {"type": "integer"}}});
        let candidates =
            candidates(&Schema::new(&value!({"type": "object", "properties": {"spec": spec}}), Release::NEWEST));
        assert_eq!(Value::List(candidates), value!([{"spec": {}}, {"spec": {"a": false}}, {"spec": {"b": 1}}]));
    }

    #[test]
    fn huge_minimums_do_not_make_a_huge_sample() {
        let list = |items: Value| value!({"type": "array", "minItems": 1_000_000_000, "items": items});
        let schema =
            value!({"type": "object", "properties": {"spec": (list(list(list(value!({"type": "boolean"})))))}});
        assert!(crdplane_object::json::to_vec(&object(&Schema::new(&schema, Release::NEWEST))).len() < 100_000);
    }
}
