use std::path::PathBuf;

use clap::Args;
use crdplane_lifecycle::doctor::{self, Level};
use crdplane_object::Release;

use crate::cluster_flags::ClusterFlags;
use crate::console::{TextOrJson, show, warn};
use crate::failure::{Failure, Outcome, verdict};

/// Find what is wrong with a cluster's CRDs and their objects, and say how to mend it; changes nothing
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane doctor
  crdplane doctor --kubernetes-version 1.37
  crdplane doctor deploy/")]
pub struct Doctor {
    /// Instead, explain why these manifests get "no matches for kind"
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also say which objects this release would refuse, before the cluster is upgraded to it
    #[arg(long, value_name = "RELEASE", conflicts_with = "paths")]
    kubernetes_version: Option<Release>,
    /// How the findings are printed
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: TextOrJson,
    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Doctor {
    pub fn run(self) -> Outcome {
        crate::runtime::block_on(async {
            let cluster = self.cluster.connect().await?;
            let diagnosis = match self.paths.is_empty() {
                true => doctor::examine(&cluster, self.cluster.scope(), self.kubernetes_version).await?,
                false => doctor::explain(&cluster, &self.paths).await?,
            };
            show(&if self.output == TextOrJson::Json { diagnosis.to_json() } else { diagnosis.to_text() })?;
            warn(&diagnosis.gaps);
            if !diagnosis.gaps.is_empty() {
                return Err(Failure::could_not_run("the examination is incomplete"));
            }
            Ok(verdict(diagnosis.count(Level::Problem) == 0))
        })
    }
}
