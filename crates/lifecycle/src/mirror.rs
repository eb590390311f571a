//! Follows every object of a cluster, for the page.

use std::collections::HashMap;
use std::time::Duration;

use crdplane_object::Value;
use futures_util::future::try_join_all;

use crate::cluster::Detail;
use crate::{ApiType, Cluster, Result};

const RELIST_PAUSE: Duration = Duration::from_secs(1);

pub enum News {
    /// It was there when its type was listed.
    Found(Value),
    Written(Value),
    Gone(Value),
    /// The type cannot be followed, for this reason.
    Hidden(String),
}

/// Tells `hear` of each object, with its type's name. Ends only with an error.
pub async fn follow(cluster: &Cluster, namespace: &str, hear: &dyn Fn(&str, News)) -> Result<()> {
    let discovery = cluster.discover().await?;
    let is_wanted = |it: &&ApiType| it.watchable && it.kind != "Lease" && it.group() != "events.k8s.io";
    let one = async |api_type: &ApiType| {
        let Err(error) = follow_type(cluster, api_type, namespace, hear).await;
        hear(&api_type.name(), News::Hidden(error.answer()?.to_string()));
        Ok(())
    };
    try_join_all(discovery.preferred().filter(is_wanted).map(one)).await.map(drop)
}

async fn follow_type(
    cluster: &Cluster,
    api_type: &ApiType,
    namespace: &str,
    hear: &dyn Fn(&str, News),
) -> Result<std::convert::Infallible> {
    let (name, collection) = (api_type.name(), api_type.collection(namespace));
    let detail = if name == "secrets" { Detail::Metadata } else { Detail::Whole };
    // By uid: enough of each object to tell that it has gone while the watch was down.
    let mut known = HashMap::new();
    let note = |known: &mut HashMap<String, Value>, mut object: Value| {
        object.set("apiVersion", &api_type.api_version);
        object.set("kind", &api_type.kind);
        let named = crdplane_object::value!({"metadata": {"name": object.name(), "namespace": object.namespace()}});
        known.insert(object.uid().to_owned(), named);
        object
    };
    loop {
        let (mut pages, mut missing) = (cluster.pages(&collection, detail), std::mem::take(&mut known));
        let mut found = Vec::new();
        while let Some(page) = pages.next().await? {
            found.extend(page.into_iter().inspect(|object| drop(missing.remove(object.uid()))));
        }
        missing.into_values().for_each(|object| hear(&name, News::Gone(object)));
        found.into_iter().for_each(|object| hear(&name, News::Found(note(&mut known, object))));
        let on_change = |change: &str, object: Value| match change {
            "DELETED" => {
                known.remove(object.uid());
                hear(&name, News::Gone(object));
            }
            _ => hear(&name, News::Written(note(&mut known, object))),
        };
        cluster.watch(&collection, detail, pages.resource_version, on_change).await?;
        tokio::time::sleep(RELIST_PAUSE).await;
    }
}
