//! The request for a switchover. It is an annotation, not a field of the spec, because a later failover must be free
//! to choose another primary.

use crdplane_operator::Context;
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::json;
use tokio::time::timeout;

use crate::api::{Database, SWITCHOVER};
use crate::record::{Id, Record};
use crate::report::{API_PATIENCE, instance_name};

/// The standby that is to take over. A request that has been met, or names no instance, is removed.
pub async fn requested(db: &Database, cx: &Context, record: &Record) -> Option<Id> {
    let name = db.annotations().get(SWITCHOVER)?;
    let member = record.members.iter().copied().find(|&id| instance_name(db, id) == *name);
    if member.is_some_and(|id| id != record.primary) {
        return member;
    }
    // Until the status has the new primary, the request stays, so that a client can wait for it to go.
    if member.is_some() && db.status.as_ref().and_then(|status| status.primary.as_ref()) != Some(name) {
        return None;
    }
    let remove = async {
        // With the version, so that a newer request is not removed in its place.
        let patch = json!({"metadata": {"resourceVersion": db.resource_version(), "annotations": {SWITCHOVER: null}}});
        let removed =
            cx.beside::<Database>(db).patch(&db.name_any(), &PatchParams::default(), &Patch::Merge(patch)).await;
        if removed.is_ok() && member.is_none() {
            cx.warning(db, "NoSuchInstance", &format!("cannot switch over to {name:?}: there is no such instance"))
                .await;
        }
    };
    timeout(API_PATIENCE, remove).await.ok();
    None
}
