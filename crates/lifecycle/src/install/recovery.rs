//! Whether the fields that a downgrade hid come back. They do not for an object that was written meanwhile.

use std::collections::BTreeSet;

use crdplane_object::Value;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::Step;
use crate::cluster::Detail;
use crate::text::{object_name, some_of};
use crate::{CONCURRENCY, Cluster, Crd, Result, hidden};

/// An object, and its hidden fields that the new definition shows.
#[derive(Debug)]
pub(super) struct Awaited {
    object: Value,
    fields: BTreeSet<String>,
}

impl Step {
    pub(super) async fn await_hidden_fields(&mut self, cluster: &Cluster, live: &Crd) -> Result<()> {
        let Ok(Some(version)) = live.readable_version() else { return Ok(()) };
        let visit = |mut object: Value| {
            let fields = &hidden::fields(live, &object) - &hidden::fields(&self.document, &object);
            object.metadata_mut().make_map().retain(|key, _| matches!(key, "name" | "namespace"));
            self.awaited.extend((!fields.is_empty()).then_some(Awaited { object, fields }));
            Ok(())
        };
        if let Err(error) = cluster.each(&live.api_type(version).collection(""), Detail::Metadata, visit).await {
            self.warnings.push(format!("its objects could not be checked for hidden fields: {}", error.answer()?));
        }
        Ok(())
    }

    pub(super) async fn losses(&self, cluster: &Cluster) -> Result<Vec<String>> {
        let Some(before) = &self.live else { return Ok(Vec::new()) };
        let loss = async |Awaited { object, fields }: &Awaited| {
            let mut lost = fields.clone();
            for version in self.document.served_versions() {
                let Some(shown) = cluster.find(&self.document.api_type(version).path_of(object)).await? else {
                    continue;
                };
                lost = &lost - &hidden::among(before, shown);
                if lost.is_empty() {
                    return Ok(None);
                }
            }
            Ok(Some(format!("{} {} has lost {}", self.name(), object_name(object), some_of(lost))))
        };
        stream::iter(&self.awaited)
            .map(loss)
            .buffered(CONCURRENCY)
            .try_filter_map(async |it| Ok(it))
            .try_collect()
            .await
    }
}
