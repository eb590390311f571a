//! The flags that `serve`, `run` and `dev` share.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use crdplane_server::{Config, DEFAULT_MAX_OBJECT_BYTES, KeyPairFiles, ServiceAddress, Storage};

use crate::access_flags::AccessFlags;
use crate::audit_flags::AuditFlags;
use crate::builtin_flags::BuiltinFlags;
use crate::etcd_flags::EtcdFlags;
use crate::limit_flags::LimitFlags;
use crate::logging::LogFlags;
use crate::release_flags::ReleaseFlags;
use crate::report_flags::ReportFlags;

#[derive(Args)]
pub struct ServerFlags {
    /// Keep objects and the certificate authority in this folder [default for serve: ./.crdplane]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Keep nothing after the server stops [default for run]
    #[arg(long, conflicts_with_all = ["data_dir", "etcd_servers"])]
    in_memory: bool,
    /// Encrypt stored objects as this EncryptionConfiguration says; those in another form are rewritten at the start
    #[arg(long, value_name = "FILE")]
    encryption_provider_config: Option<PathBuf>,
    /// Where to listen; port 0 picks a free one [default: 127.0.0.1:6443 for serve, 127.0.0.1:0 for run]
    #[arg(long, value_name = "ADDR:PORT")]
    listen: Option<SocketAddr>,
    /// Where to write the administrator's kubeconfig; other clusters in the file stay [default for serve: kubeconfig in the data folder]
    #[arg(long, value_name = "FILE")]
    pub write_kubeconfig: Option<PathBuf>,
    /// Apply these manifest files or folders before the server is ready, at every start and over later edits
    #[arg(long, value_name = "PATH")]
    apply: Vec<PathBuf>,
    /// The largest object that is stored; the default is a real cluster's
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_MAX_OBJECT_BYTES)]
    max_object_bytes: usize,
    /// Reach this Service, which a webhook or APIService names, at this address
    #[arg(long, value_name = "NAMESPACE/NAME=HOST:PORT")]
    resolve: Vec<ServiceAddress>,
    /// Pass over an admission webhook whose Service has no endpoints, with a warning
    #[arg(long)]
    skip_unserved_webhooks: bool,
    /// Leave objects whose owners are gone
    #[arg(long)]
    no_garbage_collection: bool,
    /// Leave deleted namespaces terminating, with their content
    #[arg(long)]
    no_namespace_deletion: bool,

    #[command(flatten)]
    release: ReleaseFlags,
    #[command(flatten)]
    tls: TlsFlags,
    #[command(flatten)]
    access: AccessFlags,
    #[command(flatten)]
    audit: AuditFlags,
    #[command(flatten)]
    etcd: EtcdFlags,
    #[command(flatten)]
    pub builtins: BuiltinFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    pub report: ReportFlags,
    #[command(flatten)]
    pub log: LogFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Certificates")]
struct TlsFlags {
    /// Issue certificates with this authority, a certificate and its key in one PEM file; replicas share one
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// One more host name or address for the serving certificate
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    tls_san: Vec<String>,
    /// Serve with this certificate chain, not with one of crdplane's making; reloaded when it changes
    #[arg(long, value_name = "FILE", requires = "tls_private_key_file")]
    tls_cert_file: Option<PathBuf>,
    /// The key of --tls-cert-file
    #[arg(long, value_name = "FILE", requires = "tls_cert_file")]
    tls_private_key_file: Option<PathBuf>,
    /// Also accept client certificates from these authorities
    #[arg(long, value_name = "FILE")]
    client_ca_file: Option<PathBuf>,
}

impl ServerFlags {
    /// `defaults` with what the flags say.
    pub fn configure(&self, defaults: Config) -> Config {
        let serving = self.tls.tls_cert_file.clone().zip(self.tls.tls_private_key_file.clone());
        Config {
            storage: match &self.data_dir {
                Some(path) => Storage::Folder { path: path.clone(), synced: true },
                None if self.in_memory => Storage::Memory,
                None => defaults.storage,
            },
            etcd: self.etcd.config(),
            encryption_file: self.encryption_provider_config.clone(),
            ca_file: self.tls.ca_file.clone(),
            listen: self.listen.unwrap_or(defaults.listen),
            tls_names: self.tls.tls_san.clone(),
            serving_certificate: serving.map(|(certificate, key)| KeyPairFiles { certificate, key }),
            client_ca_file: self.tls.client_ca_file.clone(),
            access: self.access.config(),
            audit: self.audit.config(),
            apply: self.apply.clone(),
            max_object_bytes: self.max_object_bytes,
            limits: self.limits.limits(),
            resolve: self.resolve.clone(),
            skip_unserved_webhooks: self.skip_unserved_webhooks,
            release: self.release.choice(&defaults.release),
            collect_garbage: !self.no_garbage_collection,
            delete_namespaces: !self.no_namespace_deletion,
            ..self.builtins.config()
        }
    }
}
