//! What is wrong with a cluster's CRDs and their objects. It changes nothing.

mod admission;
mod definitions;
mod manifests;
mod namespaces;
mod objects;
mod pruning;
mod releases;
mod upgrade;
mod webhooks;

use std::collections::HashSet;
use std::fmt::Write;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use crdplane_object::{Release, Value};
use futures_util::{StreamExt, stream};
use serde::Serialize;

pub use self::manifests::explain;
use crate::text::{Plain, counted};
use crate::{Cluster, Crd, Result, helm, protect};

/// What passes by itself is looked at again after this long.
const SECOND_LOOK: Duration = Duration::from_secs(2);
/// Each holds a page of objects.
const CRDS_AT_ONCE: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Problem,
    /// May be as intended.
    Note,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    pub check: &'static str,
    pub subject: String,
    pub message: String,
    /// Shell commands.
    pub fix: Vec<String>,
    #[serde(skip)]
    second_look: Option<SecondLook>,
}

#[derive(Debug)]
struct SecondLook {
    path: String,
    still_holds: fn(&Value) -> bool,
}

impl Finding {
    fn new(check: &'static str, subject: impl Into<String>, message: impl Into<String>, fix: String) -> Self {
        let (subject, message) = (subject.into(), message.into());
        Self { level: Level::Problem, check, subject, message, fix: vec![fix], second_look: None }
    }

