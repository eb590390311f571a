use std::fmt;

use super::{Error, syntax};
use crate::{FieldError, FieldErrors, Path, Release, Str, Value, go, names};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Equals,
    DoubleEquals,
    NotEquals,
    In,
    NotIn,
    Exists,
    DoesNotExist,
    GreaterThan,
    LessThan,
}

impl Operator {
    /// What stands between the key and the values.
    pub const fn symbol(self) -> &'static str {
        match self {
            Self::Equals => "=",
            Self::DoubleEquals => "==",
            Self::NotEquals => "!=",
            Self::In => "in",
            Self::NotIn => "notin",
            Self::GreaterThan => ">",
            Self::LessThan => "<",
            Self::Exists | Self::DoesNotExist => "",
        }
    }
}

/// One condition on one label.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Requirement {
    pub key: Str,
    pub operator: Operator,
    pub values: Vec<Str>,
}

/// One error for all the faults of a name.
pub(super) fn misshapen(path: &Path<'_>, name: &str, faults: &[String]) -> Option<FieldError> {
    (!faults.is_empty()).then(|| FieldError::invalid(path, name, faults.join("; ")))
}

impl Requirement {
    pub fn new(key: &str, operator: Operator, mut values: Vec<Str>, release: Release) -> Result<Self, Error> {
        let mut errors =
            FieldErrors::from_iter(misshapen(&Path::new("key"), key, &names::qualified_name(key, release)));
        let path = Path::new("values");
        match operator {
            Operator::In | Operator::NotIn if values.is_empty() => {
                let detail = "for 'in', 'notin' operators, values set can't be empty";
                errors.push(FieldError::invalid(path, Value::Null, detail));
            }
            Operator::Exists | Operator::DoesNotExist if !values.is_empty() => {
                let detail = "values set must be empty for exists and does not exist";
                errors.push(FieldError::invalid(path, values.clone(), detail));
            }
            Operator::GreaterThan | Operator::LessThan => {
                let detail = "for 'Gt', 'Lt' operators, the value must be an integer";
                let wrong = values.first().filter(|bound| bound.parse::<i64>().is_err());
                errors.extend(wrong.map(|bound| FieldError::invalid(path.index(0), bound, detail)));
            }
            _ => {}
        }
        for (index, value) in values.iter().enumerate() {
            errors.extend(misshapen(&path.index(index).key(key), value, &names::label_value(value, release)));
        }
        values.sort_unstable();
        if errors.is_empty() {
            Ok(Self { key: key.into(), operator, values })
        } else {
            Err(Error(go::aggregate(errors)))
        }
    }

    /// `label` is the object's value for this key.
    pub fn admits(&self, label: Option<&str>) -> bool {
        let is_listed = || label.is_some_and(|label| self.values.iter().any(|value| value == label));
        let order = || Some(label?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator {
            Operator::Equals | Operator::DoubleEquals | Operator::In => is_listed(),
            Operator::NotEquals | Operator::NotIn => !is_listed(),
            Operator::Exists => label.is_some(),
            Operator::DoesNotExist => label.is_none(),
            Operator::GreaterThan => order().is_some_and(|order| order.is_gt()),
            Operator::LessThan => order().is_some_and(|order| order.is_lt()),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, symbol, values) = (&self.key, self.operator.symbol(), self.values.join(","));
        match self.operator {
            Operator::DoesNotExist => write!(f, "!{key}"),
            Operator::In | Operator::NotIn => write!(f, "{key} {symbol} ({values})"),
            _ => write!(f, "{key}{symbol}{values}"),
        }
    }
}

/// Requirements that must all hold. The default selects everything.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LabelSelector {
    requirements: Vec<Requirement>,
    selects_nothing: bool,
}

impl LabelSelector {
    /// A label and the one value that it must have.
    pub fn exact(&self) -> Option<(&Str, &Str)> {
        self.requirements.iter().find_map(|requirement| match (requirement.operator, &requirement.values[..]) {
            (Operator::Equals | Operator::DoubleEquals | Operator::In, [value]) => Some((&requirement.key, value)),
            _ => None,
        })
    }

    fn of(mut requirements: Vec<Requirement>) -> Self {
        requirements.sort_by(|left, right| left.key.cmp(&right.key));
        Self { requirements, selects_nothing: false }
    }

    /// Reads `app=web,tier in (a,b),!legacy`.
    pub fn parse(text: &str, release: Release) -> Result<Self, Error> {
        syntax::requirements(text, release).map(Self::of)
    }

    /// Reads `matchLabels` and `matchExpressions`. Null selects nothing; `{}` selects everything.
    pub fn from_value(selector: &Value) -> Result<Self, Error> {
        // Releases differ only in words, and validation has refused such a selector in its own.
        let release = Release::NEWEST;
        let labels = selector["matchLabels"]
            .entries()
            .map(|(key, value)| Requirement::new(key, Operator::Equals, vec![value.text().into()], release));
        let expressions = selector["matchExpressions"].items().iter().map(|expression| {
            let operator = match expression["operator"].text() {
                "In" => Operator::In,
                "NotIn" => Operator::NotIn,
                "Exists" => Operator::Exists,
                "DoesNotExist" => Operator::DoesNotExist,
                other => return Err(Error(format!("{} is not a valid label selector operator", go::quote(other)))),
            };
            Requirement::new(
                expression["key"].text(),
                operator,
                expression["values"].strings().map(Str::from).collect(),
                release,
            )
        });
        let requirements = labels.chain(expressions).collect::<Result<_, _>>()?;
        Ok(Self { selects_nothing: selector.is_null(), ..Self::of(requirements) })
    }

    /// Whether it selects everything.
    pub const fn is_empty(&self) -> bool {
        self.requirements.is_empty() && !self.selects_nothing
    }

    pub fn requirements(&self) -> &[Requirement] {
        &self.requirements
    }

    /// `label` gives an object's value for a key.
    pub fn matches<'a>(&self, mut label: impl FnMut(&str) -> Option<&'a str>) -> bool {
        !self.selects_nothing && self.requirements.iter().all(|requirement| requirement.admits(label(&requirement.key)))
    }

    /// `labels` is a map, or null for none.
    pub fn matches_labels(&self, labels: &Value) -> bool {
        self.matches(|key| labels.get(key).map(Value::text))
    }
}

/// The form that [`LabelSelector::parse`] reads, and that a Scale's `status.selector` has.
impl fmt::Display for LabelSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.requirements.iter().map(Requirement::to_string).collect::<Vec<_>>().join(","))
    }
}
