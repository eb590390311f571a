//! How to reach etcd, in kube-apiserver's words.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use crdplane_store::EtcdConfig;

use crate::limit_flags::duration;

#[derive(Args)]
#[command(next_help_heading = "etcd")]
pub struct EtcdFlags {
    /// Keep objects in this etcd cluster, which any number of replicas can share
    #[arg(long, value_name = "URLS", value_delimiter = ',')]
    etcd_servers: Vec<String>,
    /// What all keys begin with
    #[arg(long, value_name = "PREFIX", default_value = EtcdConfig::DEFAULT_PREFIX, requires = "etcd_servers")]
    etcd_prefix: String,
    /// The authorities that sign etcd's certificates
    #[arg(long, value_name = "FILE", requires = "etcd_servers")]
    etcd_cafile: Option<PathBuf>,
    /// The client certificate for etcd
    #[arg(long, value_name = "FILE", requires_all = ["etcd_servers", "etcd_keyfile"])]
    etcd_certfile: Option<PathBuf>,
    /// The key of --etcd-certfile
    #[arg(long, value_name = "FILE", requires = "etcd_certfile")]
    etcd_keyfile: Option<PathBuf>,
    /// How often a server compacts etcd's history; 0 for never
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration, requires = "etcd_servers")]
    etcd_compaction_interval: Duration,
    /// How long a server waits for an etcd that is still starting
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration, requires = "etcd_servers")]
    etcd_start_timeout: Duration,
}

impl EtcdFlags {
    pub fn config(&self) -> Option<EtcdConfig> {
        (!self.etcd_servers.is_empty()).then(|| EtcdConfig {
            servers: self.etcd_servers.clone(),
            prefix: self.etcd_prefix.clone(),
            ca_file: self.etcd_cafile.clone(),
            identity_files: self.etcd_certfile.clone().zip(self.etcd_keyfile.clone()),
            compaction_interval: self.etcd_compaction_interval,
            start_timeout: self.etcd_start_timeout,
        })
    }
}
