use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use crdplane_lifecycle::backup::{self, Exported, Selection};
use crdplane_lifecycle::text::{Plain, counted};
use crdplane_object::time::Timestamp;

use crate::cluster_flags::ClusterFlags;
use crate::console::{say, warn};
use crate::failure::{Failure, Outcome};

/// Save CRDs, their objects and what those own, as YAML that `restore` or kubectl can apply
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane export --all --to backup
  crdplane export crontabs.example.com -n team-a --to backup")]
pub struct Export {
    /// The CRDs, by name or by any name of their type
    #[arg(value_name = "CRD", required_unless_present = "all", conflicts_with = "all")]
    crds: Vec<String>,
    /// Every CRD of the cluster
    #[arg(long)]
    all: bool,
    /// A folder that is new or empty
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// Leave out what the objects own, which takes the right to list every type
    #[arg(long)]
    no_owned: bool,
    /// Also save the Secrets and ConfigMaps that the objects seem to refer to
    #[arg(long)]
    with_referenced: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Export {
    pub fn run(self) -> Outcome {
        crate::runtime::block_on(async {
            let cluster = self.cluster.connect().await?;
            let crds = if self.all { cluster.crds().await? } else { cluster.crds_named(&self.crds).await? };
            let (with_owned, with_referenced) = (!self.no_owned, self.with_referenced);
            let selection =
                Selection { namespace: self.cluster.scope(), with_objects: true, with_owned, with_referenced };
            let exported = backup::export(&cluster, &crds, selection, &self.to).await?;
            report(&exported, &self.to);
            match exported.gaps.is_empty() {
                true => Ok(ExitCode::SUCCESS),
                false => Err(Failure::could_not_run("the export lacks what is named above; the rest can be restored")),
            }
        })
    }
}

pub(super) fn report(exported: &Exported, folder: &Path) {
    for (name, count) in &exported.crds {
        say(format!("{name} and {} exported to {}", counted(count, "object"), folder.display()));
    }
    if exported.related > 0 {
        say(format!("{} exported with them", counted(exported.related, "related object")));
    }
    warn(exported.crds.is_empty().then_some("the cluster has no CRD"));
    exported.notes.iter().for_each(|note| eprintln!("note: {}", Plain(note)));
    exported.gaps.iter().for_each(|gap| eprintln!("missing: {}", Plain(gap)));
}

/// Where a command saves what it is about to overwrite, unless it is told.
pub(super) fn safety_folder() -> PathBuf {
    let time = format!("{:.3}", Timestamp::now()).replace([':', '-'], "");
    format!("crdplane-export-{time}").into()
}
