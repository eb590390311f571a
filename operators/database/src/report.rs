//! Tells users: status, events and the Secret. A slow or absent API server must not hold up a failover, so the calls
//! between steps have a time limit, and their failures are made good by a later pass.

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use crdplane_operator::{ConditionStatus, Context};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use kube::api::ObjectMeta;
use tokio::time::timeout;

use crate::api::{Database, DatabaseStatus, InstanceStatus, Phase};
use crate::cluster::Cluster;
use crate::error::Result;
use crate::memory::Memory;
use crate::plan::{Reason, Seen, Step};
use crate::record::{Id, Record, Stage};
use crate::sql::APPLICATION;

pub const API_PATIENCE: Duration = Duration::from_secs(1);
/// How soon a deleted or edited Secret is repaired.
const SECRET_CHECK: Duration = Duration::from_secs(15);

/// Something that keeps a Database from being ready, and that may need a person.
pub struct Problem {
    reason: &'static str,
    message: String,
}

impl Problem {
    pub fn new(reason: &'static str, message: impl ToString) -> Self {
        Self { reason, message: message.to_string() }
    }
}

pub fn instance_name(db: &Database, id: Id) -> String {
    format!("{}-{id}", db.name_any())
}

fn secret_name(db: &Database) -> String {
    format!("{}-credentials", db.name_any())
}

/// For a Database that has no instances here. Its status goes on saying which data it has run on.
pub async fn nothing_runs(db: &Database, cx: &Context, problem: &Problem) -> Result<()> {
    let mut status = DatabaseStatus { primary: None, ready_replicas: 0, ..db.status.clone().unwrap_or_default() };
    status.instances.iter_mut().for_each(|instance| instance.ready = false);
    if status.version.is_some() {
        // Its instances may well be running, out of our sight.
        status.phase = Phase::Blocked;
        status.conditions.set(db, "Available", ConditionStatus::Unknown, problem.reason, "");
    } else {
        status.phase = Phase::Pending;
        status.conditions.set(db, "Available", false, "NoPrimary", "");
    }
    write_problem(db, cx, status, problem).await
}

async fn write_problem(db: &Database, cx: &Context, mut status: DatabaseStatus, problem: &Problem) -> Result<()> {
    let is_news = status.conditions.set(db, "Ready", false, problem.reason, &problem.message);
    cx.set_status(db, status).await?;
    if is_news {
        cx.warning(db, problem.reason, &problem.message).await;
    }
    Ok(())
}

/// Reports what was seen, and the step that is about to be taken.
pub async fn progress(db: &Database, cx: &Context, record: &Record, seen: &Seen, step: Step, problem: Option<Problem>) {
    let mut status = observed(db, record, seen);
    let write = async {
        if let Some(problem) = impasse(record, step).or(problem) {
            status.phase = Phase::Blocked;
            return write_problem(db, cx, status, &problem).await;
        }
        let (phase, reason, message) = activity(db, record, seen, step);
        status.phase = phase;
        status.conditions.set(db, "Ready", step == Step::Rest, reason, &message);
        Ok(cx.set_status(db, status).await?)
    };
    match timeout(API_PATIENCE, write).await {
        Ok(Err(crate::error::Error::Kit(error))) if !error.is_conflict() => tracing::warn!("cannot report: {error}"),
        _ => {}
    }
}

fn observed(db: &Database, record: &Record, seen: &Seen) -> DatabaseStatus {
    let has_primary = record.stage == Stage::Serving && seen.server(record.primary).is_some_and(|up| !up.in_recovery);
    let exists = record.stage != Stage::Creating;
    let describe = |&id: &Id| InstanceStatus {
        name: instance_name(db, id),
        port: record.port(id).into(),
        ready: if id == record.primary { has_primary } else { seen.is_streaming(id) },
    };
    let instances: Vec<_> = record.members.iter().map(describe).collect();
    let mut conditions = db.status.as_ref().map(|status| status.conditions.clone()).unwrap_or_default();
    conditions.set(db, "Available", has_primary, if has_primary { "PrimaryRuns" } else { "NoPrimary" }, "");
    DatabaseStatus {
        phase: Phase::Pending,
        version: exists.then(|| record.version.to_string()),
        data_id: exists.then(|| record.tag.clone()),
        primary: has_primary.then(|| instance_name(db, record.primary)),
        replicas: instances.iter().map(|_| 1).sum(),
        ready_replicas: instances.iter().map(|instance| i32::from(instance.ready)).sum(),
        lag_seconds: seen.links.values().map(|link| link.lag_seconds).max().unwrap_or(0),
        secret_name: exists.then(|| secret_name(db)),
        instances,
        conditions,
    }
}

fn impasse(record: &Record, step: Step) -> Option<Problem> {
    match (step, &record.failed_upgrade) {
        (Step::Wait(Reason::DataMissing), _) => Some(Problem::new(
            "DataMissing",
            "the instances' data folders are gone: bring them back, or restore a backup into a new Database",
        )),
        (Step::Wait(Reason::RunsElsewhere), _) => Some(Problem::new(
            "RunsElsewhere",
            "an instance runs on another copy of --data-dir, or where the operator cannot see its process: \
             correct --data-dir, or stop that instance",
        )),
        (Step::Wait(Reason::Silent), _) => Some(Problem::new(
            "NotAnswering",
            "the primary runs but does not answer, and no standby can take over, so it is left to recover",
        )),
        (Step::Wait(Reason::CommitsAtRisk), _) => Some(Problem::new(
            "CommitsAtRisk",
            "the primary's data is gone and no standby is known to have every acknowledged commit, so none is \
             promoted: bring the data back, or restore a backup into a new Database",
        )),
        (Step::Wait(Reason::UpgradeFailed), Some(failed)) => Some(Problem::new(
            "UpgradeFailed",
            format!("the upgrade to {} was rolled back to {}: {}", failed.to, record.version, failed.cause),
        )),
        _ => None,
    }
}

