//! Starts a Pod's containers in their order, reports how they fare, and confirms the Pod's deletion.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use crdplane_object::formats::parse_go_duration;
use crdplane_object::{ApiError, Value, time, value};
use crdplane_resource::deletion::DeleteOptions;

use super::entry::{all_containers, count, holds, is_failing};
use super::index::Tag;
use super::inputs::{Inputs, arguments};
use super::runtime::{Launch, REBUILT, Runtime, Volume};
use super::subject::{Subject, after, condition};
use super::{leases, nodes};
use crate::runner::Next;

const START_DELAY: &str = "crdplane.io/start-delay";
/// The message of a Pod in which nothing runs.
const NOTICE: &str = "Simulated by crdplane; no container runs.";
const FAILURE: &str = "SimulatedFailure";
const CONFIG_ERROR: &str = "CreateContainerConfigError";

/// Pods have their addresses in 198.18.0.0/15, which is reserved for benchmarks and leads nowhere.
pub fn is_pod_address(text: &str) -> bool {
    text.parse::<Ipv4Addr>().is_ok_and(|address| matches!(address.octets(), [198, 18 | 19, ..]))
}

fn free_address(pod: &Subject<'_>) -> Result<String, ApiError> {
    const SIZE: u32 = (1 << 17) - 3;
    let first = Ipv4Addr::new(198, 18, 0, 2).to_bits();
    let mut addresses = (0..SIZE).map(|_| Ipv4Addr::from(first + pod.world.next_address_number() % SIZE).to_string());
    let free = addresses.find(|it| pod.world.index.find(&Tag::Address(it.into())).is_empty());
    free.ok_or_else(|| ApiError::unavailable("every address for Pods is taken"))
}

/// Each step changes the Pod, which brings it back here.
pub async fn run(pod: &Subject<'_>) -> Result<Next, ApiError> {
    let runtime =
        pod.world.settings.runtime.as_deref().filter(|it| all_containers(pod).any(|container| it.runs(container)));
    if pod.is_deleting() {
        return confirm_deletion(pod, runtime).await.map(|()| Next::OnChange);
    }
    // What a client has made of a simulated Pod stands until its spec changes or it is told to fail or recover.
    let known = pod.status();
    let is_settled = known["phase"] == "Running"
        && runtime.is_none()
        && known["observedGeneration"] == pod.metadata()["generation"]
        && (known["reason"] == FAILURE) == is_failing(pod)
        && pod.spec()["readinessGates"].is_null();
    if pod.has_ended || is_settled {
        // Sidecars end with the rest.
        if let Some(runtime) = runtime {
            runtime.stop(pod, grace(&pod.spec()["terminationGracePeriodSeconds"]));
        }
        return Ok(Next::OnChange);
    }

    let address = known["podIP"].as_str().map_or_else(|| free_address(pod), |it| Ok(it.to_owned()))?;
    let mut status = value!({
        "observedGeneration": pod.generation(),
        "startTime": known["startTime"].as_str().unwrap_or(&time::format(pod.now())),
        "hostIP": nodes::ADDRESS,
        "hostIPs": [{"ip": nodes::ADDRESS}],
        "podIP": address.as_str(),
        "podIPs": [{"ip": address}],
        "reason": is_failing(pod).then_some(FAILURE),
        "message": runtime.is_none().then_some(NOTICE),
        "conditions": &known["conditions"],
    });
    let delay = start_delay(pod).checked_sub(pod.since.elapsed()).filter(|_| known["phase"] == "Pending");
    let inputs = Inputs { world: pod.world, pod };
    let (volumes, mut complaint) = match inputs.volumes(runtime.is_some()).await {
        Ok(volumes) => (volumes, None),
        Err(why) => (Vec::new(), Some(("FailedMount", why))),
    };
    // A program is told its address, so that must be stored first.
    let is_held = delay.is_some() || complaint.is_some() || runtime.is_some() && known["podIP"].is_null();
    let starter = Starter { pod, inputs, runtime, volumes: &volumes };

    let (mut may_start, mut is_initialized) = (!is_held, true);
    for container in pod.spec()["initContainers"].items() {
        let is_sidecar = container["restartPolicy"] == "Always";
        let state = starter.container(container, if is_sidecar { Role::Sidecar } else { Role::Setup }, may_start).await;
        is_initialized &= if is_sidecar {
            state["started"].is_true() || known["phase"] == "Running"
        } else {
            exit_code(&state) == Some(0)
        };
        may_start &= is_initialized;
        status.entry("initContainerStatuses").make_list().push(state);
    }
    for container in pod.spec()["containers"].items() {
        let state = starter.container(container, Role::Main, may_start).await;
        status.entry("containerStatuses").make_list().push(state);
    }
    let unconfigured = states(&status).map(|it| &it["state"]["waiting"]).find(|it| it["reason"] == CONFIG_ERROR);
    complaint = complaint.or(unconfigured.map(|it| ("Failed", format!("Error: {}", it["message"].text()))));
    sum_up(pod, &mut status, is_initialized);
    let is_rebuilt = |it: &Value| it["lastState"]["terminated"]["reason"] == REBUILT;
    let is_known =
        |it: &Value| states(known).any(|old| old["name"] == it["name"] && old["restartCount"] == it["restartCount"]);
    if states(&status).any(|it| is_rebuilt(it) && !is_known(it)) {
        leases::release(pod).await?;
    }
    let is_news = status.entries().any(|(key, new)| known[key] != *new);
    pod.report(status).await?;
    if let Some((reason, message)) = complaint.filter(|(reason, _)| is_news == (*reason == "Failed")) {
        pod.events("kubelet").warn(reason, message).await;
    }
    Ok(after(delay))
}

