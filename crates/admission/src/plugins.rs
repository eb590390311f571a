//! kube-apiserver's own admission plugins, in its order. Nearly all concern built-in kinds only.

mod certificates;
mod classes;
mod limits;
mod owners;
mod pod_security;
mod pods;
pub mod quota;
mod service_account;

use std::fmt::Display;

use crdplane_cluster::Call;
use crdplane_cluster::resources::protection_finalizer;
use crdplane_object::quantity::Quantity;
use crdplane_object::{ApiError, Value, value};
use crdplane_store::Key;

use crate::choice::{AdmissionPlugins, Plugin};

/// A create or an update, as a plugin sees it.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    call: &'a Call<'a>,
    /// None on a create.
    old: Option<&'a Value>,
}

impl Attempt<'_> {
    fn forbidden(&self, object: &Value, why: impl Display) -> ApiError {
        let names = [self.call.name, object.name(), object.metadata()["generateName"].text()];
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or("Unknown");
        ApiError::forbidden(self.call.resource().qualified(), name, why)
    }

    /// A cluster-scoped object.
    fn find(&self, resource: &str, name: &str) -> Option<Value> {
        self.call.cluster.store.cached(&Key::new(resource, "", name)).map(|object| object.value())
    }

    /// The objects of the request's namespace.
    fn neighbours(&self, resource: &str) -> impl Iterator<Item = Value> {
        self.call.cluster.store.cached_list(resource, Some(self.call.namespace)).map(|object| object.value())
    }

    fn all(&self, resource: &str) -> impl Iterator<Item = Value> {
        self.call.cluster.store.cached_list(resource, None).map(|object| object.value())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum On {
    Create,
    Update,
    Both,
}

/// A plugin's work on one kind, or on one subresource of it.
type Step<F> = (Plugin, &'static str, &'static str, On, F);
type Mutation = fn(Attempt<'_>, &mut Value) -> Result<(), ApiError>;
type Check = fn(Attempt<'_>, &Value) -> Result<(), ApiError>;

const CLAIM: &str = "PersistentVolumeClaim";
const REQUEST: &str = "CertificateSigningRequest";

const MUTATIONS: &[Step<Mutation>] = &[
    (Plugin::LimitRanger, "Pod", "", On::Create, limits::fill_defaults),
    (Plugin::ServiceAccount, "Pod", "", On::Create, service_account::attach),
    (Plugin::TaintNodesByCondition, "Node", "", On::Create, taint_as_not_ready),
    (Plugin::AlwaysPullImages, "Pod", "", On::Both, pods::always_pull),
    (Plugin::Priority, "Pod", "", On::Both, classes::resolve_priority),
    (Plugin::DefaultTolerationSeconds, "Pod", "", On::Both, pods::tolerate_lost_nodes),
    (Plugin::DefaultStorageClass, CLAIM, "", On::Create, classes::default_storage),
    (Plugin::StorageObjectInUseProtection, CLAIM, "", On::Create, protect),
    (Plugin::StorageObjectInUseProtection, "PersistentVolume", "", On::Create, protect),
    (Plugin::StorageObjectInUseProtection, "VolumeAttributesClass", "", On::Create, protect),
    (Plugin::RuntimeClass, "Pod", "", On::Create, pods::apply_runtime_class),
    (Plugin::DefaultIngressClass, "Ingress", "", On::Create, classes::default_ingress),
    (Plugin::PodTopologyLabels, "Pod", "", On::Create, pods::copy_topology),
    (Plugin::PodTopologyLabels, "Pod", "binding", On::Create, pods::copy_topology),
];

const CHECKS: &[Step<Check>] = &[
    (Plugin::LimitRanger, "Pod", "", On::Create, limits::check_pod),
    (Plugin::LimitRanger, "Pod", "resize", On::Update, limits::check_pod),
    (Plugin::LimitRanger, CLAIM, "", On::Both, limits::check_claim),
    (Plugin::PodSecurity, "Namespace", "", On::Both, pod_security::check_namespace),
    (Plugin::PodSecurity, "Pod", "", On::Both, pod_security::check_pod),
    (Plugin::PodSecurity, "Pod", "ephemeralcontainers", On::Update, pod_security::check_pod),
    (Plugin::PodSecurity, "PodTemplate", "", On::Both, pod_security::warn_of_workload),
    (Plugin::PodSecurity, "ReplicationController", "", On::Both, pod_security::warn_of_workload),
    (Plugin::PodSecurity, "ReplicaSet", "", On::Both, pod_security::warn_of_workload),
    (Plugin::PodSecurity, "Deployment", "", On::Both, pod_security::warn_of_workload),
    (Plugin::PodSecurity, "StatefulSet", "", On::Both, pod_security::warn_of_workload),
    (Plugin::PodSecurity, "DaemonSet", "", On::Both, pod_security::warn_of_workload),
    (Plugin::PodSecurity, "Job", "", On::Both, pod_security::warn_of_workload),
    (Plugin::PodSecurity, "CronJob", "", On::Both, pod_security::warn_of_workload),
    (Plugin::Priority, "PriorityClass", "", On::Both, classes::check_single_default),
    (Plugin::PersistentVolumeClaimResize, CLAIM, "", On::Update, classes::check_expansion),
    (Plugin::RuntimeClass, "Pod", "", On::Create, pods::check_overhead),
    (Plugin::PodResizeValidator, "Pod", "resize", On::Update, pods::check_resize),
    (Plugin::CertificateApproval, REQUEST, "approval", On::Update, certificates::check_approver),
    (Plugin::CertificateSigning, REQUEST, "status", On::Update, certificates::check_signer),
    (Plugin::CertificateSigning, "PodCertificateRequest", "status", On::Update, certificates::check_pod_signer),
    (Plugin::ClusterTrustBundleAttest, "ClusterTrustBundle", "", On::Both, certificates::check_attester),
    (Plugin::CertificateSubjectRestriction, REQUEST, "", On::Create, certificates::check_subject),
    (Plugin::DenyServiceExternalIPs, "Service", "", On::Both, deny_external_addresses),
];

fn due<'a, F: Copy>(
    steps: &'static [Step<F>],
    enabled: AdmissionPlugins,
    attempt: Attempt<'a>,
) -> impl Iterator<Item = F> + 'a {
    let (call, now) = (attempt.call, if attempt.old.is_some() { On::Update } else { On::Create });
    let steps = if call.resource().custom { &[] } else { steps };
    steps.iter().filter_map(move |&(plugin, kind, subresource, on, work)| {
        let fits = call.resource().kind == kind && call.subresource == subresource && (on == On::Both || on == now);
        (fits && enabled.has(plugin)).then_some(work)
    })
}

/// Returns whether the object may have changed. No mutation leaves an empty field behind, so it stays decoded, and
/// keeps the empty lists that validation must see.
pub fn mutate(
    call: &Call<'_>,
    enabled: AdmissionPlugins,
    object: &mut Value,
    old: Option<&Value>,
) -> Result<bool, ApiError> {
    let (attempt, mut has_run) = (Attempt { call, old }, false);
    for mutation in due(MUTATIONS, enabled, attempt) {
        mutation(attempt, object)?;
        has_run = true;
    }
    let is_pod = !call.resource().custom && call.resource().kind == "Pod";
    // Only that plugin refuses an empty overhead, which must not be stored.
    if is_pod && !enabled.has(Plugin::RuntimeClass) && object["spec"]["overhead"] == value!({}) {
        object.entry("spec").remove("overhead");
    }
    Ok(has_run)
}

pub fn validate(
    call: &Call<'_>,
    enabled: AdmissionPlugins,
    object: &Value,
    old: Option<&Value>,
) -> Result<(), ApiError> {
    let attempt = Attempt { call, old };
    due(CHECKS, enabled, attempt).try_for_each(|check| check(attempt, object))?;
    if enabled.has(Plugin::OwnerReferencesPermissionEnforcement) {
        owners::check(attempt, object)?;
    }
    Ok(())
}

fn quantity(value: &Value) -> Quantity {
    Quantity::parse(value.text()).unwrap_or_else(|_| 0.into())
}

fn taint_as_not_ready(_: Attempt<'_>, node: &mut Value) -> Result<(), ApiError> {
    let taint = value!({"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"});
    let taints = node.entry("spec").entry("taints").make_list();
    if !taints.iter().any(|known| known["key"] == taint["key"] && known["effect"] == taint["effect"]) {
        taints.push(taint);
    }
    Ok(())
}

fn protect(attempt: Attempt<'_>, object: &mut Value) -> Result<(), ApiError> {
    let protection = protection_finalizer(&attempt.call.resource().storage_name);
    if let Some(finalizer) = protection.filter(|wanted| object.finalizers().all(|name| name != *wanted)) {
        object.metadata_mut().entry("finalizers").make_list().push(finalizer.into());
    }
    Ok(())
}

fn deny_external_addresses(attempt: Attempt<'_>, service: &Value) -> Result<(), ApiError> {
    let held = attempt.old.map_or(&[][..], |old| old["spec"]["externalIPs"].items());
    if service["spec"]["externalIPs"].items().iter().all(|address| held.contains(address)) {
        return Ok(());
    }
    Err(attempt.forbidden(service, "Use of external IPs is denied by admission control"))
}
