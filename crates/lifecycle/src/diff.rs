//! What changes between two sets of CRDs, and whom it hurts.

mod change;
mod constraints;
mod defaults;
mod definition;
mod live;
mod report;
mod schema;
#[cfg(test)]
pub(crate) mod tests;
mod waivers;

use std::collections::{BTreeMap, HashSet};

pub use self::change::{Change, Check, Severity};
pub(crate) use self::definition::compare;
pub(crate) use self::live::{complaints, objects_at_risk};
pub use self::report::Report;
pub(crate) use self::schema::drops_fields;
pub use self::waivers::Waivers;
use crate::text::counted;
use crate::{Cluster, Crd, Result};

pub fn between(old: &[Crd], new: &[Crd]) -> Report {
    let mut pairs = BTreeMap::<_, (Option<&Crd>, Option<&Crd>)>::new();
    old.iter().for_each(|crd| pairs.entry(crd.name()).or_default().0 = Some(crd));
    new.iter().for_each(|crd| pairs.entry(crd.name()).or_default().1 = Some(crd));
    let changes = pairs.into_iter().flat_map(|(name, pair)| match pair {
        (Some(old), Some(new)) => compare(old, new),
        (None, _) => vec![Change::new(Severity::Safe, Check::CrdAdded, "the CRD is new").of(name)],
        (_, None) => vec![Change::new(Severity::Breaking, Check::CrdRemoved, "the CRD is removed").of(name)],
    });
    Report::new(changes.collect())
}

/// The cluster's CRDs that have the names of these.
pub async fn counterparts(cluster: &Cluster, crds: &[Crd]) -> Result<Vec<Crd>> {
    let mut found = Vec::new();
    for crd in crds {
        found.extend(cluster.find_crd(crd.name()).await?);
    }
    Ok(found)
}

/// What installing `new` would do to the cluster's CRDs, and to their objects in `namespace` (or in all).
pub async fn against(cluster: &Cluster, new: &[Crd], namespace: &str) -> Result<Report> {
    let old = counterparts(cluster, new).await?;
    let mut changes = between(&old, new).changes;
    for old in &old {
        if let Some(new) = new.iter().find(|new| new.name() == old.name()) {
            changes.extend(objects_at_risk(cluster, old, new, namespace).await?);
        }
    }
    changes.extend(dropped(cluster, &old, new, namespace).await?);
    Ok(Report::new(changes))
}

/// The cluster's CRDs that seem to belong to the release and are not in it: those that were installed with one of its
/// CRDs, and those of its groups that belong to no other release.
async fn dropped(cluster: &Cluster, old: &[Crd], new: &[Crd], namespace: &str) -> Result<Vec<Change>> {
    let releases: HashSet<_> = old.iter().filter_map(Crd::release).collect();
    let mut changes = Vec::new();
    for crd in cluster.crds().await?.iter().filter(|crd| new.iter().all(|kept| kept.name() != crd.name())) {
        let is_in_group = new.iter().any(|kept| kept.group() == crd.group());
        let sibling_of = match crd.release() {
            Some(release) if releases.contains(&release) => format!("the same {release}"),
            None if is_in_group => "the same group".to_owned(),
            _ => continue,
        };
        let count = match crd.readable_version() {
            Ok(Some(version)) => Some(cluster.count(&crd.api_type(version).collection(namespace)).await?),
            Ok(None) => Some(0),
            Err(_) => None,
        };
        let severity = if count == Some(0) && crd.release().is_none() { Severity::Risky } else { Severity::Breaking };
        let objects = count.map_or_else(|| "its objects".to_owned(), |count| counted(count, "object"));
        let message =
            format!("it is of {sibling_of} but not among the new CRDs; pruning would delete it with {objects}");
        changes.push(Change::new(severity, Check::CrdRemoved, message).of(crd.name()));
    }
    Ok(changes)
}