fn grace(seconds: &Value) -> Duration {
    Duration::from_secs(count(seconds) as u64)
}

async fn confirm_deletion(pod: &Subject<'_>, runtime: Option<&dyn Runtime>) -> Result<(), ApiError> {
    let grace = grace(&pod.metadata()["deletionGracePeriodSeconds"]);
    if runtime.is_some_and(|it| !it.stop(pod, grace)) || grace.is_zero() {
        return Ok(());
    }
    pod.world
        .client
        .delete(&pod.stored, DeleteOptions { grace_period_seconds: Some(0), ..DeleteOptions::default() })
        .await
}

fn start_delay(pod: &Subject<'_>) -> Duration {
    let own = parse_go_duration(pod.annotations()[START_DELAY].text()).and_then(|it| u64::try_from(it).ok());
    own.map_or(pod.world.settings.start_delay, Duration::from_nanos)
}

fn states(status: &Value) -> impl Iterator<Item = &Value> {
    status["initContainerStatuses"].items().iter().chain(status["containerStatuses"].items())
}

fn exit_code(state: &Value) -> Option<i64> {
    state["state"].get("terminated").map(|it| it["exitCode"].as_i64().unwrap_or(0))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Setup,
    Sidecar,
    Main,
}

struct Starter<'a> {
    pod: &'a Subject<'a>,
    inputs: Inputs<'a>,
    runtime: Option<&'a dyn Runtime>,
    volumes: &'a [(String, Volume)],
}

