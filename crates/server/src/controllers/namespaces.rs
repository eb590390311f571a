//! Empties a deleted namespace, says what remains, and lets it go once nothing does.

use std::collections::BTreeMap;
use std::sync::Arc;

use crdplane_object::{ApiError, Str, Value, time, value};
use crdplane_resource::deletion::Propagation;
use crdplane_store::{ChangeKind, Key, Object};
use foldhash::HashSet;
use parking_lot::Mutex;

use super::queue::Queue;
use super::stored;
use crate::objects::pods::PODS;
use crate::objects::store_failure;
use crate::plane::Plane;
use crate::registry::NAMESPACES;

/// The entry of `spec.finalizers` that stands for this controller.
const FINALIZER: &str = "kubernetes";

pub fn start(plane: &Arc<Plane>) {
    let queue = Queue::<Str>::new();
    let terminating = Arc::new(Mutex::new(HashSet::default()));
    let (observed, names) = (queue.clone(), terminating.clone());
    plane.store.observe(move |change| {
        let (key, is_gone) = (change.object.key(), change.kind == ChangeKind::Deleted);
        if key.resource == NAMESPACES && is_gone {
            names.lock().remove(&key.name);
            observed.forget(&key.name);
        } else if key.resource == NAMESPACES && change.object.meta().deleting {
            names.lock().insert(key.name.clone());
            observed.add(key.name.clone());
        } else if (is_gone || change.object.meta().deleting) && names.lock().contains(&key.namespace) {
            observed.add(key.namespace.clone());
        }
    });
    let plane = plane.clone();
    plane.clone().spawn(async move {
        for namespace in plane.store.cached_list(NAMESPACES, None).filter(|namespace| namespace.meta().deleting) {
            terminating.lock().insert(namespace.key().name.clone());
            queue.add(namespace.key().name.clone());
        }
        queue.run(&plane, "namespace deletion", |name| empty(&plane, name)).await;
    });
}

/// What a pass over a namespace left in it.
#[derive(Default)]
struct Remains {
    objects: BTreeMap<Str, usize>,
    finalizers: BTreeMap<Str, usize>,
    failures: Vec<ApiError>,
    /// Some are another server's, so no change here tells when they go.
    is_unwatched: bool,
}

async fn empty(plane: &Arc<Plane>, name: Str) -> Result<(), ApiError> {
    let key = Key::new(NAMESPACES, "", &*name);
    let found = plane.store.get(&key).await.map_err(store_failure)?;
    let Some(stored) = found.filter(|namespace| namespace.meta().deleting) else { return Ok(()) };
    let namespace = stored.value();
    if !namespace["spec"]["finalizers"].strings().any(|finalizer| finalizer == FINALIZER) {
        return Ok(());
    }

    // Pods go first, so that none outlives the policies that confine it.
    let mut remains = Remains::default();
    remains.delete(plane, PODS.into(), &name).await?;
    if remains.objects.is_empty() {
        for resource in plane.store.resources() {
            remains.delete(plane, resource, &name).await?;
        }
        remains.delete_aggregated(plane, &name).await;
    }

    let conditions = remains.conditions(&namespace);
    if conditions != namespace["status"]["conditions"] {
        // This change brings the namespace back here.
        return stored::patch(
            plane,
            &stored::NAMESPACE_CONTROLLER,
            &stored,
            "status",
            value!({"status": {"conditions": conditions}}),
        )
        .await;
    }
    if let Some(failure) = remains.failures.pop() {
        return Err(failure);
    }
    if remains.is_unwatched {
        // As an error, this brings the namespace back after a pause.
        return Err(ApiError::unavailable("an aggregated API still has objects in the namespace"));
    }
    if remains.objects.is_empty() { finalize(plane, &stored, &namespace).await } else { Ok(()) }
}

async fn finalize(plane: &Arc<Plane>, stored: &Object, namespace: &Value) -> Result<(), ApiError> {
    let others: Value = namespace["spec"]["finalizers"].strings().filter(|&finalizer| finalizer != FINALIZER).collect();
    stored::patch(plane, &stored::NAMESPACE_CONTROLLER, stored, "finalize", value!({"spec": {"finalizers": others}}))
        .await
}

impl Remains {
    async fn delete(&mut self, plane: &Arc<Plane>, resource: Str, namespace: &str) -> Result<(), ApiError> {
        // Objects whose CRD was forced away cannot be seen or deleted, and Kubernetes does not wait for them either.
        if plane.registry.find_stored(&resource, None).is_none() {
            return Ok(());
        }
        let objects = plane.store.list(&resource, Some(namespace), None, None).await.map_err(store_failure)?;
        let outcome =
            stored::delete_all(plane, &stored::NAMESPACE_CONTROLLER, objects, Some(Propagation::Background)).await;
        if let Err(error) = outcome {
            if error.is_conflict() {
                return Err(error);
            }
            self.failures.push(error);
        }
        for object in plane.store.cached_list(&resource, Some(namespace)) {
            *self.objects.entry(resource.clone()).or_default() += 1;
            for finalizer in object.meta().finalizers {
                *self.finalizers.entry(finalizer.clone()).or_default() += 1;
            }
        }
        Ok(())
    }

    async fn delete_aggregated(&mut self, plane: &Plane, namespace: &str) {
        let outcome = Box::pin(crate::aggregation::content::delete_all(plane, namespace)).await;
        for (resource, object) in outcome.map_err(|error| self.failures.push(error)).unwrap_or_default() {
            self.is_unwatched = true;
            *self.objects.entry(resource).or_default() += 1;
            object.finalizers().for_each(|finalizer| *self.finalizers.entry(finalizer.into()).or_default() += 1);
        }
    }

    /// The namespace's conditions with this controller's brought up to date.
    fn conditions(&self, namespace: &Value) -> Value {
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
        let mut conditions = namespace["status"]["conditions"].items().to_vec();
        for (condition_type, trouble, all_clear) in findings {
            let (status, (reason, message)) = trouble.map_or(("False", all_clear), |trouble| ("True", trouble));
            let before = namespace.condition(condition_type).filter(|before| before["status"] == status);
            let since = before.map_or_else(|| time::now().into(), |before| before["lastTransitionTime"].clone());
            let condition = value!({"type": condition_type, "status": status, "reason": reason, "message": message, "lastTransitionTime": since});
            match conditions.iter_mut().find(|known| known["type"] == condition_type) {
                Some(known) => *known = condition,
                None => conditions.push(condition),
            }
        }
        conditions.into()
    }
}
