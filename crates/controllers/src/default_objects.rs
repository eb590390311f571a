//! The roles, bindings, flow schemas and priority levels that every cluster starts with.
//! `cargo xtask default-roles` records them.

use std::sync::Arc;

use crdplane_cluster::served::parse;
use crdplane_cluster::{Cluster, Pipeline};
use crdplane_object::{ApiError, Release, Value, value};
use crdplane_store::{Key, Object, Record, Write};
use futures_util::future::try_join_all;

use crate::client::Client;

/// One a line: the first and the last release that have it, stored type, namespace and name, then
/// the object's own fields as JSON.
const RECORDED: &str = include_str!("default_objects.tsv");

/// Those of a release, each with whether it came or changed after the oldest.
fn recorded(release: Release) -> impl Iterator<Item = (Key, &'static str, bool)> {
    let (release, oldest) = (release.to_string(), Release::OLDEST.to_string());
    RECORDED.lines().filter_map(move |line| {
        let [first, last, resource, namespace, name, json] = line.splitn(6, '\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let applies = *first <= *release && (last.is_empty() || *release <= *last);
        applies.then(|| (Key::new(resource, namespace, name), json, first != oldest))
    })
}

/// Brings up to date those that were stored as an earlier release.
pub async fn upgrade(pipeline: &Arc<Pipeline>) -> Result<(), ApiError> {
    let client = Client::system(pipeline);
    for (key, json, _) in recorded(client.cluster().release()).filter(|(.., is_later)| *is_later) {
        if let Some(stored) = client.store().cached(&key) {
            extend(&client, &stored, &parse(json.as_bytes())?).await?;
        }
    }
    Ok(())
}

/// Creates those that are missing. They are known to be valid, so they go straight to the store, in one batch.
pub async fn restore(cluster: &Cluster) -> Result<(), ApiError> {
    let mut writes = Vec::new();
    for (key, json, _) in recorded(cluster.release()).filter(|(key, ..)| cluster.store.cached(key).is_none()) {
        if !key.resource.starts_with("flowschemas.") {
            let record = Record::from_encoded(json.as_bytes(), |metadata| cluster.identify(&key, metadata));
            writes.push(Write::create(
                key,
                record.ok_or_else(|| ApiError::internal("a default object has no metadata"))?,
            ));
            continue;
        }
        let mut object = parse(json.as_bytes())?;
        let level = object["spec"]["priorityLevelConfiguration"]["name"].text();
        let message =
            format!("This FlowSchema references the PriorityLevelConfiguration object named {level:?} and it exists");
        let found = value!({"type": "Dangling", "status": "False", "reason": "Found", "message": message});
        object.entry("status").set_condition(found, cluster.clock.now());
        writes.push(cluster.creation(key, object));
    }
    try_join_all(writes.into_iter().map(|write| cluster.try_commit(write))).await.map(drop)
}

/// Adds to a role or binding what a later release has added to it, unless its owner has opted out.
async fn extend(client: &Client, stored: &Object, wanted: &Value) -> Result<(), ApiError> {
    let object = stored.value();
    let is_kept = object.annotations()["rbac.authorization.kubernetes.io/autoupdate"] == "false";
    let key = if wanted.get("rules").is_some() { "rules" } else { "subjects" };
    let (has, wanted) = (object[key].items(), wanted[key].items());
    let all: Value = has.iter().chain(wanted.iter().filter(|item| !has.contains(item))).cloned().collect();
    if is_kept || object.get("aggregationRule").is_some() || all.items().len() == has.len() {
        return Ok(());
    }
    let mut patch = value!({});
    patch.set(key, all);
    // A conflict means that another replica is doing the same.
    client.patch(stored, "", patch).await.or_else(|error| if error.is_conflict() { Ok(()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn each_is_stored_as_a_write_would_encode_it() {
        let cluster = Cluster::offline(Release::NEWEST);
        restore(&cluster).await.unwrap();
        let store = &cluster.store;
        let stored: Vec<_> = store.resources().iter().flat_map(|resource| store.cached_list(resource, None)).collect();
        assert!(stored.len() > 100);
        for object in stored {
            let encoded = Object::new(object.key().clone(), Record::new(&object.value()), object.revision());
            assert!(encoded.as_json() == object.as_json() && !object.meta().uid.is_empty(), "{object:?}");
        }
    }
}
