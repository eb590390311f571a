//! The latest writes, for the page.

use std::collections::VecDeque;
use std::sync::Arc;

use crdplane_cluster::resources::DEFINITIONS;
use crdplane_object::{Path, Release, Value, value};
use crdplane_schema::Schema;
use crdplane_schema::rules::estimate;
use crdplane_store::{Key, Object};
use foldhash::HashMap;

use crate::step::{SECRETS, Step};

const MAX_STEPS: usize = 200_000;
const MAX_BYTES: usize = 256 << 20;
const HIDDEN: &str = "(hidden)";

#[derive(Default)]
pub struct Timeline {
    steps: VecDeque<Step>,
    bytes: usize,
    /// How many of the oldest made room.
    pub dropped: usize,
}

fn weight(step: &Step) -> usize {
    size_of::<Step>() + step.message.len() + step.object().map_or(0, |object| object.as_json().len())
}

pub fn reference(key: &Key) -> Value {
    value!({"type": &key.resource, "namespace": &key.namespace, "name": &key.name})
}

impl Timeline {
    pub fn push(&mut self, step: Step) {
        self.bytes += weight(&step);
        self.steps.push_back(step);
        while (self.bytes > MAX_BYTES || self.steps.len() > MAX_STEPS)
            && let Some(oldest) = self.steps.pop_front()
        {
            (self.bytes, self.dropped) = (self.bytes - weight(&oldest), self.dropped + 1);
        }
    }

    /// The steps from number `first` on, and the number of the next.
    pub fn since(&self, first: usize) -> (Vec<Step>, usize) {
        let steps = self.steps.iter().skip(first.saturating_sub(self.dropped));
        (steps.cloned().collect(), self.dropped + self.steps.len())
    }
}

/// A Secret's annotations may hold a copy of its values, as kubectl's does.
fn shown(object: &Object) -> Value {
    let mut value = object.value();
    if object.key().resource == SECRETS {
        for path in [&["data"][..], &["stringData"], &["metadata", "annotations"]] {
            if let Some(Value::Map(entries)) = value.at_mut(path) {
                entries.iter_mut().for_each(|(_, entry)| *entry = HIDDEN.into());
            }
        }
    }
    value
}

/// By each rule's path in the CRD, with the version's name as its root.
fn rule_costs(definition: &Value) -> Value {
    let mut costs = value!({});
    for version in definition["spec"]["versions"].items() {
        let budget = estimate(
            &Schema::new(&version["schema"]["openAPIV3Schema"], Release::NEWEST),
            &Path::new(version["name"].text()),
        );
        budget.costs.iter().for_each(|(cost, field)| costs.set(field, i64::try_from(*cost).unwrap_or(i64::MAX)));
    }
    costs
}

/// Adds to `edits` what turns `old` into `new`: `[path, value]` sets, and `[path]` removes.
fn compare(old: &Value, new: &Value, path: &mut Vec<Value>, edits: &mut Vec<Value>) {
    let mut descend = |step: Value, old: Option<&Value>, new: Option<&Value>| {
        path.push(step);
        match (old, new) {
            (Some(old), Some(new)) => compare(old, new, path, edits),
            _ => edits.push([path.clone().into()].into_iter().chain(new.cloned()).collect()),
        }
        path.pop();
    };
    match (old, new) {
        _ if old == new => {}
        (Value::Map(_), Value::Map(_)) => {
            new.entries().for_each(|(key, entry)| descend(key.into(), old.get(key), Some(entry)));
            old.entries()
                .filter(|(key, _)| new.get(key).is_none())
                .for_each(|(key, entry)| descend(key.into(), Some(entry), None));
        }
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            old.iter().zip(new).enumerate().for_each(|(index, (old, new))| descend(index.into(), Some(old), Some(new)));
        }
        _ => edits.push(value!([path.clone(), new])),
    }
}

/// Each step has the whole object only if the step before it does not give the state to start from.
pub fn to_values(steps: &[Step]) -> impl Iterator<Item = Value> {
    let mut known = HashMap::<&Key, &Arc<Object>>::default();
    steps.iter().map(move |step| {
        let mut shown_step = value!({
            "time": step.time.as_millisecond(), "client": step.client.to_string(), "verb": if step.is_apply { "apply" } else { &step.need.verb },
            "object": reference(&step.key), "code": step.code,
        });
        shown_step.set_or_remove("subresource", Some(&step.need.subresource).filter(|name| !name.is_empty()));
        shown_step.set_or_remove("message", Some(&step.message).filter(|message| !message.is_empty()));
        match (&step.after, step.before.as_ref().and(known.get(&step.key))) {
            (Some(after), Some(before)) => {
                let mut edits = Vec::new();
                compare(&shown(before), &shown(after), &mut Vec::new(), &mut edits);
                shown_step.set("edits", edits);
            }
            (Some(after), None) => shown_step.set("state", shown(after)),
            (None, _) => shown_step.set_or_remove("removed", step.before.as_ref().map(|_| true)),
        }
        if let Some(definition) = step.after.as_ref().filter(|_| step.key.resource == DEFINITIONS).map(|it| it.value())
            && known.get(&step.key).is_none_or(|before| before.value()["spec"] != definition["spec"])
        {
            shown_step.set("costs", rule_costs(&definition));
        }
        known.extend(step.after.as_ref().map(|after| (&step.key, after)));
        shown_step
    })
}
