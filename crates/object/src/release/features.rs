//! All that differs between the releases, by name.

/// What a release may have.
pub trait Feature: Copy {
    /// The minor number of the first release that has it by default.
    fn since(self) -> u8;

    /// Its bit among the gates that are flipped.
    fn bit(self) -> u64;
}

macro_rules! gates {
    ($($name:ident: $since:literal,)*) => {
        /// The feature gates of Kubernetes that crdplane can open and close.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Gate { $($name),* }

        pub(super) const GATES: &[(Gate, &str, u8)] = &[$((Gate::$name, stringify!($name), $since)),*];
    };
}

// New ones go last: stores remember the bits.
gates! {
    ClearingNominatedNodeNameAfterBinding: 35,
    ClusterTrustBundle: 37,
    ClusterTrustBundleProjection: 37,
    ContainerRestartRules: 35,
    CRDObservedGenerationTracking: 36,
    CSIServiceAccountTokenSecrets: 35,
    DeploymentReplicaSetTerminatingReplicas: 35,
    DRAConsumableCapacity: 36,
    DRADeviceBindingConditions: 36,
    DRADeviceTaintRules: 37,
    DRADeviceTaints: 36,
    DRAExtendedResource: 36,
    DRAPartitionableDevices: 36,
    EnvFiles: 35,
    ExcludeAdmissionWebhookVirtualResources: 37,
    HostnameOverride: 35,
    HPAConfigurableTolerance: 35,
    HPAGeneration: 37,
    HPAScaleToZero: 37,
    ImageVolume: 35,
    InPlacePodLevelResourcesVerticalScaling: 36,
    InPlacePodVerticalScalingInitContainers: 36,
    KubeletInUserNamespace: 37,
    ManifestBasedAdmissionControlConfig: 37,
    MaxUnavailableStatefulSet: 37,
    MutableCSINodeAllocatableCount: 35,
    MutablePodResourcesForSuspendedJobs: 36,
    MutableSchedulingDirectivesForSuspendedJobs: 36,
    MutatingAdmissionPolicy: 36,
    NodeDeclaredFeatures: 36,
    PodCertificateRequest: 37,
    PodLevelResourcesFixDefaulting: 37,
    PodLevelResourcesFixKubeletQOSClass: 37,
    PodTopologyLabelsAdmission: 35,
    RelaxedServiceNameValidation: 36,
    ResourceHealthStatus: 36,
    ResourceHealthStatusMessage: 36,
    RestartAllContainersOnContainerExits: 36,
    SELinuxMount: 37,
    ServiceCIDRStatusFieldWiping: 36,
    StorageVersionMigrator: 37,
    StrictIPCIDRValidation: 36,
    VolumeLimitScaling: 37,
}

const _: () = assert!(GATES.len() <= u64::BITS as usize);

impl Feature for Gate {
    fn since(self) -> u8 {
        GATES[self as usize].2
    }

    fn bit(self) -> u64 {
        1 << self as u8
    }
}

