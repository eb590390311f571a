//! Taking a snapshot, verifying it, and retiring what it makes superfluous.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use jiff::Timestamp;

use super::archive::Archive;
use super::{CONTENTS, Opened, ROLES, base, dump_name, list};
use crate::control::Control;
use crate::error::{Doing, Error, Result};
use crate::host::{Host, Workspace, files};
use crate::plan::backups::{self, Contents, Snapshot};
use crate::record::Record;
use crate::settings::LIMITS;
use crate::sql::{SUPERUSER, Socket, database_argument};
use crate::wal::{SEGMENT_BYTES, Segment, parse_lsn};

const DRAFT: &str = "draft";
const PATIENT_DUMP: &str = "--lock-wait-timeout=60000";

/// Takes a snapshot of the primary, and only when that has succeeded drops those beyond `retain`. Returns its name.
pub async fn take(archive: &Archive<'_>, workspace: &Workspace, now: Timestamp, retain: usize) -> Result<String> {
    let (folder, source) = (&workspace.folder, archive.source);
    let draft = Draft { host: archive.host, workspace, source, folder: folder.join(DRAFT) };
    let databases = draft.databases().await?;
    // Before the copy begins, so that the log continues it without a gap.
    archive.open()?;
    let taken = draft.fill(databases).await.and_then(|contents| {
        let name = format!("{}-{}", now.strftime("%Y%m%dT%H%M%SZ"), source.version);
        files::rename(&draft.folder, &folder.join(&name))?;
        let new = Snapshot { name, version: source.version, contents: Some(contents) };
        for old in backups::superseded(&list(folder)?, &new, retain) {
            files::rename(&folder.join(&old.name), &draft.folder)?;
            files::remove(&draft.folder)?;
        }
        Ok(new.name)
    });
    let tidied = files::remove(&draft.folder).and_then(|()| archive.trim(&list(folder)?));
    taken.and_then(|name| tidied.map(|()| name))
}

struct Draft<'a> {
    host: &'a Host,
    workspace: &'a Workspace,
    source: &'a Record,
    folder: PathBuf,
}

impl Draft<'_> {
    fn primary(&self) -> Socket<'_> {
        self.source.primary_socket(self.host)
    }

    fn client(&self, program: &str) -> Result<Command> {
        Ok(self.primary().aim(self.host.program(self.source.version, program)?, SUPERUSER))
    }

    /// What there is to dump, if the primary is fit for a snapshot.
    async fn databases(&self) -> Result<Vec<String>> {
        const QUERY: &str = "
            SELECT current_setting('archive_mode') = 'always' AND NOT pg_is_in_recovery(),
                   array(SELECT datname::text FROM pg_database WHERE datallowconn ORDER BY 1)";
        let row = self.primary().ask(QUERY).await?;
        if !row.try_get::<_, bool>(0)? {
            return Err(Error::Refused("the primary is not archiving its log yet".to_owned()));
        }
        Ok(row.try_get(1)?)
    }

    async fn fill(&self, databases: Vec<String>) -> Result<Contents> {
        files::remove(&self.folder)?;
        base::copy(self.primary(), self.workspace, self.source.version, &self.folder).await?;
        let finished = Timestamp::now();
        self.dump(self.client("pg_dumpall")?.args(["--roles-only", PATIENT_DUMP]), ROLES).await?;
        for (index, database) in databases.iter().enumerate() {
            let arguments = ["--format=custom", "--create", PATIENT_DUMP, &database_argument(database)];
            self.dump(self.client("pg_dump")?.args(arguments), &dump_name(index)).await?;
        }
        let mut contents = Contents { data_id: self.source.tag.clone(), finished, first_segment: 0, databases };
        contents.first_segment = self.verify(&contents).await?;
        files::save(&self.folder.join(CONTENTS), &contents)?;
        Ok(contents)
    }

    async fn dump(&self, command: &mut Command, name: &str) -> Result<()> {
        let path = self.folder.join(name);
        self.workspace.run_with(command, None, Some(files::create(&path)?)).await?;
        tokio::task::block_in_place(|| File::open(&path)?.sync_all()).doing("sync", &path)
    }

    /// Reads back every dump, and has PostgreSQL recover the physical copy. Returns where that began in the log.
    async fn verify(&self, contents: &Contents) -> Result<Segment> {
        let (host, version) = (self.host, self.source.version);
        let written = Snapshot { name: DRAFT.to_owned(), version, contents: Some(contents.clone()) };
        let written = Opened::new(&self.workspace.folder, &written)?;
        for index in 0..contents.databases.len() {
            let mut read = host.program(version, "pg_restore")?;
            self.workspace.run_with(read.arg("--file=/dev/null"), Some(written.file(&dump_name(index))?), None).await?;
        }

        let trial = self.folder.join("trial");
        let data = trial.join("data");
        host.make_private_folder(&trial)?;
        base::unpack(host, self.workspace, version, &written, &data).await?;
        let first_segment = first_segment(&data.join("backup_label"))?;
        let control = Control::read(host, self.workspace, version, &data).await?;
        let mut recover = host.program(version, "postgres")?;
        recover.args(["--single", "-D"]).arg(&data).args(["--fsync=off", "--dynamic-shared-memory-type=mmap"]);
        recover.args(LIMITS.iter().filter_map(|limit| Some(format!("--{}={}", limit.name, control.limit(limit)?))));
        self.workspace.run(recover.arg(SUPERUSER)).await?;
        files::remove(&trial)?;
        Ok(first_segment)
    }
}

fn first_segment(label: &Path) -> Result<Segment> {
    let text = std::fs::read_to_string(label).doing("read", label)?;
    let start = text.strip_prefix("START WAL LOCATION: ").and_then(|rest| parse_lsn(rest.split(' ').next()?));
    Ok(start.ok_or_else(|| Error::Refused(format!("{} names no start", label.display())))? / SEGMENT_BYTES)
}
