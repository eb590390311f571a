//! The one simulated node: it takes every Pod, reports it as run, and confirms its deletion.

use std::net::Ipv4Addr;

use crdplane_cluster::kinds::pod::binding;
use crdplane_object::time::{self, Timestamp};
use crdplane_object::{ApiError, Value, value};
use crdplane_resource::deletion::DeleteOptions;
use crdplane_store::Object;

use super::workload::{count, fingerprint, note_condition};
use super::{NOTICE, is_failing};
use crate::client::Client;

const NODE: &str = "simulated";

/// Each step changes the Pod, which brings it back here.
pub async fn run(client: &Client, stored: &Object) -> Result<(), ApiError> {
    let (mut pod, now) = (stored.value(), client.cluster().clock.now());
    if count(&pod.metadata()["deletionGracePeriodSeconds"]) > 0 {
        return client
            .delete(stored, DeleteOptions { grace_period_seconds: Some(0), ..DeleteOptions::default() })
            .await;
    }
    if binding::obstacle(&pod).is_none() {
        binding::place(&mut pod, NODE, now);
        return client.cluster().rewrite(stored, &pod).await.map(drop);
    }
    // What a client has made of a running Pod stands until its spec changes or it is told to fail or recover.
    let (status, fails) = (&pod["status"], is_failing(&pod));
    let is_due = match status["phase"].text() {
        "Pending" => true,
        "Running" => {
            status["observedGeneration"] != pod.metadata()["generation"]
                || (status["reason"] == "SimulatedFailure") != fails
        }
        _ => false,
    };
    if !is_due || pod.is_deleting() || pod["spec"]["nodeName"].is_null() {
        return Ok(());
    }
    client.patch(stored, "status", value!({"status": outcome(&pod, fails, now)})).await
}

fn outcome(pod: &Value, fails: bool, at: Timestamp) -> Value {
    let (spec, now) = (&pod["spec"], time::format(at));
    let ended = |code: i64, reason: &str| value!({"terminated": {"exitCode": code, "reason": reason, "startedAt": &now, "finishedAt": &now}});
    let (phase, state) = match (spec["restartPolicy"] == "Always", fails) {
        (true, false) => ("Running", value!({"running": {"startedAt": &now}})),
        (true, true) => ("Running", value!({"waiting": {"reason": "CrashLoopBackOff", "message": NOTICE}})),
        (false, false) => ("Succeeded", ended(0, "Completed")),
        (false, true) => ("Failed", ended(1, "Error")),
    };
    let is_ready = !state["running"].is_null();
    let report = |container: &Value, is_setup: bool| {
        let state = if is_setup { ended(0, "Completed") } else { state.clone() };
        let (name, image) = (&container["name"], &container["image"]);
        value!({"name": name, "image": image, "state": state, "ready": is_setup || is_ready, "started": !is_setup && is_ready})
    };
    // The block that is reserved for benchmarks leads nowhere.
    let [high, middle, low, ..] = fingerprint(&pod.metadata()["uid"]);
    let address = Ipv4Addr::new(198, 18 + high % 2, middle, low).to_string();
    let mut status = value!({
        "phase": phase,
        "reason": fails.then_some("SimulatedFailure"),
        "message": NOTICE,
        "observedGeneration": pod.generation(),
        "startTime": pod["status"]["startTime"].as_str().unwrap_or(&now),
        "podIP": address.as_str(),
        "podIPs": [{"ip": address.as_str()}],
        "conditions": &pod["status"]["conditions"],
        "containerStatuses": spec["containers"].items().iter().map(|it| report(it, false)).collect::<Value>(),
        "initContainerStatuses": spec["initContainers"].items().iter().map(|it| report(it, it["restartPolicy"] != "Always")).collect::<Value>(),
    });
    for (condition, holds) in
        [("PodScheduled", true), ("Initialized", true), ("ContainersReady", is_ready), ("Ready", is_ready)]
    {
        note_condition(&mut status, condition, holds, if !holds && !fails { "PodCompleted" } else { "Simulated" }, at);
    }
    status
}
