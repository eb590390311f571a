//! A major upgrade. `pg_upgrade` copies, so the old data stays valid until the record names the new version: to roll
//! back, or to resume after a crash, is only to drop the copy.

use super::Cluster;
use crate::error::Result;
use crate::host::files;
use crate::record::{FailedUpgrade, Stage};
use crate::sql::{APPLICATION, SUPERUSER};
use crate::version::Version;

const REPORTS: &str = "pg_upgrade_output.d";

impl Cluster<'_> {
    pub(super) async fn upgrade(&mut self, to: Version) -> Result<()> {
        self.amend(|record| record.stage = Stage::Upgrading(to))?;
        self.stop_all().await?;
        if matches!(self.primary().shutdown_position().await, Ok(None)) {
            // The host went down on the way. Let the old version recover; the upgrade is then planned again.
            return self.amend(|record| record.stage = Stage::Serving);
        }
        if let Err(error) = self.convert(to).await {
            // Its reports name what stood in the way, if it got as far as writing any.
            let reports = self.data_root().join(REPORTS);
            files::remove(&reports)?;
            files::rename(&self.staging().data.join(REPORTS), &reports).ok();
            self.staging().erase().await?;
            let failed = FailedUpgrade { to, cause: error.to_string() };
            return self.amend(|record| (record.stage, record.failed_upgrade) = (Stage::Serving, Some(failed)));
        }
        self.amend(|record| {
            (record.stage, record.version, record.stale) = (Stage::Serving, to, record.standbys().collect())
        })?;
        let current = self.primary().data;
        files::list(&self.data_root())?.iter().filter(|path| **path != current).try_for_each(|old| files::remove(old))
    }

    /// Leaves the primary's data, converted and tried out, where the new version will look for it.
    async fn convert(&self, to: Version) -> Result<()> {
        let (old, new) = (self.primary(), self.staging());
        self.make_empty_staging(to, &[]).await?;
        let port = new.port().to_string();
        let mut command = self.host.program(to, "pg_upgrade")?;
        command.current_dir(self.data_root()).args(["--username", SUPERUSER, "--old-port", &port, "--new-port", &port]);
        command.arg("--old-bindir").arg(self.host.programs(self.record.version)?).arg("--old-datadir").arg(&old.data);
        command.arg("--new-bindir").arg(self.host.programs(to)?).arg("--new-datadir").arg(&new.data);
        // As for the instances: every process of the same user can write to what is in /dev/shm.
        command
            .args(["--old-options", "--new-options"].map(|flag| format!("{flag}=--dynamic_shared_memory_type=mmap")));
        let converted = self.workspace.run(command.arg("--socketdir").arg(self.host.sockets())).await;
        // If pg_upgrade was killed, the server that it ran on the old data is still there.
        old.stop().await?;
        converted?;

        new.open(to, &[]).await?;
        // The planner's statistics are not carried over.
        new.socket().connect(APPLICATION).await?.batch_execute("ANALYZE").await?;
        new.stop().await?;
        let data = self.data(to.major, self.record.primary);
        files::remove(&data)?;
        files::rename(&new.data, &data)
    }
}
