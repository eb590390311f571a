//! Where a value lies in an object, or could lie.

use std::fmt;

use crdplane_facts::{Field, Message, Type};
use crdplane_object::Value;

#[derive(Clone, PartialEq)]
enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone)]
pub struct Place {
    steps: Vec<Step>,
    /// The struct and the field that the place is, or is an item of.
    pub owner: &'static Message,
    pub field: &'static Field,
    pub ty: &'static Type,
}

impl Place {
    /// The fields at the top of an object, but for those that name its type.
    pub fn roots(kind: &'static Message) -> impl Iterator<Item = Self> {
        Self::fields(Vec::new(), kind).filter(|place| !matches!(place.field.name, "apiVersion" | "kind"))
    }

    fn fields(outer: Vec<Step>, owner: &'static Message) -> impl Iterator<Item = Self> {
        owner.fields().iter().filter(|field| field.name != "managedFields").map(move |field| {
            let steps = outer.iter().cloned().chain([Step::Key(field.name.into())]).collect();
            Self { steps, owner, field, ty: &field.ty }
        })
    }

    /// The fields of the struct here, set or not, or the items of the list or map here.
    pub fn inner(&self, object: &Value) -> Vec<Self> {
        let item = |step, ty| Self { steps: self.steps.iter().cloned().chain([step]).collect(), ty, ..*self };
        match (self.ty, self.get(object)) {
            (_, Value::Null) => Vec::new(),
            (Type::Message(message), _) => Self::fields(self.steps.clone(), message).collect(),
            (Type::List(ty), list) => (0..list.items().len()).map(|index| item(Step::Index(index), &**ty)).collect(),
            (Type::Map(ty), map) => map.entries().map(|(key, _)| item(Step::Key(key.into()), &**ty)).collect(),
            _ => Vec::new(),
        }
    }

    /// This place and all within it.
    pub fn all(self, object: &Value) -> Vec<Self> {
        let inner: Vec<_> = self.inner(object).into_iter().flat_map(|place| place.all(object)).collect();
        [self].into_iter().chain(inner).collect()
    }

    pub fn starts_with(&self, keys: &[&str]) -> bool {
        self.steps.len() >= keys.len()
            && keys.iter().zip(&self.steps).all(|(key, step)| matches!(step, Step::Key(name) if name == key))
    }

    pub fn get<'a>(&self, object: &'a Value) -> &'a Value {
        self.steps.iter().fold(object, |value, step| match step {
            Step::Key(key) => &value[key.as_str()],
            Step::Index(index) => &value[*index],
        })
    }

    /// What holds the place, made if need be.
    pub fn holder<'a>(&self, object: &'a mut Value) -> &'a mut Value {
        self.steps[..self.steps.len() - 1].iter().fold(object, enter)
    }

    pub fn set(&self, object: &mut Value, value: Value) {
        match (&self.steps[self.steps.len() - 1], self.holder(object)) {
            (Step::Key(key), holder) if value.is_null() => drop(holder.remove(key)),
            (Step::Index(index), Value::List(items)) if value.is_null() && *index < items.len() => {
                items.remove(*index);
            }
            (step, holder) => *enter(holder, step) = value,
        }
    }
}

fn enter<'a>(value: &'a mut Value, step: &Step) -> &'a mut Value {
    match step {
        Step::Key(key) => value.entry(key),
        Step::Index(index) => {
            let items = value.make_list();
            items.resize(items.len().max(index + 1), Value::Null);
            &mut items[*index]
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().try_for_each(|step| match step {
            Step::Key(key) => write!(f, ".{key}"),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}
