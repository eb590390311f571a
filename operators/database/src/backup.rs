//! The Backup controller.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crdplane_operator::{Action, Context};
use jiff::Timestamp;
use kube::ResourceExt;
use kube::runtime::finalizer::{Event, finalizer};
use operator_schedule::{Schedule, nap_until};
use parking_lot::Mutex;

use crate::api::{Backup, BackupStatus, DeletionPolicy, Snapshot};
use crate::error::{Error, Result};
use crate::host::{Host, Workspace, files};
use crate::record::{Record, Stage};
use crate::snapshots;
use crate::snapshots::archive::{self, Archive};

const RETRY: Duration = Duration::from_secs(5);
/// How soon it is noticed that the log is not being archived, or that the database has started a new one.
const WATCH: Duration = Duration::from_secs(15);

/// A UID and a generation.
type Edition = (Option<String>, Option<i64>);

pub struct Backups {
    host: Arc<Host>,
    /// When a Backup that failed may try again. Reporting the failure wakes us at once.
    retries: Mutex<HashMap<Edition, Instant>>,
}

impl Backups {
    pub fn new(host: Arc<Host>) -> Self {
        Self { host, retries: Mutex::default() }
    }

    pub async fn reconcile(self: Arc<Self>, backup: Backup, cx: Context) -> Result<Action> {
        let api = cx.beside::<Backup>(&backup);
        let handle = async |event: Event<Backup>| match event {
            Event::Apply(backup) => self.tend_when_rested(&backup, &cx).await,
            Event::Cleanup(backup) => retire(&self.host, &backup).map(|()| Action::await_change()),
        };
        Ok(finalizer(&api, "example.com/snapshots", Arc::new(backup), handle).await?)
    }

    async fn tend_when_rested(&self, backup: &Backup, cx: &Context) -> Result<Action> {
        let (key, began) = ((backup.uid(), backup.metadata.generation), Instant::now());
        self.retries.lock().retain(|_, at| *at > began);
        if let Some(&at) = self.retries.lock().get(&key) {
            return Ok(Action::requeue(at - began));
        }
        if let Some(action) = tend(&self.host, backup, cx).await? {
            return Ok(action);
        }
        // A snapshot that keeps failing must not keep the primary's disk busy.
        let rest = began.elapsed().max(RETRY);
        self.retries.lock().insert(key, Instant::now() + rest);
        Ok(Action::requeue(rest))
    }
}

fn retire(host: &Host, backup: &Backup) -> Result<()> {
    let (database, folder) = folders(host, backup)?;
    archive::unsubscribe(&database, &backup.name_any())?;
    if backup.spec.deletion_policy == DeletionPolicy::Delete && folder.exists() {
        files::remove(&Workspace::lock(folder)?.folder)?;
    }
    Ok(())
}

/// The database's folder, and the Backup's.
fn folders(host: &Host, backup: &Backup) -> Result<(PathBuf, PathBuf)> {
    let (namespace, database) = (backup.namespace().unwrap_or_default(), &backup.spec.database);
    Ok((host.database_folder(&namespace, database)?, host.backup_folder(&namespace, database, &backup.name_any())?))
}

