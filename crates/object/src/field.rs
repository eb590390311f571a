//! Where in an object something is wrong, and what.

use std::fmt;

use crate::{Value, go};

/// A place in an object. Each step borrows its parent, so a walk builds no string until something is wrong.
#[derive(Debug, Clone, Copy)]
pub enum Path<'a> {
    Root,
    Field(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
    /// An entry of a map, printed as `labels[app]`.
    Key(&'a Path<'a>, &'a str),
}

impl<'a> Path<'a> {
    /// A path from the root; `name` may hold several steps (`spec.names`).
    pub const fn new(name: &'a str) -> Self {
        Self::Field(&Path::Root, name)
    }

    pub const fn field(&'a self, name: &'a str) -> Self {
        Self::Field(self, name)
    }

    pub const fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }

    pub const fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    pub const fn is_root(&self) -> bool {
        matches!(self, Self::Root)
    }
}

/// The root prints as nothing.
impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Field(Self::Root, name) => f.write_str(name),
            Self::Field(parent, name) => write!(f, "{parent}.{name}"),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
            Self::Key(parent, key) => write!(f, "{parent}[{key}]"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FieldErrorKind {
    NotFound,
    Required,
    Duplicate,
    Invalid,
    NotSupported,
    Forbidden,
    TooLong,
    TooMany,
    Internal,
    TypeInvalid,
}

impl FieldErrorKind {
    /// The `reason` of a cause in a Status.
    pub const fn reason(self) -> &'static str {
        match self {
            Self::NotFound => "FieldValueNotFound",
            Self::Required => "FieldValueRequired",
            Self::Duplicate => "FieldValueDuplicate",
            Self::Invalid => "FieldValueInvalid",
            Self::NotSupported => "FieldValueNotSupported",
            Self::Forbidden => "FieldValueForbidden",
            Self::TooLong => "FieldValueTooLong",
            Self::TooMany => "FieldValueTooMany",
            Self::Internal => "InternalError",
            Self::TypeInvalid => "FieldValueTypeInvalid",
        }
    }

    const fn label(self) -> &'static str {
        match self {
            Self::NotFound => "Not found",
            Self::Required => "Required value",
            Self::Duplicate => "Duplicate value",
            Self::Invalid | Self::TypeInvalid => "Invalid value",
            Self::NotSupported => "Unsupported value",
            Self::Forbidden => "Forbidden",
            Self::TooLong => "Too long",
            Self::TooMany => "Too many",
            Self::Internal => "Internal error",
        }
    }
}

pub type FieldErrors = Vec<FieldError>;

/// Once the faults of one object hold this much text, further ones are left out.
pub const MAX_REPORT_BYTES: usize = 1 << 20;

/// One fault in an object. Constructors take a [`Path`] or a string as the field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FieldError {
    pub kind: FieldErrorKind,
    /// `<nil>` for the object as a whole, as Kubernetes prints it.
    pub field: String,
    /// The offending value as the message shows it, if it does.
    pub value: Option<String>,
    pub detail: String,
}

impl FieldError {
    /// An error that shows no value.
    pub fn new(kind: FieldErrorKind, field: impl fmt::Display, detail: impl Into<String>) -> Self {
        let field = field.to_string();
        Self {
            kind,
            field: if field.is_empty() { "<nil>".to_owned() } else { field },
            value: None,
            detail: detail.into(),
        }
    }

    /// What it adds towards [`MAX_REPORT_BYTES`].
    pub fn text_len(&self) -> usize {
        self.field.len() + self.value.as_ref().map_or(0, String::len) + self.detail.len()
    }

    /// Shows `value` in the message.
    pub fn showing(self, value: impl Into<Value>) -> Self {
        self.showing_text(match value.into() {
            Value::String(text) => go::quote(&text),
            Value::Float(number) => go::float(number),
            other => go::marshal(&other),
        })
    }

    /// Shows a value that is already printed, such as a Go struct with its own field order.
    pub fn showing_text(self, value: String) -> Self {
        Self { value: Some(value), ..self }
    }

    pub fn invalid(field: impl fmt::Display, value: impl Into<Value>, detail: impl Into<String>) -> Self {
        Self::new(FieldErrorKind::Invalid, field, detail).showing(value)
    }

    pub fn type_invalid(field: impl fmt::Display, value: impl Into<Value>, detail: impl Into<String>) -> Self {
        Self::new(FieldErrorKind::TypeInvalid, field, detail).showing(value)
    }

    pub fn required(field: impl fmt::Display, detail: impl Into<String>) -> Self {
        Self::new(FieldErrorKind::Required, field, detail)
    }

    pub fn forbidden(field: impl fmt::Display, detail: impl Into<String>) -> Self {
        Self::new(FieldErrorKind::Forbidden, field, detail)
    }

    pub fn internal(field: impl fmt::Display, detail: impl Into<String>) -> Self {
        Self::new(FieldErrorKind::Internal, field, detail)
    }

    pub fn duplicate(field: impl fmt::Display, value: impl Into<Value>) -> Self {
        Self::new(FieldErrorKind::Duplicate, field, "").showing(value)
    }

    pub fn not_found(field: impl fmt::Display, value: impl Into<Value>) -> Self {
        Self::new(FieldErrorKind::NotFound, field, "").showing(value)
    }

    pub fn immutable(field: impl fmt::Display, value: impl Into<Value>) -> Self {
        Self::invalid(field, value, "field is immutable")
    }

    pub fn not_supported<S: AsRef<str>>(field: impl fmt::Display, value: impl Into<Value>, supported: &[S]) -> Self {
        let quoted: Vec<_> = supported.iter().map(|choice| go::quote(choice.as_ref())).collect();
        let detail = if quoted.is_empty() { String::new() } else { format!("supported values: {}", quoted.join(", ")) };
        Self::new(FieldErrorKind::NotSupported, field, detail).showing(value)
    }

    pub fn too_long(field: impl fmt::Display, limit: usize) -> Self {
        let unit = if limit == 1 { "byte" } else { "bytes" };
        Self::new(FieldErrorKind::TooLong, field, format!("may not be more than {limit} {unit}"))
    }

    pub fn too_many(field: impl fmt::Display, count: usize, limit: usize) -> Self {
        let unit = if limit == 1 { "item" } else { "items" };
        Self::new(FieldErrorKind::TooMany, field, format!("must have at most {limit} {unit}")).showing(count)
    }

    /// The message without the field.
    pub fn message(&self) -> String {
        let parts = [Some(self.kind.label()), self.value.as_deref(), Some(&*self.detail).filter(|d| !d.is_empty())];
        parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
    }
}

impl fmt::Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.message())
    }
}

impl std::error::Error for FieldError {}
