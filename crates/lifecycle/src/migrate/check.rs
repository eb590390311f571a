//! Whether every object survives the move.

use std::collections::HashSet;

use crdplane_object::Value;
use crdplane_object::delta::{self, Delta};
use crdplane_resource::Resource;
use futures_util::{StreamExt, stream};

use super::{Faults, OnProgress, each_page, sources};
use crate::diff::complaints;
use crate::text::{object_name, some_of};
use crate::{ApiType, CONCURRENCY, Cluster, Crd, Result};

/// What can be told without a write. With no webhook that is everything; with one, that each object converts.
pub(super) async fn by_reading(
    cluster: &Cluster,
    crd: &Crd,
    target: &str,
    on_progress: OnProgress<'_>,
) -> Result<Faults> {
    let (engine, mut faults) = (crd.engine(cluster.release().await?), Faults::default());
    let progress = ("checking", on_progress);
    if crd.has_webhook() && sources(crd, target).next().is_some() {
        each_page(cluster, (crd, target), progress, async |_| Ok(true)).await?;
        return Ok(faults);
    }
    for source in sources(crd, target).filter(|&source| crd.serves(source) && crd.schema(source) != crd.schema(target))
    {
        let Some((from, to)) = engine.version(source).zip(engine.version(target)) else { continue };
        each_page(cluster, (crd, source), progress, async |page| {
            for object in page {
                if let Some(fault) = relabel(&object, &from.resource, &to.resource) {
                    faults.add(format!("{} {fault}", object_name(&object)));
                }
            }
            Ok(true)
        })
        .await?;
    }
    Ok(faults)
}

fn relabel(original: &Value, from: &Resource, to: &Resource) -> Option<String> {
    let mut object = original.clone();
    object.set("apiVersion", &to.api_version);
    if let Err(error) = to.rules.decode(&mut object) {
        return Some(format!("would be unreadable: {error}"));
    }
    let mut faults = complaints(to, &object);
    if !faults.is_empty() {
        let familiar: HashSet<_> = complaints(from, original).into_iter().map(|(field, _)| field).collect();
        faults.retain(|(field, _)| !familiar.contains(field));
    }
    // On the way back the defaults return: a field that holds only its default carries nothing.
    object.set("apiVersion", &from.api_version);
    from.rules.decode(&mut object).ok();
    let invalid = || format!("would be invalid: {}", some_of(faults.iter().map(|(_, message)| message)));
    loss(original, &object).or_else(|| (!faults.is_empty()).then(invalid))
}

fn loss(original: &Value, returned: &Value) -> Option<String> {
    let is_loss = |delta: &Delta<'_>| delta.old.is_some() && !delta.is_metadata();
    let lost: Vec<_> = delta::between(original, returned).into_iter().filter(is_loss).collect();
    (!lost.is_empty()).then(|| format!("would lose {}", some_of(lost.iter().map(Delta::path))))
}

/// A dry-run write in an old version goes through the webhook to the storage version, and back.
///
/// Stops at the first page with a loss: until the storage version is moved back, other writers may lose data too.
pub(super) async fn by_round_trip(cluster: &Cluster, crd: &Crd, on_progress: OnProgress<'_>) -> Result<Faults> {
    let mut faults = Faults::default();
    for source in sources(crd, crd.storage_version()).filter(|&source| crd.serves(source)) {
        let api_type = crd.api_type(source);
        each_page(cluster, (crd, source), ("rehearsing", on_progress), async |page| {
            let trips = stream::iter(page).map(|object| round_trip(cluster, &api_type, object));
            for fault in trips.buffer_unordered(CONCURRENCY).collect::<Vec<_>>().await {
                fault?.into_iter().for_each(|fault| faults.add(fault));
            }
            Ok(faults.count == 0)
        })
        .await?;
    }
    Ok(faults)
}

async fn round_trip(cluster: &Cluster, api_type: &ApiType, object: Value) -> Result<Option<String>> {
    let fault = match cluster.replace(&(api_type.path_of(&object) + "?dryRun=All"), &object).await {
        Ok(returned) => loss(&object, &returned),
        // Whoever wrote it since has stored it in the new version.
        Err(error) if error.has_code(404) || error.has_code(409) => None,
        Err(error) => Some(format!("cannot be rewritten: {}", error.answer()?)),
    };
    Ok(fault.map(|fault| format!("{} {fault}", object_name(&object))))
}
