//! The values that expressions compute. Whatever comes from JSON stays borrowed.

mod collections;
mod compare;
mod data;
mod patch;
mod show;
mod time;

use std::ops::Deref;
use std::sync::Arc;

pub(crate) use collections::{Bulk, Entries, Items, List, Table, field};
pub(crate) use compare::{equal, order, same};
pub use time::Timestamp;

use crate::library::{named_formats, net, quantity, semver, url};
use crate::{EvalError, Kind, Shape, Type, Value};

/// A value, or why there is none.
pub type Outcome<'a> = Result<Val<'a>, EvalError>;

/// A CEL value. Cloning one is cheap.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Val<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Text<'a>),
    Bytes(Arc<[u8]>),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(Timestamp),
    Optional(Option<Arc<Val<'a>>>),
    /// A type, by its name.
    Type(&'static str),
    /// An object whose fields [`Host::field`](crate::Host::field) computes when they are read.
    Lazy,
    /// A list or a map in borrowed JSON.
    #[doc(hidden)]
    Data(&'a Value, &'a Shape),
    #[doc(hidden)]
    List(Arc<List<'a>>),
    #[doc(hidden)]
    Map(Arc<Table<'a>>),
    #[doc(hidden)]
    Opaque(Arc<Opaque>),
}

/// A string that is borrowed if it can be.
#[derive(Debug, Clone)]
pub enum Text<'a> {
    Borrowed(&'a str),
    Shared(Arc<str>),
}

impl Deref for Text<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Shared(text) => text,
        }
    }
}

/// The values of the libraries' own types.
#[derive(Debug, PartialEq)]
pub enum Opaque {
    Ip(std::net::IpAddr),
    Cidr(crdplane_object::ip::Network),
    Url(url::Url),
    Quantity(quantity::Amount),
    Semver(semver::Version),
    Format(&'static named_formats::NamedFormat),
    Host(&'static str, Value),
}

impl<'a> Val<'a> {
    pub fn optional(value: Option<Self>) -> Self {
        Self::Optional(value.map(Arc::new))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(Arc::new(List::new(items.into_iter().collect(), None)))
    }

    /// A value of the host's [`Type::Opaque`] of this name. Expressions cannot look at `state`.
    pub fn opaque(type_name: &'static str, state: Value) -> Self {
        Opaque::Host(type_name, state).into()
    }

    /// What [`Val::opaque`] was given.
    pub fn state(&self) -> Option<&Value> {
        if let Some(Opaque::Host(_, state)) = self.as_opaque() { Some(state) } else { None }
    }

    pub const fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(*flag) } else { None }
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The string, or `""` for anything else.
    #[inline]
    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    pub(crate) const fn as_int(&self) -> Option<i64> {
        if let Self::Int(number) = self { Some(*number) } else { None }
    }

    pub(crate) fn as_opaque(&self) -> Option<&Opaque> {
        if let Self::Opaque(opaque) = self { Some(opaque) } else { None }
    }

    /// A part of this string, which stays borrowed if the whole is.
    pub(crate) fn part(&self, part: &str) -> Self {
        let within = |whole: &'a str| {
            let start = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
            whole.get(start..start + part.len())
        };
        let borrowed = if let Self::String(Text::Borrowed(whole)) = self { within(whole) } else { None };
        Self::String(borrowed.map_or_else(|| Text::Shared(part.into()), Text::Borrowed))
    }

    /// What `type(value)` is called.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::String(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::Timestamp(_) => "google.protobuf.Timestamp",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Data(_, shape) if matches!(shape.kind(), Kind::Preserved) => "unknown",
            Self::List(_) | Self::Data(Value::List(_), _) => "list",
            Self::Map(_) | Self::Data(..) | Self::Lazy => "map",
            Self::Opaque(opaque) => match **opaque {
                Opaque::Ip(_) => net::IP,
                Opaque::Cidr(_) => net::CIDR,
                Opaque::Url(_) => url::URL,
                Opaque::Quantity(_) => quantity::QUANTITY,
                Opaque::Semver(_) => semver::SEMVER,
                Opaque::Format(_) => named_formats::FORMAT,
                Opaque::Host(name, _) => name,
            },
        }
    }

    /// Whether it may be passed as `parameter`. Of a list only the first item is looked at.
    pub(crate) fn is_a(&self, parameter: &Type) -> bool {
        match (parameter, self) {
            (Type::Dyn | Type::Unknown(_), _) | (Type::String, Self::String(_)) => true,
            (Type::List(item), _) => self.items().is_some_and(|items| {
                items.iter().next().is_none_or(|first| first.map_or(item.is_generic(), |first| first.is_a(item)))
            }),
            _ => parameter.name() == self.type_name(),
        }
    }

    /// What `size()` gives.
    pub(crate) fn size(&self) -> Option<usize> {
        match self {
            Self::String(text) => Some(text.chars().count()),
            Self::Bytes(bytes) => Some(bytes.len()),
            _ => self.items().map(Items::len).or_else(|| self.entries().map(Entries::len)),
        }
    }

    /// The size that costs go by.
    pub(crate) fn extent(&self) -> u64 {
        match (self, self.as_opaque()) {
            (Self::Optional(Some(inner)), _) => inner.extent(),
            (_, Some(Opaque::Ip(address))) => u64::from(net::bits(*address) / 8),
            (_, Some(Opaque::Cidr(cidr))) => cidr.prefix().div_ceil(8).into(),
            _ => self.size().map_or(1, |size| size as u64),
        }
    }
}

macro_rules! convert {
    ($($source:ty => |$value:ident| $converted:expr),* $(,)?) => {$(
        impl<'a> From<$source> for Val<'a> {
            #[inline]
            fn from($value: $source) -> Self {
                $converted
            }
        }
    )*};
}

convert! {
    bool => |flag| Self::Bool(flag),
    i64 => |number| Self::Int(number),
    f64 => |number| Self::Double(number),
    &'a str => |text| Self::String(Text::Borrowed(text)),
    String => |text| Self::String(Text::Shared(text.into())),
    Opaque => |opaque| Self::Opaque(Arc::new(opaque)),
    Table<'a> => |table| Self::Map(Arc::new(table)),
}
