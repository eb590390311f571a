//! Charges a write to its namespace's ResourceQuotas. As in Kubernetes, a quota holds once its status names the limits.

pub mod usage;

use crdplane_cluster::Call;
use crdplane_object::quantity::Quantity;
use crdplane_object::{ApiError, Value};
use crdplane_store::Object;

use self::usage::Usage;
use super::{Attempt, quantity};

const QUOTAS: &str = "resourcequotas";

/// The last step of admission, so that nothing is charged for what another step refuses.
pub async fn charge(call: &Call<'_>, object: &Value, old: Option<&Value>) -> Result<(), ApiError> {
    let (cluster, resource) = (call.cluster, call.resource());
    let is_counted =
        resource.namespaced && matches!(call.subresource, "" | "resize") && (old.is_none() || !resource.custom);
    if !is_counted {
        return Ok(());
    }
    let attempt = Attempt { call, old };
    let mut charges = Vec::new();
    for quota in cluster.store.cached_list(QUOTAS, Some(call.namespace)) {
        charges.extend(charged(attempt, object, &quota)?.map(|changed| (quota, changed)));
    }
    while let Some((quota, changed)) = charges.pop().filter(|_| !call.dry_run) {
        if Box::pin(cluster.rewrite(&quota, &changed)).await?.is_none()
            && let Some(newer) = Box::pin(cluster.store.get(quota.key())).await.map_err(ApiError::internal)?
        {
            charges.extend(charged(attempt, object, &newer)?.map(|changed| (newer, changed)));
        }
    }
    Ok(())
}

/// The quota with the write added to it, if that changes it.
fn charged(attempt: Attempt<'_>, object: &Value, stored: &Object) -> Result<Option<Value>, ApiError> {
    let (mut quota, name, resource) = (stored.value(), &stored.key().name, attempt.call.resource());
    let (hard, used) = (&quota["status"]["hard"], &quota["status"]["used"]);
    let bounded: Vec<_> = hard.entries().map(|(item, _)| item).filter(|item| usage::concerns(resource, item)).collect();
    if bounded.is_empty() || !usage::is_in_scope(resource, object, &quota["spec"]) {
        return Ok(None);
    }
    let refuse = |why: String| Err(attempt.forbidden(object, why));
    if let Some(unnamed) = usage::unnamed(resource, object, &bounded) {
        return refuse(format!("failed quota: {name}: must specify {unnamed}"));
    }
    if bounded.iter().any(|item| used[*item].is_null()) {
        return refuse(format!("status unknown for quota: {name}, resources: {}", bounded.join(",")));
    }
    let before = attempt.old.filter(|old| usage::is_in_scope(resource, old, &quota["spec"]));
    let mut requested = Usage::new();
    for item in bounded {
        let amount = |object| usage::of(resource, object, item);
        let growth = amount(object).checked_sub(&before.map_or_else(|| 0.into(), amount));
        requested.extend(growth.filter(|growth| growth.sign() > 0).map(|growth| (item.to_owned(), growth)));
    }
    let total = |item: &str| quantity(&used[item]).checked_add(&requested[item]);
    let exceeded: Vec<_> =
        requested.keys().filter(|item| total(item).is_none_or(|it| it > quantity(&hard[item.as_str()]))).collect();
    if !exceeded.is_empty() {
        let show = |amount: &dyn Fn(&str) -> Quantity| {
            exceeded.iter().map(|item| format!("{item}={}", amount(item))).collect::<Vec<_>>().join(",")
        };
        let (requested, used) = (show(&|item| requested[item].clone()), show(&|item| quantity(&used[item])));
        let limited = show(&|item| quantity(&hard[item]));
        return refuse(format!("exceeded quota: {name}, requested: {requested}, used: {used}, limited: {limited}"));
    }
    let totals: Vec<_> = requested.keys().filter_map(|item| Some((item, total(item)?.to_string()))).collect();
    totals.iter().for_each(|(item, total)| quota.entry("status").entry("used").set(item, total.as_str()));
    Ok((!totals.is_empty()).then_some(quota))
}
