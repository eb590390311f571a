//! Carries out the plan's steps. Each can be cut off at any point and is then planned again, or is no longer needed.

use super::Cluster;
use crate::error::{Error, Result};
use crate::host::files;
use crate::plan::{Health, Seen, Step};
use crate::record::{Id, Stage};
use crate::sql::{APPLICATION, SUPERUSER, identifier};
use crate::wal::Lsn;

impl Cluster<'_> {
    /// The steps that need the spec or the API server are the caller's to take.
    pub async fn take(&mut self, step: Step, seen: &Seen) -> Result<()> {
        match step {
            Step::Rest | Step::Wait(_) => Ok(()),
            Step::Initialize | Step::BackUp(_) | Step::UseSettings | Step::CreateExtensions => Ok(()),
            Step::Start(id) => self.instance(id).start(self.record.version).await,
            Step::Stop(id) => self.halt(id, seen).await,
            Step::Restart => {
                self.primary().shut_down().await?;
                self.primary().start(self.record.version).await
            }
            Step::Configure(id) => self.instance(id).configure().await,
            Step::Clone(id) => {
                self.copy_primary(id).await?;
                self.amend(|record| record.admit(id))
            }
            Step::Discard(id) => self.amend(|record| record.discard(id)),
            Step::Remove(id) => {
                self.instance(id).erase().await?;
                self.amend(|record| record.remove(id))
            }
            Step::Assure => self.assure().await,
            Step::Depose => {
                self.amend(|record| record.stage = Stage::Electing)?;
                self.halt(self.record.primary, seen).await
            }
            Step::Elect(winner) => self.elect(winner, seen).await,
            Step::Reinstate { standbys_lack_commits } => self.amend(|record| record.reinstate(standbys_lack_commits)),
            Step::Promote => self.primary().socket().ask("SELECT pg_promote()").await.map(drop),
            Step::UseRelease(version) => self.amend(|record| record.version = version),
            Step::Upgrade(to) => self.upgrade(to).await,
            Step::ForgetFailedUpgrade => self.amend(|record| record.failed_upgrade = None),
        }
    }

    async fn halt(&self, id: Id, seen: &Seen) -> Result<()> {
        match seen.health(id) {
            Health::Up(_) => self.instance(id).stop().await,
            _ => self.instance(id).kill().await,
        }
    }

    async fn position(&self, id: Id, function: &str) -> Result<Lsn> {
        let row = self.instance(id).socket().ask(&format!("SELECT ({function}() - '0/0')::int8")).await?;
        Ok(row.try_get::<_, i64>(0)?.unsigned_abs())
    }

    /// Runs statements on the primary, but does not let a failing primary hold up the failover.
    async fn on_primary(&self, database: &str, statements: &str) -> Result<()> {
        let work = async { self.primary().socket().connect(database).await?.batch_execute(statements).await };
        tokio::select! {
            done = work => Ok(done?),
            () = self.primary_fails() => Err(Error::Timeout("an answer from the primary")),
        }
    }

    async fn assure(&mut self) -> Result<()> {
        // It is the checkpointer that turns synchronous commits on after a reload; it does so before this checkpoint.
        self.on_primary(SUPERUSER, "CHECKPOINT").await?;
        let position = self.position(self.record.primary, "pg_current_wal_flush_lsn").await?;
        self.amend(|record| record.safe_from = Some(position))
    }

    pub async fn create_extensions(&mut self, names: &[String]) -> Result<()> {
        for name in names {
            let create = format!("CREATE EXTENSION IF NOT EXISTS {} CASCADE", identifier(name));
            // Waiting for a standby here would keep us from repairing it.
            let session = "SET search_path = public; SET lock_timeout = '5s'; SET statement_timeout = '10min'";
            self.on_primary(APPLICATION, &format!("{session}; SET synchronous_commit = local; {create}")).await?;
        }
        // Until the standbys have come this far, none of them is promoted.
        let position = self.position(self.record.primary, "pg_current_wal_flush_lsn").await?;
        self.amend(|record| {
            (record.extensions, record.safe_from) = (names.to_vec(), record.safe_from.map(|_| position));
        })
    }

    async fn elect(&mut self, winner: Id, seen: &Seen) -> Result<()> {
        // An operator that was killed while it deposed the primary may have left workers of it.
        self.primary().kill().await?;
        // After a clean shutdown whose last record the winner has, the two logs are the same: no copy is needed.
        let old_follows = match self.primary().shutdown_position().await {
            Ok(Some(last)) => self.position(winner, "pg_last_wal_replay_lsn").await? > last,
            Ok(None) | Err(_) => false,
        };
        // The old primary's disk may be what failed, and the election must not depend on it.
        let warn = |error: &Error| tracing::warn!("cannot read all that the old primary left: {error}");
        let log = match seen.server(winner).filter(|_| !old_follows) {
            Some(heir) => self.pass_on_log(winner, heir.position).await.inspect_err(warn).unwrap_or_default(),
            None => Vec::new(),
        };
        self.pass_on_settings().await.inspect_err(warn).ok();
        self.amend(|record| record.elect(winner, old_follows))?;
        // Only now is it certain that the old primary will add nothing to these files.
        self.have_archived(&log).await
    }

    /// The instance's old data stays until the copy is complete.
    async fn copy_primary(&self, id: Id) -> Result<()> {
        let (staging, instance) = (self.staging(), self.instance(id));
        staging.erase().await?;
        let mut command =
            self.primary().socket().aim(self.host.program(self.record.version, "pg_basebackup")?, SUPERUSER);
        command.args(["--checkpoint=fast", "--wal-method=stream", "--no-manifest", "--pgdata"]).arg(&staging.data);
        // A copy from a frozen primary would never end, and would hold up the failover.
        self.workspace.run_until(&mut command, self.primary_fails()).await?;
        instance.erase().await?;
        files::rename(&staging.data, &instance.data)
    }
}
