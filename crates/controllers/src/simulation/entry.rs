//! An object as the simulation remembers it.

use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crdplane_cluster::resources::{PODS, SERVICES};
use crdplane_object::selector::LabelSelector;
use crdplane_object::time::{self, Timestamp};
use crdplane_object::{Value, value};
use crdplane_store::{Key, Object};

pub const ACCOUNTS: &str = "serviceaccounts";
pub const BUDGETS: &str = "poddisruptionbudgets.policy";
pub const CONFIG_MAPS: &str = "configmaps";
pub const CRON_JOBS: &str = "cronjobs.batch";
pub const DAEMON_SETS: &str = "daemonsets.apps";
pub const DEPLOYMENTS: &str = "deployments.apps";
pub const ENDPOINTS: &str = "endpoints";
pub const JOBS: &str = "jobs.batch";
pub const NODES: &str = "nodes";
pub const QUOTAS: &str = "resourcequotas";
pub const REPLICATION_CONTROLLERS: &str = "replicationcontrollers";
pub const REPLICA_SETS: &str = "replicasets.apps";
pub const REVISIONS: &str = "controllerrevisions.apps";
pub const SECRETS: &str = "secrets";
pub const SLICES: &str = "endpointslices.discovery.k8s.io";
pub const STATEFUL_SETS: &str = "statefulsets.apps";

pub const ROOT_CA: &str = "kube-root-ca.crt";
pub const TOKEN_TYPE: &str = "kubernetes.io/service-account-token";
pub const ACCOUNT_NAME: &str = "kubernetes.io/service-account.name";
/// With the value `fail`, on a workload or a Pod.
pub const SIMULATE: &str = "crdplane.io/simulate";

/// Each kind of workload, where it is stored, and what it keeps.
pub const WORKLOADS: [(&str, &str, &str); 7] = [
    ("CronJob", CRON_JOBS, JOBS),
    ("DaemonSet", DAEMON_SETS, PODS),
    ("Deployment", DEPLOYMENTS, REPLICA_SETS),
    ("Job", JOBS, PODS),
    ("ReplicaSet", REPLICA_SETS, PODS),
    ("ReplicationController", REPLICATION_CONTROLLERS, PODS),
    ("StatefulSet", STATEFUL_SETS, PODS),
];

pub struct Entry {
    pub stored: Arc<Object>,
    object: Value,
    /// Of a workload, a Service or a budget. Without one, it selects nothing.
    pub selector: Option<LabelSelector>,
    /// When it was first seen; for a Pod, on its node.
    pub since: Instant,
    pub is_ready: bool,
    /// Whether it is a Pod that has succeeded or failed.
    pub has_ended: bool,
}

impl Deref for Entry {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.object
    }
}

impl Entry {
    pub fn new(stored: &Arc<Object>, before: Option<&Self>) -> Self {
        let mut object = stored.value();
        object.metadata_mut().remove("managedFields");
        let selector = object["spec"].get("selector").and_then(|selector| match &*stored.key().resource {
            SERVICES | REPLICATION_CONTROLLERS => LabelSelector::from_value(&value!({"matchLabels": selector})).ok(),
            _ => LabelSelector::from_value(selector).ok(),
        });
        let same = before.filter(|it| it.uid() == object.uid() && it.spec()["nodeName"] == object["spec"]["nodeName"]);
        Self {
            stored: stored.clone(),
            selector,
            since: same.map_or_else(Instant::now, |it| it.since),
            is_ready: holds(&object, "Ready"),
            has_ended: matches!(object["status"]["phase"].text(), "Succeeded" | "Failed"),
            object,
        }
    }

    pub fn key(&self) -> &Key {
        self.stored.key()
    }

    pub fn spec(&self) -> &Value {
        &self.object["spec"]
    }

    pub fn status(&self) -> &Value {
        &self.object["status"]
    }

    pub fn selects(&self, other: &Value) -> bool {
        self.selector.as_ref().is_some_and(|selector| selector.matches_labels(other.labels()))
    }

    /// The reference to the owner that controls it.
    pub fn controller(&self) -> Option<&Value> {
        self.metadata()["ownerReferences"].items().iter().find(|owner| owner["controller"].is_true())
    }

    /// Where that owner would be, if it is a workload.
    pub fn controller_key(&self) -> Option<Key> {
        let owner = self.controller().filter(|owner| matches!(owner.api_version(), "v1" | "apps/v1" | "batch/v1"))?;
        let (_, resource, _) = WORKLOADS.iter().find(|(kind, ..)| *kind == owner.kind())?;
        Some(Key::new(*resource, self.namespace(), owner["name"].text()))
    }

    pub fn is_active(&self) -> bool {
        !self.has_ended && !self.stored.meta().deleting
    }
}

pub fn holds(object: &Value, condition: &str) -> bool {
    object.condition(condition).is_some_and(|it| it["status"] == "True")
}

pub fn is_failing(object: &Value) -> bool {
    object.annotations()[SIMULATE] == "fail"
}

pub fn count(number: &Value) -> usize {
    number.as_i64().and_then(|number| number.try_into().ok()).unwrap_or(0)
}

/// A number, or a percentage of `total`.
pub fn share(amount: &Value, total: usize, rounds_up: bool) -> usize {
    let Some(percent) = amount.text().strip_suffix('%').and_then(|digits| digits.parse::<usize>().ok()) else {
        return count(amount);
    };
    let hundredths = percent.saturating_mul(total);
    if rounds_up { hundredths.div_ceil(100) } else { hundredths / 100 }
}

/// What is left of the `seconds` that began at `start`, if anything.
pub fn remaining(start: &Value, seconds: usize, now: Timestamp) -> Option<Duration> {
    let passed = Duration::try_from(now.duration_since(time::parse(start.text())?)).unwrap_or_default();
    Duration::from_secs(seconds as u64).checked_sub(passed).filter(|left| !left.is_zero())
}

pub fn all_containers(pod: &Value) -> impl Iterator<Item = &Value> {
    pod["spec"]["initContainers"].items().iter().chain(pod["spec"]["containers"].items())
}

/// The claims that a Pod mounts.
pub fn claims_of(pod: &Value) -> impl Iterator<Item = String> {
    pod["spec"]["volumes"].items().iter().filter_map(|volume| match volume.get("ephemeral") {
        Some(_) => Some(format!("{}-{}", pod.name(), volume["name"].text())),
        None => volume["persistentVolumeClaim"]["claimName"].as_str().map(str::to_owned),
    })
}
