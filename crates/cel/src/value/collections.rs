//! Lists and maps, whether they are borrowed JSON or were built by the expression.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crdplane_object::{Map, Str};

use super::{Outcome, Text, Val, same};
use crate::error::fail;
use crate::escape::{escape, unescape};
use crate::{EvalError, Kind, ListSemantics, Shape, Value};

/// How large a value would be if nothing in it were shared.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bulk {
    pub bytes: usize,
    pub depth: usize,
    /// How many lists, maps and strings it borrows. Their sizes are not in `bytes`.
    pub borrowed: usize,
}

impl Bulk {
    fn holding(self, part: &Val<'_>) -> Self {
        let part = part.bulk();
        let bytes = self.bytes.saturating_add(part.bytes).saturating_add(size_of::<Val<'_>>());
        Self { bytes, depth: self.depth.max(part.depth + 1), borrowed: self.borrowed.saturating_add(part.borrowed) }
    }
}

#[derive(Debug)]
pub struct List<'a> {
    pub(crate) items: Vec<Val<'a>>,
    /// That of the list in JSON that it extends.
    shape: Option<&'a Shape>,
    bulk: Bulk,
}

impl<'a> List<'a> {
    pub(crate) fn new(items: Vec<Val<'a>>, shape: Option<&'a Shape>) -> Self {
        Self { bulk: items.iter().fold(Bulk::default(), Bulk::holding), items, shape }
    }
}

/// A value as a map's key. Numbers of different types are different keys.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(u64),
    String(Str),
    Duration(i64),
    Timestamp(i64, u32),
    Type(&'static str),
    /// Equal to no other key.
    Unique(usize),
}

impl Key {
    pub fn of(value: &Val<'_>) -> Option<Self> {
        Some(match value {
            Val::Null => Self::Null,
            Val::Bool(flag) => Self::Bool(*flag),
            Val::Int(number) => Self::Int(*number),
            Val::Uint(number) => Self::Uint(*number),
            Val::Double(number) if !number.is_nan() => Self::Double((number + 0.0).to_bits()),
            Val::String(text) => Self::String(Str::new(&**text)),
            Val::Duration(nanos) => Self::Duration(*nanos),
            Val::Timestamp(time) => Self::Timestamp(time.seconds, time.nanos),
            Val::Type(name) => Self::Type(name),
            _ => return None,
        })
    }
}

#[derive(Debug, Default)]
pub struct Table<'a> {
    entries: BTreeMap<Key, (Val<'a>, Val<'a>)>,
    bulk: Bulk,
    /// Of one that was written `Name{…}`.
    pub(crate) type_name: Option<Str>,
}

impl<'a> Table<'a> {
    pub(crate) fn of_type(type_name: Option<Str>) -> Self {
        Self { type_name, ..Self::default() }
    }

    pub(crate) fn insert(&mut self, key: Val<'a>, value: Val<'a>) {
        self.bulk = self.bulk.holding(&key).holding(&value);
        self.entries.insert(Key::of(&key).unwrap_or(Key::Unique(self.bulk.bytes)), (key, value));
    }

    pub(crate) fn remove(&mut self, key: &Val<'_>) {
        Key::of(key).and_then(|key| self.entries.remove(&key));
    }

