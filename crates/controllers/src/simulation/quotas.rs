//! What a namespace uses of its ResourceQuota. Admission adds to that; this counts afresh, and so also subtracts.

use std::time::Duration;

use crdplane_admission::quota_usage;
use crdplane_cluster::resources::{CLAIMS, PODS, SERVICES};
use crdplane_cluster::store_failure;
use crdplane_object::quantity::Quantity;
use crdplane_object::{ApiError, Value, value};

use super::subject::Subject;
use crate::runner::Next;

/// Changes that come within this time share one count.
const GATHERING: Duration = Duration::from_millis(100);

pub async fn recount(first_seen: &Subject<'_>) -> Result<Next, ApiError> {
    let world = first_seen.world;
    if first_seen.status()["hard"] == first_seen.spec()["hard"] {
        tokio::time::sleep(GATHERING).await;
    }
    let Some(entry) = world.index.get(first_seen.key()) else { return Ok(Next::OnChange) };
    let (quota, mut status) = (Subject { world, entry: &entry }, value!({"hard": null, "used": null}));
    for (side, known) in quota.status().entries() {
        known.entries().for_each(|(item, _)| status.entry(side).set(item, Value::Null));
    }
    for (item, limit) in quota.spec()["hard"].entries() {
        status.entry("hard").set(item, limit);
        status.entry("used").set(item, used(&quota, item).await?.to_string());
    }
    quota.report(status).await.map(|()| Next::OnChange)
}

async fn used(quota: &Subject<'_>, item: &str) -> Result<Quantity, ApiError> {
    let cluster = quota.world.client.cluster();
    let counted = item.strip_prefix("count/").unwrap_or(item);
    let mut candidates =
        [PODS, SERVICES, CLAIMS, counted].into_iter().filter_map(|it| cluster.registry.find_stored(it, None));
    let Some(endpoint) = candidates.find(|it| quota_usage::concerns(&it.resource, item)) else { return Ok(0.into()) };
    let (resource, namespace) = (&*endpoint.resource, quota.namespace());
    if ![PODS, SERVICES, CLAIMS].contains(&&*resource.storage_name) {
        let objects =
            cluster.store.list(&resource.storage_name, Some(namespace), None, None).await.map_err(store_failure)?;
        return Ok(i64::try_from(objects.count()).unwrap_or(i64::MAX).into());
    }
    let objects = quota.world.index.among(&resource.storage_name, namespace);
    let charged = objects.iter().filter(|it| !it.has_ended || item == "count/pods");
    let amounts = charged
        .filter(|it| quota_usage::is_in_scope(resource, it, quota.spec()))
        .map(|it| quota_usage::of(resource, it, item));
    Ok(amounts.reduce(|sum, next| sum.checked_add(&next).unwrap_or(sum)).unwrap_or_else(|| 0.into()))
}
