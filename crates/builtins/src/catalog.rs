//! Every built-in resource, in the order of discovery.

mod entry;

use std::sync::Arc;

use crdplane_object::release::Change;
use crdplane_object::{Gate, PerRelease, Release};
use crdplane_resource::Verb::{Create, Delete, Get, List, Patch, Update, Watch};
use crdplane_resource::definition::DefinitionKind;
use crdplane_resource::{Resource, Subresource, Verb, Verbs};

pub use self::entry::Entry;
use self::entry::{cluster, namespaced};
use crate::kinds::*;

/// Groups, and the versions of each, come in order of preference.
pub fn resources(release: Release) -> &'static [Arc<Resource>] {
    static RESOURCES: PerRelease<Vec<Arc<Resource>>> = PerRelease::new();
    RESOURCES.get(release, || {
        let own = CATALOG.iter().filter(|entry| entry.is_in(release)).map(|entry| entry.resource(release));
        own.chain([DefinitionKind(release).resource()]).map(Arc::new).collect()
    })
}

pub fn find(release: Release, api_version: &str, kind: &str) -> Option<&'static Arc<Resource>> {
    resources(release).iter().find(|resource| resource.kind == kind && resource.api_version == api_version)
}

/// A question about who somebody is or what they may do.
pub fn is_review(resource: &Resource) -> bool {
    !resource.custom && [AUTHENTICATION, AUTHORIZATION].contains(&resource.api_version.as_str())
}

const fn subresource(name: &'static str, api_version: &'static str, kind: &'static str, verbs: Verbs) -> Subresource {
    Subresource { name, kind, api_version, verbs }
}

/// Those that reach into a container are not served.
const POD_PARTS: &[Subresource] = &[
    subresource("binding", "", "Binding", &[Create]),
    subresource("ephemeralcontainers", "", "Pod", Verb::SUBRESOURCE),
    subresource("eviction", "policy/v1", "Eviction", &[Create]),
    subresource("resize", "", "Pod", Verb::SUBRESOURCE),
];
const FINALIZE: &[Subresource] = &[subresource("finalize", "", "Namespace", &[Update])];
const TOKEN: &[Subresource] = &[subresource("token", AUTHENTICATION, "TokenRequest", &[Create])];
const APPROVAL: &[Subresource] = &[subresource("approval", "", "CertificateSigningRequest", Verb::SUBRESOURCE)];

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
const ADMISSION_BETA: &str = "admissionregistration.k8s.io/v1beta1";
const CERTIFICATES: &str = "certificates.k8s.io/v1";
const MIGRATION: &str = "storagemigration.k8s.io/v1";
const AUTHENTICATION: &str = "authentication.k8s.io/v1";
const AUTHORIZATION: &str = "authorization.k8s.io/v1";
const FLOW_CONTROL: &str = "flowcontrol.apiserver.k8s.io/v1";
const NETWORKING: &str = "networking.k8s.io/v1";
const RBAC: &str = "rbac.authorization.k8s.io/v1";
const RESOURCE: &str = "resource.k8s.io/v1";
const STORAGE: &str = "storage.k8s.io/v1";
const EXTENSIONS: &str = "api-extensions";

const MUTATING_POLICY: Entry = cluster(ADMISSION, "MutatingAdmissionPolicy", "mutatingadmissionpolicies")
    .behind(Gate::MutatingAdmissionPolicy)
    .category(EXTENSIONS)
    .put_needs_version()
    .rules(&admission::MUTATING_POLICY);
const MUTATING_BINDING: Entry = cluster(ADMISSION, "MutatingAdmissionPolicyBinding", "mutatingadmissionpolicybindings")
    .behind(Gate::MutatingAdmissionPolicy)
    .category(EXTENSIONS)
    .put_needs_version()
    .rules(&admission::MUTATING_BINDING);
const TRUST_BUNDLE: Entry = cluster(CERTIFICATES, "ClusterTrustBundle", "clustertrustbundles")
    .behind(Gate::ClusterTrustBundle)
    .put_needs_version()
    .rules(&certificate::bundle::RULES);
const STORAGE_MIGRATION: Entry = cluster(MIGRATION, "StorageVersionMigration", "storageversionmigrations")
    .behind(Gate::StorageVersionMigrator)
    .status()
    .put_needs_version()
    .rules(&migration::RULES);

