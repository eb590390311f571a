//! Which fields of the stored kinds were set in a write that kube-apiserver accepted.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crdplane_facts::{Field, Message};
use crdplane_object::{Release, Value};
use crdplane_resource::Verb;

use super::place::Place;

/// A field counts once for its struct, wherever that struct is used.
type Id = (&'static str, &'static str, &'static str);

fn id(owner: &Message, field: &Field) -> Id {
    (owner.api_version, owner.name, field.name)
}

pub struct Reach {
    all: BTreeSet<Id>,
    /// An accepted value of each.
    reached: BTreeMap<Id, Value>,
}

impl Reach {
    pub fn new(release: Release) -> Self {
        let mut reach = Self { all: BTreeSet::new(), reached: BTreeMap::new() };
        // Definitions have generators of their own.
        let stored = crdplane_builtins::resources(release)
            .iter()
            .filter(|resource| !resource.version.contains("beta"))
            .filter(|resource| resource.verbs.contains(&Verb::Update) && resource.kind != "CustomResourceDefinition");
        for kind in
            stored.filter_map(|resource| crdplane_facts::message(release, &resource.api_version, &resource.kind))
        {
            Place::roots(kind).for_each(|place| reach.add(kind, place.field));
        }
        reach
    }

    fn add(&mut self, owner: &Message, field: &Field) {
        if let (true, Some(inner)) = (self.all.insert(id(owner, field)), field.ty.message()) {
            inner.fields().iter().for_each(|field| self.add(inner, field));
        }
    }

    pub fn mark(&mut self, place: Place, object: &Value) {
        for place in place.all(object).into_iter().filter(|place| !place.get(object).is_null()) {
            self.reached.entry(id(place.owner, place.field)).or_insert_with(|| place.get(object).clone());
        }
    }

    pub fn example(&self, place: &Place) -> Option<&Value> {
        self.reached.get(&id(place.owner, place.field))
    }

    fn missed(&self) -> impl Iterator<Item = &Id> {
        self.all.iter().filter(|id| !self.reached.contains_key(*id))
    }

    pub fn share(&self) -> f64 {
        1.0 - self.missed().count() as f64 / self.all.len() as f64
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let missed: Vec<_> = self.missed().map(|(_, owner, field)| format!("{owner}.{field}")).collect();
        write!(f, "{:.1}% of {} fields reached; not: {}", self.share() * 100.0, self.all.len(), missed.join(" "))
    }
}
