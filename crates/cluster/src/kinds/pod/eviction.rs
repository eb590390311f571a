//! Deleting a Pod only if its disruption budget allows it.

use crdplane_object::release::Change;
use crdplane_object::selector::LabelSelector;
use crdplane_object::{ApiError, Qualified, Value, value};
use crdplane_resource::deletion::DeleteOptions;

use super::{check_name, success};
use crate::call::Call;
use crate::failure::store_failure;
use crate::options::read_delete;
use crate::pipeline::Pipeline;

const BUDGETS: &str = "poddisruptionbudgets.policy";
/// How many evictions a budget remembers before its controller has confirmed them.
const MOST_DISRUPTED: usize = 2000;

/// Returns the Status to answer with.
pub async fn evict(pipeline: &Pipeline, call: &Call<'_>, eviction: &Value) -> Result<Value, ApiError> {
    check_name(call, eviction, "Eviction")?;
    let call = Call { dry_run: call.dry_run || !eviction["deleteOptions"]["dryRun"].is_null(), ..*call };
    let options = read_delete(&eviction["deleteOptions"])?;
    let pod = call.get().await?.value();
    call.resource().check_preconditions(&pod, &options)?;
    let does_no_work = pod.is_deleting() || matches!(pod["status"]["phase"].text(), "Pending" | "Succeeded" | "Failed");
    if !does_no_work {
        while !charge_budget(&call, &pod).await? {}
    }
    while !call.dry_run && !mark_as_target(&call).await? {}
    pipeline.delete(&call, &DeleteOptions { uid: Some(pod.uid().into()), resource_version: None, ..options }).await?;
    Ok(success())
}

/// False if another write came first.
async fn mark_as_target(call: &Call<'_>) -> Result<bool, ApiError> {
    let stored = call.get().await?;
    let mut pod = stored.value();
    let condition = value!({
        "type": "DisruptionTarget",
        "status": "True",
        "reason": "EvictionByEvictionAPI",
        "message": "Eviction API: evicting",
        "lastProbeTime": null,
    });
    Ok(!pod.entry("status").set_condition(condition, call.cluster.clock.now())
        || call.cluster.rewrite(&stored, &pod).await?.is_some())
}

/// False if another write came first.
async fn charge_budget(call: &Call<'_>, pod: &Value) -> Result<bool, ApiError> {
    let budgets = call.cluster.store.list(BUDGETS, Some(call.namespace), None, None).await.map_err(store_failure)?;
    let selects =
        |selector: &Value| LabelSelector::from_value(selector).is_ok_and(|it| it.matches_labels(pod.labels()));
    let mut budgets = budgets.filter(|budget| budget.value()["spec"].get("selector").is_some_and(selects));
    let Some(stored) = budgets.next() else { return Ok(true) };
    if budgets.next().is_some() {
        let why = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.";
        return Err(ApiError::unclassified(why));
    }
    let mut budget = stored.value();
    let count = |key: &str| budget["status"][key].as_i64().unwrap_or(0);
    let (name, healthy, needed, allowed) =
        (budget.name(), count("currentHealthy"), count("desiredHealthy"), count("disruptionsAllowed"));
    let is_ready = pod.condition("Ready").is_some_and(|ready| ready["status"] == "True");
    if !is_ready && (budget["spec"]["unhealthyPodEvictionPolicy"] == "AlwaysAllow" || healthy >= needed && needed > 0) {
        return Ok(true);
    }
    let refusal = |why: String| {
        let message = "Cannot evict pod as it would violate the pod's disruption budget.";
        ApiError::new(429, "TooManyRequests", message).with_cause(
            "DisruptionBudget",
            format!("The disruption budget {name} {why}"),
            "",
        )
    };
    let generation = count("observedGeneration");
    if generation < budget.generation() {
        return Err(refusal("is still being processed by the server.".into()).retry_after(10));
    }
    if budget["status"]["disruptedPods"].entries().count() > MOST_DISRUPTED {
        let why = "DisruptedPods map too big - too many evictions not confirmed by PDB controller";
        return Err(ApiError::forbidden(Qualified::new("policy", "poddisruptionbudget"), name, why));
    }
    if allowed <= 0 {
        const CLOSED: &str = "does not allow evicting pods currently";
        let blamed = budget
            .condition("DisruptionAllowed")
            .filter(|it| it["status"] == "False" && !it["message"].text().is_empty());
        let blames = call.cluster.release().has(Change::EvictionBlamesCondition);
        return Err(refusal(match blamed.map(|it| (it["reason"].text(), it["message"].text())) {
            Some(("SyncFailed", message)) if blames => format!("{CLOSED} because it failed sync: {message}"),
            _ if healthy <= needed || !blames => format!("needs {needed} healthy pods and has {healthy} currently"),
            Some((reason, message)) => format!("{CLOSED} ({reason}): {message}"),
            None => CLOSED.to_owned(),
        }));
    }
    let status = budget.entry("status");
    status.set("disruptionsAllowed", allowed - 1);
    status.entry("disruptedPods").set(call.name, call.cluster.clock.stamp());
    if allowed == 1 {
        let condition = value!({"type": "DisruptionAllowed", "status": "False", "reason": "InsufficientPods", "message": "", "observedGeneration": generation});
        status.set_condition(condition, call.cluster.clock.now());
    }
    Ok(call.dry_run || call.cluster.rewrite(&stored, &budget).await?.is_some())
}
