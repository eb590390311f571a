//! The fields in which two values differ.

use crdplane_object::{Str, Value, compare_keys};

use super::set::{Children, FieldSet, LEAF, node};
use super::{Pair, entries, equal, pair_up, step};
use crate::{Form, Type};

#[derive(Debug)]
pub struct Diff {
    /// Added, or given another value.
    pub changed: FieldSet,
    pub removed: FieldSet,
}

impl Diff {
    /// Compares two objects.
    pub fn between(old: &Value, new: &Value, ty: impl Type) -> Self {
        let Branches { changed, removed } = Branches::of_maps(old, new, ty);
        Self { changed: FieldSet::new(changed), removed: FieldSet::new(removed) }
    }

    pub fn ignoring(mut self, paths: &[&[&str]]) -> Self {
        for path in paths {
            self.changed.remove_tree(path);
            self.removed.remove_tree(path);
        }
        self
    }
}

/// The differences below one node.
#[derive(Default)]
struct Branches {
    changed: Children,
    removed: Children,
}

impl Branches {
    fn of_maps(old: &Value, new: &Value, ty: impl Type) -> Self {
        let mut branches = Self::default();
        let type_of = |name: &str| ty.field(name).known();
        let whole = |(name, value): &(Str, Value)| Some((step::field(name), every_path(value, type_of(name)?)));
        for pair in pair_up(entries(old), entries(new), |old, new| compare_keys(&old.0, &new.0)) {
            match pair {
                Pair::Left(old) => branches.removed.extend(whole(old)),
                Pair::Right(new) => branches.changed.extend(whole(new)),
                // Comparing is cheaper than finding the type, and most of an object does not change.
                Pair::Both((name, old), (_, new)) => {
                    if !equal(old, new)
                        && let Some(field) = type_of(name)
                    {
                        branches.record(step::field(name), old, new, field);
                    }
                }
            }
        }
        branches
    }

    fn of_lists(old: &Value, new: &Value, ty: impl Type) -> Self {
        let mut branches = Self::default();
        let item_type = ty.item();
        let (old, new) = (step::items(old.items(), ty), step::items(new.items(), ty));
        for pair in pair_up(old.chunk_by(same_step), new.chunk_by(same_step), |old, new| old[0].0.cmp(&new[0].0)) {
            match pair {
                Pair::Left(old) => branches.removed.push(whole_item(old, item_type)),
                Pair::Right(new) => branches.changed.push(whole_item(new, item_type)),
                Pair::Both(old, new)
                    if old.len() == new.len() && old.iter().zip(new).all(|(old, new)| equal(old.1, new.1)) => {}
                Pair::Both([(step, old)], [(_, new)]) => branches.record(step.clone(), old, new, item_type),
                Pair::Both([_, _, ..], new @ [_, _, ..]) => branches.changed.push(whole_item(new, item_type)),
                Pair::Both(old, new) => {
                    branches.removed.push(whole_item(old, item_type));
                    branches.changed.push(whole_item(new, item_type));
                }
            }
        }
        branches
    }

    /// Notes how two unequal values differ.
    fn record(&mut self, step: Str, old: &Value, new: &Value, ty: impl Type) {
        let (is_changed, below) = match ty.form() {
            Form::Map | Form::Any if !(entries(old).is_empty() && entries(new).is_empty()) => {
                let is_no_map = |value: &Value| !matches!(value, Value::Map(_) | Value::Null);
                (is_no_map(old) || is_no_map(new), Self::of_maps(old, new, ty))
            }
            Form::Set | Form::KeyedList if !(old.items().is_empty() && new.items().is_empty()) => {
                (false, Self::of_lists(old, new, ty))
            }
            _ => (true, Self::default()),
        };
        self.removed.extend(node(false, below.removed).map(|node| (step.clone(), node)));
        self.changed.extend(node(is_changed, below.changed).map(|node| (step, node)));
    }
}

pub(super) fn same_step(left: &(Str, &Value), right: &(Str, &Value)) -> bool {
    left.0 == right.0
}

/// Items that share an identity count as one atomic value. `items` is not empty.
fn whole_item(items: &[(Str, &Value)], ty: impl Type) -> (Str, Value) {
    let (step, item) = &items[0];
    (step.clone(), if items.len() == 1 { every_path(item, ty) } else { LEAF })
}

/// The node of a value that came or went, in which every path is a member.
fn every_path(value: &Value, ty: impl Type) -> Value {
    // One slot more, for the mark of membership.
    let mut below;
    match (ty.form(), value) {
        (Form::Map | Form::Any, Value::Map(map)) => {
            below = Vec::with_capacity(map.len() + 1);
            below.extend(map.iter().filter_map(|(name, entry)| match entry {
                Value::Map(_) | Value::List(_) => Some((step::field(name), every_path(entry, ty.field(name).known()?))),
                _ => Some((step::field(name), LEAF)),
            }));
        }
        (Form::Set | Form::KeyedList, Value::List(items)) => {
            below = Vec::with_capacity(items.len() + 1);
            below.extend(step::items(items, ty).chunk_by(same_step).map(|items| whole_item(items, ty.item())));
        }
        _ => return LEAF,
    }
    node(true, below).unwrap_or(LEAF)
}
