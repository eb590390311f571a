use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use crdplane_lifecycle::backup::{self, Archive, Mode, Selection};
use crdplane_lifecycle::text::Plain;
use crdplane_lifecycle::{Cluster, Error, Target};

use crate::cluster_flags::ClusterFlags;
use crate::console::{say, warn};
use crate::failure::{Failure, Outcome};

/// Bring back an export, or a CRD that another cluster still has
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane restore backup --dry-run
  crdplane restore backup
  crdplane restore --from-context staging crontabs.example.com")]
pub struct Restore {
    /// The folder of an export; with --from-context, the name of a CRD
    #[arg(value_name = "DIR|CRD")]
    source: PathBuf,
    /// Take the CRD from this context of the kubeconfig
    #[arg(long, value_name = "NAME")]
    from_context: Option<String>,
    /// Copy that cluster's objects too, with what they own
    #[arg(long, requires = "from_context")]
    with_objects: bool,
    /// And the Secrets and ConfigMaps that they seem to refer to
    #[arg(long, requires = "with_objects")]
    with_referenced: bool,
    /// Check, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace objects and CRDs that exist and differ
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Restore {
    pub fn run(self) -> Outcome {
        crate::runtime::block_on(async {
            let archive = self.read().await?;
            // Its namespace may be among what is to come back.
            let cluster = Cluster::connect(&self.cluster.target()).await?;
            let folder = self.overwrite.then(super::export::safety_folder);
            let mode = Mode { dry_run: self.dry_run, overwrite: folder.as_deref() };
            let restored = backup::restore(&cluster, archive, mode).await?;
            warn(&restored.warnings);
            restored.problems.iter().for_each(|problem| eprintln!("{}", Plain(problem)));
            let overwritten =
                if self.overwrite { format!(", {} overwritten", restored.overwritten) } else { String::new() };
            let rehearsal = if self.dry_run { " (dry run)" } else { "" };
            say(format!("{} created, {} unchanged{overwritten}{rehearsal}", restored.created, restored.unchanged));
            match restored.problems.is_empty() {
                true => Ok(ExitCode::SUCCESS),
                false => Err(Failure::refusal("what is named above is not as it was saved")),
            }
        })
    }

    async fn read(&self) -> Result<Archive, Error> {
        if self.from_context.is_some() {
            let other = Target { context: self.from_context.clone(), ..self.cluster.target() };
            let (with_objects, with_referenced) = (self.with_objects, self.with_referenced);
            let selection =
                Selection { namespace: self.cluster.scope(), with_objects, with_owned: true, with_referenced };
            return Archive::borrow(&self.cluster.connect_to(&other).await?, &self.source.to_string_lossy(), selection)
                .await;
        }
        let mut archive = Archive::read(&self.source)?;
        if !self.cluster.scope().is_empty() {
            archive.keep_namespace(self.cluster.scope())?;
        }
        Ok(archive)
    }
}
