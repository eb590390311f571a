//! The physical copy in a snapshot.

use std::path::Path;

use super::Opened;
use crate::error::Result;
use crate::host::{Host, Workspace, files};
use crate::sql::{SUPERUSER, Socket};
use crate::version::Version;

pub(super) const FOLDER: &str = "base";
const MANIFEST: &str = "backup_manifest";

/// `pg_basebackup` checks each page's checksum as it reads it.
pub(super) async fn copy(source: Socket<'_>, workspace: &Workspace, version: Version, snapshot: &Path) -> Result<()> {
    let folder = snapshot.join(FOLDER);
    source.host.make_private_folder(&folder)?;
    let mut command = source.aim(source.host.program(version, "pg_basebackup")?, SUPERUSER);
    command.args(["--checkpoint=fast", "--wal-method=stream", "--format=tar", "--compress=1", "--pgdata"]).arg(folder);
    workspace.run(&mut command).await.map(drop)
}

/// Makes the data folder `data`, and checks every file of it, and the log, against the manifest.
pub async fn unpack(host: &Host, workspace: &Workspace, version: Version, from: &Opened, data: &Path) -> Result<()> {
    files::make_folder(data)?;
    files::set_mode(data, 0o700)?;
    host.give(from.file(MANIFEST)?, &data.join(MANIFEST))?;
    host.hand_over(data)?;
    for (archive, folder) in [("base.tar.gz", data.to_owned()), ("pg_wal.tar.gz", data.join("pg_wal"))] {
        workspace
            .run_with(host.tool("tar").args(["-xzf", "-", "-C"]).arg(folder), Some(from.file(archive)?), None)
            .await?;
    }
    workspace.run(host.program(version, "pg_verifybackup")?.arg(data)).await?;
    files::remove(&data.join(MANIFEST))
}
