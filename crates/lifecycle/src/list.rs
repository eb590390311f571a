//! The types of a cluster, and how much each is used.

use std::collections::HashSet;

use futures_util::{StreamExt, stream};
use serde::Serialize;

use crate::text::table;
use crate::{ApiType, CONCURRENCY, Cluster, Crd, Result};

#[derive(Debug, Default, Serialize)]
pub struct Listing {
    pub types: Vec<Row>,
    /// What could not be read, and why.
    pub gaps: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub name: String,
    pub kind: String,
    pub namespaced: bool,
    /// Those that are served.
    pub versions: Vec<String>,
    pub storage_version: Option<String>,
    pub stored_versions: Vec<String>,
    /// Nothing, if they cannot be counted.
    pub objects: Option<u64>,
    pub installed_by: Option<String>,
}

impl Row {
    fn new(api_type: &ApiType) -> Self {
        Self { name: api_type.name(), kind: api_type.kind.clone(), namespaced: api_type.namespaced, ..Self::default() }
    }
}

/// The CRDs, with the number of their objects in `namespace` (or in all).
pub async fn custom(cluster: &Cluster, namespace: &str) -> Result<Listing> {
    let row = |crd: &Crd| {
        let row = Row {
            versions: crd.served_versions().map(String::from).collect(),
            storage_version: Some(crd.storage_version().into()),
            stored_versions: crd.stored_versions().map(String::from).collect(),
            objects: (!crd.is_established()).then_some(0),
            installed_by: installer(crd),
            ..Row::new(&crd.api_type(crd.storage_version()))
        };
        (row, crd.readable_version().ok().flatten().map(|version| crd.api_type(version)))
    };
    count(cluster, cluster.crds().await?.iter().map(row).collect(), namespace).await
}

/// The types that no CRD defines.
pub async fn builtin(cluster: &Cluster, namespace: &str) -> Result<Listing> {
    let custom: HashSet<_> = cluster.crds().await?.iter().map(|crd| crd.name().to_owned()).collect();
    let discovery = cluster.discover().await?;
    let row = |api_type: &ApiType| {
        let siblings = discovery.types.iter().filter(|other| other.name() == api_type.name());
        let row = Row { versions: siblings.map(|sibling| sibling.version().into()).collect(), ..Row::new(api_type) };
        // What cannot be watched is not stored: listing it would run health checks or gather metrics.
        (row, api_type.watchable.then(|| api_type.clone()))
    };
    let rows = discovery.preferred().filter(|api_type| !custom.contains(&api_type.name())).map(row);
    let mut listing = count(cluster, rows.collect(), namespace).await?;
    listing.gaps.extend(discovery.failures.iter().map(|(version, why)| format!("{version} does not answer: {why}")));
    Ok(listing)
}

async fn count(cluster: &Cluster, rows: Vec<(Row, Option<ApiType>)>, namespace: &str) -> Result<Listing> {
    let count_one = async |(row, api_type): (Row, Option<ApiType>)| match api_type {
        Some(api_type) => (row, Some(cluster.count(&api_type.collection(namespace)).await)),
        None => (row, None),
    };
    let (mut counts, mut listing) = (stream::iter(rows).map(count_one).buffered(CONCURRENCY), Listing::default());
    while let Some((mut row, count)) = counts.next().await {
        match count {
            Some(Ok(count)) => row.objects = Some(count),
            Some(Err(error)) => listing.gaps.push(format!("{} were not counted: {}", row.name, error.answer()?)),
            None => {}
        }
        listing.types.push(row);
    }
    listing.types.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(listing)
}

/// The tool that left its mark on a CRD, or else the first manager of its `spec`.
fn installer(crd: &Crd) -> Option<String> {
    let entries = crd.metadata()["managedFields"].items().iter().filter(|entry| !entry["fieldsV1"]["f:spec"].is_null());
    // Whoever only injects a CA bundle or moves the storage version does not own the names.
    let first = entries.min_by_key(|entry| (entry["fieldsV1"]["f:spec"]["f:names"].is_null(), entry["time"].text()));
    let manager =
        crd.labels()["app.kubernetes.io/managed-by"].as_str().or(first.and_then(|entry| entry["manager"].as_str()));
    crd.release().or(manager.map(String::from))
}

impl Listing {
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// A star marks the storage version among several.
    pub fn to_text(&self) -> String {
        let cells = |row: &Row| {
            let is_starred = |name| row.versions.len() > 1 && row.storage_version.as_ref() == Some(name);
            let versions = row.versions.iter().map(|name| format!("{name}{}", if is_starred(name) { "*" } else { "" }));
            let cells = [
                row.name.clone(),
                if row.namespaced { "Namespaced" } else { "Cluster" }.to_owned(),
                Vec::from_iter(versions).join(","),
                row.stored_versions.join(","),
                row.objects.map(|count| count.to_string()).unwrap_or_default(),
                row.installed_by.clone().unwrap_or_default(),
            ];
            cells.map(|cell| if cell.is_empty() { "-".to_owned() } else { cell })
        };
        table(["NAME", "SCOPE", "VERSIONS", "STORED", "OBJECTS", "INSTALLED BY"], self.types.iter().map(cells))
    }
}
