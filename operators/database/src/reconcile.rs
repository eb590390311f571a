//! The Database controller: observe, plan, report, take one step.

mod backups;
mod switchover;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crdplane_operator::{Action, Context};
use kube::ResourceExt;
use kube::runtime::finalizer::{Event, finalizer};
use parking_lot::Mutex;

use crate::api::{Database, DeletionPolicy};
use crate::cluster::Cluster;
use crate::error::{Error, Result};
use crate::host::{Host, Workspace, files};
use crate::memory::Memory;
use crate::origin;
use crate::plan::volume::{self, Claim, Found, Mismatch, Verdict};
use crate::plan::{self, Reason, SettingsAre, Step, Wanted};
use crate::record::{Id, PORTS_PER_DATABASE, Record, Stage};
use crate::report::{self, Problem};
use crate::settings::Settings;
use crate::version::Version;

const ENGINE: &str = "postgresql";
/// How often a healthy database is looked at, which is how soon a dead primary is noticed.
const PULSE: Duration = Duration::from_secs(1);
const GLANCE: Duration = Duration::from_millis(200);

pub struct Databases {
    host: Arc<Host>,
    /// By UID.
    memories: Mutex<HashMap<Option<String>, Memory>>,
}

impl Databases {
    pub fn new(host: Arc<Host>) -> Self {
        Self { host, memories: Mutex::default() }
    }

    pub async fn reconcile(self: Arc<Self>, db: Database, cx: Context) -> Result<Action> {
        let api = cx.beside::<Database>(&db);
        let handle = async |event: Event<Database>| match event {
            Event::Apply(db) => {
                let mut memory = self.memories.lock().remove(&db.uid()).unwrap_or_default();
                let result = self.tend(&db, &cx, &mut memory).await;
                self.memories.lock().insert(db.uid(), memory);
                result
            }
            Event::Cleanup(db) => self.retire(&db).await.map(|()| Action::await_change()),
        };
        match finalizer(&api, "example.com/instances", Arc::new(db), handle).await.map_err(Error::from) {
            // Backing off would slow down the failover that may be due when the other process is done.
            Err(Error::Busy(_)) => Ok(Action::requeue(GLANCE)),
            other => other,
        }
    }

    fn folder(&self, db: &Database) -> Result<PathBuf> {
        self.host.database_folder(&db.namespace().unwrap_or_default(), &db.name_any())
    }

    async fn retire(&self, db: &Database) -> Result<()> {
        self.memories.lock().remove(&db.uid());
        let folder = self.folder(db)?;
        let (Verdict::Use, Some(record)) = inspect(db, &folder)? else { return Ok(()) };
        let workspace = Workspace::lock(folder.clone())?;
        let record = Record::load(&folder)?.unwrap_or(record);
        let has_no_data = record.stage == Stage::Creating;
        let mut cluster = Cluster::new(&self.host, workspace, record);
        cluster.stop_all().await?;
        if has_no_data || db.spec.deletion_policy == DeletionPolicy::Delete {
            // The record last: data without one would be invisible.
            files::remove(&folder.join("data"))?;
            files::remove(&folder)?;
        }
        Ok(())
    }

    /// The release that the spec asks for.
    fn release(&self, db: &Database, record: Option<&Record>) -> Result<Version, Problem> {
        if db.spec.engine != ENGINE {
            let message = format!("the engine {:?} is not supported; this host has {ENGINE}", db.spec.engine);
            return Err(Problem::new("UnsupportedEngine", message));
        }
        let version = self.host.release_for(&db.spec.version).map_err(|why| Problem::new("UnsupportedVersion", why))?;
        match record.filter(|record| record.stage != Stage::Creating && version < record.version) {
            Some(newer) => Err(Problem::new("Downgrade", format!("the data is at {}, past {version}", newer.version))),
            None => Ok(version),
        }
    }

