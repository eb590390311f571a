//! What a server can be told.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crdplane_admission::AdmissionPlugins;
use crdplane_cluster::DEFAULT_MAX_OBJECT_BYTES;
use crdplane_cluster::faults::Faults;
use crdplane_cluster::journal::Reader;
use crdplane_cluster::kinds::service::{AddressRange, PortRange};
use crdplane_cluster::registry::RuntimeConfig;
use crdplane_controllers::Runtime;
use crdplane_object::time::Clock;
use crdplane_object::{Ids, Release, Str};
use crdplane_store::EtcdConfig;

use crate::outbound::ServiceAddress;

/// Where objects are kept.
#[derive(Debug, Clone, Default)]
pub enum Storage {
    #[default]
    Memory,
    /// SQLite in this folder, beside the certificate authority.
    Folder { path: PathBuf, synced: bool },
}

/// A certificate chain and its key, as PEM files.
#[derive(Debug, Clone)]
pub struct KeyPairFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// The issuer of service account tokens, as in a default cluster.
pub const DEFAULT_ISSUER: &str = "https://kubernetes.default.svc.cluster.local";

/// The SQLite file in a data folder.
pub const STORE_FILE: &str = "store.db";

pub const OPERATOR: &str = "operator";

/// The longest that a webhook may take to decide on access.
pub const REVIEW_TIMEOUT: Duration = Duration::from_secs(30);

/// The API version of the reviews that a webhook gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReviewVersion {
    V1,
    V1Beta1,
}

impl ReviewVersion {
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::V1 => "v1",
            Self::V1Beta1 => "v1beta1",
        }
    }
}

#[derive(Debug, Clone)]
pub struct TokenWebhook {
    pub kubeconfig: PathBuf,
    pub version: ReviewVersion,
    pub cache_time: Duration,
}

#[derive(Debug, Clone)]
pub struct AuthorizationWebhook {
    /// What a refusal calls it.
    pub name: String,
    pub kubeconfig: PathBuf,
    pub version: ReviewVersion,
    /// How long each kind of answer is remembered.
    pub allowed_for: Duration,
    pub refused_for: Duration,
    pub timeout: Duration,
    /// Otherwise the next authorizer decides.
    pub denies_on_failure: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AuthorizationMode {
    Rbac,
    AlwaysAllow,
    AlwaysDeny,
    Webhook,
}

/// One identity provider, as kube-apiserver's `--oidc-*` flags describe it. What is not given is empty.
#[derive(Debug, Clone)]
pub struct Oidc {
    pub issuer_url: Str,
    pub client_id: Str,
    pub ca_file: Option<PathBuf>,
    pub username_claim: Str,
    pub username_prefix: Str,
    pub groups_claim: Str,
    pub groups_prefix: Str,
    pub required_claims: Vec<(Str, Str)>,
    pub algorithms: Vec<Str>,
}

/// Who is recognised, and how their rights are decided.
#[derive(Debug, Clone)]
pub struct Access {
    /// Whether a request without credentials is `system:anonymous`, and not refused outright. By default it is.
    pub anonymous: Option<bool>,
    /// An `AuthenticationConfiguration`, in place of `oidc`.
    pub authentication_file: Option<PathBuf>,
    pub oidc: Option<Oidc>,
    pub token_webhook: Option<TokenWebhook>,
    pub authorization: Vec<AuthorizationMode>,
    /// For that mode. It needs a runtime with several threads.
    pub authorization_webhook: Option<AuthorizationWebhook>,
    /// An `AuthorizationConfiguration`, in place of `authorization`.
    pub authorization_file: Option<PathBuf>,
    /// New tokens carry the first; all are accepted.
    pub issuers: Vec<Str>,
    /// What a token must be meant for. With none, it is the issuers.
    pub audiences: Vec<Str>,
    /// Sign tokens with this key, and not with one of the server's own.
    pub signing_key_file: Option<PathBuf>,
    /// More keys whose tokens are accepted.
    pub key_files: Vec<PathBuf>,
    pub token_file: Option<PathBuf>,
}

impl Access {
    pub(crate) fn api_audiences(&self) -> &[Str] {
        if self.audiences.is_empty() { &self.issuers } else { &self.audiences }
    }
}

impl Default for Access {
    fn default() -> Self {
        Self {
            anonymous: None,
            authentication_file: None,
            oidc: None,
            token_webhook: None,
            authorization: vec![AuthorizationMode::Rbac],
            authorization_webhook: None,
            authorization_file: None,
            issuers: vec![DEFAULT_ISSUER.into()],
            audiences: Vec::new(),
            signing_key_file: None,
            key_files: Vec::new(),
            token_file: None,
        }
    }
}

/// Where audit events go, and which.
#[derive(Debug, Clone)]
pub struct AuditLog {
    /// `-` is standard output.
    pub path: PathBuf,
    pub policy_file: Option<PathBuf>,
    /// A new file begins at this size.
    pub max_bytes: u64,
    /// Bounds on the old files.
    pub max_files: Option<usize>,
    pub max_age: Option<Duration>,
}

/// What clients may take of a server.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The priority levels share the sum of these two. If one is zero, there is no limit.
    pub reads: usize,
    pub writes: usize,
    /// From a request's head to the start of its reply.
    pub request_time: Duration,
    /// For a new connection to send a request, and for a client to take the next part of a reply.
    pub slow_client_time: Duration,
    /// From a connection's last reply to the end of its next request's head.
    pub idle_time: Duration,
    /// On one HTTP/2 connection. Each watch holds a stream, and a controller manager opens hundreds.
    pub streams: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            reads: 400,
            writes: 200,
            request_time: Duration::from_secs(60),
            slow_client_time: Duration::from_secs(30),
            idle_time: Duration::from_secs(90),
            streams: 2000,
        }
    }
}

