//! What the Database controller has to do with Backups.

use std::path::Path;

use crdplane_operator::Context;
use kube::ResourceExt;
use serde_json::json;
use tokio::time::timeout;

use crate::api::{Backup, Database};
use crate::error::{Error, Result};
use crate::host::files;
use crate::report::API_PATIENCE;
use crate::snapshots::archive;
use crate::version::Version;

/// With the generation in it, so that each attempt at an upgrade has a backup of its own.
fn backup_name(db: &Database, to: Version) -> String {
    format!("{}-before-{}-{}", db.name_any(), to.major, db.metadata.generation.unwrap_or_default())
}

pub async fn is_backed_up(db: &Database, cx: &Context, to: Version) -> bool {
    let found = timeout(API_PATIENCE, cx.beside::<Backup>(db).get(&backup_name(db, to))).await;
    let Ok(Ok(backup)) = found else { return false };
    backup.owner_references().iter().any(|owner| Some(&owner.uid) == db.metadata.uid.as_ref())
        && backup.status.is_some_and(|status| status.last_success_time.is_some())
}

/// Asks for the backup that precedes an upgrade.
pub async fn request(db: &Database, cx: &Context, to: Version) -> Result<()> {
    let name = backup_name(db, to);
    let spec = json!({"database": db.name_any(), "deletionPolicy": db.spec.deletion_policy});
    let spec = serde_json::from_value(spec).map_err(crdplane_operator::Error::from)?;
    let status = cx.apply_child(db, Backup::new(&name, spec)).await?.status.unwrap_or_default();
    match status.conditions.get("Ready").filter(|_| status.last_success_time.is_none()) {
        Some(failure) => Err(Error::Refused(format!("the upgrade waits for Backup {name}: {}", failure.message))),
        None => Ok(()),
    }
}

/// The instances keep their log for an archive that is out of reach. If its Backup is gone too, they would for ever.
pub async fn forget_deleted(db: &Database, cx: &Context, folder: &Path) -> Result<()> {
    for link in archive::links(folder)?.iter().filter(|link| !link.exists()) {
        if let Ok(Ok(None)) = timeout(API_PATIENCE, cx.beside::<Backup>(db).get_opt(files::name(link))).await {
            files::remove(link)?;
        }
    }
    Ok(())
}
