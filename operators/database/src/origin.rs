//! Finds what `restoreFrom` names.

use std::path::PathBuf;

use crdplane_operator::Context;
use jiff::Timestamp;
use kube::ResourceExt;

use crate::api::{Backup, Database, RestoreFrom};
use crate::cluster::Origin;
use crate::error::{Error, Result};
use crate::host::{Host, files};
use crate::plan::backups::{self, Target};
use crate::record::Record;
use crate::snapshots::archive::{Archive, Sequel};
use crate::snapshots::{self, Opened};
use crate::version::Version;

pub async fn find(host: &Host, db: &Database, cx: &Context, from: &RestoreFrom, version: Version) -> Result<Origin> {
    let (target, namespace) = (target(from)?, db.namespace().unwrap_or_default());
    let database = source_name(host, db, cx, from).await?;
    let folder = host.backup_folder(&namespace, &database, &from.backup)?;
    let all = snapshots::list(&folder)?;
    let snapshot = backups::choose(&all, from.snapshot.as_deref(), target, version.major)?.clone();
    let files = Opened::new(&folder, &snapshot)?;
    if target == Target::Snapshot {
        return Ok(Origin { snapshot, files, target, sequel: None });
    }

    let database = host.database_folder(&namespace, &database)?;
    // A source that is lost or damaged is the usual reason for a restore, and must not stand in its way.
    if let Ok(Some(source)) = Record::load(&database) {
        match (Archive { host, source: &source, database: &database, backup: &folder }).flush(&snapshot).await {
            Err(Error::Sql(error)) if error.as_db_error().is_none() => {}
            Err(error) => tracing::warn!("restoring from the log as far as it is archived: {error}"),
            Ok(()) => {}
        }
    }
    let sequel = Sequel::of(&folder, &snapshot)?;
    if target == Target::EndOfLog {
        sequel.ensure_whole()?;
    }
    Ok(Origin { snapshot, files, target, sequel: Some(sequel) })
}

fn target(from: &RestoreFrom) -> Result<Target> {
    let refuse = |why: String| Err(Error::Refused(why));
    match (from.time.as_deref().map(str::parse::<Timestamp>), from.end_of_log == Some(true)) {
        (None, false) => Ok(Target::Snapshot),
        (None, true) => Ok(Target::EndOfLog),
        (Some(_), true) => refuse("give either time or endOfLog".to_owned()),
        (Some(Err(error)), _) => refuse(format!("cannot read the time: {error}")),
        (Some(Ok(time)), _) if time > Timestamp::now() => refuse(format!("{time} is in the future")),
        (Some(Ok(time)), _) => Ok(Target::Before(time)),
    }
}

/// The Database that was backed up. Without the Backup object, as on a new host, the folders tell.
async fn source_name(host: &Host, db: &Database, cx: &Context, from: &RestoreFrom) -> Result<String> {
    if let Some(name) = &from.database {
        return Ok(name.clone());
    }
    let namespace = host.backups_in(&db.namespace().unwrap_or_default())?;
    let mut folders: Vec<PathBuf> = files::list(&namespace)?;
    // This also checks the name before it becomes part of a URL.
    files::join_names(&namespace, &[&from.backup])?;
    if let Some(backup) = cx.beside::<Backup>(db).get_opt(&from.backup).await? {
        return Ok(backup.spec.database);
    }
    folders.retain(|database| database.join(&from.backup).is_dir());
    match folders.as_slice() {
        [only] => Ok(files::name(only).to_owned()),
        [] => Err(Error::Refused(format!("it does not exist, and has no folder under {}", namespace.display()))),
        _ => Err(Error::Refused("several databases had a Backup of that name: set restoreFrom.database".to_owned())),
    }
}
