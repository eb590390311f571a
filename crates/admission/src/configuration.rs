//! The webhooks and policies that are in force.
//!
//! A change only marks them as outdated, before its writer is answered. The next write reads them again.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crdplane_cluster::Cluster;
use crdplane_object::{Release, Str, Value};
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
    fn refreshed(&self, cluster: &Cluster, plural: &str, read: impl Fn(Value, Release) -> T) -> Self {
        let objects = cluster.store.cached_list(&format!("{plural}.{GROUP}"), None);
        let readings = objects.map(|object| {
            let name = &object.key().name;
            let kept = self.0.get(name).filter(|(revision, _)| *revision == object.revision()).cloned();
            (
                name.clone(),
                kept.unwrap_or_else(|| (object.revision(), Arc::new(read(object.value(), cluster.release())))),
            )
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
    pub validating_policies: Policies,
    pub mutating_policies: Policies,
}

/// The policies of one kind.
#[derive(Default)]
pub struct Policies {
    policies: Readings<Policy>,
    bindings: Readings<Binding>,
    /// Those that are bound, each with its bindings.
    pub bound: Vec<(Arc<Policy>, Vec<Arc<Binding>>)>,
}

impl Policies {
    fn refreshed(&self, cluster: &Cluster, role: &str) -> Self {
        let policies = self.policies.refreshed(cluster, &format!("{role}admissionpolicies"), Policy::read);
        let bindings =
            self.bindings.refreshed(cluster, &format!("{role}admissionpolicybindings"), |it, _| Binding::read(it));
        let mut by_policy = BTreeMap::<&Str, Vec<_>>::new();
        bindings.iter().for_each(|binding| by_policy.entry(&binding.policy).or_default().push(binding.clone()));
        let bound =
            by_policy.into_iter().filter_map(|(name, bindings)| Some((policies.0.get(name)?.1.clone(), bindings)));
        Self { bound: bound.collect(), policies, bindings }
    }
}

impl InForce {
    fn refreshed(&self, cluster: &Cluster, changes: u64) -> Self {
        Self {
            changes,
            mutating: self.mutating.refreshed(cluster, "mutatingwebhookconfigurations", Webhook::read_all),
            validating: self.validating.refreshed(cluster, "validatingwebhookconfigurations", Webhook::read_all),
            validating_policies: self.validating_policies.refreshed(cluster, "validating"),
            mutating_policies: self.mutating_policies.refreshed(cluster, "mutating"),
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
        self.validating_policies.bound.is_empty()
            && self.mutating_policies.bound.is_empty()
            && self.mutating().chain(self.validating()).next().is_none()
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
    pub fn in_force(&self, cluster: &Cluster) -> Option<Arc<InForce>> {
        let changes = self.changes.load(Ordering::Acquire);
        if changes == self.empty_at.load(Ordering::Relaxed) {
            return None;
        }
        let mut latest = self.latest.lock();
        if latest.changes < changes {
            *latest = Arc::new(latest.refreshed(cluster, changes));
        }
        if latest.is_empty() {
            self.empty_at.store(latest.changes, Ordering::Relaxed);
            return None;
        }
        Some(latest.clone())
    }
}
