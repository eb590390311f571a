//! What all workloads do: adopt, make and delete the objects that they keep.

use std::sync::Arc;
use std::time::Duration;

use crdplane_cluster::resources::PODS;
use crdplane_object::{ApiError, Value, value};
use crdplane_resource::deletion::Propagation;

use super::entry::{CRON_JOBS, Entry, SIMULATE, STATEFUL_SETS, count, is_failing, remaining};
use super::index::Tag;
use super::subject::Subject;
use super::world::is_too_late;

/// A workload gets no more Pods than this, whatever it asks for.
pub const MOST_PODS: usize = 1000;

pub type Children = Vec<Arc<Entry>>;

/// Frees an object whose labels its controller no longer selects.
pub async fn review(child: &Subject<'_>) -> Result<(), ApiError> {
    let Some(owner) = child.world.index.controller_of(child) else { return Ok(()) };
    if owner.selector.is_none() || owner.selects(child) || owner.is_deleting() || child.is_deleting() {
        return Ok(());
    }
    let others: Value =
        child.metadata()["ownerReferences"].items().iter().filter(|it| it["uid"] != owner.uid()).collect();
    child.patch(child, value!({"metadata": {"ownerReferences": others}})).await
}

/// The number of a StatefulSet's member.
pub fn ordinal(set: &Value, pod: &Value) -> Option<usize> {
    pod.name().strip_prefix(set.name())?.strip_prefix('-')?.parse().ok()
}

pub fn controller_reference(owner: &Value) -> Value {
    value!({
        "apiVersion": owner.api_version(),
        "kind": owner.kind(),
        "name": owner.name(),
        "uid": owner.uid(),
        "controller": true,
        "blockOwnerDeletion": true,
    })
}

impl Subject<'_> {
    pub fn is_failing(&self) -> bool {
        is_failing(self) || is_failing(&self.spec()["template"])
    }

    /// The controller that would do this in a cluster.
    pub fn component(&self) -> String {
        format!("{}-controller", self.kind().trim_end_matches("Controller").to_lowercase())
    }

    pub fn children(&self, resource: &str) -> Children {
        self.world.index.find(&Tag::Controlled(resource.into(), self.uid().into()))
    }

    /// Takes the objects that it selects and nothing controls, and returns all its children.
    pub async fn adopt(&self, resource: &str) -> Result<Children, ApiError> {
        let needs_number = self.key().resource == STATEFUL_SETS && resource == PODS;
        for orphan in self.world.index.find(&Tag::Orphan(resource.into(), self.namespace().into())) {
            // Its orphans appear only after its deletion has begun, which this entry may not show yet.
            let is_wanted = self.selects(&orphan)
                && !orphan.is_deleting()
                && (!needs_number || ordinal(self, &orphan).is_some())
                && self.world.index.get(self.key()).is_some_and(|now| now.uid() == self.uid() && !now.is_deleting());
            if is_wanted {
                let others = orphan.metadata()["ownerReferences"].items().iter().filter(|it| it["uid"] != self.uid());
                let owners: Value = others.cloned().chain([controller_reference(self)]).collect();
                self.patch(&orphan, value!({"metadata": {"ownerReferences": owners}})).await?;
            }
        }
        Ok(self.children(resource))
    }

    /// Makes a new object its own, to fail if it does.
    pub fn own(&self, child: &mut Value) {
        child.metadata_mut().set("ownerReferences", vec![controller_reference(self)]);
        if self.is_failing() {
            child.metadata_mut().entry("annotations").set(SIMULATE, "fail");
        }
    }

    pub fn new_pod(&self, template: &Value) -> Value {
        let mut pod = value!({"apiVersion": "v1", "kind": "Pod", "spec": &template["spec"]});
        for key in ["labels", "annotations", "finalizers"] {
            pod.metadata_mut().set_or_remove(key, template.metadata().get(key));
        }
        pod.metadata_mut().set("generateName", format!("{}-", self.name()));
        self.own(&mut pod);
        pod
    }

    /// Creates a child, and tells in an Event how that went.
    pub async fn create_child(&self, child: Value) -> Result<(), ApiError> {
        let (kind, component) = (child.kind().to_owned(), self.component());
        let outcome = Box::pin(self.world.client.create_named(self.namespace(), child)).await;
        let (events, set) = (self.events(&component), self.name());
        match (&outcome, &*self.key().resource) {
            (Ok(None), _) => {}
            (Ok(Some(name)), STATEFUL_SETS) => {
                events
                    .inform("SuccessfulCreate", format!("create {kind} {name} in StatefulSet {set} successful"))
                    .await;
            }
            (Ok(Some(name)), CRON_JOBS) => events.inform("SuccessfulCreate", format!("Created job {name}")).await,
            (Ok(Some(name)), _) => events.inform("SuccessfulCreate", format!("Created pod: {name}")).await,
            (Err(error), _) if is_too_late(error) => return Ok(()),
            (Err(error), _) => events.warn("FailedCreate", format!("Error creating: {}", error.message)).await,
        }
        outcome.map(drop)
    }

    pub async fn delete(&self, children: &[Arc<Entry>]) -> Result<(), ApiError> {
        let objects: Vec<_> = children.iter().filter(|it| !it.is_deleting()).map(|it| it.stored.clone()).collect();
        Box::pin(self.world.client.delete_all(objects.into_iter(), Some(Propagation::Background))).await
    }

    /// How long a ready Pod still has to stay so, before it counts as available.
    fn probation(&self, pod: &Entry) -> Option<Duration> {
        let seconds = Some(count(&self.spec()["minReadySeconds"])).filter(|seconds| *seconds > 0 && pod.is_ready)?;
        remaining(&pod.condition("Ready")?["lastTransitionTime"], seconds, self.now())
    }

    pub fn is_available(&self, pod: &Entry) -> bool {
        pod.is_ready && pod.is_active() && self.probation(pod).is_none()
    }

    pub fn readiness(&self, pods: &[Arc<Entry>]) -> Readiness {
        Readiness {
            // First, so that no Pod becomes available unnoticed between the two.
            next_available: pods.iter().filter_map(|pod| self.probation(pod)).min(),
            ready: pods.iter().filter(|pod| pod.is_ready && pod.is_active()).count(),
            available: pods.iter().filter(|pod| self.is_available(pod)).count(),
        }
    }
}

pub struct Readiness {
    pub ready: usize,
    pub available: usize,
    pub next_available: Option<Duration>,
}
