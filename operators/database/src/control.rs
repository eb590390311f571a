//! What a data folder's control file says.

use std::path::Path;

use crate::error::Result;
use crate::host::{Host, Workspace};
use crate::settings::Limit;
use crate::version::Version;
use crate::wal::{Lsn, parse_lsn};

pub struct Control(String);

impl Control {
    pub async fn read(host: &Host, workspace: &Workspace, version: Version, data: &Path) -> Result<Self> {
        workspace.run(host.program(version, "pg_controldata")?.arg(data)).await.map(Self)
    }

    fn field(&self, label: &str) -> Option<&str> {
        self.0.lines().find_map(|line| Some(line.strip_prefix(label)?.trim()))
    }

    /// Where the last record of the log begins, if the server shut down cleanly as a primary.
    pub fn shutdown_position(&self) -> Option<Lsn> {
        let is_clean = self.field("Database cluster state:") == Some("shut down");
        self.field("Latest checkpoint location:").filter(|_| is_clean).and_then(parse_lsn)
    }

    /// The value that the primary had when it wrote the log.
    pub fn limit(&self, limit: &Limit) -> Option<u32> {
        self.field(limit.label)?.parse().ok()
    }
}