/// The phase, and the reason and message of the Ready condition.
fn activity(db: &Database, record: &Record, seen: &Seen, step: Step) -> (Phase, &'static str, String) {
    let name = |id| instance_name(db, id);
    let message = match step {
        Step::Start(id) | Step::Wait(Reason::Starting(id)) => format!("{} is starting", name(id)),
        Step::Stop(id) => format!("{} is stopping", name(id)),
        Step::Restart => format!("{} is restarting", name(record.primary)),
        Step::UseSettings => "trying the new settings".to_owned(),
        Step::Clone(id) => format!("{} is being copied from the primary", name(id)),
        Step::Wait(Reason::CatchingUp(id)) => format!("{} is catching up", name(id)),
        Step::Wait(Reason::Draining(id)) => format!("{} has yet to say how much of the log it has", name(id)),
        Step::BackUp(to) => format!("taking a backup before the upgrade to {to}"),
        Step::Upgrade(to) => format!("running pg_upgrade to {to}"),
        _ => String::new(),
    };
    let is_rolling = record.members.iter().any(|&id| seen.server(id).is_some_and(|up| up.version < record.version));
    let (phase, reason) = match step {
        Step::Rest => (Phase::Running, "Running"),
        _ if record.stage == Stage::Creating => (Phase::Creating, "Creating"),
        Step::BackUp(_) | Step::Upgrade(_) | Step::UseRelease(_) => (Phase::Upgrading, "Upgrading"),
        _ if is_rolling => (Phase::Upgrading, "Upgrading"),
        _ if record.stage == Stage::Electing || matches!(step, Step::Depose | Step::Promote) => {
            (Phase::FailingOver, "FailingOver")
        }
        _ => (Phase::Converging, "Converging"),
    };
    (phase, reason, message)
}

/// Emits the event for a step that succeeded, if it deserves one. `seen` is from before it.
pub async fn step_taken(db: &Database, cx: &Context, record: &Record, seen: &Seen, step: Step) {
    let (name, primary) = (|id| instance_name(db, id), instance_name(db, record.primary));
    let (reason, note) = match step {
        Step::Initialize => ("Created", format!("created the database on PostgreSQL {}", record.version)),
        Step::Start(id) => ("Started", format!("started {} on PostgreSQL {}", name(id), record.version)),
        Step::Restart => ("Restarted", format!("restarted {primary} on PostgreSQL {}", record.version)),
        Step::Clone(id) => ("Copied", format!("copied {primary} to {}", name(id))),
        Step::Remove(id) => ("Removed", format!("removed {}", name(id))),
        Step::Depose if seen.server(record.primary).is_some() => ("SwitchingOver", format!("stopped {primary}")),
        Step::Depose => ("PrimaryFailed", format!("fenced {primary}, which was down or did not answer")),
        Step::Reinstate { .. } => ("NoSuccessor", format!("no standby is sure to have every commit; {primary} stays")),
        Step::Promote => ("Promoted", format!("{primary} is the primary")),
        Step::Upgrade(to) if record.version == to => ("Upgraded", format!("converted the data to PostgreSQL {to}")),
        _ => return,
    };
    let is_warning = matches!(reason, "PrimaryFailed" | "NoSuccessor");
    let emit =
        async { if is_warning { cx.warning(db, reason, &note).await } else { cx.event(db, reason, &note).await } };
    timeout(API_PATIENCE, emit).await.ok();
}

fn uri(record: &Record) -> String {
    let (name, password) = (&record.settings.hostname, &record.password);
    let host = if name.contains(':') { format!("[{name}]") } else { name.clone() };
    let hosts = record.members.iter().map(|&id| format!("{host}:{}", record.port(id))).collect::<Vec<_>>().join(",");
    let tls = if record.settings.address == Ipv4Addr::LOCALHOST { "" } else { "&sslmode=require" };
    format!("postgresql://{APPLICATION}:{password}@{hosts}/{APPLICATION}?target_session_attrs=read-write{tls}")
}

pub async fn publish_secret(
    db: &Database,
    cx: &Context,
    cluster: &Cluster<'_>,
    memory: &mut Memory,
) -> Result<(), Problem> {
    let (password, uri) = (&cluster.record().password, uri(cluster.record()));
    let is_fresh = |(published, at): &(String, Instant)| *published == uri && at.elapsed() < SECRET_CHECK;
    if memory.published.as_ref().is_some_and(is_fresh) {
        return Ok(());
    }
    let authority = cluster.authority().map_err(|error| Problem::new("NoSecret", error))?.certificate;
    let entries = [
        ("username", APPLICATION),
        ("password", password),
        ("database", APPLICATION),
        ("uri", &uri),
        ("ca.crt", &authority),
    ];
    let secret = Secret {
        metadata: ObjectMeta { name: Some(secret_name(db)), ..ObjectMeta::default() },
        data: Some(entries.map(|(key, value)| (key.to_owned(), ByteString(value.into()))).into()),
        ..Secret::default()
    };
    let applied = timeout(API_PATIENCE, cx.apply_child(db, secret)).await;
    let applied = applied.map_err(|_| Problem::new("NoSecret", "the API server did not answer in time"))?;
    applied.map_err(|error| Problem::new("NoSecret", error))?;
    memory.published = Some((uri, Instant::now()));
    Ok(())
}
