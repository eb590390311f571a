//! Equality, order, and the joining of lists, which depends on when two items count as one.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::sync::Arc;

use crdplane_object::{Map, Str, go};

use super::collections::Key;
use super::{Entries, Items, List, Opaque, Outcome, Val};
use crate::error::fail;
use crate::escape::escape;
use crate::{EvalError, Kind, ListSemantics, Shape, Value};

type Verdict = Result<bool, EvalError>;

/// `left == right`
#[inline]
pub(crate) fn equal(left: &Val<'_>, right: &Val<'_>) -> Verdict {
    match (left, right) {
        (Val::String(left), Val::String(right)) => Ok(**left == **right),
        (_, Val::Null) => Ok(matches!(left, Val::Null)),
        _ => same(left, right),
    }
}

/// Equality as the left side sees it. What a schema or a library describes refuses to meet another type, even null.
pub(crate) fn same(left: &Val<'_>, right: &Val<'_>) -> Verdict {
    match (left, right) {
        (Val::Null, Val::Null) | (Val::Optional(None), Val::Optional(None)) => Ok(true),
        (Val::Type(left), Val::Type(right)) => Ok(left == right),
        (Val::Optional(Some(left)), Val::Optional(Some(right))) => same(left, right),
        (Val::Opaque(left), Val::Opaque(right)) => match (&**left, &**right) {
            (Opaque::Quantity(left), Opaque::Quantity(right)) => left.equals(right),
            (left, right) if discriminant(left) == discriminant(right) => Ok(left == right),
            _ => Err(EvalError::no_overload()),
        },
        (Val::Opaque(_), _) => Err(EvalError::no_overload()),
        (Val::Data(value, shape), _) if matches!(shape.kind(), Kind::Preserved) => {
            Ok(right.to_json().as_ref() == Some(value))
        }
        (Val::Data(..) | Val::List(_) | Val::Map(_), _) => match (left.items(), left.entries()) {
            (Some(items), _) => same_lists(left, items, right),
            (_, Some(Entries::Data(map, shape))) if !matches!(shape.kind(), Kind::Any) => {
                same_objects(map, shape, right)
            }
            (_, entries) => Ok(entries.zip(right.entries()).is_some_and(|(left, right)| same_maps(left, right))),
        },
        _ => Ok(scalar_order(left, right) == Some(Ordering::Equal)),
    }
}

fn same_maps(left: Entries<'_, '_>, right: Entries<'_, '_>) -> bool {
    let same_entry = |key| match (left.find(&key), right.find(&key)) {
        (Ok(Some(left)), Ok(Some(right))) => equal(&left, &right) != Ok(false),
        (_, right) => right.is_err(),
    };
    left.len() == right.len() && left.keys().all(same_entry)
}

fn same_objects(map: &Map, shape: &Shape, right: &Val<'_>) -> Verdict {
    let (left, right) = (Entries::Data(map, shape), right.entries().ok_or_else(EvalError::no_overload)?);
    if left.len() != right.len() {
        return Ok(false);
    }
    every(map.iter(), |(key, value)| match right {
        _ if shape.element().or_else(|| shape.property(key)).is_some() => {
            match (left.find(&key.into())?, right.find(&key.into())?) {
                (Some(left), Some(right)) => same(&left, &right),
                (left, right) => Ok(left.is_none() && right.is_none()),
            }
        }
        // An undescribed field that only one side has makes no difference.
        Entries::Data(other, shape) if !matches!(shape.kind(), Kind::Any) => {
            Ok(other.get(key).is_none_or(|other| other == value))
        }
        _ => Err(EvalError::no_overload()),
    })
}

fn every<T>(items: impl Iterator<Item = T>, test: impl FnMut(T) -> Verdict) -> Verdict {
    items.map(test).find(|verdict| *verdict != Ok(true)).unwrap_or(Ok(true))
}

fn same_lists(left: &Val<'_>, items: Items<'_, '_>, right: &Val<'_>) -> Verdict {
    let semantics = left.described_list().map(|(_, semantics)| semantics);
    let Some(others) = right.items() else {
        return semantics.map_or(Ok(false), |_| Err(EvalError::no_overload()));
    };
    let mut pairs = items.iter().zip(others.iter());
    match semantics {
        _ if items.len() != others.len() => Ok(false),
        None => Ok(pairs.all(|(left, right)| left.and_then(|left| equal(&left, &right?)) != Ok(false))),
        Some(ListSemantics::Ordered) => every(pairs, |(left, right)| same(&left?, &right?)),
        Some(ListSemantics::TypedSet) => Ok(typed_members(items)? == typed_members(others)?),
        Some(ListSemantics::Set) => {
            let members = members(items)?;
            every(others.iter(), |other| Ok(members.contains(&member(&other?)?)))
        }
        Some(ListSemantics::Keyed(keys)) => {
            let positions = positions(items, keys)?;
            every(others.iter(), |other| {
                let other = other?;
                let held = positions.get(&identity(&other, keys)).and_then(|position| items.get(*position));
                held.map_or(Ok(false), |held| same(&held?, &other))
            })
        }
    }
}