macro_rules! changes {
    ($($(#[$about:meta])* $name:ident: $since:literal,)*) => {
        /// What Kubernetes changed without a gate.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Change { $($(#[$about])* $name),* }

        impl Feature for Change {
            fn since(self) -> u8 {
                match self { $(Self::$name => $since),* }
            }

            fn bit(self) -> u64 {
                0
            }
        }
    };
}

changes! {
    /// A Binding's labels and annotations are validated.
    BindingMetadataChecked: 35,
    /// New expressions may use CEL's list extension.
    CelListExtension: 35,
    /// `Lt` and `Gt` are known operators, though not yet allowed.
    ComparingTolerations: 35,
    /// A device attribute without a value is "invalid", and a request of two sorts is looked at no further.
    DeviceUnions: 35,
    /// An empty part of a device attribute's name is "invalid", and no longer "required". A DeviceClass's
    /// `generateName` is not checked.
    DeviceNamesRevised: 35,
    /// The effect `None` can be tolerated.
    NoneEffectTolerated: 35,
    /// Go 1.26: a URI's host has no stray colon or bracket, and a MAC address needs no separators.
    GoParsersRevised: 35,
    /// A DELETE whose body does not decode is answered with 400.
    DeleteOptionsAreBadRequests: 35,
    /// A list of the device API that is too long hides the faults of its items, and a repeat is the item's fault.
    DeviceListsCheckedWhole: 35,
    /// An empty CSI driver name gets one error.
    EmptyDriverNameOnlyRequired: 35,
    /// A refused eviction quotes the budget's condition.
    EvictionBlamesCondition: 35,
    /// Label keys and values are measured in "bytes", and a "qualified name" is a "label key".
    LabelKeyWording: 35,
    /// A ReplicationController's name is checked as a `k8s-long-name`.
    LongNameOfControllers: 35,
    /// Objects are held to the formats `k8s-short-name` and `k8s-long-name`.
    NameFormats: 35,
    /// The table of ServiceAccounts does not count their Secrets.
    NoSecretsColumn: 35,
    /// The traffic distribution `PreferClose` gets a warning.
    PreferCloseDeprecated: 35,
    /// A quota whose request exceeds its limit gets a warning.
    QuotaAboveLimitWarning: 35,
    /// Each comma of `in (a,,b)` is read once.
    RepeatedCommasInSelectors: 35,
    /// A resize may not add other resources than CPU and memory to a container that had none.
    ResizeAddsNoOthers: 35,
    /// An init container's status follows its own restart policy, and its rules need one.
    RestartRulesOfInitContainers: 35,
    /// The errors in a RuntimeClass's tolerations name the right path.
    RuntimeClassTolerationPath: 35,
    /// An update of a claim, a controller, a role or a binding is not also checked as a create.
    UpdatesValidatedOnce: 35,
    /// A ResourceSlice's driver should be in lower case.
    UppercaseDriverWarning: 35,
    /// A CEL rule that fails shows a scalar's value, where it showed the type.
    ValuesInRuleErrors: 35,
    /// The table of IngressClasses marks the default one.
    DefaultIngressClassMarked: 36,
    /// A right to impersonate can be limited to certain requests.
    ConstrainedImpersonation: 36,
    /// A bad name of a device's attribute or capacity is the fault of its map.
    DeviceKeysAtMap: 36,
    /// The probes list three more checks.
    MoreHealthChecks: 36,
    /// An update of a NetworkPolicy is not also checked as a create.
    NetworkPolicyValidatedOnce: 36,
    /// A Pod is resized only on a Linux node that exists.
    ResizeNeedsNode: 36,
    /// Lists are published with the parameter `shardSelector`.
    ShardSelectorPublished: 36,
    /// A CRD's `example` and `externalDocs` reach the OpenAPI documents.
    ExamplesPublished: 36,
    /// A Service's `externalIPs` get a warning.
    ExternalIpsDeprecated: 36,
    /// A StorageClass's fixed fields are "immutable", and no longer "forbidden".
    ImmutableStorageClass: 36,
    /// Numbers are held to their type's range and to `int32`, `int64` and `float`.
    NumberFormats: 36,
    /// The warning about an address with leading zeros calls it invalid.
    OddAddressesInvalid: 36,
    /// A Pod's errors count restart rules as items, and name the claim's and the pod's own fields.
    PodErrorsRevised: 36,
    /// Some empty fields are "required", where they were "invalid" or "unsupported".
    RequiredBeforeChoice: 36,
    /// Only a sidecar among the init containers may have the resize policy `RestartContainer`.
    SidecarsOnlyRestartOnResize: 36,
    /// A running Job's start time is "immutable", and no longer "required".
    StartTimeImmutable: 36,
    /// The names of admission's configuration should not end in `.static.k8s.io`.
    StaticSuffixReserved: 36,
    /// Through `/status` a manager comes to own a CRD's metadata, and no longer a custom object's.
    StatusWritersOwnNoMetadata: 36,
    /// An access review with both or neither kind of attributes is at fault as a whole.
    AccessReviewUnionAtSpec: 37,
    /// A refusal's reason starts with the name of its authorizer.
    AuthorizerNamed: 37,
    /// A CSINode has a status.
    CsiNodeStatus: 37,
    /// An object that cannot be converted when it is read is "corrupt".
    CorruptObjects: 37,
    /// A float counts as whole just below a whole number too.
    IntegersRounded: 37,
    /// Metadata that a mutation has made malformed is refused, where it was dropped.
    MalformedMetadataRefused: 37,
    /// Where a write's managers cannot be worked out, the stored ones stay.
    ManagersRestored: 37,
    /// OpenAPI v3 gives the items of lists and maps no default.
    NoElementDefaults: 37,
    /// A Binding's node name is validated.
    BindingTargetChecked: 37,
    /// The estimate of a rule's cost knows how long an object's name can be.
    BoundedNamesInRules: 37,
    /// cel-go 0.29: other costs of `matches`, `startsWith` and `endsWith`, stricter ranges, no `duration(int)`.
    /// Optionals and sets keep the types of their schema.
    CelRevised: 37,
    /// The rules that upstream declares on its types answer in place of those in code.
    DeclarativeValidation: 37,
    /// The table of CRDs has their scope, versions and names.
    DefinitionColumns: 37,
    /// A device's request policy has a positive step, and an allocation's tolerations are validated.
    DeviceRulesRevised: 37,
    /// StatefulSets, bindings and Nodes name each fixed field that an update changes.
    ImmutableFieldsNamed: 37,
    /// The deletion of a CRD or Namespace says "precondition failed".
    LowercasePreconditions: 37,
    /// Empty parts of owners, conditions and managers are "required", and an owner's errors have its index.
    MetadataRequired: 37,
    /// An apply that does not decode is a "patch", where it was "YAML".
    PatchDecodingWording: 37,
    /// Pod rules moved between conversion, defaults and validation, which changed some paths and limits.
    PodSpecRevised: 37,
    /// A Scale's metadata is left to its object.
    ScaleMetadataUnchecked: 37,
    /// A CRD with a set of objects or lists gets a warning.
    SetsOfObjectsWarning: 37,
    /// ResourceSlices can be selected by `spec.pool.name`.
    SlicesByPool: 37,
    /// Errors show the right port, limit or field where they showed a neighbour's.
    SmallCorrections: 37,
}
