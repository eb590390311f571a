//! A Job runs Pods until enough have succeeded, or too many have failed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use crdplane_cluster::resources::PODS;
use crdplane_object::{ApiError, Value, time, value};
use crdplane_resource::deletion::{DeleteOptions, Propagation};

use super::entry::{Entry, count, holds, remaining};
use super::indexes;
use super::ownership::MOST_PODS;
use super::subject::{Subject, after, condition};
use crate::runner::Next;

const INDEX: &str = "batch.kubernetes.io/job-completion-index";
const PROBED: Option<&str> = Some("lastProbeTime");

/// The condition that a finished Job has.
pub fn ending(job: &Value) -> Option<&Value> {
    ["Complete", "Failed"].into_iter().find(|it| holds(job, it)).and_then(|it| job.condition(it))
}

fn index_of(pod: &Value) -> Option<usize> {
    pod.annotations()[INDEX].text().parse().ok()
}

struct Tally {
    active: Vec<Arc<Entry>>,
    terminating: usize,
    failures: Vec<Arc<Entry>>,
    failed: usize,
    succeeded: usize,
    /// Empty unless the Job is indexed.
    completed: BTreeSet<usize>,
}

impl Tally {
    /// A count never falls, though finished Pods may be deleted.
    fn of(job: &Subject<'_>, pods: &[Arc<Entry>]) -> Self {
        let in_phase = |phase: &'static str| pods.iter().filter(move |pod| pod.status()["phase"] == phase);
        let mut completed = indexes::read(job.status()["completedIndexes"].text(), MOST_PODS);
        completed.extend(in_phase("Succeeded").filter_map(|pod| index_of(pod)));
        let is_counted = |pod: &&Arc<Entry>| !pod.is_deleting() && verdict(job, pod) != Some("Ignore");
        let failures: Vec<_> = in_phase("Failed").filter(is_counted).cloned().collect();
        let succeeded = if is_indexed(job) { completed.len() } else { in_phase("Succeeded").count() };
        Self {
            active: pods.iter().filter(|pod| pod.is_active()).cloned().collect(),
            terminating: pods.iter().filter(|pod| pod.is_deleting() && !pod.has_ended).count(),
            failed: failures.len().max(count(&job.status()["failed"])),
            succeeded: succeeded.max(count(&job.status()["succeeded"])),
            failures,
            completed,
        }
    }
}

fn is_indexed(job: &Entry) -> bool {
    job.spec()["completionMode"] == "Indexed"
}

pub async fn advance(job: &Subject<'_>) -> Result<Next, ApiError> {
    let (spec, mut status, events) = (job.spec(), job.status().clone(), job.events("job-controller"));
    if let Some(ending) = ending(job) {
        return expire(job, ending).await;
    }
    if !matches!(spec["managedBy"].text(), "" | "kubernetes.io/job-controller") {
        return Ok(Next::OnChange);
    }
    let (tally, is_suspended) = (Tally::of(job, &job.adopt(PODS).await?), spec["suspend"].is_true());
    if is_suspended {
        job.note(&mut status, condition("Suspended", true, "JobSuspended", "Job suspended"), PROBED);
        status.set("startTime", Value::Null);
    } else if status["startTime"].is_null() {
        status.set("startTime", time::format(job.now()));
    }
    if holds(job, "Suspended") && !is_suspended {
        job.note(&mut status, condition("Suspended", false, "JobResumed", "Job resumed"), PROBED);
    }
    let deadline = spec.get("activeDeadlineSeconds").filter(|_| !is_suspended);
    let time_left = deadline.map(|seconds| remaining(&status["startTime"], count(seconds), job.now()));
    let fate = fate(job, &tally, time_left == Some(None));
    let outcome = if fate.is_some() || is_suspended {
        job.delete(&tally.active).await.map(|()| None)
    } else {
        start_pods(job, &tally).await
    };

    let now = Tally::of(job, &job.children(PODS));
    status.set("active", now.active.len());
    status.set("ready", now.active.iter().filter(|pod| pod.is_ready).count());
    status.set("terminating", now.terminating);
    status.set("succeeded", now.succeeded);
    status.set("failed", now.failed);
    status.set("uncountedTerminatedPods", value!({}));
    status.set_or_remove("completedIndexes", Some(indexes::write(&now.completed)).filter(|it| !it.is_empty()));
    let is_over = now.active.is_empty() && now.terminating == 0;
    if let Some(fate) = &fate {
        job.note(&mut status, fate.clone(), PROBED);
        if is_over {
            let (mut last, has_failed) = (fate.clone(), fate["type"] == "FailureTarget");
            last.set("type", if has_failed { "Failed" } else { "Complete" });
            job.note(&mut status, last, PROBED);
            status.set_or_remove("completionTime", (!has_failed).then(|| time::format(job.now())));
        }
    }
    job.report(status).await?;
    match fate.filter(|_| is_over) {
        Some(it) if it["type"] == "FailureTarget" => events.warn(it["reason"].text(), it["message"].text()).await,
        Some(_) => events.inform("Completed", "Job completed").await,
        None => {}
    }
    Ok(after(outcome?.into_iter().chain(time_left.flatten()).min()))
}