/// Kubernetes keeps a set in a Go map, and fails on what cannot be a key of one.
fn member(item: &Val<'_>) -> Result<Key, EvalError> {
    let unhashable = match item {
        Val::Data(value @ (Value::List(_) | Value::Map(_)), _) => go::type_name(value),
        Val::Data(value, _) => return member(&Val::json(value)),
        Val::Bytes(_) => "[]uint8",
        _ => return Ok(Key::of(item).unwrap_or(Key::Unique(0))),
    };
    fail!("internal error: runtime error: hash of unhashable type {unhashable}")
}

/// The members are taken as JSON has them, so a date is never found among them, nor is `1` as a number.
fn members(items: Items<'_, '_>) -> Result<BTreeSet<Key>, EvalError> {
    match items {
        Items::Data(items, _) => items.iter().map(|item| member(&Val::json(item))).collect(),
        Items::Built(items) => items.iter().map(member).collect(),
    }
}

fn typed_member(item: &Val<'_>) -> Result<Key, EvalError> {
    match item {
        Val::Bytes(bytes) => Ok(Key::String(format!("{:?}", &**bytes).into())),
        _ if item.items().is_some() || item.entries().is_some() => {
            fail!("listSet operations are only supported on lists of scalar values")
        }
        _ => member(item),
    }
}

fn typed_members(items: Items<'_, '_>) -> Result<BTreeSet<Key>, EvalError> {
    items.iter().map(|item| typed_member(&item?)).collect()
}

/// Kubernetes looks the keys up by their escaped names, and so misses one such as `namespace`.
fn identity(item: &Val<'_>, keys: &[Str]) -> Option<Vec<Option<Key>>> {
    let Val::Data(item @ Value::Map(_), _) = item else { return None };
    Some(keys.iter().map(|key| Key::of(&Val::json(&item[escape(key).as_deref().unwrap_or(key)]))).collect())
}

type Positions = BTreeMap<Option<Vec<Option<Key>>>, usize>;

fn positions(items: Items<'_, '_>, keys: &[Str]) -> Result<Positions, EvalError> {
    items.iter().enumerate().map(|(position, item)| Ok((identity(&item?, keys), position))).collect()
}

impl<'a> Val<'a> {
    /// `self + other` for lists. A set takes only new members, and in a keyed list an item replaces its namesake.
    pub(crate) fn joined(&self, other: &Self) -> Outcome<'a> {
        let (items, others) = self.items().zip(other.items()).ok_or_else(EvalError::no_overload)?;
        let (shape, semantics) = self.described_list().unzip();
        if shape.is_none() && items.len() == 0 {
            return Ok(other.clone());
        }
        let (mut joined, others) = (items.to_vec()?, others.to_vec()?);
        match semantics {
            None | Some(ListSemantics::Ordered) => joined.extend(others),
            Some(set @ (ListSemantics::Set | ListSemantics::TypedSet)) => {
                let is_typed = *set == ListSemantics::TypedSet;
                let mut members = if is_typed { typed_members(items)? } else { members(items)? };
                for other in others {
                    if members.insert(if is_typed { typed_member(&other)? } else { member(&other)? }) {
                        joined.push(other);
                    }
                }
            }
            Some(ListSemantics::Keyed(keys)) => {
                let positions = positions(items, keys)?;
                for other in others {
                    match positions.get(&identity(&other, keys)) {
                        Some(position) => joined[*position] = other,
                        None => joined.push(other),
                    }
                }
            }
        }
        Ok(Self::List(Arc::new(List::new(joined, shape))))
    }

    pub(crate) const fn is_ordered(&self) -> bool {
        use Val::{Bool, Bytes, Double, Duration, Int, String, Timestamp, Uint};
        matches!(self, Bool(_) | Int(_) | Uint(_) | Double(_) | String(_) | Bytes(_) | Duration(_) | Timestamp(_))
    }
}

pub(crate) fn order(left: &Val<'_>, right: &Val<'_>) -> Result<Ordering, EvalError> {
    scalar_order(left, right).ok_or_else(|| match (left, right) {
        (Val::Double(nan), _) | (Val::Int(_) | Val::Uint(_) | Val::Double(_), Val::Double(nan)) if nan.is_nan() => {
            EvalError::new("NaN values cannot be ordered")
        }
        (Val::Double(_), Val::Double(_)) => EvalError::new("NaN values cannot be ordered"),
        _ => EvalError::no_overload(),
    })
}

#[inline]
fn scalar_order(left: &Val<'_>, right: &Val<'_>) -> Option<Ordering> {
    Some(match (left, right) {
        (Val::Int(left), Val::Int(right)) | (Val::Duration(left), Val::Duration(right)) => left.cmp(right),
        (Val::String(left), Val::String(right)) => str::cmp(left, right),
        (Val::Bool(left), Val::Bool(right)) => left.cmp(right),
        (Val::Uint(left), Val::Uint(right)) => left.cmp(right),
        (Val::Bytes(left), Val::Bytes(right)) => left.cmp(right),
        (Val::Timestamp(left), Val::Timestamp(right)) => left.unix_nanos().cmp(&right.unix_nanos()),
        (Val::Int(left), Val::Uint(right)) => i128::from(*left).cmp(&(*right).into()),
        (Val::Uint(left), Val::Int(right)) => i128::from(*left).cmp(&(*right).into()),
        _ => left.as_double()?.partial_cmp(&right.as_double()?)?,
    })
}

impl Val<'_> {
    /// Any kind of number.
    pub(crate) const fn as_double(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Uint(number) => Some(number as f64),
            Self::Double(number) => Some(number),
            _ => None,
        }
    }
}
