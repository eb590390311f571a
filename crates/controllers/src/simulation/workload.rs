//! What all simulated workloads do: own objects, keep a number of Pods, and report.

use std::sync::Arc;

use crdplane_cluster::resources::PODS;
use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, Value, json, value};
use crdplane_resource::deletion::Propagation;
use crdplane_store::Object;
use ring::digest::{SHA256, digest};

use super::{ANNOTATION, NOTICE, is_failing};
use crate::client::Client;

/// A workload gets no more Pods than this, whatever it asks for.
pub const MOST_PODS: usize = 1000;

pub struct Workload<'a> {
    pub client: &'a Client,
    pub stored: &'a Object,
    pub object: Value,
}

pub struct Child {
    pub stored: Arc<Object>,
    pub object: Value,
}

impl Child {
    pub fn is_ready(&self) -> bool {
        self.object.condition("Ready").is_some_and(|ready| ready["status"] == "True")
    }
}

pub fn count(number: &Value) -> usize {
    number.as_i64().and_then(|number| number.try_into().ok()).unwrap_or(0)
}

fn is_too_late(error: &ApiError) -> bool {
    error.details.iter().flat_map(|details| &details.causes).any(|cause| cause.reason == "NamespaceTerminating")
}

pub fn fingerprint(value: &Value) -> [u8; 5] {
    let hash = digest(&SHA256, &json::to_vec(value));
    std::array::from_fn(|index| hash.as_ref()[index])
}

pub fn note_condition(status: &mut Value, condition_type: &str, holds: bool, reason: &str, now: Timestamp) {
    let word = if holds { "True" } else { "False" };
    status.set_condition(value!({"type": condition_type, "status": word, "reason": reason, "message": NOTICE}), now);
}

impl Workload<'_> {
    pub fn spec(&self) -> &Value {
        &self.object["spec"]
    }

    pub fn now(&self) -> Timestamp {
        self.client.cluster().clock.now()
    }

    pub fn is_failing(&self) -> bool {
        is_failing(&self.object) || is_failing(&self.spec()["template"])
    }

    /// Tells one version of the template from another.
    pub fn template_hash(&self) -> String {
        fingerprint(&self.spec()["template"]).map(|byte| format!("{byte:02x}")).concat()
    }

    /// What it owns of a resource and is not already going.
    pub fn children(&self, resource: &str) -> Vec<Child> {
        let is_own = |it: &Arc<Object>| {
            !it.meta().deleting && it.meta().owners.iter().any(|owner| owner.uid == self.object.uid())
        };
        let owned = self.client.store().cached_list(resource, Some(self.object.namespace())).filter(is_own);
        owned.map(|stored| Child { object: stored.value(), stored }).collect()
    }

    /// Makes `child` its own, to fail if it does.
    pub fn adopt(&self, child: &mut Value) {
        let owner = &self.object;
        let reference = value!({
            "apiVersion": owner.api_version(),
            "kind": owner.kind(),
            "name": owner.name(),
            "uid": owner.uid(),
            "controller": true,
            "blockOwnerDeletion": true,
        });
        child.metadata_mut().set("ownerReferences", vec![reference]);
        if self.is_failing() {
            child.metadata_mut().entry("annotations").set(ANNOTATION, "fail");
        }
    }

    pub fn new_pod(&self) -> Value {
        let template = &self.spec()["template"];
        let mut pod = value!({"apiVersion": "v1", "kind": "Pod", "spec": &template["spec"]});
        for key in ["labels", "annotations", "finalizers"] {
            pod.metadata_mut().set_or_remove(key, template.metadata().get(key));
        }
        pod.metadata_mut().set("generateName", format!("{}-", self.object.name()));
        self.adopt(&mut pod);
        pod
    }

    /// Creates an object beside it, unless one has that name or the namespace is going.
    pub async fn create(&self, object: Value) -> Result<(), ApiError> {
        let outcome = self.client.create(self.object.namespace(), object).await;
        outcome.or_else(|error| if is_too_late(&error) { Ok(()) } else { Err(error) })
    }

    pub async fn delete(&self, children: impl Iterator<Item = Child>) -> Result<(), ApiError> {
        let objects: Vec<_> = children.map(|child| child.stored).collect();
        self.client.delete_all(objects.into_iter(), Some(Propagation::Background)).await
    }

    /// Brings its interchangeable Pods to `wanted`, in place of those that are outdated or have ended.
    pub async fn keep_pods(
        &self,
        wanted: usize,
        pod: &Value,
        is_current: impl Fn(&Value) -> bool,
    ) -> Result<(), ApiError> {
        let is_alive = |it: &Value| !matches!(it["status"]["phase"].text(), "Succeeded" | "Failed");
        let is_good = |child: &Child| {
            is_alive(&child.object) && is_current(&child.object) && is_failing(&child.object) == self.is_failing()
        };
        let (mut good, mut surplus): (Vec<_>, Vec<_>) = self.children(PODS).into_iter().partition(is_good);
        surplus.extend(good.split_off(wanted.min(good.len())));
        self.delete(surplus.into_iter()).await?;
        for _ in good.len()..wanted.min(MOST_PODS) {
            self.create(pod.clone()).await?;
        }
        Ok(())
    }

    /// Merges a patch into its status subresource.
    pub async fn report(&self, patch: Value) -> Result<(), ApiError> {
        self.client.patch(self.stored, "status", patch).await
    }
}