/// The condition that says how the Job will end, once that is certain.
fn fate(job: &Subject<'_>, tally: &Tally, is_late: bool) -> Option<Value> {
    let spec = job.spec();
    if let Some(name) = ["FailureTarget", "SuccessCriteriaMet"].into_iter().find(|it| holds(job, it)) {
        return job.condition(name).map(|it| condition(name, true, it["reason"].text(), it["message"].text()));
    }
    let statuses = tally.active.iter().flat_map(|pod| pod.status()["containerStatuses"].items());
    let restarts: usize = statuses.map(|it| count(&it["restartCount"])).sum();
    let limit = if job.is_failing() { 0 } else { count(&spec["backoffLimit"]) };
    let failure = |reason, message: &str| Some(condition("FailureTarget", true, reason, message));
    if let Some(pod) = tally.failures.iter().find(|pod| verdict(job, pod) == Some("FailJob")) {
        return failure("PodFailurePolicy", &format!("Pod {}/{} matches a FailJob rule", pod.namespace(), pod.name()));
    }
    if tally.failed > limit || restarts >= limit.max(1) {
        return failure("BackoffLimitExceeded", "Job has reached the specified backoff limit");
    }
    if is_late {
        return failure("DeadlineExceeded", "Job was active longer than specified deadline");
    }
    let has_enough = match spec.get("completions") {
        Some(wanted) => tally.succeeded >= count(wanted),
        None => tally.succeeded > 0,
    };
    (has_enough && tally.active.is_empty()).then(|| {
        condition("SuccessCriteriaMet", true, "CompletionsReached", "Reached expected number of succeeded pods")
    })
}

/// The action of the first rule of the Job's failure policy that a failed Pod meets.
fn verdict<'a>(job: &'a Entry, pod: &Entry) -> Option<&'a str> {
    let meets = |rule: &&Value| {
        let codes = &rule["onExitCodes"];
        let has_code = pod.status()["containerStatuses"].items().iter().any(|it| {
            let code = &it["state"]["terminated"]["exitCode"];
            count(code) != 0
                && codes.get("containerName").is_none_or(|name| *name == it["name"])
                && codes["values"].items().contains(code) == (codes["operator"] == "In")
        });
        let has_condition =
            |it: &Value| pod.condition(it["type"].text()).is_some_and(|own| own["status"] == it["status"]);
        !codes.is_null() && has_code || rule["onPodConditions"].items().iter().any(has_condition)
    };
    job.spec()["podFailurePolicy"]["rules"].items().iter().find(meets).map(|rule| rule["action"].text())
}

/// Returns the pause that a failure imposes first.
async fn start_pods(job: &Subject<'_>, tally: &Tally) -> Result<Option<Duration>, ApiError> {
    let (spec, parallelism) = (job.spec(), count(&job.spec()["parallelism"]).min(MOST_PODS));
    let wanted = match spec.get("completions") {
        Some(total) => count(total).min(MOST_PODS).saturating_sub(tally.succeeded).min(parallelism),
        None if tally.succeeded > 0 => tally.active.len(),
        None => parallelism,
    };
    job.delete(tally.active.get(wanted..).unwrap_or_default()).await?;
    let backoff = Duration::from_secs(1 << tally.failed.saturating_sub(1).min(8));
    if let Some(pause) = tally.failures.iter().filter_map(|pod| backoff.checked_sub(pod.since.elapsed())).max() {
        return Ok(Some(pause));
    }
    let running: BTreeSet<_> = tally.active.iter().filter_map(|pod| index_of(pod)).collect();
    let free = (0..).filter(|index| !tally.completed.contains(index) && !running.contains(index));
    for index in free.take(wanted.saturating_sub(tally.active.len())) {
        let mut pod = job.new_pod(&spec["template"]);
        if is_indexed(job) {
            give_index(&mut pod, job.name(), index);
        }
        job.create_child(pod).await?;
    }
    Ok(None)
}

fn give_index(pod: &mut Value, job: &str, index: usize) {
    for key in ["labels", "annotations"] {
        pod.metadata_mut().entry(key).set(INDEX, index.to_string());
    }
    pod.metadata_mut().set("generateName", format!("{job}-{index}-"));
    let spec = pod.entry("spec");
    spec.set("hostname", format!("{job}-{index}"));
    let source = value!({"fieldRef": {"fieldPath": format!("metadata.labels['{INDEX}']")}});
    for list in ["initContainers", "containers"] {
        for container in spec.get_mut(list).map(Value::items_mut).unwrap_or_default() {
            let variables = container.entry("env").make_list();
            if variables.iter().all(|it| it["name"] != "JOB_COMPLETION_INDEX") {
                variables.push(value!({"name": "JOB_COMPLETION_INDEX", "valueFrom": &source}));
            }
        }
    }
}

async fn expire(job: &Subject<'_>, ending: &Value) -> Result<Next, ApiError> {
    let Some(seconds) = job.spec().get("ttlSecondsAfterFinished") else { return Ok(Next::OnChange) };
    let left = remaining(&ending["lastTransitionTime"], count(seconds), job.now());
    if left.is_none() {
        let options = DeleteOptions { propagation: Some(Propagation::Foreground), ..DeleteOptions::default() };
        job.world.client.delete(&job.stored, options).await?;
    }
    Ok(after(left))
}
