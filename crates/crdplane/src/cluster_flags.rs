//! Which cluster a command talks to, in kubectl's terms.

use std::path::PathBuf;

use clap::Args;
use crdplane_lifecycle::{Cluster, Error, Target};

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The namespace of the objects; CRDs themselves have none
    #[arg(short, long, value_name = "NAME")]
    pub namespace: Option<String>,
}

impl ClusterFlags {
    pub fn target(&self) -> Target {
        Target { kubeconfig: self.kubeconfig.clone(), context: self.context.clone() }
    }

    /// Fails if the namespace does not exist.
    pub async fn connect(&self) -> Result<Cluster, Error> {
        self.connect_to(&self.target()).await
    }

    pub async fn connect_to(&self, target: &Target) -> Result<Cluster, Error> {
        let cluster = Cluster::connect(target).await?;
        cluster.require_namespace(self.scope()).await?;
        Ok(cluster)
    }

    /// The namespace, or else the empty name, which stands for all.
    pub fn scope(&self) -> &str {
        self.namespace.as_deref().unwrap_or_default()
    }
}