/// Returns no action if it has reported a failure.
async fn tend(host: &Host, cached: &Backup, cx: &Context) -> Result<Option<Action>> {
    // An old status would have us take a snapshot twice, and retention would drop a good one for it.
    let Some(backup) = &cx.beside::<Backup>(cached).get_opt(&cached.name_any()).await? else {
        return Ok(Some(Action::await_change()));
    };
    let (mut status, now) = (backup.status.clone().unwrap_or_default(), Timestamp::now());
    let (database, folder) = folders(host, backup)?;
    if !status.snapshots.is_empty() && !folder.exists() {
        let message = format!(
            "{} is gone: mount its volume, or correct --backup-dir. To give it up, delete the Backup and create it again",
            folder.display()
        );
        status.conditions.set(backup, "Archiving", false, "SnapshotsMissing", "");
        report(backup, cx, status, Err(("SnapshotsMissing", message))).await?;
        return Ok(None);
    }
    let source = Record::load(&database)?.filter(|record| record.stage == Stage::Serving);
    let archive = source.as_ref().map(|source| Archive { host, source, database: &database, backup: &folder });
    let archive = archive.as_ref().ok_or_else(|| format!("Database {} is not running", backup.spec.database));

    let schedule = backup.spec.schedule.as_deref().map(|text| Schedule::parse(text, None)).transpose();
    let mut outcome = schedule.as_ref().map(drop).map_err(|error| ("InvalidSchedule", error.to_string()));
    if let Ok(schedule) = &schedule {
        // A new or upgraded database must not go unprotected until the schedule's next time.
        let kept = snapshots::list(&folder)?;
        let is_unprotected = schedule.is_some() && archive.as_ref().is_ok_and(|archive| !archive.continues(&kept));
        if is_unprotected || is_due(schedule.as_ref(), status.last_success_time.map(|time| time.timestamp()), now) {
            match take(archive.clone(), backup, now).await {
                Ok(name) => {
                    cx.event(backup, "Taken", &format!("took snapshot {name}")).await;
                    status.last_success_time = Some(now.into());
                }
                Err(error) => outcome = Err(("Failed", error.to_string())),
            }
        }
    }

    let archiving = keep_archiving(archive).await.map_err(|error| error.to_string());
    let (reason, message) = archiving.as_ref().err().map_or(("Archiving", ""), |why| ("NotArchiving", why));
    status.conditions.set(backup, "Archiving", archiving.is_ok(), reason, message);
    status.snapshots = describe(&folder)?;
    let next = schedule.ok().flatten().and_then(|schedule| schedule.next(now));
    let action = outcome.is_ok().then(|| Action::requeue(next.map_or(WATCH, |next| nap_until(next).min(WATCH))));
    report(backup, cx, status, outcome).await?;
    Ok(action)
}

/// The first snapshot is due at once, even on a schedule: nobody wants to be without one until then.
fn is_due(schedule: Option<&Schedule>, last_success: Option<Timestamp>, now: Timestamp) -> bool {
    last_success.is_none_or(|last| schedule.is_some_and(|schedule| schedule.latest(last, now).is_some()))
}

async fn take(archive: Result<&Archive<'_>, String>, backup: &Backup, now: Timestamp) -> Result<String> {
    let (archive, retain) = (archive.map_err(Error::Refused)?, backup.spec.retain.try_into().unwrap_or(1));
    files::make_folder(archive.backup)?;
    snapshots::take(archive, &Workspace::lock(archive.backup.to_owned())?, now, retain).await
}

async fn keep_archiving(archive: Result<&Archive<'_>, String>) -> Result<()> {
    let archive = archive.map_err(Error::Refused)?;
    if !archive.continues(&snapshots::list(archive.backup)?) {
        return Err(Error::Refused("no snapshot is of the data and major version that run now".to_owned()));
    }
    // The backups may have been moved.
    archive.open()?;
    archive.check().await
}

fn describe(folder: &Path) -> Result<Vec<Snapshot>> {
    let mut described = Vec::new();
    for snapshot in snapshots::list(folder)? {
        let bytes = snapshots::bytes(folder, &snapshot)?.try_into().unwrap_or(i64::MAX);
        let (data_id, time) = snapshot.contents.map(|its| (its.data_id, its.finished.to_string())).unzip();
        described.push(Snapshot { name: snapshot.name, version: snapshot.version.to_string(), bytes, data_id, time });
    }
    Ok(described)
}

async fn report(
    backup: &Backup,
    cx: &Context,
    mut status: BackupStatus,
    outcome: Result<(), (&str, String)>,
) -> Result<()> {
    let failed = outcome.is_err();
    let (reason, message) = outcome.err().unwrap_or(("Complete", String::new()));
    let is_news = status.conditions.set(backup, "Ready", !failed, reason, &message);
    // A snapshot takes long, and an edit meanwhile must not make us forget it.
    let latest = cx.beside::<Backup>(backup).get_opt(&backup.name_any()).await?;
    cx.set_status(latest.as_ref().filter(|latest| latest.uid() == backup.uid()).unwrap_or(backup), status).await?;
    if is_news && failed {
        cx.warning(backup, reason, &message).await;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_is_due_at_first_and_then_only_on_schedule() {
        let at = |time: &str| format!("2026-06-01T{time}:00Z").parse().unwrap();
        let hourly = Schedule::parse("@hourly", None).unwrap();
        assert!(is_due(None, None, at("12:10")) && is_due(Some(&hourly), None, at("12:10")));
        assert!(!is_due(None, Some(at("01:00")), at("12:10")));
        assert!(is_due(Some(&hourly), Some(at("11:59")), at("12:10")));
        assert!(!is_due(Some(&hourly), Some(at("12:00")), at("12:10")));
    }
}
