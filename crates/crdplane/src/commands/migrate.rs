use std::process::ExitCode;

use clap::Args;
use crdplane_lifecycle::migrate::{Faults, Migration, Options, Progress, migrate};
use crdplane_lifecycle::text::{Plain, counted};
use crdplane_lifecycle::{Cluster, Crd};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::cluster_flags::ClusterFlags;
use crate::console::{say, warn};
use crate::failure::{Failure, Outcome};

/// Move all objects of a CRD to one storage version, so that the others can be removed; safe to run again
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane migrate crontabs.example.com --to v1 --dry-run
  crdplane migrate --all")]
pub struct Migrate {
    /// The CRD, by name or by any name of its type
    #[arg(required_unless_present = "all")]
    crd: Option<String>,
    /// Every CRD of the cluster, each to its own storage version
    #[arg(long, conflicts_with_all = ["crd", "to", "drop_hidden_fields"])]
    all: bool,
    /// The version in which to store them [default: the CRD's storage version]
    #[arg(long, value_name = "VERSION")]
    to: Option<String>,
    /// Check, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Give up the stored fields that the CRD's schema no longer shows
    #[arg(long)]
    drop_hidden_fields: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Migrate {
    pub fn run(self) -> Outcome {
        if self.cluster.namespace.is_some() {
            return Err(Failure::wrong_usage("a migration covers all namespaces, so it takes no --namespace"));
        }
        crate::runtime::block_on(async {
            let cluster = self.cluster.connect().await?;
            match &self.crd {
                Some(name) => self.migrate(&cluster, &cluster.crd(name).await?).await,
                None => self.migrate_all(&cluster).await,
            }
        })
    }

    async fn migrate_all(&self, cluster: &Cluster) -> Outcome {
        let mut failed = Vec::new();
        let has_nothing_to_move = |crd: &Crd| {
            let is_moved = crd.stored_versions().all(|version| version == crd.storage_version());
            !crd.is_established() || crd.is_deleting() || is_moved && !crd.serves(crd.storage_version())
        };
        for crd in cluster.crds().await?.iter().filter(|crd| !has_nothing_to_move(crd)) {
            if let Err(failure) = self.migrate(cluster, crd).await {
                failure.report();
                failed.push(crd.name().to_owned());
            }
        }
        match failed.is_empty() {
            true => Ok(ExitCode::SUCCESS),
            false => Err(Failure::refusal(format!("not migrated: {}", failed.join(", ")))),
        }
    }

    async fn migrate(&self, cluster: &Cluster, crd: &Crd) -> Outcome {
        // It is drawn only on a terminal.
        let style = ProgressStyle::with_template("{msg:10} {wide_bar} {pos}/{len} {eta}")?;
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        let on_progress = move |progress: Progress| {
            bar.set_message(progress.activity);
            bar.set_length(progress.total);
            bar.set_position(progress.done);
        };
        let options =
            Options { to: self.to.as_deref(), dry_run: self.dry_run, drop_hidden_fields: self.drop_hidden_fields };
        let migration = migrate(cluster, crd, options, &on_progress).await;
        drop(on_progress);
        report(crd, options.to.unwrap_or(crd.storage_version()), migration?)
    }
}

fn report(crd: &Crd, target: &str, migration: Migration) -> Outcome {
    let (name, former) = (crd.name(), crd.storage_version());
    match migration {
        Migration::Impossible(why) => return Err(Failure::refusal(why)),
        Migration::Lossy { faults, moved_back_to } => {
            let state = moved_back_to.map_or_else(
                || "nothing was changed".into(),
                |former| format!("the storage version is {former} again"),
            );
            return Err(refusal(&faults, &format!("would not survive the move to {target}; {state}")));
        }
        Migration::Unfinished(faults) => {
            return Err(refusal(
                &faults,
                "could not be rewritten, so storedVersions stays; mend that and run it again",
            ));
        }
        Migration::Possible(count) => {
            say(format!("{name}: {} can be stored as {target} (dry run)", counted(count, "object")));
            let limit = "a dry run shows that the webhook converts them; a real one first checks that it loses nothing";
            warn(crd.has_webhook().then_some(limit));
        }
        Migration::Done(moved) => {
            let (objects, rewritten, repaired) = (counted(moved.objects, "object"), moved.rewritten, moved.repaired);
            say(format!(
                "{name}: {objects} stored as {target}; {rewritten} rewritten, {repaired} with managers repaired"
            ));
            warn((former != target).then(|| format!("make {target} the storage version in the CRD's manifests too")));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn refusal(faults: &Faults, predicate: &str) -> Failure {
    faults.examples.iter().for_each(|fault| eprintln!("{}", Plain(fault)));
    Failure::refusal(format!("{} {predicate}", counted(faults.count, "object")))
}
