//! The roles and bindings that every cluster starts with. `cargo xtask default-roles` records them.

use crdplane_cluster::Cluster;
use crdplane_cluster::access::rbac::GROUP;
use crdplane_cluster::served::parse;
use crdplane_object::{ApiError, value};
use crdplane_store::Key;
use futures_util::future::try_join_all;

/// One a line: plural, namespace and name, then the object's own fields as JSON.
const RECORDED: &str = include_str!("default_roles.tsv");

/// Creates those that are missing. They are known to be valid, so they go straight to the store, in one batch.
pub async fn restore(cluster: &Cluster) -> Result<(), ApiError> {
    let mut writes = Vec::new();
    for line in RECORDED.lines() {
        let [plural, namespace, name, json] = line.splitn(4, '\t').collect::<Vec<_>>()[..] else { continue };
        let key = Key::new(format!("{plural}.{GROUP}"), namespace, name);
        if cluster.store.cached(&key).is_some() {
            continue;
        }
        let mut object = parse(json.as_bytes())?;
        object.set("apiVersion", format!("{GROUP}/v1"));
        let metadata = object.metadata_mut();
        metadata.entry("labels").set("kubernetes.io/bootstrapping", "rbac-defaults");
        metadata.set("annotations", value!({"rbac.authorization.kubernetes.io/autoupdate": "true"}));
        writes.push(cluster.creation(key, object));
    }
    try_join_all(writes.into_iter().map(|write| cluster.try_commit(write))).await.map(drop)
}
