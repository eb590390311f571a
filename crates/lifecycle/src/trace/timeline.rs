//! Turning the states that watches report into who did what.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use crdplane_object::delta::{self, Delta};
use crdplane_object::{Value, split_api_version};

use super::Subject;
use super::entry::{Entry, What};
use super::patterns::History;
use crate::managers::of as managers;

pub(super) struct Timeline {
    subject: Subject,
    /// By UID, like the rest.
    objects: HashMap<String, (Value, History)>,
    /// The references of every object that has an owner.
    owners: HashMap<String, Value>,
    /// The metadata of those that the subject owns.
    dependents: HashMap<String, (Value, History)>,
}

impl Timeline {
    pub fn new(subject: Subject) -> Self {
        Self { subject, objects: HashMap::new(), owners: HashMap::new(), dependents: HashMap::new() }
    }

    pub fn count(&self) -> usize {
        self.objects.len()
    }

    pub fn snapshot(&self) -> HashMap<String, Value> {
        self.objects.iter().map(|(uid, (object, _))| (uid.clone(), object.clone())).collect()
    }

    pub fn subject_changed(&mut self, new: Value, is_gone: bool, now: Instant) -> Vec<Entry> {
        let (old, mut history) = self.objects.remove(new.uid()).unwrap_or_default();
        let entries = match &old {
            _ if is_gone => return vec![Entry::new(What::Deleted, &new, "")],
            Value::Null => vec![Entry::new(What::Created, &new, writer(&old, &new))],
            _ if old.resource_version() == new.resource_version() => Vec::new(),
            _ => changes(&old, &new, &mut history, now),
        };
        self.objects.insert(new.uid().into(), (new, history));
        entries
    }

    pub fn dependent_changed(&mut self, new: &Value, is_gone: bool, now: Instant) -> Vec<Entry> {
        let (uid, references) = (new.uid(), &new.metadata()["ownerReferences"]);
        let (old, mut history) = self.dependents.remove(uid).unwrap_or_default();
        let (had_owners, is_owned) = (self.owners.remove(uid).is_some(), self.leads_to_subject(references));
        if !is_gone && !references.is_null() {
            self.owners.insert(uid.into(), references.clone());
        }
        let manager = writer(&old, new);
        let mut entries = match &old {
            Value::Null if !is_owned => return Vec::new(),
            _ if is_gone => vec![Entry::new(What::Deleted, new, "")],
            Value::Null if !had_owners => vec![Entry::new(What::Created, new, manager)],
            _ => vec![Entry::new(What::Changed, new, manager)],
        };
        if is_owned && !is_gone {
            let hot_loop = history.write(manager, now);
            entries.extend(hot_loop.map(|message| Entry { message, ..Entry::new(What::HotLoop, new, "") }));
            self.dependents.insert(uid.into(), (new.clone(), history));
        }
        entries.into_iter().map(|entry| Entry { owned: true, ..entry }).collect()
    }

    pub fn event(&self, event: &Value) -> Option<Entry> {
        let about = &event["involvedObject"];
        let owned = !self.is_subject(about);
        if owned && !self.owners.get(about["uid"].text()).is_some_and(|owners| self.leads_to_subject(owners)) {
            return None;
        }
        let reporter = [&event["reportingComponent"], &event["source"]["component"]].map(Value::text);
        let reporter = reporter.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
        let message = format!("{} {}: {}", event["type"].text(), event["reason"].text(), event["message"].text());
        let object = crdplane_object::value!({"kind": about.kind(), "metadata": about});
        Some(Entry { owned, message, ..Entry::new(What::Event, &object, reporter) })
    }

    /// By name, not UID: watches race, and a dependent may be reported before its owner.
    fn is_subject(&self, reference: &Value) -> bool {
        let Subject { api_type, name, .. } = &self.subject;
        let group = split_api_version(reference.api_version()).0;
        (reference.kind(), group) == (&api_type.kind, api_type.group())
            && (name.is_empty() || reference["name"] == **name)
    }

    fn leads_to_subject(&self, references: &Value) -> bool {
        let (mut pending, mut seen) = (Vec::from_iter(references.items()), HashSet::new());
        while let Some(reference) = pending.pop() {
            if self.is_subject(reference) {
                return true;
            }
            let uid = reference["uid"].text();
            pending.extend(self.owners.get(uid).filter(|_| seen.insert(uid)).into_iter().flat_map(Value::items));
        }
        false
    }
}

fn changes(old: &Value, new: &Value, history: &mut History, now: Instant) -> Vec<Entry> {
    let is_secret = (new.api_version(), new.kind()) == ("v1", "Secret");
    let shown = |value: Option<&Value>| value.map(|value| if is_secret { "(hidden)".into() } else { value.clone() });
    let (mut entries, mut warnings) = (Vec::new(), Vec::new());
    for delta in delta::between(old, new) {
        let (path, manager) = (delta.path(), author(&delta, old, new));
        if let Some(message) = history.change(&path, manager, now) {
            warnings.push(Entry { message, path: path.clone(), ..Entry::new(What::Fight, new, "") });
        }
        entries.push(Entry {
            path,
            old: shown(delta.old),
            new: shown(delta.new),
            ..Entry::new(What::Changed, new, manager)
        });
    }
    if entries.is_empty() {
        let message = "no field has a new value".to_owned();
        entries.push(Entry { message, ..Entry::new(What::Changed, new, writer(old, new)) });
    }
    let hot_loop = history.write(&entries[0].manager, now);
    warnings.extend(hot_loop.map(|message| Entry { message, ..Entry::new(What::HotLoop, new, "") }));
    entries.into_iter().chain(warnings).collect()
}

/// Whoever sets a field comes to own it, or a list or map around it that is owned as a whole. A removal leaves no mark.
fn author<'a>(delta: &Delta<'_>, old: &'a Value, new: &'a Value) -> &'a str {
    let active = active_managers(old, new);
    let owners = managers(new).iter().filter_map(|entry| Some((delta.depth_in(&entry["fieldsV1"])?, entry)));
    let owner = owners.max_by_key(|(depth, entry)| (active.contains(entry), *depth, entry["time"].text()));
    match (owner, &active[..]) {
        (Some((_, entry)), _) if active.contains(&entry) => entry["manager"].text(),
        (_, [only]) => only["manager"].text(),
        // Times are in whole seconds, so a quick second write by the owner changes no entry.
        (Some((_, entry)), []) if delta.new.is_some() => entry["manager"].text(),
        _ => "",
    }
}

/// The entries that show a write: they are new, have a new time, or have gained a field.
fn active_managers<'a>(old: &Value, new: &'a Value) -> Vec<&'a Value> {
    let is_same =
        |a: &Value, b: &Value| ["manager", "operation", "subresource", "time"].iter().all(|&key| a[key] == b[key]);
    let was_active = |entry: &&Value| match managers(old).iter().find(|before| is_same(before, entry)) {
        Some(before) => delta::between(&before["fieldsV1"], &entry["fieldsV1"]).iter().any(|delta| delta.old.is_none()),
        None => true,
    };
    managers(new).iter().filter(was_active).collect()
}

/// The manager that made a write, or nothing if the entries do not tell.
fn writer<'a>(old: &Value, new: &'a Value) -> &'a str {
    if let [only] = active_managers(old, new)[..] { only["manager"].text() } else { "" }
}