/// How Pods behave when workloads are simulated.
#[derive(Debug, Clone, Default)]
pub struct Pods {
    pub start_delay: Duration,
    /// What `log` and `exec` answer.
    pub rules_file: Option<PathBuf>,
    /// Stand in for cert-manager, even if no manifest of `apply` needs it.
    pub simulates_cert_manager: bool,
    /// Really runs some containers.
    pub runtime: Option<Arc<dyn Runtime>>,
}

/// Which Kubernetes to answer as.
#[derive(Debug, Clone, Default)]
pub struct ReleaseChoice {
    /// Outweighs the store's release, and moves the store to this one.
    pub named: Option<Release>,
    /// For a new store, if none is named.
    pub preferred: Release,
    /// Each as `NAME=true` or `NAME=false`.
    pub feature_gates: Vec<String>,
    pub runtime_config: RuntimeConfig,
}

/// The default is a throw-away server on a free port of loopback.
#[derive(Debug, Clone)]
pub struct Config {
    pub storage: Storage,
    /// Keep the objects here, and in `storage` only the server's keys.
    pub etcd: Option<EtcdConfig>,
    /// An `EncryptionConfiguration`.
    pub encryption_file: Option<PathBuf>,
    /// A certificate authority and its key in one PEM file, in place of one of the server's own.
    pub ca_file: Option<PathBuf>,
    pub listen: SocketAddr,
    /// More host names and addresses for the serving certificate.
    pub tls_names: Vec<String>,
    /// Serve with this certificate and not with one from our own authority.
    pub serving_certificate: Option<KeyPairFiles>,
    /// Authorities whose client certificates are accepted beside our own.
    pub client_ca_file: Option<PathBuf>,
    pub access: Access,
    pub audit: Option<AuditLog>,
    /// More readers of the journal, such as the report.
    pub readers: Vec<Arc<dyn Reader>>,
    pub faults: Option<Arc<dyn Faults>>,
    /// Manifest files and folders to load before the server is ready.
    pub apply: Vec<PathBuf>,
    /// Where the administrator's kubeconfig is written.
    pub kubeconfig_file: Option<PathBuf>,
    /// Where to write a kubeconfig for a second administrator, [`OPERATOR`], whose requests can so be told apart.
    pub operator_kubeconfig_file: Option<PathBuf>,
    /// The folder of `kubeconfig_file` is the server's own, even if it keeps no objects there.
    pub kubeconfig_in_data_folder: bool,
    pub max_object_bytes: usize,
    pub limits: Limits,
    /// Hold some lists back as kube-apiserver does, for suites that were written against it.
    pub paces_lists: bool,
    /// Where the Services that webhooks name really are.
    pub resolve: Vec<ServiceAddress>,
    /// Pass over admission webhooks whose Service has no address, with a warning.
    pub skip_unserved_webhooks: bool,
    pub admission_plugins: AdmissionPlugins,
    /// Where cluster IPs come from. It is stored at the first start, as the ServiceCIDR `kubernetes`.
    pub service_addresses: AddressRange,
    pub node_ports: PortRange,
    /// How long an Event stays after its last change. Zero is for ever.
    pub event_lifetime: Duration,
    /// Give workloads Pods, and report those as running.
    pub simulate_workloads: bool,
    pub pods: Pods,
    pub release: ReleaseChoice,
    pub collect_garbage: bool,
    pub delete_namespaces: bool,
    /// Where the times and the identifiers in objects come from.
    pub clock: Clock,
    pub ids: Ids,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            storage: Storage::default(),
            etcd: None,
            encryption_file: None,
            ca_file: None,
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            tls_names: Vec::new(),
            serving_certificate: None,
            client_ca_file: None,
            access: Access::default(),
            audit: None,
            readers: Vec::new(),
            faults: None,
            apply: Vec::new(),
            kubeconfig_file: None,
            operator_kubeconfig_file: None,
            kubeconfig_in_data_folder: false,
            max_object_bytes: DEFAULT_MAX_OBJECT_BYTES,
            limits: Limits::default(),
            paces_lists: false,
            resolve: Vec::new(),
            skip_unserved_webhooks: false,
            admission_plugins: AdmissionPlugins::default(),
            service_addresses: AddressRange::default(),
            node_ports: PortRange::default(),
            event_lifetime: Duration::from_hours(1),
            simulate_workloads: false,
            pods: Pods::default(),
            release: ReleaseChoice::default(),
            collect_garbage: true,
            delete_namespaces: true,
            clock: Clock::default(),
            ids: Ids::default(),
        }
    }
}
