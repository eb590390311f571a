use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use crdplane_lifecycle::diff::{self, Report, Severity, Waivers};
use crdplane_lifecycle::{Bundle, Crd, Error};
use crdplane_object::Release;

use crate::cluster_flags::ClusterFlags;
use crate::console::{show, warn};
use crate::failure::{Failure, Outcome, verdict};

const CLUSTER: &str = "cluster";

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

/// Class each change between two sets of CRDs as breaking, risky or safe; exit 1 on breaking
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane diff git:main:config/crd config/crd -o markdown
  crdplane diff cluster release/crds.yaml")]
pub struct Diff {
    /// A file, a folder, git:REF:PATH or the word cluster, whose stored objects are then checked too
    old: PathBuf,
    /// The same, for the CRDs that take their place
    new: PathBuf,
    /// A YAML file of the findings that are accepted
    #[arg(long, value_name = "FILE")]
    waivers: Option<PathBuf>,
    /// The release by whose rules stored objects are checked [default: the cluster's]
    #[arg(long, value_name = "RELEASE")]
    kubernetes_version: Option<Release>,
    /// How the changes are printed
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Diff {
    pub fn run(self) -> Outcome {
        crate::runtime::block_on(async {
            let waivers = self.waivers.as_deref().map(Waivers::load).transpose()?;
            let mut report = self.compare().await?;
            let unused = waivers.map(|waivers| waivers.apply(&mut report)).unwrap_or_default();
            show(&match self.output {
                Format::Text => report.to_text(),
                Format::Json => report.to_json(),
                Format::Markdown => report.to_markdown(),
            })?;
            warn(unused.iter().map(|number| format!("waiver {number} matches nothing")));
            Ok(verdict(report.count(Severity::Breaking) == 0))
        })
    }

    async fn compare(&self) -> Result<Report, Failure> {
        let (old, new) = (load(&self.old)?, load(&self.new)?);
        if (old.is_some() || new.is_some()) && old.iter().chain(&new).all(Vec::is_empty) {
            return Err(Failure::could_not_run("there is no CustomResourceDefinition to compare"));
        }
        Ok(match (old, new) {
            (Some(old), Some(new)) => diff::between(&old, &new),
            (None, Some(new)) => {
                let cluster = self.cluster.connect().await?.taken_for(self.kubernetes_version);
                diff::against(&cluster, &new, self.cluster.scope()).await?
            }
            (Some(old), None) => diff::between(&old, &diff::counterparts(&self.cluster.connect().await?, &old).await?),
            (None, None) => return Err(Failure::wrong_usage("only one of OLD and NEW can be the cluster")),
        })
    }
}

/// Nothing, for the cluster.
fn load(source: &Path) -> Result<Option<Vec<Crd>>, Error> {
    let read = || Bundle::load_side(source).inspect(|bundle| warn(&bundle.warnings))?.crds();
    (source.as_os_str() != CLUSTER).then(read).transpose()
}
