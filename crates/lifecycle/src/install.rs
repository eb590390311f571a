//! Installing a bundle of CRDs, or refusing to before anything is written.

mod check;
pub(crate) mod downgrade;
mod recovery;

use std::collections::HashMap;
use std::path::Path;

use crdplane_object::{Value, value};
use crdplane_resource::definition::{Names, settle_status};

use crate::backup::{self, without_server_fields};
use crate::crd::CRDS;
use crate::managers::LAST_APPLIED;
use crate::{Bundle, Cluster, Crd, Error, Result, handover, migrate};

/// Why a CRD is not installed, and what to do about it.
#[derive(Debug)]
pub struct Objection {
    pub why: String,
    pub advice: String,
    /// Whether `--force` overrides it.
    pub forcible: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Create,
    Update,
    Nothing,
}

/// What installing one CRD comes to.
#[derive(Debug)]
pub struct Step {
    pub action: Action,
    pub objections: Vec<Objection>,
    /// Breaking changes that lose no data.
    pub warnings: Vec<String>,
    document: Crd,
    live: Option<Crd>,
    /// Whether `managedFields` of its objects name a version that it removes.
    strands_managers: bool,
    awaited: Vec<recovery::Awaited>,
}

#[derive(Debug)]
pub struct Plan {
    pub steps: Vec<Step>,
}

/// Checks a whole bundle against the cluster, and writes nothing.
pub async fn plan(cluster: &Cluster, bundle: &Bundle) -> Result<Plan> {
    let mut names = HashMap::<String, Vec<Names>>::new();
    let mut pages = cluster.pages(CRDS, crate::cluster::Detail::Whole);
    while let Some(page) = pages.next_of(25).await? {
        for crd in page.into_iter().map(Crd).filter(|crd| bundle.documents.iter().all(|own| own.name() != crd.name())) {
            let accepted = Names::from_value(&crd["status"]["acceptedNames"]);
            names.entry(crd.group().into()).or_default().push(accepted);
        }
    }
    let mut steps = Vec::new();
    for (document, mut crd) in bundle.documents.iter().zip(bundle.crds()?) {
        let mut document = Crd(without_server_fields(document.0.clone()));
        document.0.remove("status");
        let live = cluster.find_crd(crd.name()).await?;
        let action = if live.is_some() { Action::Update } else { Action::Create };
        let mut step = Step {
            action,
            objections: Vec::new(),
            warnings: Vec::new(),
            document,
            live,
            strands_managers: false,
            awaited: Vec::new(),
        };
        step.check(cluster, &crd).await?;

        let rivals = names.entry(crd.group().into()).or_default();
        crd.0.set("status", value!({"acceptedNames": step.live.as_ref().map(|live| &live["status"]["acceptedNames"])}));
        settle_status(&mut crd.0, &*rivals);
        let unmet = ["NamesAccepted", "Established"].into_iter().filter_map(|name| crd.condition(name));
        if let Some(condition) = unmet.into_iter().find(|condition| condition["status"] == "False") {
            step.object(
                false,
                format!("it would not be served: {}", condition["message"].text()),
                "Correct the definition.",
            );
        }
        rivals.push(Names::from_value(&crd["status"]["acceptedNames"]));
        steps.push(step);
    }
    Ok(Plan { steps })
}

impl Plan {
    pub fn is_refused(&self, force: bool) -> bool {
        self.steps.iter().flat_map(|step| &step.objections).any(|objection| !(force && objection.forcible))
    }

    /// Exports the CRDs to which there are objections, with their objects. Installing deletes nothing that those own.
    /// Fails if the export lacks something that would then be lost.
    pub async fn export_endangered(&self, cluster: &Cluster, folder: &Path) -> Result<backup::Exported> {
        let endangered: Vec<_> = self.steps.iter().filter(|step| !step.objections.is_empty()).collect();
        let crds = Vec::from_iter(endangered.iter().filter_map(|step| step.live.clone()));
        let selection = backup::Selection { with_owned: false, ..backup::Selection::default() };
        let exported = backup::export(cluster, &crds, selection, folder).await?;
        // While a CRD serves no version, nothing can read its objects. They stay as they are stored.
        let is_lost = |step: &&Step| {
            let is_left_alone =
                step.live.as_ref().is_some_and(|live| live.readable_version().is_err()) && !step.rewrites();
            !is_left_alone && exported.unreadable.iter().any(|name| name == step.name())
        };
        match endangered.into_iter().find(is_lost) {
            Some(step) => Err(Error::State(format!(
                "nothing was installed, as the objects of {} could not be exported: {}",
                step.name(),
                exported.gaps.join("; ")
            ))),
            None => Ok(exported),
        }
    }

