//! What went wrong with a Helm release that holds CRDs.

use super::Finding;
use super::definitions::DOWNGRADED;
use crate::helm::Release;
use crate::install::downgrade;
use crate::text::{shell_word, some_of};
use crate::{Bundle, Cluster, Crd, diff};

/// The CRDs that lack fields which Helm installed, in this revision or in a newer chart before it. Helm's record tells
/// also of fields that no object names, such as those inside a list that is owned as a whole.
pub(super) fn downgraded(cluster: &Cluster, crds: &[Crd], release: &Release) -> Vec<Finding> {
    let Some(current) = &release.current else { return Vec::new() };
    let newer = release.previous.as_ref().filter(|it| downgrade::goes_back(&it.chart_version, &current.chart_version));
    let (revision, Release { namespace, name, .. }) = (newer.unwrap_or(current), release);
    let examine = |recorded: Crd| {
        let live = crds.iter().find(|crd| crd.name() == recorded.name() && !crd.is_deleting())?;
        let changes = diff::compare(&recorded, live);
        let lost = some_of(changes.iter().filter(|change| change.drops_fields()).map(|change| &change.path));
        downgrade::evidence(&recorded, live, &changes).filter(|_| !lost.is_empty())?;
        let message = format!(
            "it lacks {lost}, which revision {} of the Helm release {namespace}/{name} had. Objects may still store \
             them until their next write, so put that CRD back:",
            revision.number
        );
        let get = format!(
            "helm get manifest {} -n {} --revision {}",
            shell_word(name),
            shell_word(namespace),
            revision.number
        );
        let fix = cluster.command(format!("{} | crdplane install -", cluster.helm_command(get)));
        Some(Finding::new(DOWNGRADED, live.name(), message, fix))
    };
    let recorded = Bundle::new(revision.crds.iter().cloned()).and_then(|bundle| bundle.crds());
    recorded.into_iter().flatten().filter_map(examine).collect()
}

/// An uninstall that a protected CRD stopped has deleted the rest of the release, and Helm will not upgrade it.
pub(super) fn half_uninstalled(cluster: &Cluster, release: &Release) -> Option<Finding> {
    let current = release.current.as_ref().filter(|current| current.is_uninstalling && !current.crds.is_empty())?;
    let Release { namespace, name, .. } = release;
    let message = "its uninstall did not finish, as when a CRD is protected, so it cannot be upgraded. To get it back:";
    let rollback = format!("helm rollback {} {} -n {}", shell_word(name), current.number, shell_word(namespace));
    let subject = format!("Helm release {namespace}/{name}");
    Some(Finding::new("helm-half-uninstalled", subject, message, cluster.helm_command(rollback)))
}