    /// A whole number also finds an integer key of another type.
    pub(crate) fn find(&self, key: &Val<'_>) -> Option<&Val<'a>> {
        let whole = match *key {
            Val::Int(number) => Some(i128::from(number)),
            Val::Uint(number) => Some(number.into()),
            Val::Double(number) if number.fract() == 0.0 => Some(number as i128),
            _ => None,
        };
        let signed = whole.and_then(|number| number.try_into().ok()).map(Key::Int);
        let unsigned = whole.and_then(|number| number.try_into().ok()).map(Key::Uint);
        [Key::of(key), signed, unsigned].iter().flatten().find_map(|key| self.entries.get(key)).map(|(_, value)| value)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &(Val<'a>, Val<'a>)> {
        self.entries.values()
    }

    pub(crate) const fn bulk(&self) -> Bulk {
        self.bulk
    }
}

impl<'a> Val<'a> {
    #[inline]
    pub(crate) fn items(&self) -> Option<Items<'_, 'a>> {
        match self {
            Self::Data(Value::List(items), shape) => match shape.kind() {
                Kind::List(item, _) => Some(Items::Data(items, item)),
                Kind::Any => Some(Items::Data(items, shape)),
                _ => None,
            },
            Self::List(list) => Some(Items::Built(&list.items)),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn entries(&self) -> Option<Entries<'_, 'a>> {
        match self {
            Self::Data(Value::Map(map), shape) if !matches!(shape.kind(), Kind::Preserved) => {
                Some(Entries::Data(map, shape))
            }
            Self::Map(table) => Some(Entries::Built(table)),
            _ => None,
        }
    }

    /// The shape and semantics of a list that a schema describes.
    pub(crate) fn described_list(&self) -> Option<(&'a Shape, &'a ListSemantics)> {
        let shape = match self {
            Self::Data(_, shape) => *shape,
            Self::List(list) => list.shape?,
            _ => return None,
        };
        if let Kind::List(_, semantics) = shape.kind() { Some((shape, semantics)) } else { None }
    }

    pub(crate) fn bulk(&self) -> Bulk {
        match self {
            Self::String(Text::Shared(text)) => Bulk { bytes: text.len(), ..Bulk::default() },
            Self::String(Text::Borrowed(_)) | Self::Data(..) => Bulk { borrowed: 1, ..Bulk::default() },
            Self::Bytes(bytes) => Bulk { bytes: bytes.len(), ..Bulk::default() },
            Self::Optional(Some(inner)) => Bulk::default().holding(inner),
            Self::List(list) => list.bulk,
            Self::Map(table) => table.bulk,
            _ => Bulk::default(),
        }
    }

    pub(crate) const fn is_primitive(&self) -> bool {
        matches!(self, Self::Bool(_) | Self::Int(_) | Self::Uint(_) | Self::Double(_) | Self::String(_))
    }

    pub(crate) fn check_as_key(&self) -> Result<(), EvalError> {
        if self.is_primitive() { Ok(()) } else { fail!("invalid qualifier type: {}", self.go_type()) }
    }

    /// `item in self`
    pub(crate) fn contains(&self, item: &Val<'_>) -> Result<bool, EvalError> {
        if let Some(entries) = self.entries() {
            return Ok(entries.find(item)?.is_some());
        }
        let items = self.items().ok_or_else(EvalError::no_overload)?;
        let described = self.described_list().is_some();
        let mut failure = None;
        for held in items.iter() {
            match held.and_then(|held| if described { same(&held, item) } else { same(item, &held) }) {
                Ok(true) => return Ok(true),
                Err(error) if described => failure = failure.or(Some(error)),
                _ => {}
            }
        }
        failure.map_or(Ok(false), Err)
    }
}

/// The items of a list.
#[derive(Clone, Copy)]
pub(crate) enum Items<'v, 'a> {
    Data(&'a [Value], &'a Shape),
    Built(&'v [Val<'a>]),
}

impl<'a> Items<'_, 'a> {
    pub const fn len(self) -> usize {
        match self {
            Self::Data(items, _) => items.len(),
            Self::Built(items) => items.len(),
        }
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<Outcome<'a>> {
        match self {
            Self::Data(items, shape) => items.get(index).map(|item| Val::shaped(item, shape)),
            Self::Built(items) => items.get(index).cloned().map(Ok),
        }
    }

    pub fn iter(self) -> impl Iterator<Item = Outcome<'a>> {
        (0..).map_while(move |index| self.get(index))
    }

    pub fn to_vec(self) -> Result<Vec<Val<'a>>, EvalError> {
        self.iter().collect()
    }
}

/// The entries of a map, or the fields of an object.
#[derive(Clone, Copy)]
pub(crate) enum Entries<'v, 'a> {
    Data(&'a Map, &'a Shape),
    Built(&'v Table<'a>),
}

impl<'a> Entries<'_, 'a> {
    pub fn len(self) -> usize {
        match self {
            Self::Data(map, _) => map.len(),
            Self::Built(table) => table.entries.len(),
        }
    }

    /// An object's keys are identifiers.
    pub fn keys(self) -> impl Iterator<Item = Val<'a>> {
        let keys: Vec<_> = match self {
            Self::Data(map, shape) if matches!(shape.kind(), Kind::Object(_)) => {
                let identifier = |name: &'a str| match escape(name) {
                    Some(Cow::Owned(escaped)) => Val::from(escaped),
                    _ => Val::from(name),
                };
                map.keys().filter(|name| shape.property(name).is_some()).map(identifier).collect()
            }
            Self::Data(map, _) => map.keys().map(Val::from).collect(),
            Self::Built(table) => table.iter().map(|(key, _)| key.clone()).collect(),
        };
        keys.into_iter()
    }

    pub fn find(self, key: &Val<'_>) -> Result<Option<Val<'a>>, EvalError> {
        match (self, key) {
            (Self::Built(table), _) => Ok(table.find(key).cloned()),
            (Self::Data(map, shape), Val::String(key)) => {
                let property = if matches!(shape.kind(), Kind::Object(_)) { unescape(key) } else { None };
                field(map, shape, key, property.as_deref()).map(|(value, shape)| Val::shaped(value, shape)).transpose()
            }
            (Self::Data(_, shape), _) if matches!(shape.kind(), Kind::Any) => Ok(None),
            _ => Err(EvalError::no_overload()),
        }
    }

    pub fn get(self, key: &Val<'_>) -> Outcome<'a> {
        self.find(key)?.map_or_else(|| fail!("no such key: {key}"), Ok)
    }
}

/// Looks up `key` in a map, or what it stands for, `property`, in an object, where null counts as absent.
#[inline]
pub(crate) fn field<'a>(
    map: &'a Map,
    shape: &'a Shape,
    key: &str,
    property: Option<&str>,
) -> Option<(&'a Value, &'a Shape)> {
    match shape.kind() {
        Kind::Object(_) => Some((map.get(property?).filter(|value| !value.is_null())?, shape.property(property?)?)),
        Kind::Map(values) => Some((map.get(key)?, values)),
        Kind::Any => Some((map.get(key)?, shape)),
        _ => None,
    }
}
