//! The keywords of a schema that restrict values and say nothing about structure.

use std::sync::OnceLock;

use crdplane_object::{Release, Str, Value};
use crdplane_re2::Regex;

use crate::Schema;

#[derive(Debug, Clone, Default)]
pub struct Constraints {
    pub required: Box<[Str]>,
    /// `enum`.
    pub allowed: Box<[Value]>,
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub exclusive_minimum: bool,
    pub exclusive_maximum: bool,
    pub multiple_of: Option<f64>,
    pub min_length: Option<i64>,
    pub max_length: Option<i64>,
    /// Empty if there is none.
    pub pattern: Str,
    regex: OnceLock<Result<Regex, Box<crdplane_re2::Error>>>,
    pub min_items: Option<i64>,
    pub max_items: Option<i64>,
    pub min_properties: Option<i64>,
    pub max_properties: Option<i64>,
    pub all_of: Box<[Schema]>,
    pub any_of: Box<[Schema]>,
    pub one_of: Box<[Schema]>,
    pub not: Option<Box<Schema>>,
}

impl Constraints {
    /// `None` if `source` has no such keyword.
    pub(crate) fn new(source: &Value, release: Release) -> Option<Self> {
        let mut constraints = Self::default();
        let read = source.entries().filter(|(keyword, value)| constraints.read(keyword, value, release)).count();
        (read > 0).then_some(constraints)
    }

    /// The pattern, parsed when it is first needed.
    pub(crate) fn regex(&self) -> Option<&Result<Regex, Box<crdplane_re2::Error>>> {
        (!self.pattern.is_empty()).then(|| self.regex.get_or_init(|| Regex::new(&self.pattern).map_err(Box::new)))
    }

    fn read(&mut self, keyword: &str, value: &Value, release: Release) -> bool {
        let schemas = || value.items().iter().map(|source| Schema::new(source, release)).collect();
        match keyword {
            "required" => self.required = value.strings().map(Str::from).collect(),
            "enum" => self.allowed = value.items().into(),
            "minimum" => self.minimum = value.as_f64(),
            "maximum" => self.maximum = value.as_f64(),
            "exclusiveMinimum" => self.exclusive_minimum = value.is_true(),
            "exclusiveMaximum" => self.exclusive_maximum = value.is_true(),
            "multipleOf" => self.multiple_of = value.as_f64(),
            "minLength" => self.min_length = value.as_i64(),
            "maxLength" => self.max_length = value.as_i64(),
            "pattern" => self.pattern = value.text().into(),
            "minItems" => self.min_items = value.as_i64(),
            "maxItems" => self.max_items = value.as_i64(),
            "minProperties" => self.min_properties = value.as_i64(),
            "maxProperties" => self.max_properties = value.as_i64(),
            "allOf" => self.all_of = schemas(),
            "anyOf" => self.any_of = schemas(),
            "oneOf" => self.one_of = schemas(),
            "not" if !value.is_null() => self.not = Some(Schema::new(value, release).into()),
            _ => return false,
        }
        true
    }
}