impl Starter<'_> {
    /// The container's status, after starting it if it `may_start`.
    async fn container(&self, container: &Value, role: Role, may_start: bool) -> Value {
        let (pod, name) = (self.pod, container["name"].text());
        let runtime = self.runtime.filter(|it| it.runs(container) && !is_failing(pod));
        let known = states(pod.status()).find(|it| it["name"] == name).unwrap_or(&Value::Null);
        let restart_policy = match (role, pod.spec()["restartPolicy"].text()) {
            (Role::Sidecar, _) => "Always",
            (Role::Setup, "Always") => "OnFailure",
            (_, policy) => policy,
        };
        let environment = if may_start { Some(self.inputs.environment(container).await) } else { None };
        // One that has started goes on, whatever has gone missing since.
        let has_started =
            known["state"].get("waiting").is_none_or(|it| it["reason"] == "CrashLoopBackOff") && !known.is_null();
        let mut status = match (runtime, environment) {
            (Some(runtime), Some(Ok(environment))) => {
                let (queue, key) = (pod.world.queue.clone(), pod.key().clone());
                runtime.ensure(Launch {
                    pod,
                    container,
                    restart_policy,
                    arguments: arguments(container, &environment),
                    environment,
                    volumes: self.volumes,
                    server: pod.world.settings.credentials.address(),
                    wake: Arc::new(move || queue.add(key.clone())),
                })
            }
            (Some(runtime), _) if let Some(status) = runtime.status(pod, name) => status,
            (None, found) if has_started || matches!(found, Some(Ok(_))) => self.pretend(known, role, restart_policy),
            (_, Some(Err(why))) => value!({"state": {"waiting": {"reason": CONFIG_ERROR, "message": why}}}),
            _ if pod.spec()["initContainers"].is_null() => {
                value!({"state": {"waiting": {"reason": "ContainerCreating"}}})
            }
            _ => value!({"state": {"waiting": {"reason": "PodInitializing"}}}),
        };
        let is_ready = status["ready"].is_true() || role == Role::Setup && exit_code(&status) == Some(0);
        status.set("ready", is_ready);
        status.set("started", status["started"].is_true());
        status.set("restartCount", count(&status["restartCount"]));
        status.entry("lastState").make_map();
        status.set("name", name);
        status.set("image", &container["image"]);
        status.set("imageID", "");
        status
    }

    /// A container that would be restarted runs, and any other ends at once.
    fn pretend(&self, known: &Value, role: Role, restart_policy: &str) -> Value {
        let now = time::format(self.pod.now());
        let ended = |code: i64, reason: &str| value!({"terminated": {"exitCode": code, "reason": reason, "startedAt": &now, "finishedAt": &now}});
        let state = match (restart_policy == "Always", role == Role::Main && is_failing(self.pod)) {
            (true, false) => value!({"running": {"startedAt": &now}}),
            (true, true) => value!({"waiting": {"reason": "CrashLoopBackOff", "message": NOTICE}}),
            (false, false) => ended(0, "Completed"),
            (false, true) => ended(1, "Error"),
        };
        let is_same =
            ["running", "terminated"].into_iter().any(|it| !state[it].is_null() && !known["state"][it].is_null());
        let runs = !state["running"].is_null();
        value!({"state": if is_same { known["state"].clone() } else { state }, "ready": runs, "started": runs})
    }
}

/// Derives the phase and the conditions from the containers' states.
fn sum_up(pod: &Subject<'_>, status: &mut Value, is_initialized: bool) {
    let (main, setup) = (status["containerStatuses"].items(), status["initContainerStatuses"].items());
    let has_run = |it: &Value| {
        it["state"].get("waiting").is_none_or(|it| it["reason"] == "CrashLoopBackOff") || count(&it["restartCount"]) > 0
    };
    let has_failed = |it: &Value| exit_code(it).is_some_and(|code| code != 0);
    let phase = if main.iter().all(|it| exit_code(it).is_some()) {
        if main.iter().any(has_failed) { "Failed" } else { "Succeeded" }
    } else if setup.iter().any(has_failed) {
        "Failed"
    } else if main.iter().all(has_run) {
        "Running"
    } else {
        "Pending"
    };
    let unready = |list: &[Value]| {
        list.iter().filter(|it| !it["ready"].is_true()).map(|it| it["name"].text()).collect::<Vec<_>>().join(" ")
    };
    let (incomplete, unready) = (unready(setup), unready(main));
    let verdict = |name: &str, objection: Option<(&str, String)>| match objection {
        Some((reason, message)) => condition(name, false, reason, &message),
        None => condition(name, true, "", ""),
    };
    let containers = match phase {
        "Succeeded" => Some(("PodCompleted", String::new())),
        "Failed" => Some(("PodFailed", String::new())),
        _ if unready.is_empty() => None,
        _ => Some(("ContainersNotReady", format!("containers with unready status: [{unready}]"))),
    };
    let mut gates = pod.spec()["readinessGates"].items().iter().map(|it| it["conditionType"].text());
    let gate = gates.find(|gate| !holds(pod, gate));
    let gate =
        gate.map(|it| ("ReadinessGatesNotReady", format!("the status of pod readiness gate \"{it}\" is not \"True\"")));
    let setup = (!is_initialized)
        .then(|| ("ContainersNotInitialized", format!("containers with incomplete status: [{incomplete}]")));
    status.set("phase", phase);
    for condition in [
        verdict("PodReadyToStartContainers", None),
        verdict("Initialized", setup),
        verdict("Ready", containers.clone().or(gate)),
        verdict("ContainersReady", containers),
        verdict("PodScheduled", None),
    ] {
        pod.note(status, condition, None);
    }
}
