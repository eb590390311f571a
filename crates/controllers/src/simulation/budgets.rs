//! How many of its Pods a PodDisruptionBudget can spare.

use crdplane_object::{ApiError, Value, value};
use foldhash::HashMap;

use super::entry::{count, remaining, share};
use super::subject::{Subject, after, condition};
use crate::runner::Next;

/// How long an evicted Pod may take to be deleted, before it counts as healthy again.
const EVICTION_SECONDS: usize = 120;

pub async fn assess(budget: &Subject<'_>) -> Result<Next, ApiError> {
    let (spec, index) = (budget.spec(), &budget.world.index);
    let pods = index.pods_selected_by(budget);
    let (mut disrupted, mut pause) = (Value::Null, None);
    for (name, since) in budget.status()["disruptedPods"].entries() {
        let is_there = pods.iter().any(|pod| pod.name() == name && !pod.is_deleting());
        let left = remaining(since, EVICTION_SECONDS, budget.now()).filter(|_| is_there);
        disrupted.set(name, left.map(|_| since));
        pause = pause.into_iter().chain(left).min();
    }
    let healthy =
        pods.iter().filter(|pod| pod.is_ready && !pod.is_deleting() && disrupted[pod.name()].is_null()).count();

    // A Pod whose controller is no workload counts for itself.
    let scales: HashMap<_, _> = (pods.iter().filter(|pod| pod.controller().is_some()))
        .map(|pod| {
            let owner = index.controller_of(pod).map(|set| index.controller_of(&set).unwrap_or(set));
            let scale = owner.and_then(|it| Some((it.uid().to_owned(), count(it.spec().get("replicas")?))));
            scale.unwrap_or_else(|| (pod.uid().to_owned(), 1))
        })
        .collect();
    let expected = if spec["minAvailable"].as_i64().is_some() { pods.len() } else { scales.values().sum() };
    let desired = match spec.get("maxUnavailable") {
        Some(most) => expected.saturating_sub(share(most, expected, true)),
        None => share(&spec["minAvailable"], expected, true),
    };
    let allowed = if expected == 0 { 0 } else { healthy.saturating_sub(desired) };
    let mut status = value!({
        "observedGeneration": budget.generation(),
        "currentHealthy": healthy,
        "desiredHealthy": desired,
        "expectedPods": expected,
        "disruptionsAllowed": allowed,
        "disruptedPods": disrupted,
        "conditions": &budget.status()["conditions"],
    });
    let mut verdict = condition(
        "DisruptionAllowed",
        allowed > 0,
        if allowed > 0 { "SufficientPods" } else { "InsufficientPods" },
        "",
    );
    verdict.set("observedGeneration", budget.generation());
    budget.note(&mut status, verdict, None);
    budget.report(status).await.map(|()| after(pause))
}
