//! What a cluster holds of one product, apart from UIDs and times.

use std::collections::BTreeMap;

use anyhow::Result;
use crdplane_conformance::Client;
use crdplane_object::{Value, json};

/// By `Kind name`.
pub type Snapshot = BTreeMap<String, Value>;

pub fn take(client: &mut Client, group: &str, namespace: &str) -> Result<Snapshot> {
    let mut objects = Vec::new();
    for (kind, root) in [
        ("Vault", format!("/apis/{group}/v1")),
        ("Shelf", format!("/apis/{group}/v1")),
        ("Secret", "/api/v1".into()),
        ("ConfigMap", "/api/v1".into()),
    ] {
        let list = client.get(&format!("{root}/namespaces/{namespace}/{}s", kind.to_lowercase())).body();
        objects
            .extend(list["items"].items().iter().map(|object| (format!("{kind} {}", object.name()), object.clone())));
    }
    objects.push((format!("Namespace {namespace}"), client.get(&format!("/api/v1/namespaces/{namespace}")).body()));
    for plural in ["vaults", "shelfs"] {
        let mut crd =
            client.get(&format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.{group}")).body();
        // These record how it was written. That they are right shows in the next upgrade.
        crd.remove("status");
        crd.metadata_mut().remove("managedFields");
        crd.metadata_mut().entry("annotations").make_map().remove("kubectl.kubernetes.io/last-applied-configuration");
        objects.push((format!("CRD {plural}"), crd));
    }
    // A UID becomes the name of its object, so a reference to an owner that is gone shows as a difference.
    let names: Vec<_> = objects
        .iter()
        .filter(|it| !it.1.uid().is_empty())
        .map(|(name, it)| (it.uid().to_owned(), name.clone()))
        .collect();
    let timeless = |(name, mut object): (String, Value)| {
        let metadata = object.metadata_mut();
        metadata.make_map().retain(|key, _| !["creationTimestamp", "generation", "resourceVersion"].contains(&key));
        let managers = metadata.entry("managedFields").make_list();
        managers.iter_mut().for_each(|entry| drop(entry.remove("time")));
        managers.sort_by_cached_key(|entry| (entry["manager"].to_string(), entry["subresource"].to_string()));
        let text = names.iter().fold(object.to_string(), |text, (uid, name)| text.replace(uid, name));
        Ok((name, json::parse(text.as_bytes())?))
    };
    objects.into_iter().map(timeless).collect()
}

/// The names of the objects that differ, or that only one has.
pub fn differences<'a>(before: &'a Snapshot, after: &'a Snapshot) -> Vec<&'a String> {
    let added = after.keys().filter(|name| !before.contains_key(*name));
    before.keys().filter(|name| before.get(*name) != after.get(*name)).chain(added).collect()
}
