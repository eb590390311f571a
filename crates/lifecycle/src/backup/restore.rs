//! Bringing an archive back, in two passes. The first creates each object with its status. The second, when all UIDs
//! are known, gives each its owners and its managers. So no order among owners matters, however long their chain.

mod entry;
mod place;
mod settle;

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use crdplane_object::Value;
use crdplane_resource::custom::Definition;
use futures_util::{StreamExt, stream};

use self::entry::{Entry, Wave};
use self::place::{Outcome, Placed};
use super::{Archive, Key, portable};
use crate::crd::is_crd;
use crate::install::{self, Action};
use crate::{Bundle, CONCURRENCY, Cluster, Crd, Discovery, Error, Result, managers, migrate};

/// An object has this manager between the passes, by which a later run knows to finish it.
const UNFINISHED: &str = "crdplane-restore";
/// How long a controller is given to write the status that it made up for an object that had none yet.
const CONTROLLERS_TURN: Duration = Duration::from_millis(500);
/// Each is a race with another writer that was lost.
const ATTEMPTS: usize = 20;

#[derive(Debug, Clone, Copy, Default)]
pub struct Mode<'a> {
    pub dry_run: bool,
    /// Overwrite what differs. Objects that an overwritten CRD would harm are first exported to this folder.
    pub overwrite: Option<&'a Path>,
}

/// The counts are of CRDs and objects together, without namespaces.
#[derive(Debug, Default)]
pub struct Restored {
    pub created: usize,
    pub overwritten: usize,
    pub unchanged: usize,
    /// What is not as it was saved, and why.
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
}

struct Run<'a> {
    cluster: &'a Cluster,
    mode: Mode<'a>,
    /// The saved CRDs, as the cluster has them or would after a dry run.
    definitions: HashMap<String, Defined>,
    /// What each object is called in the cluster today.
    uids: HashMap<Key, String>,
    restored: Restored,
}

struct Defined {
    crd: Crd,
    engine: Definition,
    /// Whether only a dry run has written it.
    is_imagined: bool,
}

pub async fn restore(cluster: &Cluster, archive: Archive, mode: Mode<'_>) -> Result<Restored> {
    let restored = Restored { problems: archive.gaps, warnings: archive.notes, ..Restored::default() };
    let mut run = Run { cluster, mode, definitions: HashMap::new(), uids: HashMap::new(), restored };
    let (crds, objects): (Vec<_>, Vec<_>) = archive.objects.into_iter().partition(is_crd);
    let mut placed = run.restore_crds(crds).await?;

    let mut discovery = cluster.discover().await?;
    for Defined { crd, .. } in run.definitions.values().filter(|defined| defined.is_imagined) {
        discovery.types.extend(crd.served_versions().map(|version| crd.api_type(version)));
    }
    let home = archive.home.as_deref().unwrap_or(cluster.default_namespace());
    let mut entries = Vec::new();
    for object in objects {
        match Entry::new(object, &discovery, home) {
            Ok(entry) => entries.push(entry),
            Err(problem) => run.restored.problems.push(problem),
        }
    }
    for wave in Wave::ALL {
        placed.extend(run.place_all(entries.extract_if(.., |entry| entry.wave() == wave).collect()).await?);
    }
    run.find_outside_owners(&placed, &discovery).await?;
    if !mode.dry_run {
        if placed.iter().any(|(entry, placed)| placed.is_ours && entry.has_own_status()) {
            tokio::time::sleep(CONTROLLERS_TURN).await;
        }
        run.settle_all(&placed, &discovery).await?;
    }
    Ok(run.restored)
}

