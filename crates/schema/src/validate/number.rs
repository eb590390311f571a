//! `minimum`, `maximum` and `multipleOf`. An integer value is compared with the bound cut to an integer.

use std::cmp::Ordering;
use std::fmt;

use crdplane_object::release::Change;
use crdplane_object::{FieldError, Path, Release, Value, go};

use super::Walk;
use crate::{Schema, Type};

impl Walk<'_> {
    pub(super) fn check_number(&mut self, schema: &Schema, value: &Value, path: &Path) {
        let limits = schema.constraints();
        self.score += 2;
        self.check_range(schema, value, "Checked", path);
        if let Some(factor) = limits.multiple_of {
            let (value, factor) = self.operands(schema, value, factor, "MultipleOf", path);
            self.check_multiple(&value, factor, path, schema.release);
        }
        let sides = [
            (limits.minimum, limits.exclusive_minimum, Ordering::Greater, "greater", "Minimum boundary"),
            (limits.maximum, limits.exclusive_maximum, Ordering::Less, "less", "Maximum boundary"),
        ];
        for (bound, exclusive, inside, word, role) in sides {
            let Some((value, bound)) = bound.map(|bound| self.operands(schema, value, bound, role, path)) else {
                continue;
            };
            let value = &value;
            let order = compare(value, &bound);
            if order != inside && (exclusive || order != Ordering::Equal) {
                let or_equal = if exclusive { "" } else { " or equal to" };
                self.invalid(path, value, format_args!("be {word} than{or_equal} {}", printed(&bound)));
            }
        }
    }

    /// The value and a bound as they are compared: as floats, if the bound does not fit the schema's type.
    fn operands(&mut self, schema: &Schema, value: &Value, bound: f64, role: &str, path: &Path) -> (Value, Value) {
        if self.check_range(schema, &Value::Float(bound), role, path) {
            (value.clone(), like(value, bound))
        } else {
            (Value::Float(value.as_f64().unwrap_or_default()), Value::Float(bound))
        }
    }

    /// Whether the schema's type and format can hold the number.
    fn check_range(&mut self, schema: &Schema, number: &Value, role: &str, path: &Path) -> bool {
        let (format, size) = (schema.number_format(), number.as_f64().unwrap_or_default());
        let fits = match (schema.ty, format) {
            _ if schema.int_or_string && !self.of_default || !schema.release.has(Change::NumberFormats) => true,
            (Type::Integer, Some("int32")) => {
                size.fract() == 0.0 && (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&size)
            }
            (Type::Integer, _) => {
                matches!(number, Value::Int(_)) || size.fract() == 0.0 && size.abs() < i64::MAX as f64
            }
            (Type::Number, Some("float")) => (size as f32).is_finite(),
            _ => true,
        };
        if !fits {
            self.fail(&Path::Root, |field| {
                let format = format.map_or("(default format)".to_owned(), |format| format!("with format {format}"));
                FieldError::invalid(
                    field,
                    "",
                    format!("{role} value must be of type {} {format} in {path}", schema.ty.name()),
                )
            });
        }
        fits
    }

    fn check_multiple(&mut self, value: &Value, factor: Value, path: &Path, release: Release) {
        if compare(&factor, &Value::Int(0)) != Ordering::Greater {
            return self.fail(path, |field| {
                let detail = format!("factor MultipleOf declared for {path} must be positive: {}", printed(&factor));
                FieldError::invalid(field, &factor, detail)
            });
        }
        let divides = match (value, &factor) {
            (Value::Int(value), Value::Int(factor)) => value % factor == 0,
            (Value::Float(value), Value::Float(factor)) if *factor < 1.0 => {
                counts_as_integer(1.0 / factor * value, release)
            }
            (Value::Float(value), Value::Float(factor)) => counts_as_integer(value / factor, release),
            _ => true,
        };
        if !divides {
            self.invalid(path, value, format_args!("be a multiple of {}", printed(&factor)));
        }
    }
}

/// `bound` as the same kind of number as `value`.
fn like(value: &Value, bound: f64) -> Value {
    if matches!(value, Value::Int(_)) { Value::Int(truncate(bound)) } else { Value::Float(bound) }
}

fn compare(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => left.cmp(right),
        _ => left.as_f64().partial_cmp(&right.as_f64()).unwrap_or(Ordering::Equal),
    }
}

fn printed(number: &Value) -> impl fmt::Display {
    fmt::from_fn(|f| f.write_str(&go::display(number)))
}

/// Go's `int64(number)` on x86-64, where whatever is out of range becomes the lowest integer.
pub(super) fn truncate(number: f64) -> i64 {
    if number < i64::MAX as f64 { number as i64 } else { i64::MIN }
}

/// Whole and exact as a float, or nearly whole. At first only a positive one just above a whole number was near.
pub(super) fn counts_as_integer(number: f64, release: Release) -> bool {
    const LARGEST_EXACT: f64 = ((1_u64 << 53) - 1) as f64;
    if release.has(Change::IntegersRounded) {
        let whole = number.round();
        return number.abs() <= LARGEST_EXACT && (number == whole || (number - whole).abs() < 1e-9 * whole.abs());
    }
    let whole = number.trunc();
    number.abs() <= LARGEST_EXACT && (number == whole || (whole > 0.0 && (number - whole) / (number + whole) < 1e-9))
}