    fn if_it_lasts(self, path: String, still_holds: fn(&Value) -> bool) -> Self {
        Self { second_look: Some(SecondLook { path, still_holds }), ..self }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Diagnosis {
    pub findings: Vec<Finding>,
    /// What could not be examined, and why.
    pub gaps: Vec<String>,
}

/// Examines all CRDs, and the objects in `namespace` (or in all), also for what the `next` release would refuse.
pub async fn examine(cluster: &Cluster, namespace: &str, next: Option<Release>) -> Result<Diagnosis> {
    let (crds, mut diagnosis) = (cluster.crds().await?, Diagnosis::default());
    diagnosis.findings.extend(crds.iter().flat_map(|crd| definitions::health(cluster, crd)));
    diagnosis.examine_installers(cluster, &crds).await?;
    diagnosis.take("the admission webhooks", admission::examine(cluster, &crds, namespace).await)?;
    diagnosis.take("the roles", definitions::granted_to_nobody(cluster, &crds).await)?;
    let examine_one =
        async |crd| (crd, webhooks::examine(cluster, crd).await, objects::examine(cluster, crd, namespace).await);
    let mut results =
        stream::iter(crds.iter().filter(|crd| crd.is_established())).map(examine_one).buffered(CRDS_AT_ONCE);
    while let Some((crd, webhook, objects)) = results.next().await {
        let is_dead = webhook.iter().flatten().any(|finding| finding.check == webhooks::DEAD);
        diagnosis.take(&format!("the webhook of {}", crd.name()), webhook)?;
        // The dead webhook is why its objects cannot be read.
        if !is_dead || objects.is_ok() {
            diagnosis.take(&format!("the objects of {}", crd.name()), objects)?;
        }
    }
    diagnosis.take("the namespaces", namespaces::examine(cluster, &crds, namespace).await)?;
    if let Some(next) = next {
        upgrade::examine(cluster, &crds, namespace, next, &mut diagnosis).await?;
    }
    diagnosis.withhold_harmful_advice();
    diagnosis.look_again(cluster).await?;
    diagnosis.findings.sort_by_key(|finding| finding.level);
    Ok(diagnosis)
}

impl Diagnosis {
    fn take(&mut self, subject: &str, result: Result<Vec<Finding>>) -> Result<()> {
        match result {
            Ok(findings) => self.findings.extend(findings),
            Err(error) => self.gaps.push(format!("could not examine {subject}: {}", error.answer()?)),
        }
        Ok(())
    }

    /// What Helm, Flux and Argo CD have done to CRDs, or would.
    async fn examine_installers(&mut self, cluster: &Cluster, crds: &[Crd]) -> Result<()> {
        let bindings = protect::bindings(cluster).await;
        let known = bindings.as_ref().cloned().unwrap_or_default();
        self.findings.extend(crds.iter().filter_map(|crd| definitions::left_guarded(cluster, crd, &known)));
        let (exposed, discovery) = (pruning::unprotected(crds, &known), cluster.discover().await?);
        let before = self.findings.len();
        let examine_release = |release: &helm::Release| {
            let damaged = format!("could not read Helm's record of the release {}/{}", release.namespace, release.name);
            self.gaps.extend(release.current.is_none().then_some(damaged));
            let mishaps = releases::downgraded(cluster, crds, release)
                .into_iter()
                .chain(releases::half_uninstalled(cluster, release));
            mishaps.chain(pruning::by_helm(cluster, &exposed, release))
        };
        let by_helm = match helm::releases(cluster).await {
            // Few may read all Secrets, and nothing suggests that they would tell anything.
            Err(error) if error.has_code(403) && crds.iter().all(|crd| crd.helm_release().is_none()) => Ok(Vec::new()),
            releases => releases.map(|releases| releases.iter().flat_map(examine_release).collect()),
        };
        self.take("Helm's releases", by_helm)?;
        self.take("Flux's Kustomizations", pruning::by_flux(cluster, &exposed, &discovery).await)?;
        self.take("Argo CD's applications", pruning::by_argo(cluster, &exposed, &discovery).await)?;
        if self.findings.len() > before {
            self.take("the admission policies", bindings.map(|_| Vec::new()))?;
        }
        Ok(())
    }

    /// Rewriting the objects of a CRD that was downgraded destroys what it hides.
    fn withhold_harmful_advice(&mut self) {
        let downgraded =
            self.findings.iter().filter(|it| [objects::HIDDEN, definitions::DOWNGRADED].contains(&it.check));
        let downgraded: HashSet<_> = downgraded.map(|it| it.subject.clone()).collect();
        let rewrites = |finding: &Finding| [definitions::STALE, objects::STRANDED].contains(&finding.check);
        self.findings.retain(|finding| !rewrites(finding) || !downgraded.contains(&finding.subject));
    }

    async fn look_again(&mut self, cluster: &Cluster) -> Result<()> {
        if self.findings.iter().any(|finding| finding.second_look.is_some()) {
            tokio::time::sleep(SECOND_LOOK).await;
        }
        for finding in std::mem::take(&mut self.findings) {
            let lasts = match &finding.second_look {
                None => true,
                Some(look) => match cluster.find(&look.path).await {
                    Ok(object) => object.as_ref().is_some_and(look.still_holds),
                    Err(error) => error.answer().map(|_| true)?,
                },
            };
            self.findings.extend(lasts.then_some(finding));
        }
        Ok(())
    }

    pub fn count(&self, level: Level) -> usize {
        self.findings.iter().filter(|finding| finding.level == level).count()
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// With colours.
    pub fn to_text(&self) -> String {
        let (mut out, bold, dim) = (String::new(), Style::new().bold(), Style::new().dimmed());
        // Writing to a string cannot fail.
        for Finding { level, check, subject, message, fix, .. } in &self.findings {
            let (label, colour) = match level {
                Level::Problem => ("problem", AnsiColor::Red.on_default()),
                Level::Note => ("note", AnsiColor::Blue.on_default()),
            };
            let _ = writeln!(out, "{colour}{label}{colour:#}: {bold}{}{bold:#} {dim}[{check}]{dim:#}", Plain(subject));
            let _ = writeln!(out, "  {}", Plain(message));
            out.extend(fix.iter().map(|command| format!("  $ {}\n", Plain(command))));
            out.push('\n');
        }
        let [problems, notes] =
            [(Level::Problem, "problem"), (Level::Note, "note")].map(|(level, noun)| counted(self.count(level), noun));
        let reach = if self.gaps.is_empty() { "" } else { " in what could be examined" };
        format!("{out}{problems}, {notes}{reach}\n")
    }
}