static CATALOG: &[Entry] = &[
    namespaced("v1", "Binding", "bindings").verbs(&[Create]),
    cluster("v1", "ComponentStatus", "componentstatuses cs")
        .verbs(&[Get, List])
        .deprecated("v1 ComponentStatus is deprecated in v1.19+"),
    namespaced("v1", "ConfigMap", "configmaps cm").rules(&config::CONFIG_MAP),
    namespaced("v1", "Endpoints", "endpoints ep")
        .put_creates()
        .deprecated("v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice")
        .rules(&endpoints::ENDPOINTS),
    namespaced("v1", "Event", "events ev").put_creates().delete_ignores_propagation().rules(&event::CORE),
    namespaced("v1", "LimitRange", "limitranges limits").put_creates().rules(&quota::LIMIT_RANGE),
    cluster("v1", "Namespace", "namespaces ns")
        .verbs(&[Create, Delete, Get, List, Patch, Update, Watch])
        .status()
        .subresources(FINALIZE)
        .delete_returns_object()
        .rules(&namespace::RULES),
    cluster("v1", "Node", "nodes no").status().rules(&node::NODE),
    namespaced("v1", "PersistentVolumeClaim", "persistentvolumeclaims pvc")
        .status()
        .delete_returns_object()
        .rules(&storage::claim::RULES),
    cluster("v1", "PersistentVolume", "persistentvolumes pv")
        .status()
        .delete_returns_object()
        .rules(&storage::volume::RULES),
    namespaced("v1", "Pod", "pods po")
        .category("all")
        .status()
        .subresources(POD_PARTS)
        .delete_returns_object()
        .rules(&pod::RULES),
    namespaced("v1", "PodTemplate", "podtemplates").delete_returns_object().rules(&pod::TEMPLATE),
    namespaced("v1", "ReplicationController", "replicationcontrollers rc")
        .category("all")
        .status()
        .scale()
        .delete_orphans()
        .rules(&apps::REPLICATION_CONTROLLER),
    namespaced("v1", "ResourceQuota", "resourcequotas quota").status().delete_returns_object().rules(&quota::QUOTA),
    namespaced("v1", "Secret", "secrets").rules(&config::SECRET),
    namespaced("v1", "ServiceAccount", "serviceaccounts sa")
        .subresources(TOKEN)
        .delete_returns_object()
        .rules(&config::SERVICE_ACCOUNT),
    namespaced("v1", "Service", "services svc")
        .category("all")
        .status()
        .put_creates()
        .delete_returns_object()
        .rules(&service::RULES),
    cluster("apiregistration.k8s.io/v1", "APIService", "apiservices")
        .category(EXTENSIONS)
        .status()
        .put_needs_version()
        .rules(&api_service::RULES),
    namespaced("apps/v1", "ControllerRevision", "controllerrevisions").rules(&apps::CONTROLLER_REVISION),
    namespaced("apps/v1", "DaemonSet", "daemonsets ds").category("all").status().rules(&apps::DAEMON_SET),
    namespaced("apps/v1", "Deployment", "deployments deploy").category("all").status().scale().rules(&apps::DEPLOYMENT),
    namespaced("apps/v1", "ReplicaSet", "replicasets rs").category("all").status().scale().rules(&apps::REPLICA_SET),
    namespaced("apps/v1", "StatefulSet", "statefulsets sts")
        .category("all")
        .status()
        .scale()
        .rules(&apps::STATEFUL_SET),
    namespaced("events.k8s.io/v1", "Event", "events ev")
        .stored_as("v1")
        .put_creates()
        .delete_ignores_propagation()
        .rules(&event::EVENTS),
    cluster(AUTHENTICATION, "SelfSubjectReview", "selfsubjectreviews").verbs(&[Create]),
    cluster(AUTHENTICATION, "TokenReview", "tokenreviews").verbs(&[Create]),
    namespaced(AUTHORIZATION, "LocalSubjectAccessReview", "localsubjectaccessreviews").verbs(&[Create]),
    cluster(AUTHORIZATION, "SelfSubjectAccessReview", "selfsubjectaccessreviews").verbs(&[Create]),
    cluster(AUTHORIZATION, "SelfSubjectRulesReview", "selfsubjectrulesreviews").verbs(&[Create]),
    cluster(AUTHORIZATION, "SubjectAccessReview", "subjectaccessreviews").verbs(&[Create]),
    namespaced("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers hpa")
        .category("all")
        .status()
        .rules(&autoscaler::V2),
    namespaced("autoscaling/v1", "HorizontalPodAutoscaler", "horizontalpodautoscalers hpa")
        .category("all")
        .status()
        .stored_as("autoscaling/v2")
        .rules(&autoscaler::V1),
    namespaced("batch/v1", "CronJob", "cronjobs cj").category("all").status().rules(&job::CRON_JOB),
    namespaced("batch/v1", "Job", "jobs").category("all").status().delete_orphans().rules(&job::JOB),
    cluster("certificates.k8s.io/v1", "CertificateSigningRequest", "certificatesigningrequests csr")
        .status()
        .subresources(APPROVAL)
        .rules(&certificate::REQUEST),
    TRUST_BUNDLE,
    namespaced(CERTIFICATES, "PodCertificateRequest", "podcertificaterequests")
        .behind(Gate::PodCertificateRequest)
        .status()
        .put_needs_version()
        .rules(&certificate::pod::RULES),
    TRUST_BUNDLE.also_in("certificates.k8s.io/v1beta1"),
    cluster(NETWORKING, "IngressClass", "ingressclasses").rules(&networking::INGRESS_CLASS),
    namespaced(NETWORKING, "Ingress", "ingresses ing").status().rules(&networking::INGRESS),
    cluster(NETWORKING, "IPAddress", "ipaddresses ip").rules(&addresses::ADDRESS),
    namespaced(NETWORKING, "NetworkPolicy", "networkpolicies netpol").rules(&networking::NETWORK_POLICY),
    cluster(NETWORKING, "ServiceCIDR", "servicecidrs").status().rules(&addresses::RANGE),
    namespaced("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets pdb")
        .status()
        .put_needs_version()
        .rules(&disruption::RULES),
    cluster(RBAC, "ClusterRoleBinding", "clusterrolebindings").put_creates().rules(&rbac::BINDING),
    cluster(RBAC, "ClusterRole", "clusterroles").put_creates().rules(&rbac::ROLE),
    namespaced(RBAC, "RoleBinding", "rolebindings").put_creates().rules(&rbac::BINDING),
    namespaced(RBAC, "Role", "roles").put_creates().rules(&rbac::ROLE),
    cluster(STORAGE, "CSIDriver", "csidrivers")
        .put_needs_version()
        .delete_returns_object()
        .rules(&storage::csi::DRIVER),
    cluster(STORAGE, "CSINode", "csinodes")
        .status_since(Change::CsiNodeStatus)
        .put_needs_version()
        .delete_returns_object()
        .rules(&storage::csi::NODE),
    namespaced(STORAGE, "CSIStorageCapacity", "csistoragecapacities")
        .put_needs_version()
        .rules(&storage::csi::CAPACITY),
    cluster(STORAGE, "StorageClass", "storageclasses sc").delete_returns_object().rules(&storage::class::STORAGE),
    cluster(STORAGE, "VolumeAttachment", "volumeattachments")
        .status()
        .put_needs_version()
        .delete_returns_object()
        .rules(&storage::csi::ATTACHMENT),
    cluster(STORAGE, "VolumeAttributesClass", "volumeattributesclasses vac")
        .delete_returns_object()
        .rules(&storage::class::ATTRIBUTES),
    MUTATING_POLICY,
    MUTATING_BINDING,
    cluster(ADMISSION, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations")
        .category(EXTENSIONS)
        .put_needs_version()
        .rules(&admission::WEBHOOKS),
    cluster(ADMISSION, "ValidatingAdmissionPolicy", "validatingadmissionpolicies")
        .category(EXTENSIONS)
        .status()
        .put_needs_version()
        .rules(&admission::POLICY),
    cluster(ADMISSION, "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings")
        .category(EXTENSIONS)
        .put_needs_version()
        .rules(&admission::BINDING),
    cluster(ADMISSION, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations")
        .category(EXTENSIONS)
        .put_needs_version()
        .rules(&admission::WEBHOOKS),
    MUTATING_POLICY.also_in(ADMISSION_BETA),
    MUTATING_BINDING.also_in(ADMISSION_BETA),
    cluster("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses pc").rules(&node::PRIORITY_CLASS),
    namespaced("coordination.k8s.io/v1", "Lease", "leases").put_needs_version().put_creates().rules(&config::LEASE),
    cluster("node.k8s.io/v1", "RuntimeClass", "runtimeclasses")
        .put_needs_version()
        .put_creates()
        .rules(&node::RUNTIME_CLASS),
    namespaced("discovery.k8s.io/v1", "EndpointSlice", "endpointslices").rules(&endpoints::SLICE),
    cluster(RESOURCE, "DeviceClass", "deviceclasses").delete_returns_object().rules(&devices::CLASS),
    cluster(RESOURCE, "DeviceTaintRule", "devicetaintrules")
        .behind(Gate::DRADeviceTaintRules)
        .put_needs_version()
        .status()
        .delete_returns_object()
        .rules(&devices::taint::RULES),
    namespaced(RESOURCE, "ResourceClaim", "resourceclaims")
        .status()
        .delete_returns_object()
        .rules(&devices::claim::RULES),
    namespaced(RESOURCE, "ResourceClaimTemplate", "resourceclaimtemplates")
        .delete_returns_object()
        .rules(&devices::claim::TEMPLATE),
    cluster(RESOURCE, "ResourceSlice", "resourceslices").delete_returns_object().rules(&devices::slice::RULES),
    cluster(FLOW_CONTROL, "FlowSchema", "flowschemas").status().rules(&flow_control::SCHEMA),
    cluster(FLOW_CONTROL, "PriorityLevelConfiguration", "prioritylevelconfigurations")
        .status()
        .rules(&flow_control::LEVEL),
    STORAGE_MIGRATION,
    STORAGE_MIGRATION.also_in("storagemigration.k8s.io/v1beta1"),
];
