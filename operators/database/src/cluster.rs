//! The instances of one database, and the steps that change them.
//!
//! ```text
//! databases/NAMESPACE/NAME/
//!     record.json  lock  hba.conf  N.conf  N.log     the operator's
//!     authority.json  server-HASH.pem                for TLS
//!     archive.sh  archives/MAJOR/BACKUP              where the log is archived
//!     logs/N-TIME.log                                what the instances report
//!     data/MAJOR-N/                                  PostgreSQL's
//!     data/staging/                                  a data folder that is being prepared
//! ```
//!
//! A data folder gets its real name only when it is complete.

mod config;
mod create;
mod handover;
mod instance;
mod load;
mod logs;
mod observe;
mod restore;
mod steps;
mod tls;
mod upgrade;

use std::path::{Path, PathBuf};
use std::time::Duration;

use self::instance::Instance;
pub use self::restore::Origin;
use crate::error::Result;
use crate::host::{Host, Workspace};
use crate::record::{Id, PORTS_PER_DATABASE, Record, Stage};
use crate::snapshots::archive;

const FAREWELL_PATIENCE: Duration = Duration::from_secs(5);

pub struct Cluster<'a> {
    host: &'a Host,
    workspace: Workspace,
    record: Record,
}

impl<'a> Cluster<'a> {
    pub fn new(host: &'a Host, workspace: Workspace, record: Record) -> Self {
        Self { host, workspace, record }
    }

    /// Adopts kept data, so that no later edit of the spec makes it look like another Database's.
    pub fn owned_by(mut self, owner: String) -> Result<Self> {
        if self.record.owner != owner {
            self.amend(|record| record.owner = owner)?;
        }
        Ok(self)
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    pub fn folder(&self) -> &Path {
        &self.workspace.folder
    }

    /// Changes the record. The change is durable when this returns, and has not happened if it fails.
    fn amend(&mut self, change: impl FnOnce(&mut Record)) -> Result<()> {
        let mut record = self.record.clone();
        change(&mut record);
        record.save(&self.workspace.folder)?;
        self.record = record;
        Ok(())
    }

    fn data_root(&self) -> PathBuf {
        self.workspace.folder.join("data")
    }

    fn data(&self, major: u16, id: Id) -> PathBuf {
        self.data_root().join(format!("{major}-{id}"))
    }

    fn instance(&self, id: Id) -> Instance<'_> {
        Instance { cluster: self, member: Some(id), data: self.data(self.record.version.major, id) }
    }

    fn primary(&self) -> Instance<'_> {
        self.instance(self.record.primary)
    }

    /// A server on this folder has a port of its own and no TCP listener, so no client can write to it.
    fn staging(&self) -> Instance<'_> {
        Instance { cluster: self, member: None, data: self.data_root().join("staging") }
    }

    fn staging_port(&self) -> u16 {
        self.record.port(PORTS_PER_DATABASE - 1)
    }

    /// The primary goes first, so that the standbys get the end of its log.
    pub async fn stop_all(&mut self) -> Result<()> {
        // With no guarantee on record, the next start resumes with the same primary and holds no election.
        if self.record.stage != Stage::Electing {
            self.amend(|record| record.safe_from = None)?;
        }
        // So that the archive can be recovered to any time up to now. A primary that is down has nothing to add.
        tokio::time::timeout(FAREWELL_PATIENCE, archive::mark_time(self.primary().socket())).await.ok();
        if matches!(self.record.stage, Stage::Upgrading(_)) {
            self.primary().shut_down().await?;
        }
        self.primary().stop().await?;
        for id in self.record.standbys() {
            self.instance(id).stop().await?;
        }
        self.staging().stop().await
    }
}
