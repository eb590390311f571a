//! The compiled form of an `openAPIV3Schema`.

use crdplane_object::release::Change;
use crdplane_object::{Release, Str, Value};

use crate::{Constraints, formats};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Type {
    /// No `type`, or one that does not exist.
    #[default]
    Any,
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
}

impl Type {
    /// As a schema spells it; empty for [`Type::Any`].
    pub const fn name(self) -> &'static str {
        match self {
            Self::Any => "",
            Self::Object => "object",
            Self::Array => "array",
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
        }
    }

    fn named(name: &str) -> Self {
        let types = [Self::Object, Self::Array, Self::String, Self::Integer, Self::Number, Self::Boolean];
        types.into_iter().find(|ty| ty.name() == name).unwrap_or_default()
    }
}

/// `x-kubernetes-list-type`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum ListType {
    #[default]
    Atomic,
    Set,
    Map,
}

/// `additionalProperties`.
#[derive(Debug, Clone, Default)]
pub enum Additional {
    #[default]
    Absent,
    Bool(bool),
    Schema(Box<Schema>),
}

/// One entry of `x-kubernetes-validations`, as written. What is absent is empty.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Rule {
    pub rule: Str,
    pub message: Str,
    pub message_expression: Str,
    pub reason: Option<Str>,
    pub field_path: Str,
    pub optional_old_self: Option<bool>,
}

/// A node of a structural schema, without its prose.
#[derive(Debug, Clone, Default)]
pub struct Schema {
    pub release: Release,
    pub ty: Type,
    /// As written, whether or not it is a format that is checked.
    pub format: Str,
    pub(crate) checked_format: Option<formats::Check>,
    has_number_format: bool,
    pub nullable: bool,
    /// Never null.
    pub default: Option<Box<Value>>,
    /// In key order, like the entries of a `Map`.
    pub properties: Vec<(Str, Schema)>,
    pub additional: Additional,
    pub items: Option<Box<Schema>>,
    pub preserve_unknown_fields: bool,
    pub embedded_resource: bool,
    pub int_or_string: bool,
    pub list_type: ListType,
    pub list_map_keys: Box<[Str]>,
    /// `x-kubernetes-map-type: atomic`.
    pub atomic_map: bool,
    pub(crate) has_unknown_map_type: bool,
    pub rules: Box<[Rule]>,
    constraints: Option<Box<Constraints>>,
    /// What this node or one below it uses, so that a pass can skip the rest of an object.
    pub uses: Uses,
}

/// The features found in a subtree of a schema.
#[derive(Debug, Clone, Copy, Default)]
pub struct Uses {
    pub rules: bool,
    pub defaults: bool,
    pub embedded_resources: bool,
    pub unique_lists: bool,
}

impl Schema {
    /// Compiles a schema in its JSON form. Anything malformed is ignored: a CRD's own validation refuses it.
    pub fn new(source: &Value, release: Release) -> Self {
        let constraints = Constraints::new(source, release).map(Box::new);
        let mut schema = Self { release, constraints, ..Self::default() };
        for (keyword, value) in source.entries() {
            schema.read(keyword, value);
        }
        if !release.has(Change::NumberFormats) || matches!(schema.ty, Type::Any | Type::String) {
            schema.checked_format = formats::check_for(&schema.format, release);
        }
        schema.has_number_format =
            release.has(Change::NumberFormats) && formats::is_for_numbers(schema.ty.name(), &schema.format);
        let own = Uses {
            rules: !schema.rules.is_empty(),
            defaults: schema.default.is_some(),
            embedded_resources: schema.embedded_resource,
            unique_lists: schema.list_type != ListType::Atomic,
        };
        schema.uses = schema.children().fold(own, |uses, child| Uses {
            rules: uses.rules || child.uses.rules,
            defaults: uses.defaults || child.uses.defaults,
            embedded_resources: uses.embedded_resources || child.uses.embedded_resources,
            unique_lists: uses.unique_lists || child.uses.unique_lists,
        });
        schema
    }

    fn read(&mut self, keyword: &str, value: &Value) {
        let release = self.release;
        match (keyword, value) {
            ("type", _) => self.ty = Type::named(value.text()),
            ("format", Value::String(name)) => self.format = name.clone(),
            ("nullable", _) => self.nullable = value.is_true(),
            ("default", _) if !value.is_null() => self.default = Some(Box::new(value.clone())),
            ("properties", Value::Map(map)) => {
                self.properties = map.iter().map(|(name, source)| (name.into(), Self::new(source, release))).collect();
            }
            ("additionalProperties", Value::Bool(allowed)) => self.additional = Additional::Bool(*allowed),
            ("additionalProperties", Value::Map(_)) => {
                self.additional = Additional::Schema(Self::new(value, release).into())
            }
            ("items", Value::Map(_)) => self.items = Some(Self::new(value, release).into()),
            ("x-kubernetes-preserve-unknown-fields", _) => self.preserve_unknown_fields = value.is_true(),
            ("x-kubernetes-embedded-resource", _) => self.embedded_resource = value.is_true(),
            ("x-kubernetes-int-or-string", _) => self.int_or_string = value.is_true(),
            ("x-kubernetes-list-type", _) if value == "set" => self.list_type = ListType::Set,
            ("x-kubernetes-list-type", _) if value == "map" => self.list_type = ListType::Map,
            ("x-kubernetes-list-map-keys", _) => self.list_map_keys = value.strings().map(Str::from).collect(),
            ("x-kubernetes-map-type", _) if value == "atomic" => self.atomic_map = true,
            ("x-kubernetes-map-type", Value::String(name)) => self.has_unknown_map_type = name != "granular",
            ("x-kubernetes-validations", _) => self.rules = value.items().iter().map(Rule::new).collect(),
            _ => {}
        }
    }

    /// The keywords that restrict values; all unset if there are none.
    pub fn constraints(&self) -> &Constraints {
        static NONE: std::sync::LazyLock<Constraints> = std::sync::LazyLock::new(Constraints::default);
        self.constraints.as_deref().unwrap_or_else(|| &NONE)
    }

    /// The `format`, if it bounds this schema's numbers.
    pub(crate) fn number_format(&self) -> Option<&str> {
        self.has_number_format.then_some(&self.format)
    }

    pub(crate) const fn has_constraints(&self) -> bool {
        self.constraints.is_some()
    }

    pub fn property(&self, name: &str) -> Option<&Schema> {
        let index = crate::fields::position(&self.properties, name)?;
        Some(&self.properties[index].1)
    }

    /// `additionalProperties`, if it is a schema.
    pub fn additional_schema(&self) -> Option<&Schema> {
        if let Additional::Schema(schema) = &self.additional { Some(schema) } else { None }
    }

    /// The schema of an object's entry: its property, or else `additionalProperties`.
    pub fn field(&self, name: &str) -> Option<&Schema> {
        self.property(name).or_else(|| self.additional_schema())
    }

    /// The structural nodes directly below this one.
    pub fn children(&self) -> impl Iterator<Item = &Schema> {
        self.properties.iter().map(|(_, schema)| schema).chain(self.additional_schema()).chain(self.items.as_deref())
    }
}

impl Rule {
    fn new(source: &Value) -> Self {
        Self {
            rule: source["rule"].text().into(),
            message: source["message"].text().into(),
            message_expression: source["messageExpression"].text().into(),
            reason: source["reason"].as_str().map(Str::from),
            field_path: source["fieldPath"].text().into(),
            optional_old_self: source["optionalOldSelf"].as_bool(),
        }
    }
}
