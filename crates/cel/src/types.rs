//! The types that the checker gives to expressions.

use std::fmt;
use std::sync::Arc;

use crdplane_object::Str;

use crate::escape::{escape, is_reserved, unescape};
use crate::{Kind, Shape};

/// The static type of a variable or an expression.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Type {
    /// Known only when the expression runs.
    Dyn,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Duration,
    Timestamp,
    List(Arc<Type>),
    Map(Arc<Type>, Arc<Type>),
    Optional(Arc<Type>),
    Object(Arc<ObjectType>),
    /// A library's or the host's own type, known by name alone.
    Opaque(&'static str),
    /// The type of a type's name, such as `int`.
    Meta(Option<Arc<Type>>),
    /// Still being inferred. No checked expression has this type.
    #[doc(hidden)]
    Unknown(usize),
    /// Of a part whose fault is already reported. No checked expression has this type.
    #[doc(hidden)]
    Error,
}

impl Type {
    pub fn list(item: Self) -> Self {
        Self::List(item.into())
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(key.into(), value.into())
    }

    pub fn optional(value: Self) -> Self {
        Self::Optional(value.into())
    }

    /// An object with these fields. Two objects have the same type if they have the same name.
    pub fn object<N: Into<Str>>(name: &str, fields: impl IntoIterator<Item = (N, Self)>) -> Self {
        let fields = fields.into_iter().map(|(name, field)| (name.into(), field)).collect();
        Self::Object(Arc::new(ObjectType { name: name.to_owned(), fields: Fields::Listed(fields) }))
    }

    /// `JSONPatch`, or `Object` and the types of its parts, which may have any field.
    pub(crate) fn of_patches(name: &str) -> Option<Self> {
        if name == "JSONPatch" {
            let fields = [("op", Self::String), ("from", Self::String), ("path", Self::String), ("value", Self::Dyn)];
            return Some(Self::object(name, fields));
        }
        let open = || Self::Object(Arc::new(ObjectType { name: name.to_owned(), fields: Fields::Any }));
        (name == "Object" || name.starts_with("Object.")).then(open)
    }

    pub(crate) fn shaped_object(name: String, shape: &Shape) -> Self {
        Self::Object(Arc::new(ObjectType { name, fields: Fields::Shaped(shape.clone()) }))
    }

    /// The name without parameters.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Dyn | Self::Unknown(_) => "dyn",
            Self::Null => "null_type",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Double => "double",
            Self::String => "string",
            Self::Bytes => "bytes",
            Self::Duration => "google.protobuf.Duration",
            Self::Timestamp => "google.protobuf.Timestamp",
            Self::List(_) => "list",
            Self::Map(..) => "map",
            Self::Optional(_) => "optional_type",
            Self::Object(object) => &object.name,
            Self::Opaque(name) => name,
            Self::Meta(_) => "type",
            Self::Error => "!error!",
        }
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = &Self> {
        let pair: [Option<&Self>; 2] = match self {
            Self::List(inner) | Self::Optional(inner) | Self::Meta(Some(inner)) => [Some(inner), None],
            Self::Map(key, value) => [Some(key), Some(value)],
            _ => [None, None],
        };
        pair.into_iter().flatten()
    }

    pub(crate) fn map_parameters(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::List(item) => Self::list(change(item)),
            Self::Map(key, value) => Self::map(change(key), change(value)),
            Self::Optional(value) => Self::optional(change(value)),
            Self::Meta(Some(named)) => Self::Meta(Some(change(named).into())),
            other => other.clone(),
        }
    }

    pub(crate) fn is_generic(&self) -> bool {
        matches!(self, Self::Unknown(_)) || self.parameters().any(Self::is_generic)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Duration => f.write_str("duration"),
            Self::Timestamp => f.write_str("timestamp"),
            Self::Unknown(number) => write!(f, "_var{number}"),
            Self::List(inner) | Self::Optional(inner) | Self::Meta(Some(inner)) => {
                write!(f, "{}({inner})", self.name())
            }
            Self::Map(key, value) => write!(f, "map({key}, {value})"),
            _ => f.write_str(self.name()),
        }
    }
}

/// A named type with fields. See [`Type::object`] and [`Shape::declared`].
#[derive(Debug)]
pub struct ObjectType {
    name: String,
    fields: Fields,
}

#[derive(Debug)]
enum Fields {
    Any,
    Listed(Vec<(Str, Type)>),
    /// A field's type is made only when an expression selects it.
    Shaped(Shape),
}

impl ObjectType {
    pub(crate) fn field(&self, identifier: &str) -> Option<Type> {
        match &self.fields {
            Fields::Any => Some(Type::Dyn),
            Fields::Listed(fields) => {
                fields.iter().find(|(name, _)| name == identifier).map(|(_, field)| field.clone())
            }
            Fields::Shaped(shape) => {
                let Kind::Object(_) = shape.kind() else { return None };
                let property = unescape(identifier)?;
                let escaped = escape(&property).filter(|escaped| escaped == identifier || is_reserved(identifier))?;
                shape.property(&property)?.declared(&format!("{}.{escaped}", self.name))
            }
        }
    }
}

impl PartialEq for ObjectType {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
