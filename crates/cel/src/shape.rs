//! What CEL needs to know of a schema: how to type a JSON value, and how large it can be.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use crdplane_object::Str;

use crate::Type;

/// The largest request that Kubernetes takes, which bounds whatever a schema does not.
pub const MAX_REQUEST_BYTES: u64 = 3 * 1024 * 1024;
/// What is left of a request inside a pair of quotes or brackets.
const MAX_CONTENT: u64 = MAX_REQUEST_BYTES - 2;
/// Up to this many properties a scan, which compares lengths first, beats a binary search.
const SCAN_LIMIT: usize = 16;

/// How JSON is read.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// As it is: `dyn` to the checker.
    Any,
    /// Kept but not described. Expressions cannot select it; it counts only when its parents are compared.
    Preserved,
    Boolean,
    Integer,
    Number,
    IntOrString,
    String,
    /// Base64 text, read as `bytes`.
    Bytes,
    Duration,
    Date,
    DateTime,
    List(Shape, ListSemantics),
    Map(Shape),
    /// Properties by their names in JSON.
    Object(Vec<(Str, Shape)>),
}

/// How lists are compared and joined.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ListSemantics {
    Ordered,
    Set,
    /// A set whose members are taken as their schema types them, and must be scalars.
    TypedSet,
    /// Items are identified by these properties.
    Keyed(Vec<Str>),
}

/// The description of a JSON value. It is cheap to clone and to hash.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shape(Arc<Description>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Description {
    hash: u64,
    nullable: bool,
    max_size: u64,
    min_bytes: u64,
    kind: Kind,
}

static ANY: LazyLock<Shape> = LazyLock::new(|| Shape::new(Kind::Any));

impl Shape {
    /// A value that is never null, and as large as a request lets it be.
    pub fn new(mut kind: Kind) -> Self {
        if let Kind::Object(properties) = &mut kind {
            properties.sort_by(|left, right| left.0.cmp(&right.0));
        }
        let (min_bytes, max_size) = match &kind {
            Kind::Any | Kind::IntOrString => (1, MAX_CONTENT),
            Kind::Preserved | Kind::Integer | Kind::Number => (1, 0),
            Kind::Boolean => (4, 0),
            Kind::String | Kind::Bytes => (2, MAX_CONTENT),
            Kind::Duration => (3, 32),
            Kind::Date => (12, 12),
            Kind::DateTime => (21, 32),
            Kind::List(item, _) => (2, MAX_CONTENT / (item.min_bytes() + 1)),
            Kind::Map(value) => (2, MAX_CONTENT / (value.min_bytes() + 6)),
            Kind::Object(_) => (2, 0),
        };
        let hash = foldhash::fast::FixedState::default().hash_one(&kind);
        Self(Arc::new(Description { hash, nullable: false, max_size, min_bytes, kind }))
    }

    pub fn any() -> &'static Self {
        &ANY
    }

    pub fn integer() -> Self {
        Self::new(Kind::Integer)
    }

    pub fn string() -> Self {
        Self::new(Kind::String)
    }

    pub fn list(item: Self, max_items: Option<u64>) -> Self {
        Self::new(Kind::List(item, ListSemantics::Ordered)).at_most(max_items)
    }

    pub fn object<N: Into<Str>>(properties: impl IntoIterator<Item = (N, Self)>) -> Self {
        Self::new(Kind::Object(properties.into_iter().map(|(name, shape)| (name.into(), shape)).collect()))
    }

    /// Bounds the number of items, entries or bytes, for the estimate of cost.
    pub fn at_most(mut self, size: Option<u64>) -> Self {
        if let Some(size) = size {
            let description = Arc::make_mut(&mut self.0);
            description.max_size = size;
            description.hash = description.hash.rotate_left(7) ^ size;
        }
        self
    }

    pub fn nullable(mut self, nullable: bool) -> Self {
        Arc::make_mut(&mut self.0).nullable = nullable;
        self
    }

    /// Names properties that every value spells out, so that fewer such objects fit in a request.
    pub fn requiring<'n>(mut self, names: impl IntoIterator<Item = &'n str>) -> Self {
        let bytes = |name: &str| Some(name.len() as u64 + self.property(name)?.if_declared()?.min_bytes() + 4);
        let added: u64 = names.into_iter().filter_map(bytes).sum();
        Arc::make_mut(&mut self.0).min_bytes += added;
        self
    }

    #[inline]
    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    /// The length of the shortest JSON that has this shape.
    pub fn min_bytes(&self) -> u64 {
        self.0.min_bytes
    }

    pub(crate) fn max_size(&self) -> u64 {
        self.0.max_size
    }

    pub(crate) fn is_nullable(&self) -> bool {
        self.0.nullable
    }

    #[inline]
    pub fn property(&self, name: &str) -> Option<&Self> {
        let Kind::Object(properties) = self.kind() else { return None };
        let found = if properties.len() <= SCAN_LIMIT {
            properties.iter().find(|(held, _)| held == name)
        } else {
            properties.get(properties.binary_search_by(|(held, _)| held.as_str().cmp(name)).ok()?)
        };
        found.map(|(_, shape)| shape)
    }

    /// The shape of a list's items or a map's values.
    pub fn element(&self) -> Option<&Self> {
        if let Kind::List(element, _) | Kind::Map(element) = self.kind() { Some(element) } else { None }
    }

    /// This shape, if expressions can refer to values that have it.
    pub fn if_declared(&self) -> Option<&Self> {
        let innermost = std::iter::successors(Some(self), |shape| shape.element()).last()?;
        (!matches!(innermost.kind(), Kind::Preserved)).then_some(self)
    }

    /// The static type, in which an object is called `name`. What is only preserved has none.
    pub fn declared(&self, name: &str) -> Option<Type> {
        Some(match self.kind() {
            Kind::Preserved => return None,
            Kind::Any | Kind::IntOrString => Type::Dyn,
            Kind::Boolean => Type::Bool,
            Kind::Integer => Type::Int,
            Kind::Number => Type::Double,
            Kind::String => Type::String,
            Kind::Bytes => Type::Bytes,
            Kind::Duration => Type::Duration,
            Kind::Date | Kind::DateTime => Type::Timestamp,
            Kind::List(item, _) => Type::list(item.declared(&format!("{name}.@idx"))?),
            Kind::Map(value) => Type::map(Type::String, value.declared(&format!("{name}.@elem"))?),
            Kind::Object(_) => Type::shaped_object(name.to_owned(), self),
        })
    }
}

impl Hash for Shape {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}
