//! Checks values against a schema, with the verdicts and messages of Kubernetes' OpenAPI validator.
//!
//! One walk serves twice. The first run only looks for a fault, and allocates nothing; a second one explains.

mod combinators;
mod number;
mod scalar;

use std::fmt::Display;

use crdplane_object::{FieldError, FieldErrorKind, FieldErrors, MAX_REPORT_BYTES, Map, Path, Value, go};
use foldhash::HashSet;

use crate::fields::Properties;
use crate::{Additional, OldItems, Schema};

impl Schema {
    /// `prefix` goes before each error's field, but not into its message.
    pub fn validate(&self, value: &Value, prefix: &Path, errors: &mut FieldErrors) {
        self.check(value, None, Walk::new(prefix), errors);
    }

    /// As [`Self::validate`], for a schema's `default`: every `format` counts, and int-or-string does not.
    pub fn validate_default(&self, value: &Value, prefix: &Path, errors: &mut FieldErrors) {
        self.check(value, None, Walk { of_default: true, ..Walk::new(prefix) }, errors);
    }

    /// As [`Self::validate`], but forgives the faults of whatever the update leaves unchanged.
    pub fn validate_update(&self, new: &Value, old: &Value, prefix: &Path, errors: &mut FieldErrors) {
        self.check(new, Some(old), Walk::new(prefix), errors);
    }

    fn check(&self, value: &Value, old: Option<&Value>, mut search: Walk, errors: &mut FieldErrors) {
        search.visit(self, value, None, &Path::Root);
        if search.faults > 0 {
            let mut report = Walk { explain: true, ..search.afresh() };
            report.visit(self, value, old, &Path::Root);
            let mut seen = HashSet::default();
            errors.extend(report.errors.into_iter().filter(|error| seen.insert(error.to_string())));
        }
    }
}

struct Walk<'p> {
    prefix: &'p Path<'p>,
    explain: bool,
    of_default: bool,
    faults: usize,
    /// One for each fault, when explaining, until they are too long.
    errors: FieldErrors,
    reported_bytes: usize,
    /// How many checks ran or passed, counted as Kubernetes does: it explains the alternative that scores highest.
    score: usize,
}

impl<'p> Walk<'p> {
    fn new(prefix: &'p Path<'p>) -> Self {
        Self { prefix, explain: false, of_default: false, faults: 0, errors: Vec::new(), reported_bytes: 0, score: 0 }
    }

    /// A walk of the same kind that has found nothing yet.
    fn afresh(&self) -> Self {
        Self { faults: 0, errors: Vec::new(), score: 0, ..*self }
    }

    fn is_decided(&self) -> bool {
        self.faults > 0 && !self.explain
    }

    /// Records a fault. `error` gets the field, and is called only when explaining.
    #[cold]
    fn fail(&mut self, path: &Path, error: impl FnOnce(&str) -> FieldError) {
        self.faults += 1;
        if self.explain && self.reported_bytes < MAX_REPORT_BYTES {
            let name = path.to_string();
            let field = match name.strip_prefix('.').unwrap_or(&name) {
                "" => self.prefix.to_string(),
                name => self.prefix.field(name).to_string(),
            };
            let error = error(&field);
            self.reported_bytes += error.text_len();
            self.errors.push(error);
        }
    }

    fn invalid(&mut self, path: &Path, value: impl Into<Value>, complaint: impl Display) {
        self.fail(path, |field| FieldError::invalid(field, value, format!("{path} in body should {complaint}")));
    }

    fn wrong_type(&mut self, path: &Path, wanted: &str, found: &str) {
        self.fail(path, |field| {
            let detail = format!("{path} in body must be of type {wanted}: {}", go::quote(found));
            FieldError::type_invalid(field, found, detail)
        });
    }

    fn visit(&mut self, schema: &Schema, value: &Value, old: Option<&Value>, path: &Path) {
        let (before, explained, reported_bytes) = (self.faults, self.errors.len(), self.reported_bytes);
        self.check_type(schema, value, path);
        if !value.is_null() {
            self.score += 4;
            if schema.has_constraints() {
                self.check_combinators(schema.constraints(), value, path);
            }
        }
        match value {
            Value::String(text) => self.check_string(schema, text, path),
            Value::Int(_) | Value::Float(_) => self.check_number(schema, value, path),
            Value::List(items) => self.check_list(schema, items, old, path),
            _ => {}
        }
        self.check_enum(&schema.constraints().allowed, value, path);
        if let Value::Map(map) = value {
            self.check_object(schema, map, old, path);
        }
        if self.faults > before && old.is_some_and(|old| schema.unchanged(value, old)) {
            (self.faults, self.reported_bytes) = (before, reported_bytes);
            self.errors.truncate(explained);
        }
    }

    fn check_list(&mut self, schema: &Schema, items: &[Value], old: Option<&Value>, path: &Path) {
        self.score += 2;
        if let Some(item_schema) = &schema.items {
            let stored = old.map(|old| OldItems::new(schema, old));
            for (index, item) in items.iter().enumerate() {
                self.visit(item_schema, item, stored.as_ref().and_then(|stored| stored.get(item)), &path.index(index));
                if self.is_decided() {
                    return;
                }
            }
        }
        let limits = schema.constraints();
        self.check_count(items.len(), limits.min_items, limits.max_items, "items", path);
    }

    fn check_count(&mut self, count: usize, min: Option<i64>, max: Option<i64>, unit: &str, path: &Path) {
        if let Some(min) = min.filter(|min| (count as i64) < *min) {
            self.invalid(path, count, format_args!("have at least {min} {unit}"));
        }
        if let Some(max) = max.filter(|max| count as i64 > *max) {
            self.fail(path, |field| {
                let detail = format!("must have at most {max} item{}", if max == 1 { "" } else { "s" });
                FieldError::new(FieldErrorKind::TooMany, field, detail).showing(count)
            });
        }
    }

    fn check_object(&mut self, schema: &Schema, map: &Map, old: Option<&Value>, path: &Path) {
        self.score += 1;
        let limits = schema.constraints();
        self.check_count(map.len(), limits.min_properties, limits.max_properties, "properties", path);
        // At the top, messages name an additional property with a leading dot.
        let dotted = if path.is_root() { &Path::new("") } else { path };
        let mut properties = Properties::of(schema);
        for (key, entry) in map.iter() {
            let never_forgiven = || path.is_root() && matches!(key, "apiVersion" | "kind");
            let old = old.filter(|_| !never_forgiven()).and_then(|old| old.get(key));
            match (properties.seek(key), &schema.additional) {
                (Some(property), _) => self.visit(property, entry, old, &path.field(key)),
                (None, Additional::Schema(additional)) => self.visit(additional, entry, old, &dotted.field(key)),
                (None, Additional::Bool(false)) => self.fail(path, |field| {
                    FieldError::invalid(field, key, format!("{path}.{key} in body is a forbidden property"))
                }),
                (None, _) => {}
            }
            if self.is_decided() {
                return;
            }
        }
        for name in limits.required.iter().filter(|name| !map.contains_key(name)) {
            self.fail(&dotted.field(name), |field| FieldError::required(field, ""));
        }
    }
}
