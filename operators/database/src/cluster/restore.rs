//! Fills the staging folder from a snapshot's physical copy, and the log that follows it.

use std::fs::File;

use super::Cluster;
use crate::error::{Doing, Error, Result};
use crate::host::files;
use crate::plan::backups::{Snapshot, Target};
use crate::snapshots::archive::Sequel;
use crate::snapshots::{Opened, base};
use crate::version::Version;

/// How PostgreSQL says that it met no commit past its target.
const SHORT_LOG: &str = "recovery ended before configured recovery target was reached";

/// What a new database starts from.
pub struct Origin {
    pub snapshot: Snapshot,
    pub files: Opened,
    pub target: Target,
    /// None if the target is the snapshot.
    pub sequel: Option<Sequel>,
}

impl Cluster<'_> {
    /// Leaves the staging server running.
    pub(super) async fn restore(&self, version: Version, origin: &Origin) -> Result<()> {
        match &origin.snapshot.contents {
            None => self.load_lone_dump(version, &origin.files).await,
            Some(contents) if origin.snapshot.version.major < version.major => {
                self.load_dumps(version, &origin.files, &contents.databases).await
            }
            Some(contents) => {
                self.staging().erase().await?;
                base::unpack(self.host, &self.workspace, version, &origin.files, &self.staging().data).await?;
                if let Some(sequel) = &origin.sequel {
                    return self.replay(version, sequel, origin.target).await;
                }
                self.staging().open(version, &[]).await?;
                self.refill_unlogged_tables(version, &origin.files, &contents.databases).await
            }
        }
    }

    async fn replay(&self, version: Version, sequel: &Sequel, target: Target) -> Result<()> {
        let (staging, log) = (self.staging(), self.data_root().join("replay"));
        let signal = staging.data.join("recovery.signal");
        File::create_new(&signal).doing("create", &signal)?;
        self.host.hand_over(&signal)?;
        // Without hot standby, the first connection is taken when the recovery is over.
        let mut options = vec!["--hot_standby=off".to_owned()];
        options.push(format!("--restore_command={}", sequel.provide(self.host, &log)?));
        if let Target::Before(time) = target {
            options.push(format!("--recovery_target_time={}", time.strftime("%F %T%.6f+00")));
            options.extend(["--recovery_target_inclusive=off", "--recovery_target_action=promote"].map(Into::into));
        }
        let opened = staging.open(version, &options).await;
        files::remove(&log)?;
        match opened {
            Err(Error::Program { output, .. }) if output.contains(SHORT_LOG) => Err(Error::Refused(format!(
                "the archived log ends before restoreFrom.time: give an earlier time, or set endOfLog ({output})"
            ))),
            other => other.map(drop),
        }
    }
}
