//! The roles, bindings, flow schemas and priority levels that every cluster starts with.
//! `cargo xtask default-roles` records them.

use crdplane_cluster::Cluster;
use crdplane_cluster::served::parse;
use crdplane_object::{ApiError, value};
use crdplane_store::{Key, Record, Write};
use futures_util::future::try_join_all;

/// One a line: stored type, namespace and name, then the object's own fields as JSON.
const RECORDED: &str = include_str!("default_objects.tsv");

/// Creates those that are missing. They are known to be valid, so they go straight to the store, in one batch.
pub async fn restore(cluster: &Cluster) -> Result<(), ApiError> {
    let mut writes = Vec::new();
    for line in RECORDED.lines() {
        let [resource, namespace, name, json] = line.splitn(4, '\t').collect::<Vec<_>>()[..] else { continue };
        let key = Key::new(resource, namespace, name);
        if cluster.store.cached(&key).is_some() {
            continue;
        }
        if !resource.starts_with("flowschemas.") {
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

#[cfg(test)]
mod tests {
    use crdplane_store::Object;

    use super::*;

    #[tokio::test]
    async fn each_is_stored_as_a_write_would_encode_it() {
        let cluster = Cluster::offline();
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
