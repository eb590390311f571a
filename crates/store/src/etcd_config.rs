use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// How to reach an etcd cluster, and where in it the objects are.
#[derive(Clone, Debug)]
pub struct EtcdConfig {
    /// Client URLs of the members.
    pub servers: Vec<String>,
    pub prefix: String,
    /// The authorities that sign the members' certificates.
    pub ca_file: Option<PathBuf>,
    /// A client certificate and its key.
    pub identity_files: Option<(PathBuf, PathBuf)>,
    /// How much of etcd's history to keep. Zero leaves compaction to somebody else.
    pub compaction_interval: Duration,
    /// How long a server waits for an etcd that does not answer yet.
    pub start_timeout: Duration,
}

impl EtcdConfig {
    pub const DEFAULT_PREFIX: &str = "/crdplane";

    pub fn new(servers: Vec<String>) -> Self {
        Self {
            servers,
            prefix: Self::DEFAULT_PREFIX.into(),
            ca_file: None,
            identity_files: None,
            compaction_interval: Duration::from_secs(300),
            start_timeout: Duration::ZERO,
        }
    }
}

impl fmt::Display for EtcdConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in etcd at {}", self.prefix, self.servers.join(","))
    }
}
