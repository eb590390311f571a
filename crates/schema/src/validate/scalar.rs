//! `type`, `enum`, and the keywords of strings.

use crdplane_object::{FieldError, FieldErrorKind, Path, Value, go};

use super::Walk;
use super::number::{counts_as_integer, truncate};
use crate::{Schema, Type, formats};

impl Walk<'_> {
    pub(super) fn check_type(&mut self, schema: &Schema, value: &Value, path: &Path) {
        let int_or_string = schema.int_or_string && !self.of_default;
        let is = |ty| if int_or_string { matches!(ty, Type::Integer | Type::String) } else { schema.ty == ty };
        let typed = !is(Type::Any);
        let formatted = if self.of_default {
            !schema.format.is_empty()
        } else {
            schema.checked_format.is_some() || schema.number_format().is_some()
        };
        let fits = match value {
            Value::Null => !typed || schema.nullable,
            _ if !typed && !formatted => return,
            // With a format, strings and lists pass for any type but the numbers.
            Value::String(_) | Value::List(_) if formatted && !is(Type::Integer) && !is(Type::Number) => true,
            Value::String(_) => is(Type::String),
            Value::List(_) => is(Type::Array),
            Value::Map(_) => is(Type::Object),
            Value::Bool(_) => is(Type::Boolean),
            Value::Int(_) => is(Type::Integer) || is(Type::Number),
            Value::Float(number) => {
                is(Type::Number) || (is(Type::Integer) && counts_as_integer(*number, schema.release))
            }
        };
        self.score += usize::from(fits) + usize::from(!value.is_null());
        match value {
            _ if fits => {}
            Value::Int(_) | Value::Float(_) if formatted && schema.format != go::type_name(value) => {
                self.wrong_type(path, &schema.format, go::type_name(value))
            }
            Value::Bool(_) | Value::Map(_) if formatted => self.wrong_type(path, &schema.format, ""),
            _ if int_or_string => self.wrong_type(path, "integer,string", value.type_name()),
            _ => self.wrong_type(path, schema.ty.name(), value.type_name()),
        }
    }

    pub(super) fn check_string(&mut self, schema: &Schema, text: &str, path: &Path) {
        self.score += 1;
        let limits = schema.constraints();
        let length = || text.chars().count() as i64;
        // Only the first of these three is reported.
        if let Some(max) = limits.max_length.filter(|max| text.len() as i64 > *max && length() > *max) {
            self.fail(path, |field| {
                let detail = format!("may not be more than {max} byte{}", if max == 1 { "" } else { "s" });
                FieldError::new(FieldErrorKind::TooLong, field, detail)
            });
        } else if let Some(min) = limits.min_length.filter(|min| (text.len() as i64 / 4) < *min && length() < *min) {
            self.invalid(path, text, format_args!("be at least {min} chars long"));
        } else if let Some(regex) = limits.regex() {
            let pattern = &limits.pattern;
            match regex {
                Ok(regex) if regex.is_match(text) => {}
                Ok(_) => self.invalid(path, text, format_args!("match '{pattern}'")),
                Err(error) => {
                    self.invalid(path, text, format_args!("match '{pattern}, but pattern is invalid: {error}'"))
                }
            }
        }
        let for_default = || self.of_default.then(|| formats::check_for_default(&schema.format)).flatten();
        if let Some(accepts) = schema.checked_format.or_else(for_default) {
            self.score += 1;
            if !accepts(text) {
                self.wrong_type(path, &schema.format, text);
            }
        }
    }

    pub(super) fn check_enum(&mut self, allowed: &[Value], value: &Value, path: &Path) {
        if !allowed.is_empty() && !allowed.iter().any(|choice| converts_to(value, choice)) {
            self.fail(path, |field| {
                let spell = |choice: &Value| choice.as_str().map_or_else(|| go::marshal(choice), str::to_owned);
                FieldError::not_supported(field, value, &allowed.iter().map(spell).collect::<Vec<_>>())
            });
        }
    }
}

/// Kubernetes first converts the value to the choice's type as Go would, so 1.5 is 1 and 65 is "A". Null is never allowed.
fn converts_to(value: &Value, choice: &Value) -> bool {
    match (value, choice) {
        (Value::Null, _) => false,
        (Value::Int(value), Value::Float(choice)) => *value as f64 == *choice,
        (Value::Float(value), Value::Int(choice)) => truncate(*value) == *choice,
        (Value::Int(value), Value::String(choice)) => {
            let c = u32::try_from(*value).ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER);
            choice.chars().eq([c])
        }
        _ => value == choice,
    }
}