    /// The database's instances, or why it can have none.
    fn open(&self, db: &Database) -> Result<Result<Cluster<'_>, Problem>> {
        let folder = self.folder(db)?;
        // Once to leave the mount point of a missing volume untouched, and again with the lock held.
        match (inspect(db, &folder)?.0, self.release(db, None)) {
            (Verdict::Refuse(mismatch), _) => return Ok(Err(explain(mismatch, &folder))),
            (Verdict::Create, Err(problem)) => return Ok(Err(problem)),
            (Verdict::Create, Ok(_)) => files::make_folder(&folder)?,
            (Verdict::Use, _) => {}
        }
        let (workspace, uid) = (Workspace::lock(folder)?, db.uid().unwrap_or_default());
        Ok(match (inspect(db, &workspace.folder)?, self.release(db, None)) {
            ((Verdict::Refuse(mismatch), _), _) => Err(explain(mismatch, &workspace.folder)),
            ((_, Some(record)), _) => Ok(Cluster::new(&self.host, workspace, record).owned_by(uid)?),
            ((_, None), Ok(version)) => Ok(Cluster::register(&self.host, workspace, uid, version, replicas(db))?),
            ((_, None), Err(problem)) => Err(problem),
        })
    }

    async fn tend(&self, db: &Database, cx: &Context, memory: &mut Memory) -> Result<Action> {
        let mut cluster = match self.open(db)? {
            Ok(cluster) => cluster,
            Err(problem) => {
                report::nothing_runs(db, cx, &problem).await?;
                return Ok(Action::requeue(PULSE));
            }
        };
        // A spec that cannot be met does not stop the care of what already runs.
        let release = self.release(db, Some(cluster.record()));
        let version = *release.as_ref().unwrap_or(&cluster.record().version);
        let record = cluster.record();
        let running_version = if record.stage == Stage::Creating { version } else { record.version };
        let settings = settings(db, running_version, memory);
        let wanted = Wanted {
            replicas: replicas(db).into(),
            version,
            backed_up: version.major != record.version.major && backups::is_backed_up(db, cx, version).await,
            settings: match &settings {
                Ok(settings) if *settings == record.settings => SettingsAre::Recorded,
                Ok(_) => SettingsAre::New,
                Err(_) => SettingsAre::Invalid,
            },
            has_extensions: db.spec.extensions == record.extensions,
            primary: switchover::requested(db, cx, record).await,
            claimed: claim(db).has_run,
        };

        let seen = cluster.observe(memory).await;
        let step = plan::next(&wanted, record, &seen);
        let secret = if wanted.claimed { report::publish_secret(db, cx, &cluster, memory).await } else { Ok(()) };
        let failure = memory.cause(step).map(|cause| Problem::new("StepFailed", cause));
        let invalid = settings.as_ref().err().map(|cause| Problem::new("InvalidSettings", cause));
        report::progress(db, cx, record, &seen, step, failure.or(release.err()).or(invalid).or(secret.err())).await;

        if is_settled(step) {
            if let Err(error) = cluster.drop_old_logs().and(backups::forget_deleted(db, cx, cluster.folder()).await) {
                tracing::warn!("cannot tidy up: {error}");
            }
            return Ok(Action::requeue(PULSE));
        }
        if matches!(step, Step::Wait(_)) || memory.must_wait(step, Instant::now()) {
            return Ok(Action::requeue(GLANCE));
        }
        let result = match (step, settings) {
            (Step::Initialize, _) => self.initialize(db, cx, &mut cluster, version).await,
            (Step::BackUp(to), _) => backups::request(db, cx, to).await,
            (Step::CreateExtensions, _) => cluster.create_extensions(&db.spec.extensions).await,
            (Step::UseSettings, Ok(settings)) => match cluster.use_settings(running_version, settings.clone()).await {
                Err(Error::Rejected(cause)) => {
                    memory.note_rejection(running_version, settings, cause.to_string(), Instant::now());
                    Ok(())
                }
                other => other,
            },
            _ => cluster.take(step, &seen).await,
        };
        match result {
            Ok(()) => {
                memory.note_success(step);
                report::step_taken(db, cx, cluster.record(), &seen, step).await;
            }
            Err(error) => {
                tracing::warn!("{step:?} failed: {error}");
                memory.note_failure(step, error.to_string(), Instant::now());
            }
        }
        Ok(Action::requeue(if matches!(step, Step::BackUp(_)) { GLANCE } else { Duration::ZERO }))
    }

    async fn initialize(&self, db: &Database, cx: &Context, cluster: &mut Cluster<'_>, version: Version) -> Result<()> {
        let Some(from) = &db.spec.restore_from else { return cluster.initialize(version, None).await };
        let restore = async {
            let origin = origin::find(&self.host, db, cx, from, version).await?;
            cluster.initialize(version, Some(&origin)).await
        };
        restore.await.map_err(|error| Error::Restore { backup: from.backup.clone(), source: error.into() })
    }
}

/// Whether nothing will change unless something happens.
fn is_settled(step: Step) -> bool {
    use Reason::{CommitsAtRisk, DataMissing, InvalidSettings, RunsElsewhere, UpgradeFailed};
    matches!(
        step,
        Step::Rest | Step::Wait(CommitsAtRisk | DataMissing | InvalidSettings | RunsElsewhere | UpgradeFailed)
    )
}

fn replicas(db: &Database) -> Id {
    Id::try_from(db.spec.replicas).unwrap_or(1).clamp(1, PORTS_PER_DATABASE - 1)
}

/// The spec's settings, or why they cannot be used.
fn settings(db: &Database, version: Version, memory: &Memory) -> Result<Settings, String> {
    let settings = Settings::of(&db.spec).map_err(|invalid| invalid.to_string())?;
    memory.rejection(version, &settings, Instant::now()).map_or(Ok(settings), |cause| Err(cause.to_owned()))
}

fn claim(db: &Database) -> Claim {
    let status = db.status.as_ref();
    Claim {
        uid: db.uid().unwrap_or_default(),
        has_run: status.is_some_and(|status| status.version.is_some()),
        data_id: status.and_then(|status| status.data_id.clone()),
        restores: db.spec.restore_from.is_some(),
    }
}

fn inspect(db: &Database, folder: &Path) -> Result<(Verdict, Option<Record>)> {
    let record = Record::load(folder)?;
    let found = match &record {
        Some(record) => Found::Recorded(record),
        None if files::list(&folder.join("data"))?.is_empty() => Found::Nothing,
        None => Found::Unrecorded,
    };
    Ok((volume::judge(&claim(db), found), record))
}

fn explain(mismatch: Mismatch, folder: &Path) -> Problem {
    const ADVICE: &str =
        "mount its volume, or correct --data-dir. To give it up, delete the Database and create it again";
    let folder = folder.display();
    let (reason, message) = match mismatch {
        Mismatch::Missing => {
            ("DataMissing", format!("this Database has run, but its data is not in {folder}: {ADVICE}"))
        }
        Mismatch::OtherData => {
            ("DataMissing", format!("{folder} holds other data than this Database ran on: {ADVICE}"))
        }
        Mismatch::Unrecorded => {
            ("DataExists", format!("{folder} holds data but no record.json: bring that back, or move the folder away"))
        }
        Mismatch::WouldHide => (
            "DataExists",
            format!("{folder} holds an earlier database's data: remove restoreFrom, or use another name"),
        ),
    };
    Problem::new(reason, message)
}
