use std::process::ExitCode;

use clap::Args;
use crdplane_lifecycle::protect;

use crate::cluster_flags::ClusterFlags;
use crate::console::{say, warn};
use crate::failure::Outcome;

/// Keep CRDs from being deleted or downgraded, with Helm's keep annotation and an admission policy
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane protect crontabs.example.com
  crdplane protect --remove crontabs.example.com")]
pub struct Protect {
    /// The CRDs, by name or by any name of their type
    #[arg(value_name = "CRD", required = true)]
    crds: Vec<String>,
    /// Take the protection off
    #[arg(long)]
    remove: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Protect {
    pub fn run(self) -> Outcome {
        crate::runtime::block_on(async {
            let cluster = self.cluster.connect().await?;
            if self.remove {
                for name in &self.crds {
                    let crd = cluster.crd_if_any(name).await?;
                    let name = crd.as_ref().map_or(&**name, |crd| crd.name());
                    warn(protect::unprotect(&cluster, name, crd.as_ref()).await?);
                    say(format!("{name} can be deleted"));
                }
                return Ok(ExitCode::SUCCESS);
            }
            for crd in cluster.crds_named(&self.crds).await? {
                warn(protect::protect(&cluster, &crd).await?);
                say(format!("{} protected", crd.name()));
            }
            Ok(ExitCode::SUCCESS)
        })
    }
}
