//! What the operator must never forget about a database. It lives beside the data, not in the status, so it is right
//! after the control plane is lost, restored or unreachable.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::host::{Host, files};
use crate::settings::Settings;
use crate::sql::Socket;
use crate::version::Version;
use crate::wal::Lsn;

const FILE_NAME: &str = "record.json";

/// An instance's number, below [`PORTS_PER_DATABASE`] - 1.
pub type Id = u8;

/// One for each instance, and the last for a data folder that is being prepared.
pub const PORTS_PER_DATABASE: u8 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Stage {
    Creating,
    Serving,
    /// The primary is deposed, and no successor has been chosen.
    Electing,
    /// All instances are to be stopped while `pg_upgrade` copies the data.
    Upgrading(Version),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct FailedUpgrade {
    pub to: Version,
    pub cause: String,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Record {
    /// Random; marks the processes and the snapshots of this database. Users see it as `dataId`.
    pub tag: String,
    /// The UID of the Database that last ran on this data.
    pub owner: String,
    pub password: String,
    pub first_port: u16,
    /// The release that instances are started with.
    pub version: Version,
    pub stage: Stage,
    /// The only instance that is ever started or promoted to take writes.
    pub primary: Id,
    /// All instances, the primary included.
    pub members: BTreeSet<Id>,
    /// Members whose data is not to be trusted. They never run, so they acknowledge no commit.
    pub stale: BTreeSet<Id>,
    /// Every commit acknowledged past this position is on a standby that is not stale. So once the most advanced of
    /// them has reached it, that one has all commits. Unset whenever this is not known.
    pub safe_from: Option<Lsn>,
    pub failed_upgrade: Option<FailedUpgrade>,
    /// The last settings that a server was seen to start with.
    #[serde(default)]
    pub settings: Settings,
    /// The spec's extensions that have been created.
    #[serde(default)]
    pub extensions: Vec<String>,
}

impl Record {
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        files::load(&folder.join(FILE_NAME))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        files::save(&folder.join(FILE_NAME), self)
    }

    /// The standbys that may hold acknowledged commits.
    pub fn voters(&self) -> impl Iterator<Item = Id> + Clone {
        self.standbys().filter(|id| !self.stale.contains(id))
    }

    pub fn standbys(&self) -> impl DoubleEndedIterator<Item = Id> + Clone {
        self.members.iter().copied().filter(|&id| id != self.primary)
    }

    pub fn port(&self, id: Id) -> u16 {
        self.first_port.saturating_add(id.into())
    }

    pub fn primary_socket<'a>(&self, host: &'a Host) -> Socket<'a> {
        Socket { host, port: self.port(self.primary) }
    }

    /// The instance that `id` streams from. During an election there is none: that fences the old primary, which can
    /// get no commit acknowledged even if a process of it is left.
    pub fn upstream(&self, id: Id) -> Option<Id> {
        (id != self.primary && self.stage != Stage::Electing).then_some(self.primary)
    }

    /// The instances of which one must have a commit before `id` acknowledges it. Standbys carry this setting too, so
    /// that there is no asynchronous moment after a promotion.
    pub fn acknowledgers(&self, id: Id) -> impl Iterator<Item = Id> {
        self.members.iter().copied().filter(move |&other| other != id)
    }

    /// Records that `id` is a fresh copy of the primary.
    pub fn admit(&mut self, id: Id) {
        self.members.insert(id);
        self.stale.remove(&id);
    }

    pub fn remove(&mut self, id: Id) {
        self.members.remove(&id);
        self.stale.remove(&id);
    }

    pub fn reinstate(&mut self, standbys_lack_commits: bool) {
        self.stage = Stage::Serving;
        self.safe_from.take_if(|_| standbys_lack_commits);
    }

    /// It may have been the only standby with some commits, so the guarantee has to be earned again.
    pub fn discard(&mut self, id: Id) {
        self.stale.insert(id);
        self.safe_from = None;
    }

    /// `old_follows` says that the old primary wrote nothing that the new one lacks.
    pub fn elect(&mut self, winner: Id, old_follows: bool) {
        if !old_follows {
            self.stale.insert(self.primary);
        }
        (self.primary, self.stage, self.safe_from) = (winner, Stage::Serving, None);
    }
}