impl Run<'_> {
    async fn restore_crds(&mut self, saved: Vec<Value>) -> Result<Vec<(Entry, Placed)>> {
        let wanted = Bundle::new(saved.iter().cloned().map(portable))?.crds()?;
        let mut differing = Vec::new();
        for crd in &wanted {
            match self.cluster.find_crd(crd.name()).await? {
                Some(live) if live.is_deleting() => {
                    return Err(Error::State(format!(
                        "{} is still being deleted; restore it once it is gone",
                        live.name()
                    )));
                }
                Some(live) if live["spec"] != crd["spec"] => differing.push(crd.0.clone()),
                _ => {}
            }
        }
        let mut replaced = Vec::new();
        if let Some(folder) = self.mode.overwrite.filter(|_| !differing.is_empty()) {
            replaced = self.overwrite_crds(Bundle::new(differing)?, folder).await?;
        }
        let mut by_name: HashMap<_, _> = saved.into_iter().map(|crd| (crd.name().to_owned(), crd)).collect();
        let mut placed = Vec::new();
        for crd in wanted {
            let Some(saved) = by_name.remove(crd.name()) else { continue };
            let was_replaced = replaced.iter().any(|name| name == crd.name());
            let entry = Entry::of_crd(saved, &crd);
            let result = self.place(&entry, was_replaced).await;
            let is_imagined =
                self.mode.dry_run && result.as_ref().is_ok_and(|it| it.outcome == Outcome::Created || was_replaced);
            placed.extend(self.record(entry, result)?);
            let live = if is_imagined { Some(crd) } else { self.cluster.find_crd(crd.name()).await? };
            let release = self.cluster.release().await?;
            let defined =
                live.map(|crd| (crd.name().to_owned(), Defined { engine: crd.engine(release), crd, is_imagined }));
            self.definitions.extend(defined);
        }
        for Defined { crd, .. } in self.definitions.values().filter(|defined| !defined.is_imagined) {
            match self.cluster.wait_until_served(crd).await {
                Err(Error::State(why)) => self.restored.problems.push(why),
                other => other?,
            }
        }
        Ok(placed)
    }

    /// As `install --force` would, since stored versions may have to go. Returns the names.
    async fn overwrite_crds(&mut self, bundle: Bundle, folder: &Path) -> Result<Vec<String>> {
        let plan = install::plan(self.cluster, &bundle).await?;
        for step in &plan.steps {
            if let Some(objection) = step.objections.iter().find(|objection| !objection.forcible) {
                return Err(Error::State(format!(
                    "nothing was restored: {}: {}. {}",
                    step.name(),
                    objection.why,
                    objection.advice
                )));
            }
        }
        if !self.mode.dry_run {
            if plan.is_refused(false) {
                let exported = plan.export_endangered(self.cluster, folder).await?;
                let names = crate::text::some_of(exported.crds.iter().map(|(name, _)| name));
                self.restored
                    .warnings
                    .push(format!("{names}: what was there before is exported to {}", folder.display()));
            }
            plan.carry_out(self.cluster, |_| {}).await?;
            tokio::time::sleep(migrate::GRACE).await;
        }
        Ok(plan.steps.iter().filter(|step| step.action != Action::Nothing).map(|step| step.name().to_owned()).collect())
    }

    async fn place_all(&mut self, entries: Vec<Entry>) -> Result<Vec<(Entry, Placed)>> {
        let results: Vec<_> =
            stream::iter(&entries).map(|entry| self.place(entry, false)).buffered(CONCURRENCY).collect().await;
        let recorded = entries.into_iter().zip(results).map(|(entry, result)| self.record(entry, result));
        recorded.filter_map(Result::transpose).collect()
    }

    /// Returns the entry if it is now in the cluster as it was saved.
    fn record(&mut self, entry: Entry, result: Result<Placed>) -> Result<Option<(Entry, Placed)>> {
        let placed = match result {
            Ok(placed) => placed,
            Err(error) => {
                self.restored.problems.push(format!("{}: {}", entry.title(), refusal(error)?));
                return Ok(None);
            }
        };
        self.uids.insert(entry.key(), placed.uid.clone());
        let Restored { created, overwritten, unchanged, problems, warnings } = &mut self.restored;
        problems.extend(placed.problems.iter().map(|problem| format!("{}: {problem}", entry.title())));
        warnings.extend(placed.warning.iter().map(|warning| format!("{}: {warning}", entry.title())));
        let count = match placed.outcome {
            Outcome::Created => created,
            Outcome::Overwritten => overwritten,
            Outcome::Unchanged => unchanged,
            Outcome::Conflict => {
                problems.push(format!("conflict: {} exists and differs; --overwrite would replace it", entry.title()));
                return Ok(None);
            }
        };
        *count += usize::from(entry.wave() != Wave::Namespaces);
        Ok(Some((entry, placed)))
    }

    async fn find_outside_owners(&mut self, placed: &[(Entry, Placed)], discovery: &Discovery) -> Result<()> {
        let mut missing = HashMap::new();
        for (entry, _) in placed {
            for key in entry.owners.iter().map(|owner| entry.key_of_owner(owner, discovery)) {
                let [group, kind, namespace, name] = &key;
                if !self.uids.contains_key(&key) && !missing.contains_key(&key) {
                    let found = match discovery.kind(group, kind) {
                        Some(api_type) => self.cluster.find(&api_type.path(namespace, name)).await,
                        None => Ok(None),
                    };
                    match found {
                        Ok(Some(owner)) => drop(self.uids.insert(key.clone(), owner.uid().into())),
                        Ok(None) => drop(missing.insert(key.clone(), "does not exist".to_owned())),
                        Err(error) => {
                            drop(missing.insert(key.clone(), format!("cannot be read ({})", error.answer()?)))
                        }
                    }
                }
                let problem =
                    |why| format!("{}: its owner {kind} {name} {why}, so it has no reference to it", entry.title());
                self.restored.problems.extend(missing.get(&key).map(problem));
            }
        }
        Ok(())
    }

    async fn settle_all(&mut self, placed: &[(Entry, Placed)], discovery: &Discovery) -> Result<()> {
        let results = stream::iter(placed).map(|(entry, placed)| self.settle(entry, placed, discovery));
        let results: Vec<_> = results.buffered(CONCURRENCY).collect().await;
        for ((entry, _), result) in placed.iter().zip(results) {
            match result {
                Ok(warning) => self.restored.warnings.extend(warning.map(|it| format!("{}: {it}", entry.title()))),
                Err(error) => self.restored.problems.push(format!("{}: {}", entry.title(), refusal(error)?)),
            }
        }
        Ok(())
    }
}

/// Why one object could not be restored. Any other error ends the command.
fn refusal(error: Error) -> Result<String> {
    if let Error::State(why) = error { Ok(why) } else { error.answer() }
}

fn is_unfinished(live: &Value) -> bool {
    managers::of(live).iter().any(|entry| entry["manager"] == UNFINISHED)
}