    /// Applies every step, whatever the objections, and waits until all is served. Returns the hidden fields that
    /// should have come back and did not.
    pub async fn carry_out(&self, cluster: &Cluster, mut on_written: impl FnMut(&Step)) -> Result<Vec<String>> {
        for step in &self.steps {
            step.write(cluster).await?;
            on_written(step);
        }
        for step in &self.steps {
            cluster.wait_until_served(&step.document).await?;
        }
        if self.steps.iter().any(|step| !step.awaited.is_empty()) {
            tokio::time::sleep(migrate::GRACE).await;
        }
        let mut losses = Vec::new();
        for step in &self.steps {
            losses.extend(step.losses(cluster).await?);
        }
        Ok(losses)
    }
}

impl Step {
    pub fn name(&self) -> &str {
        self.document.name()
    }

    fn object(&mut self, forcible: bool, why: String, advice: impl Into<String>) {
        self.objections.push(Objection { why, advice: advice.into(), forcible });
    }

    /// The stored versions that the new definition lacks.
    fn dropped_versions(&self) -> impl Iterator<Item = &Value> {
        let is_dropped = |live: &Crd, name| live.stores(name) && self.document.version(name).is_none();
        self.live.iter().flat_map(move |live| {
            live.versions().iter().filter(move |version| is_dropped(live, version["name"].text()))
        })
    }

    fn rewrites(&self) -> bool {
        self.strands_managers || self.dropped_versions().next().is_some()
    }

    /// The new definition, with the dropped versions and their webhook kept for as long as it takes to move the
    /// objects.
    fn transitional(&self) -> Crd {
        let mut crd = self.document.clone();
        let Some(live) = self.live.as_ref().filter(|_| self.dropped_versions().next().is_some()) else { return crd };
        if live.has_webhook() && !crd.has_webhook() {
            crd.0.entry("spec").set("conversion", &live["spec"]["conversion"]);
        }
        for mut version in self.dropped_versions().cloned() {
            version.set("storage", false);
            if !crd.has_webhook() {
                // Its objects are only relabelled, and must keep every field that the new release shows.
                version.set("schema", value!({"openAPIV3Schema": crd.schema(crd.storage_version())}));
                version.remove("selectableFields");
            }
            crd.0.entry("spec").entry("versions").make_list().push(version);
        }
        crd
    }

    async fn write(&self, cluster: &Cluster) -> Result<()> {
        if self.action == Action::Nothing {
            // A run that was killed may have left the fields with crdplane.
            return handover::hand_back(cluster, self.live.as_ref().unwrap_or(&self.document)).await.map(drop);
        }
        let first = self.transitional();
        let mut written = write_over(cluster, &first, self.live.as_ref()).await?;
        if first != self.document {
            migrate::move_objects(cluster, &written, &self.document).await?;
            written = write_over(cluster, &self.document, Some(&written)).await?;
        }
        if self.strands_managers {
            // A server that still went by the old schema would prune what the new one brings back.
            tokio::time::sleep(migrate::GRACE).await;
            migrate::move_objects(cluster, &written, &self.document).await?;
        }
        Ok(())
    }
}

/// What a definition says, apart from what the server and kubectl keep about it.
fn content(crd: &Value) -> (&Value, &Value, Vec<(&str, &Value)>) {
    (&crd["spec"], crd.labels(), crd.annotations().entries().filter(|(key, _)| *key != LAST_APPLIED).collect())
}

/// Creates `document`, or replaces `live` with it. An apply would leave the fields that only other managers own.
async fn send(cluster: &Cluster, document: &Crd, live: Option<&Crd>, query: &str) -> Result<Value> {
    let query = format!("?fieldValidation=Strict{query}");
    match live {
        Some(live) => cluster.replace(&(live.path() + &query), &handover::updated(live, document)).await,
        None => cluster.create(&format!("{CRDS}{query}"), document).await,
    }
}

/// Writes `document`, unless the definition is no longer the one that was `checked`.
async fn write_over(cluster: &Cluster, document: &Crd, checked: Option<&Crd>) -> Result<Crd> {
    for _ in 0..10 {
        let live = cluster.find_crd(document.name()).await?;
        if live.as_deref().map(content) != checked.map(|checked| content(checked)) {
            break;
        }
        match send(cluster, document, live.as_ref(), "").await {
            Err(error) if error.has_code(409) => {}
            written => {
                let written = Crd(written?);
                return handover::hand_back(cluster, live.as_ref().unwrap_or(&written)).await.map(|_| written);
            }
        }
    }
    Err(Error::State(format!("someone else changed {} after it was checked; run the command again", document.name())))
}
