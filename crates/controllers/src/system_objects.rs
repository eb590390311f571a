//! The objects that every cluster has: the API's own Service, the range of cluster IPs and two priority classes.

use std::sync::Arc;

use crdplane_cluster::kinds::service::{AddressRange, Claims};
use crdplane_cluster::resources::{SERVICE_RANGES, SERVICES};
use crdplane_cluster::{Cluster, store_failure};
use crdplane_object::{ApiError, Value, value};
use crdplane_store::{Change, ChangeKind, CommitError, Key};
use futures_util::future::try_join_all;

use crate::queue::Queue;
use crate::runner::{Controller, Next};

const PRIORITY_CLASSES: &str = "priorityclasses.scheduling.k8s.io";

type Make = fn(&SystemObjects) -> Value;

/// The resource, namespace and name of each.
const OBJECTS: [(&str, &str, &str, Make); 4] = [
    (SERVICES, "default", "kubernetes", service),
    (SERVICE_RANGES, "", "kubernetes", range),
    (PRIORITY_CLASSES, "", "system-cluster-critical", |_| {
        priority_class(2_000_000_000, "must run in the cluster, but can be moved to another node if necessary")
    }),
    (PRIORITY_CLASSES, "", "system-node-critical", |_| {
        priority_class(2_000_001_000, "must not be moved from their current node")
    }),
];

/// Brings back any that is deleted.
pub struct SystemObjects {
    cluster: Arc<Cluster>,
    addresses: AddressRange,
    port: u16,
}

impl SystemObjects {
    pub fn new(cluster: &Arc<Cluster>, addresses: AddressRange, port: u16) -> Self {
        Self { cluster: cluster.clone(), addresses, port }
    }

    pub async fn create_all(&self) -> Result<(), ApiError> {
        try_join_all((0..OBJECTS.len()).map(|index| self.reconcile(index))).await.map(drop)
    }
}

impl Controller for SystemObjects {
    /// A place in [`OBJECTS`].
    type Key = usize;
    const NAME: &'static str = "system objects";

    fn observe(&self, change: &Change, queue: &Queue<usize>) {
        let key = change.object.key();
        let is_it = |&(resource, namespace, name, _): &(&str, &str, &str, _)| {
            key.name == name && key.resource == resource && key.namespace == namespace
        };
        if change.kind == ChangeKind::Deleted {
            OBJECTS.iter().position(is_it).into_iter().for_each(|index| queue.add(index));
        }
    }

    async fn load(&self, queue: &Queue<usize>) -> Result<(), ApiError> {
        (0..OBJECTS.len()).for_each(|index| queue.add(index));
        Ok(())
    }

    /// Stores the object as it stands, so that start-up builds none of these kinds.
    async fn reconcile(&self, index: usize) -> Result<Next, ApiError> {
        let (cluster, (resource, namespace, name, make)) = (&self.cluster, OBJECTS[index]);
        let key = Key::new(resource, namespace, name);
        if cluster.store.get(&key).await.map_err(store_failure)?.is_some() {
            return Ok(Next::OnChange);
        }
        let mut write = cluster.creation(key, make(self));
        let commit = async {
            if resource != SERVICES {
                return cluster.commit(write).await;
            }
            let claims = Claims::take(cluster, &mut write, None).await?;
            claims.settle(cluster, cluster.commit(write).await).await
        };
        match commit.await {
            Err(CommitError::Store(error)) => Err(store_failure(error)),
            // Otherwise another replica is making it.
            _ => Ok(Next::OnChange),
        }
    }
}

fn service(system: &SystemObjects) -> Value {
    let address = system.addresses.primary.address(1).to_string();
    value!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"labels": {"component": "apiserver", "provider": "kubernetes"}},
        "spec": {
            "type": "ClusterIP",
            "clusterIP": address.as_str(),
            "clusterIPs": [address.as_str()],
            "ipFamilies": [system.addresses.primary.family()],
            "ipFamilyPolicy": "SingleStack",
            "internalTrafficPolicy": "Cluster",
            "sessionAffinity": "None",
            "ports": [{"name": "https", "protocol": "TCP", "port": 443, "targetPort": i64::from(system.port)}],
        },
        "status": {"loadBalancer": {}},
    })
}

fn range(system: &SystemObjects) -> Value {
    let message = "Kubernetes default Service CIDR is ready";
    value!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "ServiceCIDR",
        "spec": {"cidrs": system.addresses.blocks().map(|block| block.to_string()).collect::<Value>()},
        "status": {"conditions": [{"type": "Ready", "status": "True", "reason": "", "message": message, "lastTransitionTime": system.cluster.clock.stamp()}]},
    })
}

fn priority_class(priority: i64, duty: &str) -> Value {
    value!({
        "apiVersion": "scheduling.k8s.io/v1",
        "kind": "PriorityClass",
        "metadata": {"generation": 1},
        "value": priority,
        "description": format!("Used for system critical pods that {duty}."),
        "preemptionPolicy": "PreemptLowerPriority",
    })
}
