//! Helm's own record of what each release holds.

use std::collections::BTreeMap;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_object::{Value, json, manifests};
use flate2::read::GzDecoder;

use crate::cluster::Detail;
use crate::crd::is_crd;
use crate::{ApiType, Cluster, Result};

const MAX_RECORD_BYTES: u64 = 128 << 20;

pub(crate) struct Release {
    pub namespace: String,
    pub name: String,
    /// Nothing, if the record is damaged.
    pub current: Option<Revision>,
    pub previous: Option<Revision>,
}

pub(crate) struct Revision {
    pub number: u64,
    pub is_uninstalling: bool,
    pub chart_version: String,
    /// Those among its templates, as the chart rendered them.
    pub crds: Vec<Value>,
}

/// The releases that are installed. Helm keeps them in Secrets, or on request in ConfigMaps.
pub(crate) async fn releases(cluster: &Cluster) -> Result<Vec<Release>> {
    let mut histories = BTreeMap::<_, BTreeMap<u64, _>>::new();
    for plural in ["secrets", "configmaps"] {
        let records = ApiType::core(plural, true);
        let note = |record: Value| {
            let labels = record.labels();
            if let Some(number) =
                labels["version"].text().parse().ok().filter(|_| record.name().starts_with("sh.helm."))
            {
                let history =
                    histories.entry([record.namespace(), labels["name"].text()].map(String::from)).or_default();
                history.insert(number, (labels["status"] != "uninstalled").then(|| records.path_of(&record)));
            }
            Ok(())
        };
        cluster.each(&(records.collection("") + "?labelSelector=owner%3Dhelm"), Detail::Metadata, note).await?;
    }
    let mut releases = Vec::new();
    for ([namespace, name], mut history) in histories {
        let Some((number, Some(path))) = history.pop_last() else { continue };
        let Some(record) = cluster.find(&path).await? else { continue };
        let (current, mut previous) = (revision(number, &record), None);
        if let Some((number, Some(path))) = history.pop_last()
            && current.as_ref().is_some_and(|current| !current.crds.is_empty())
        {
            previous = cluster.find(&path).await?.and_then(|record| revision(number, &record));
        }
        releases.push(Release { namespace, name, current, previous });
    }
    Ok(releases)
}

fn revision(number: u64, record: &Value) -> Option<Revision> {
    let mut packed = BASE64_STANDARD.decode(record["data"]["release"].text()).ok()?;
    if record.kind() == "Secret" {
        packed = BASE64_STANDARD.decode(packed).ok()?;
    }
    let mut release = Vec::new();
    GzDecoder::new(&*packed).take(MAX_RECORD_BYTES).read_to_end(&mut release).ok()?;
    let release = json::parse(&release).ok()?;
    let crds = manifests::parse(release["manifest"].text().as_bytes()).ok()?.into_iter().filter(is_crd).collect();
    let is_uninstalling = release["info"]["status"] == "uninstalling";
    Some(Revision {
        number,
        is_uninstalling,
        chart_version: release["chart"]["metadata"]["version"].text().into(),
        crds,
    })
}
