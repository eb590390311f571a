//! A schema as CEL sees it.

use crdplane_cel::{Kind, ListSemantics, Shape, escape};
use crdplane_object::Str;
use crdplane_object::release::Change;

use crate::{ListType, Schema, Type};

/// The shape that the rules at and below `schema` see: a part of that of a rule above, or else its own.
pub(super) fn in_scope(schema: &Schema, is_resource: bool, inherited: Option<&Shape>) -> Option<Shape> {
    inherited.cloned().or_else(|| (!schema.rules.is_empty()).then(|| shape(schema, is_resource)))
}

/// As [`in_scope`], but on objects the rules in a resource's type and metadata see only what [`object`] keeps of them.
pub(super) fn when_running(schema: &Schema, is_resource: bool, inherited: Option<&Shape>) -> Option<Shape> {
    let has_rules = |name| schema.property(name).is_some_and(|property| property.uses.rules);
    in_scope(schema, is_resource, inherited).or_else(|| {
        (is_resource && ["apiVersion", "kind", "metadata"].into_iter().any(has_rules)).then(|| shape(schema, true))
    })
}

/// Whether its shape has a static type.
pub(super) fn is_typed(schema: &Schema) -> bool {
    schema.int_or_string || (schema.ty != Type::Any && super::element(schema).is_none_or(is_typed))
}

pub(super) fn of_property<'s>(parent: Option<&'s Shape>, name: &str) -> Option<&'s Shape> {
    escape(name).and(parent?.property(name))
}

fn shape(schema: &Schema, is_resource: bool) -> Shape {
    let limits = schema.constraints();
    let bound = |limit: Option<i64>| limit.map(|limit| limit.max(0).cast_unsigned());
    // A character takes up to four bytes.
    let text_bytes = bound(limits.max_length).map(|length| length.wrapping_mul(4));
    let child = |child: &Schema| shape(child, child.embedded_resource);
    let shape = match (schema.ty, schema.format.as_str(), &schema.items, schema.additional_schema()) {
        _ if schema.int_or_string => Shape::new(Kind::IntOrString).at_most(text_bytes),
        (Type::Array, _, Some(items), _) => {
            let semantics = match schema.list_type {
                ListType::Atomic => ListSemantics::Ordered,
                ListType::Set if schema.release.has(Change::CelRevised) => ListSemantics::TypedSet,
                ListType::Set => ListSemantics::Set,
                ListType::Map => ListSemantics::Keyed(schema.list_map_keys.to_vec()),
            };
            Shape::new(Kind::List(child(items), semantics)).at_most(bound(limits.max_items))
        }
        (Type::Object, .., Some(values)) => Shape::new(Kind::Map(child(values))).at_most(bound(limits.max_properties)),
        (Type::Object, ..) => object(schema, is_resource),
        (Type::String, "byte", ..) => Shape::new(Kind::Bytes).at_most(bound(limits.max_length)),
        (Type::String, "duration", ..) => Shape::new(Kind::Duration),
        (Type::String, "date", ..) => Shape::new(Kind::Date),
        (Type::String, "date-time", ..) => Shape::new(Kind::DateTime),
        (Type::String, ..) => {
            let longest_choice = || limits.allowed.iter().map(|choice| choice.text().len() as u64).max();
            Shape::string().at_most(text_bytes.or_else(longest_choice))
        }
        (Type::Boolean, ..) => Shape::new(Kind::Boolean),
        (Type::Integer, ..) => Shape::integer(),
        (Type::Number, ..) => Shape::new(Kind::Number),
        _ => Shape::new(Kind::Preserved),
    };
    shape.nullable(schema.nullable)
}

/// Rules see a resource's type and names. Unless the schema declares all four, what it says of them is set aside.
fn object(schema: &Schema, is_resource: bool) -> Shape {
    let has_strings = |schema: &Schema, names: [&str; 2]| {
        names.iter().all(|name| schema.property(name).is_some_and(|property| property.ty == Type::String))
    };
    let declares_all = has_strings(schema, ["apiVersion", "kind"])
        && schema.property("metadata").is_some_and(|metadata| has_strings(metadata, ["name", "generateName"]));
    let implied: Vec<(Str, _)> = if is_resource && !declares_all {
        let name = |key, longest: i64| {
            let own = schema.property("metadata").and_then(|metadata| metadata.property(key)?.constraints().max_length);
            let length = own.unwrap_or(longest).clamp(0, longest).cast_unsigned();
            (key, Shape::string().at_most(schema.release.has(Change::BoundedNamesInRules).then_some(length * 4)))
        };
        let metadata = Shape::object([name("name", 253), name("generateName", 252)]);
        vec![("apiVersion".into(), Shape::string()), ("kind".into(), Shape::string()), ("metadata".into(), metadata)]
    } else {
        Vec::new()
    };
    let is_implied = |name: &str| implied.iter().any(|(implied, _)| implied == name);
    let mut spelled_out: Vec<_> = schema.constraints().required.iter().map(Str::as_str).collect();
    spelled_out
        .retain(|name| is_implied(name) || schema.property(name).is_some_and(|property| property.default.is_none()));
    spelled_out.sort_unstable();
    spelled_out.dedup();
    let own = schema.properties.iter().filter(|(name, _)| !is_implied(name));
    let own = own.map(|(name, property)| (name.clone(), shape(property, property.embedded_resource)));
    Shape::object(own.chain(implied.iter().cloned())).requiring(spelled_out)
}
