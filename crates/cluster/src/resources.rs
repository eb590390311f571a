//! The names under which the built-in types that the server itself acts on are stored.

pub const API_SERVICES: &str = "apiservices.apiregistration.k8s.io";
pub const ATTRIBUTES_CLASSES: &str = "volumeattributesclasses.storage.k8s.io";
pub const CLAIMS: &str = "persistentvolumeclaims";
pub const CLUSTER_ROLES: &str = "clusterroles.rbac.authorization.k8s.io";
/// What the server has issued or revoked. It is not served, and no CRD can have this name.
pub const CREDENTIALS: &str = "credentials.crdplane";
pub const DEFINITIONS: &str = "customresourcedefinitions.apiextensions.k8s.io";
pub const MIGRATIONS: &str = "storageversionmigrations.storagemigration.k8s.io";
pub const NAMESPACES: &str = "namespaces";
pub const PODS: &str = "pods";
pub const SERVICES: &str = "services";
pub const SERVICE_RANGES: &str = "servicecidrs.networking.k8s.io";
pub const VOLUMES: &str = "persistentvolumes";

/// The types whose objects stay while they are in use, each with the finalizer that holds them.
pub const PROTECTED: [(&str, &str); 3] = [
    (CLAIMS, "kubernetes.io/pvc-protection"),
    (VOLUMES, "kubernetes.io/pv-protection"),
    (ATTRIBUTES_CLASSES, "kubernetes.io/vac-protection"),
];

pub fn protection_finalizer(resource: &str) -> Option<&'static str> {
    PROTECTED.iter().find(|(protected, _)| *protected == resource).map(|(_, finalizer)| *finalizer)
}
