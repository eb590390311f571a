//! The webhooks and policies that are in force.
//!
//! A change only marks them as outdated, before its writer is answered. The next write reads them again.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crdplane_object::{Str, Value};
use crdplane_store::{Revision, Store};
use parking_lot::Mutex;

use crate::policies::{Binding, Policy};
use crate::webhooks::Webhook;

pub const GROUP: &str = "admissionregistration.k8s.io";

/// What was read from each object of one type, by name.
pub struct Readings<T>(BTreeMap<Str, (Revision, Arc<T>)>);

impl<T> Default for Readings<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Readings<T> {
    /// Objects that are as they were keep their reading, and so their compiled expressions.
    fn refreshed(&self, store: &Store, plural: &str, read: impl Fn(Value) -> T) -> Self {
        let objects = store.cached_list(&format!("{plural}.{GROUP}"), None);
        let readings = objects.map(|object| {
            let name = &object.key().name;
            let kept = self.0.get(name).filter(|(revision, _)| *revision == object.revision()).cloned();
            (name.clone(), kept.unwrap_or_else(|| (object.revision(), Arc::new(read(object.value())))))
        });
        Self(readings.collect())
    }

    fn iter(&self) -> impl Iterator<Item = &Arc<T>> {
        self.0.values().map(|(_, reading)| reading)
    }
}

#[derive(Default)]
pub struct InForce {
    /// The count of changes that this includes.
    changes: u64,
    mutating: Readings<Vec<Webhook>>,
    validating: Readings<Vec<Webhook>>,
    policies: Readings<Policy>,
    bindings: Readings<Binding>,
    /// The policies that are bound, each with its bindings.
    pub bound: Vec<(Arc<Policy>, Vec<Arc<Binding>>)>,
}

impl InForce {
    fn refreshed(&self, store: &Store, changes: u64) -> Self {
        let policies = self.policies.refreshed(store, "validatingadmissionpolicies", Policy::read);
        let bindings = self.bindings.refreshed(store, "validatingadmissionpolicybindings", Binding::read);
        let mut by_policy = BTreeMap::<&Str, Vec<_>>::new();
        bindings.iter().for_each(|binding| by_policy.entry(&binding.policy).or_default().push(binding.clone()));
        let bound =
            by_policy.into_iter().filter_map(|(name, bindings)| Some((policies.0.get(name)?.1.clone(), bindings)));
        Self {
            changes,
            mutating: self.mutating.refreshed(store, "mutatingwebhookconfigurations", Webhook::read_all),
            validating: self.validating.refreshed(store, "validatingwebhookconfigurations", Webhook::read_all),
            bound: bound.collect(),
            policies,
            bindings,
        }
    }

    /// By their configurations' names, and within one as listed.
    pub fn mutating(&self) -> impl Iterator<Item = &Webhook> {
        self.mutating.iter().flat_map(|webhooks| webhooks.iter())
    }

    pub fn validating(&self) -> impl Iterator<Item = &Webhook> {
        self.validating.iter().flat_map(|webhooks| webhooks.iter())
    }

    fn is_empty(&self) -> bool {
        self.bound.is_empty() && self.mutating().chain(self.validating()).next().is_none()
    }
}

pub struct Configuration {
    changes: Arc<AtomicU64>,
    /// The count of changes at which nothing was in force.
    empty_at: AtomicU64,
    latest: Mutex<Arc<InForce>>,
}

impl Configuration {
    pub fn follow(store: &Store) -> Self {
        let changes = Arc::new(AtomicU64::new(1));
        let counted = changes.clone();
        store.observe(move |change| {
            if change.object.key().resource.ends_with(GROUP) {
                counted.fetch_add(1, Ordering::Release);
            }
        });
        Self { changes, empty_at: AtomicU64::new(0), latest: Mutex::default() }
    }

    /// `None` if nothing is in force, which takes two loads to find out.
    pub fn in_force(&self, store: &Store) -> Option<Arc<InForce>> {
        let changes = self.changes.load(Ordering::Acquire);
        if changes == self.empty_at.load(Ordering::Relaxed) {
            return None;
        }
        let mut latest = self.latest.lock();
        if latest.changes < changes {
            *latest = Arc::new(latest.refreshed(store, changes));
        }
        if latest.is_empty() {
            self.empty_at.store(latest.changes, Ordering::Relaxed);
            return None;
        }
        Some(latest.clone())
    }
}
