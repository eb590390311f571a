use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use crdplane_lifecycle::Bundle;
use crdplane_lifecycle::install::{self, Action, Plan, Step};
use crdplane_lifecycle::text::{Plain, counted, shell_word};

use crate::cluster_flags::ClusterFlags;
use crate::console::{say, warn};
use crate::failure::{Failure, Outcome};

/// For each CRD.
const WARNINGS_SHOWN: usize = 5;

/// Check a bundle of CRDs against the cluster, and apply it unless it is a downgrade or would harm objects
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane install config/crd --dry-run
  helm template my-chart --include-crds | crdplane install -")]
pub struct Install {
    /// Files, folders, git:REF:PATH, or - for standard input; only their CRDs are installed
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Export the CRDs that would be refused, with their objects, and then install all the same
    #[arg(long)]
    force: bool,
    /// Where --force exports to [default: crdplane-export-TIME]
    #[arg(long, value_name = "DIR", requires = "force")]
    export_to: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Install {
    pub fn run(self) -> Outcome {
        crate::runtime::block_on(async {
            let bundle = Bundle::load(&self.paths)?;
            warn(&bundle.warnings);
            if bundle.others > 0 {
                warn([format!("leaving out {} of other kinds", counted(bundle.others, "document"))]);
            }
            let cluster = self.cluster.connect().await?;
            let plan = install::plan(&cluster, &bundle).await?;
            self.judge(&plan)?;
            if self.dry_run {
                plan.steps.iter().for_each(|step| say(format!("{} (dry run)", effect(step))));
                return Ok(ExitCode::SUCCESS);
            }
            if plan.is_refused(false) {
                let folder = self.export_to.clone().unwrap_or_else(super::export::safety_folder);
                super::export::report(&plan.export_endangered(&cluster, &folder).await?, &folder);
                let undo = format!("crdplane restore --overwrite {}", shell_word(&folder.to_string_lossy()));
                say(format!("to undo this: {}", cluster.command(undo)));
            }
            let losses = plan.carry_out(&cluster, |step| say(effect(step))).await?;
            losses.iter().for_each(|loss| eprintln!("{}", Plain(loss)));
            match losses.is_empty() {
                true => Ok(ExitCode::SUCCESS),
                false => Err(Failure::refusal(
                    "all is installed, but those objects were written while the fields were hidden; \
                     apply their manifests again, or restore an export with --overwrite",
                )),
            }
        })
    }

    fn judge(&self, plan: &Plan) -> Result<(), Failure> {
        for step in &plan.steps {
            let name = step.name();
            for objection in &step.objections {
                if self.force && objection.forcible {
                    warn([format!("{name}: {}", objection.why)]);
                } else {
                    eprintln!("refused: {}: {}\n  {}", Plain(name), Plain(&objection.why), Plain(&objection.advice));
                }
            }
            if step.objections.is_empty() || self.force {
                warn(step.warnings.iter().take(WARNINGS_SHOWN).map(|warning| format!("{name}: {warning}")));
                let more = step.warnings.len().checked_sub(WARNINGS_SHOWN).filter(|&more| more > 0);
                warn(more.map(|more| format!("{name}: and {more} more; `crdplane diff cluster PATH` has them all")));
            }
        }
        match plan.is_refused(self.force) {
            false => Ok(()),
            true if plan.is_refused(true) => Err(Failure::refusal("nothing was installed")),
            true => Err(Failure::refusal("nothing was installed; --force exports what is at risk, and goes ahead")),
        }
    }
}

fn effect(step: &Step) -> String {
    let verb = match step.action {
        Action::Create => "created",
        Action::Update => "updated",
        Action::Nothing => "unchanged",
    };
    format!("{} {verb}", step.name())
}
