//! The ControllerRevisions in which StatefulSets and DaemonSets keep their templates.

use std::sync::Arc;

use crdplane_object::{ApiError, Value, value};

use super::entry::{Entry, REVISIONS, count};
use super::ownership::controller_reference;
use super::subject::Subject;
use crate::events::fingerprint;

/// On a Pod.
pub const REVISION_LABEL: &str = "controller-revision-hash";

/// Makes the set's template its newest revision, whose `hash_label` holds the hash that this returns.
pub async fn record(set: &Subject<'_>, hash_label: &str) -> Result<String, ApiError> {
    let mut template = set.spec()["template"].clone();
    let (hash, history) = (fingerprint(&template), set.adopt(REVISIONS).await?);
    let name = format!("{}-{hash}", set.name());
    let newest = history.iter().map(|it| count(&it["revision"])).max().unwrap_or(0);
    match history.iter().find(|it| it.name() == name) {
        Some(known) if count(&known["revision"]) == newest => {}
        Some(known) => set.patch(known, value!({"revision": newest + 1})).await?,
        None => {
            let mut labels = template.labels().clone();
            labels.set(hash_label, hash.as_str());
            template.set("$patch", "replace");
            let owners = value!([controller_reference(set)]);
            let revision = value!({
                "apiVersion": "apps/v1",
                "kind": "ControllerRevision",
                "metadata": {"name": name, "labels": labels, "annotations": set.annotations(), "ownerReferences": owners},
                "data": {"spec": {"template": template}},
                "revision": newest + 1,
            });
            set.create(revision).await?;
        }
    }
    Ok(hash)
}

pub fn template(set: &Subject<'_>, name: &str) -> Option<Value> {
    set.children(REVISIONS).iter().find(|it| it.name() == name).map(|it| it["data"]["spec"]["template"].clone())
}

/// Deletes the oldest of those that no Pod has and are not `kept`, beyond the history's length.
pub async fn trim(set: &Subject<'_>, pods: &[Arc<Entry>], kept: &[&str]) -> Result<(), ApiError> {
    let (mut history, limit) = (set.children(REVISIONS), count(&set.spec()["revisionHistoryLimit"]));
    if history.len() <= limit {
        return Ok(());
    }
    let used = || pods.iter().filter_map(|pod| pod.labels()[REVISION_LABEL].as_str()).chain(kept.iter().copied());
    history.retain(|revision| !used().any(|it| revision.name().ends_with(it)));
    history.sort_by_key(|revision| count(&revision["revision"]));
    set.delete(&history[..history.len().saturating_sub(limit)]).await
}
