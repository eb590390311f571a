//! Stands in for cert-manager, which most operators with a webhook need for its certificate.
//!
//! It works only while the CRDs are those of [`definitions`], so it never competes with a real one.

mod injection;
mod issuing;

use std::sync::Arc;

use crdplane_cluster::resources::DEFINITIONS;
use crdplane_cluster::{Pipeline, store_failure};
use crdplane_object::{ApiError, Value, split_api_version, value};
use crdplane_store::{Change, Key, Object};

use crate::client::Client;
use crate::queue::Queue;
use crate::runner::{Controller, Next};

const GROUP: &str = "cert-manager.io";
const CERTIFICATES: &str = "certificates.cert-manager.io";
const ISSUERS: &str = "issuers.cert-manager.io";
const CLUSTER_ISSUERS: &str = "clusterissuers.cert-manager.io";
const SECRETS: &str = "secrets";
/// A label on the CRDs.
const MARK: &str = "crdplane.io/simulated";

/// Whether the manifests have cert-manager's objects, and not cert-manager.
pub fn is_missed_by<'a>(mut manifests: impl Iterator<Item = &'a Value> + Clone) -> bool {
    let is_installed = manifests.clone().any(|it| it.kind() == "CustomResourceDefinition" && it.name() == CERTIFICATES);
    !is_installed && manifests.any(|it| split_api_version(it.api_version()).0 == GROUP)
}

/// CRDs that take any content.
pub fn definitions() -> [Value; 3] {
    let kinds = [("Certificate", "Namespaced"), ("Issuer", "Namespaced"), ("ClusterIssuer", "Cluster")];
    kinds.map(|(kind, scope)| {
        let plural = format!("{}s", kind.to_lowercase());
        let ready = ".status.conditions[?(@.type==\"Ready\")]";
        let version = value!({
            "name": "v1",
            "served": true,
            "storage": true,
            "subresources": {"status": {}},
            "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
            "additionalPrinterColumns": [
                {"name": "Ready", "type": "string", "jsonPath": format!("{ready}.status")},
                {"name": "Status", "type": "string", "jsonPath": format!("{ready}.message")},
            ],
        });
        value!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{GROUP}"), "labels": {MARK: "true"}},
            "spec": {"group": GROUP, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": [version]},
        })
    })
}

pub(crate) struct CertManager(Client);

impl CertManager {
    pub fn new(pipeline: &Arc<Pipeline>) -> Self {
        Self(Client::system(pipeline))
    }
}

impl Controller for CertManager {
    /// There are few certificates, so all are one piece of work.
    type Key = &'static str;
    const NAME: &'static str = "cert-manager";

    fn observe(&self, change: &Change, queue: &Queue<Self::Key>) {
        let resource = &*change.object.key().resource;
        if [CERTIFICATES, ISSUERS, CLUSTER_ISSUERS, SECRETS].contains(&resource)
            || injection::TARGETS.contains(&resource)
        {
            queue.add(GROUP);
        }
    }

    async fn load(&self, queue: &Queue<Self::Key>) -> Result<(), ApiError> {
        queue.add(GROUP);
        Ok(())
    }

    async fn reconcile(&self, _: Self::Key) -> Result<Next, ApiError> {
        let client = &self.0;
        let definition = client.get(&Key::new(DEFINITIONS, "", CERTIFICATES)).await?;
        // The label would outlast a real CRD that is applied over it.
        let is_own = |it: &Object| {
            it.meta().labels.get(MARK).is_some()
                && it.value()["spec"]["versions"] == definitions()[0]["spec"]["versions"]
        };
        if !definition.is_some_and(|it| is_own(&it)) {
            return Ok(Next::OnChange);
        }
        // One that fails holds up no other.
        let mut outcome = Ok(Next::OnChange);
        for resource in [ISSUERS, CLUSTER_ISSUERS, CERTIFICATES].into_iter().chain(injection::TARGETS) {
            let objects: Vec<Arc<Object>> =
                client.store().list(resource, None, None, None).await.map_err(store_failure)?.collect();
            for object in objects.iter().filter(|it| !it.meta().deleting) {
                let work = match resource {
                    ISSUERS | CLUSTER_ISSUERS => Box::pin(issuing::assess_issuer(client, object)).await,
                    CERTIFICATES => Box::pin(issuing::issue(client, object)).await,
                    _ => Box::pin(injection::inject(client, object)).await,
                };
                outcome = work.and(outcome);
            }
        }
        outcome
    }
}
