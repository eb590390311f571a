//! The defaults that depend on nothing else. Those that the source declares come with the facts table.

use Constant::{Empty, Flag, Number, Text};
use crdplane_facts::Message;
use crdplane_object::{Map, Value};

pub enum Constant {
    Text(&'static str),
    Number(i64),
    Flag(bool),
    /// A struct, which then gets its own defaults.
    Empty,
}

impl Constant {
    pub fn value(&self) -> Value {
        match *self {
            Text(text) => text.into(),
            Number(number) => number.into(),
            Flag(flag) => flag.into(),
            Empty => Map::new().into(),
        }
    }
}

pub fn of(message: &Message) -> &'static [(&'static str, Constant)] {
    match message.name {
        "PodSpec" => &[
            ("dnsPolicy", Text("ClusterFirst")),
            ("restartPolicy", Text("Always")),
            ("schedulerName", Text("default-scheduler")),
            ("securityContext", Empty),
            ("terminationGracePeriodSeconds", Number(30)),
        ],
        "Container" | "EphemeralContainer" => {
            &[("terminationMessagePath", Text("/dev/termination-log")), ("terminationMessagePolicy", Text("File"))]
        }
        "Probe" => &[
            ("failureThreshold", Number(3)),
            ("periodSeconds", Number(10)),
            ("successThreshold", Number(1)),
            ("timeoutSeconds", Number(1)),
        ],
        "HTTPGetAction" => &[("path", Text("/")), ("scheme", Text("HTTP"))],
        "GRPCAction" => &[("service", Text(""))],
        "ObjectFieldSelector" => &[("apiVersion", Text("v1"))],
        "SecretVolumeSource" | "ConfigMapVolumeSource" | "DownwardAPIVolumeSource" | "ProjectedVolumeSource" => {
            &[("defaultMode", Number(0o644))]
        }
        "ServiceAccountTokenProjection" | "TokenRequestSpec" => &[("expirationSeconds", Number(3600))],
        "HostPathVolumeSource" => &[("type", Text(""))],

        "Secret" => &[("type", Text("Opaque"))],
        "NamespaceStatus" => &[("phase", Text("Active"))],
        "ServiceSpec" => &[("sessionAffinity", Text("None")), ("type", Text("ClusterIP"))],
        "EndpointPort" if message.api_version != "v1" => &[("name", Text("")), ("protocol", Text("TCP"))],
        "EndpointPort" | "NetworkPolicyPort" => &[("protocol", Text("TCP"))],
        "IngressClassParametersReference" => &[("scope", Text("Cluster"))],
        "PersistentVolumeStatus" | "PersistentVolumeClaimStatus" => &[("phase", Text("Pending"))],
        "PersistentVolumeClaimSpec" => &[("volumeMode", Text("Filesystem"))],

        "DeploymentSpec" => {
            &[("progressDeadlineSeconds", Number(600)), ("replicas", Number(1)), ("revisionHistoryLimit", Number(10))]
        }
        "DeploymentStrategy" | "DaemonSetUpdateStrategy" => &[("type", Text("RollingUpdate"))],
        "ReplicaSetSpec" => &[("replicas", Number(1))],
        "DaemonSetSpec" => &[("revisionHistoryLimit", Number(10))],
        "StatefulSetSpec" => &[
            ("persistentVolumeClaimRetentionPolicy", Empty),
            ("podManagementPolicy", Text("OrderedReady")),
            ("replicas", Number(1)),
            ("revisionHistoryLimit", Number(10)),
        ],
        "StatefulSetPersistentVolumeClaimRetentionPolicy" => {
            &[("whenDeleted", Text("Retain")), ("whenScaled", Text("Retain"))]
        }
        "CronJobSpec" => &[
            ("concurrencyPolicy", Text("Allow")),
            ("failedJobsHistoryLimit", Number(1)),
            ("successfulJobsHistoryLimit", Number(3)),
            ("suspend", Flag(false)),
        ],
        "PodFailurePolicyOnPodConditionsPattern" => &[("status", Text("True"))],
        "HorizontalPodAutoscalerSpec" => &[("minReplicas", Number(1))],

        "StorageClass" => &[("reclaimPolicy", Text("Delete")), ("volumeBindingMode", Text("Immediate"))],
        "CSIDriverSpec" => &[
            ("attachRequired", Flag(true)),
            ("fsGroupPolicy", Text("ReadWriteOnceWithFSType")),
            ("podInfoOnMount", Flag(false)),
            ("requiresRepublish", Flag(false)),
            ("seLinuxMount", Flag(false)),
            ("storageCapacity", Flag(false)),
        ],
        "PriorityClass" => &[("preemptionPolicy", Text("PreemptLowerPriority"))],
        "ExactDeviceRequest" | "DeviceSubRequest" => &[("allocationMode", Text("ExactCount"))],
        "FlowSchemaSpec" => &[("matchingPrecedence", Number(1000))],
        "ExemptPriorityLevelConfiguration" => {
            &[("lendablePercent", Number(0)), ("nominalConcurrencyShares", Number(0))]
        }
        "LimitedPriorityLevelConfiguration" => {
            &[("lendablePercent", Number(0)), ("nominalConcurrencyShares", Number(30))]
        }
        "QueuingConfiguration" => &[("handSize", Number(8)), ("queueLengthLimit", Number(50)), ("queues", Number(64))],

        "ServiceReference" => &[("port", Number(443))],
        "ValidatingWebhook" | "MutatingWebhook" => &[
            ("failurePolicy", Text("Fail")),
            ("matchPolicy", Text("Equivalent")),
            ("namespaceSelector", Empty),
            ("objectSelector", Empty),
            ("reinvocationPolicy", Text("Never")),
            ("timeoutSeconds", Number(10)),
        ],
        "RuleWithOperations" | "NamedRuleWithOperations" => &[("scope", Text("*"))],
        "ValidatingAdmissionPolicySpec" | "MutatingAdmissionPolicySpec" => &[("failurePolicy", Text("Fail"))],
        "MatchResources" => {
            &[("matchPolicy", Text("Equivalent")), ("namespaceSelector", Empty), ("objectSelector", Empty)]
        }
        "PodCertificateRequestSpec" => &[("maxExpirationSeconds", Number(86400))],
        "RoleRef" => &[("apiGroup", Text("rbac.authorization.k8s.io"))],
        _ => &[],
    }
}
