//! A Job gets all its Pods at once. One that fails ends it.

use crdplane_cluster::resources::PODS;
use crdplane_object::{ApiError, time, value};

use super::workload::{MOST_PODS, Workload, count, note_condition};

const INDEX: &str = "batch.kubernetes.io/job-completion-index";

pub async fn finish(job: &Workload<'_>) -> Result<(), ApiError> {
    let (spec, mut status) = (job.spec(), job.object["status"].clone());
    let holds = |condition| job.object.condition(condition).is_some_and(|it| it["status"] == "True");
    if holds("Complete") || holds("Failed") || !matches!(spec["managedBy"].text(), "" | "kubernetes.io/job-controller")
    {
        return Ok(());
    }
    if spec["suspend"].is_true() {
        note_condition(&mut status, "Suspended", true, "JobSuspended", job.now());
        return job.report(value!({"status": status})).await;
    }
    if holds("Suspended") {
        note_condition(&mut status, "Suspended", false, "JobResumed", job.now());
    }
    let wanted = count(spec.get("completions").unwrap_or(&spec["parallelism"]));
    let is_indexed = spec["completionMode"] == "Indexed";
    for index in job.children(PODS).len()..wanted.min(MOST_PODS) {
        let mut pod = job.new_pod();
        for key in ["labels", "annotations"].into_iter().filter(|_| is_indexed) {
            pod.metadata_mut().entry(key).set(INDEX, index.to_string());
        }
        job.create(pod).await?;
    }

    let pods = job.children(PODS);
    let [succeeded, failed] =
        ["Succeeded", "Failed"].map(|phase| pods.iter().filter(|pod| pod.object["status"]["phase"] == phase).count());
    status.set("active", pods.len() - succeeded - failed);
    if status["startTime"].is_null() {
        status.set("startTime", time::format(job.now()));
    }
    if succeeded + failed == pods.len() {
        status.set("succeeded", succeeded);
        status.set("failed", failed);
        if failed > 0 {
            ["FailureTarget", "Failed"]
                .iter()
                .for_each(|it| note_condition(&mut status, it, true, "BackoffLimitExceeded", job.now()));
        } else if succeeded >= wanted {
            ["SuccessCriteriaMet", "Complete"]
                .iter()
                .for_each(|it| note_condition(&mut status, it, true, "CompletionsReached", job.now()));
            status.set("completionTime", time::format(job.now()));
            let last = wanted.checked_sub(1).filter(|_| is_indexed);
            status.set_or_remove(
                "completedIndexes",
                last.map(|last| if last == 0 { "0".into() } else { format!("0-{last}") }),
            );
        }
    }
    job.report(value!({"status": status})).await
}
