//! One pass over a deleted namespace, and the conditions that report on it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, Str, Value, value};
use crdplane_resource::deletion::Propagation;
use crdplane_store::{Key, Object};
use foldhash::{HashMap, HashSet};

use crate::client::Client;

/// What a pass over a namespace left in it.
#[derive(Default)]
pub struct Remains {
    pub objects: BTreeMap<Str, usize>,
    finalizers: BTreeMap<Str, usize>,
    /// The objects of this server that were counted.
    counted: HashMap<Key, Arc<Object>>,
    pub failures: Vec<ApiError>,
    /// Some are another server's, so no change here tells when they go.
    pub is_unwatched: bool,
    has_live_object: bool,
}

impl Remains {
    pub async fn delete(&mut self, client: &Client, resource: Str, namespace: &str) -> Result<(), ApiError> {
        // Objects whose CRD was forced away cannot be seen or deleted, and Kubernetes does not wait for them either.
        if !is_served(client, &resource) {
            return Ok(());
        }
        // The namespace was read as terminating, so the cache has all that was ever put in it. A list would ask etcd.
        if client.store().cached_list(&resource, Some(namespace)).next().is_none() {
            return Ok(());
        }
        let outcome = match client.list_readable(&resource, Some(namespace)).await {
            Ok(objects) => client.delete_all(objects.into_iter(), Some(Propagation::Background)).await,
            Err(error) => Err(error),
        };
        if let Err(error) = outcome {
            if error.is_conflict() {
                return Err(error);
            }
            self.failures.push(error);
        }
        client.store().cached_list(&resource, Some(namespace)).for_each(|object| self.count(object));
        Ok(())
    }

    fn count(&mut self, object: Arc<Object>) {
        *self.objects.entry(object.key().resource.clone()).or_default() += 1;
        for finalizer in object.meta().finalizers {
            *self.finalizers.entry(finalizer.clone()).or_default() += 1;
        }
        self.has_live_object |= !object.meta().deleting;
        self.counted.insert(object.key().clone(), object);
    }

    /// Whether nothing is left to do here but to wait for changes.
    pub fn only_wait(&self) -> bool {
        self.failures.is_empty() && !self.is_unwatched && !self.has_live_object
    }

    /// With the present state of the `changed` objects. `None` if it is time for another pass.
    pub fn updated(mut self, client: &Client, changed: &HashSet<Key>) -> Option<Self> {
        for key in changed {
            let Some(earlier) = self.counted.remove(key) else { continue };
            count_down(&mut self.objects, &key.resource);
            earlier.meta().finalizers.iter().for_each(|finalizer| count_down(&mut self.finalizers, finalizer));
            match client.store().cached(key) {
                Some(object) if object.meta().deleting => self.count(object),
                Some(_) => return None,
                None => {}
            }
        }
        (!self.objects.is_empty() && self.objects.keys().all(|resource| is_served(client, resource))).then_some(self)
    }

    pub fn note_foreign(&mut self, outcome: Result<Vec<(Str, Value)>, ApiError>) {
        for (resource, object) in outcome.map_err(|error| self.failures.push(error)).unwrap_or_default() {
            self.is_unwatched = true;
            *self.objects.entry(resource).or_default() += 1;
            object.finalizers().for_each(|finalizer| *self.finalizers.entry(finalizer.into()).or_default() += 1);
        }
    }

    /// The namespace's status with this controller's conditions brought up to date.
    pub fn status(&self, namespace: &Value, now: Timestamp) -> Value {
        let listing = |opening: String, items: Vec<String>| {
            (!items.is_empty()).then(|| format!("{opening}: {}", items.join(", ")))
        };
        let failures = listing(
            format!("Failed to delete all resource types, {} remaining", self.failures.len()),
            self.failures.iter().map(ToString::to_string).collect(),
        );
        let describe = |(resource, count): (&Str, &usize)| {
            format!("{resource}{} has {count} resource instances", if resource.contains('.') { "" } else { "." })
        };
        let objects = listing("Some resources are remaining".into(), self.objects.iter().map(describe).collect());
        let finalizers = listing(
            "Some content in the namespace has finalizers remaining".into(),
            self.finalizers
                .iter()
                .map(|(finalizer, count)| format!("{finalizer} in {count} resource instances"))
                .collect(),
        );
        let findings = [
            (
                "NamespaceDeletionDiscoveryFailure",
                None,
                ("ResourcesDiscovered", "All resources successfully discovered"),
            ),
            (
                "NamespaceDeletionGroupVersionParsingFailure",
                None,
                ("ParsedGroupVersions", "All legacy kube types successfully parsed"),
            ),
            (
                "NamespaceDeletionContentFailure",
                failures.as_deref().map(|message| ("ContentDeletionFailed", message)),
                ("ContentDeleted", "All content successfully deleted, may be waiting on finalization"),
            ),
            (
                "NamespaceContentRemaining",
                objects.as_deref().map(|message| ("SomeResourcesRemain", message)),
                ("ContentRemoved", "All content successfully removed"),
            ),
            (
                "NamespaceFinalizersRemaining",
                finalizers.as_deref().map(|message| ("SomeFinalizersRemain", message)),
                ("ContentHasNoFinalizers", "All content-preserving finalizers finished"),
            ),
        ];
        let mut updated = namespace["status"].clone();
        for (condition_type, trouble, all_clear) in findings {
            let (status, (reason, message)) = trouble.map_or(("False", all_clear), |trouble| ("True", trouble));
            updated.set_condition(
                value!({"type": condition_type, "status": status, "reason": reason, "message": message}),
                now,
            );
        }
        updated
    }
}

fn is_served(client: &Client, resource: &str) -> bool {
    client.cluster().registry.find_stored(resource, None).is_some()
}

fn count_down(counts: &mut BTreeMap<Str, usize>, name: &Str) {
    if let Some(count @ 2..) = counts.remove(name) {
        counts.insert(name.clone(), count - 1);
    }
}
