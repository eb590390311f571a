//! Fills the staging folder from a snapshot's dumps.
//!
//! Loading rows runs whatever functions their tables call, and clients write those. So the superuser makes the
//! objects of the clients' database, and a role without a way to the host loads the rows.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use super::Cluster;
use crate::error::{Doing, Result};
use crate::host::files;
use crate::snapshots::{Opened, ROLES, dump_name};
use crate::sql::{APPLICATION, SUPERUSER, database_argument};
use crate::version::Version;

const LOADER: &str = "database_operator_loader";
/// The databases that `initdb` makes, and that take connections.
const BUILT_IN: [&str; 2] = ["postgres", "template1"];

/// One dump, on its way into the staging server.
struct Dump<'a> {
    cluster: &'a Cluster<'a>,
    version: Version,
    files: &'a Opened,
    index: usize,
}

impl Cluster<'_> {
    pub(super) async fn load_dumps(&self, version: Version, files: &Opened, databases: &[String]) -> Result<()> {
        self.open_empty_staging(version).await?;
        self.load_roles(version, files).await?;
        for (index, name) in databases.iter().enumerate() {
            let dump = Dump { cluster: self, version, files, index };
            match name.as_str() {
                APPLICATION => dump.load_application().await?,
                name if BUILT_IN.contains(&name) => dump.load(SUPERUSER, name, &[]).await?,
                _ => dump.load(SUPERUSER, SUPERUSER, &["--create"]).await?,
            }
            self.staging().socket().connect(name).await?.batch_execute("ANALYZE").await?;
        }
        Ok(())
    }

    /// Such a snapshot has no roles. If it names any but ours, all its objects go to the application, without grants.
    pub(super) async fn load_lone_dump(&self, version: Version, files: &Opened) -> Result<()> {
        let dump = Dump { cluster: self, version, files, index: 0 };
        self.open_empty_staging(version).await?.batch_execute(&format!("CREATE ROLE {APPLICATION} LOGIN")).await?;
        if let Err(error) = dump.load_application().await {
            tracing::warn!("restoring without owners, grants and settings: {error}");
            self.create_empty(version).await?;
            dump.load(APPLICATION, APPLICATION, &["--no-owner", "--no-acl"]).await?;
        }
        Ok(self.staging().socket().connect(APPLICATION).await?.batch_execute("ANALYZE").await?)
    }

    async fn load_roles(&self, version: Version, files: &Opened) -> Result<()> {
        let (mut script, path) = (String::new(), self.workspace.folder.join(ROLES));
        files.file(ROLES)?.read_to_string(&mut script).doing("read", Path::new(ROLES))?;
        let script = script.replacen(&format!("\nCREATE ROLE {SUPERUSER};\n"), "\n", 1);
        files::create(&path)?.write_all(script.as_bytes()).doing("write", &path)?;
        let input = File::open(&path).doing("open", &path)?;
        files::remove(&path)?;
        let mut psql = self.staging().socket().aim(self.host.program(version, "psql")?, SUPERUSER);
        psql.args(["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", &database_argument(SUPERUSER)]);
        self.workspace.run_with(&mut psql, Some(input), None).await.map(drop)
    }

    /// A physical copy leaves unlogged tables empty, but the dump beside it has their rows.
    pub(super) async fn refill_unlogged_tables(
        &self,
        version: Version,
        files: &Opened,
        databases: &[String],
    ) -> Result<()> {
        const UNLOGGED: &str = "
            SELECT '--schema=' || nspname, '--table=' || relname
            FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
            WHERE relpersistence = 'u' AND relkind IN ('r', 'S')";
        let Some(index) = databases.iter().position(|name| name == APPLICATION) else { return Ok(()) };
        let tables = self.staging().socket().connect(APPLICATION).await?.query(UNLOGGED, &[]).await?;
        if tables.is_empty() {
            return Ok(());
        }
        let dump = Dump { cluster: self, version, files, index };
        dump.admit_loader().await?;
        for table in tables {
            let only = ["--data-only", table.try_get(0)?, table.try_get(1)?];
            // The table may have been altered between the copy and the dump, which must not cost the whole snapshot.
            if let Err(error) = dump.load(LOADER, APPLICATION, &only).await {
                tracing::warn!("an unlogged table stays empty: {error}");
            }
        }
        dump.dismiss_loader().await
    }
}

impl Dump<'_> {
    async fn load(&self, user: &str, database: &str, options: &[&str]) -> Result<()> {
        let cluster = self.cluster;
        let mut command = cluster.staging().socket().aim(cluster.host.program(self.version, "pg_restore")?, user);
        command.args(["--exit-on-error", &database_argument(database)]).args(options);
        cluster.workspace.run_with(&mut command, Some(self.files.file(&dump_name(self.index))?), None).await.map(drop)
    }

    async fn load_application(&self) -> Result<()> {
        self.load(SUPERUSER, SUPERUSER, &["--create", "--section=pre-data"]).await?;
        self.admit_loader().await?;
        self.load(LOADER, APPLICATION, &["--section=data"]).await?;
        self.dismiss_loader().await?;
        self.load(SUPERUSER, APPLICATION, &["--section=post-data"]).await
    }

    async fn admit_loader(&self) -> Result<()> {
        self.execute(&format!(
            "CREATE ROLE {LOADER} LOGIN BYPASSRLS IN ROLE pg_write_all_data, {APPLICATION};
             ALTER ROLE {LOADER} SET lo_compat_privileges = on;
             ALTER ROLE {LOADER} SET session_replication_role = replica"
        ))
        .await
    }

    async fn dismiss_loader(&self) -> Result<()> {
        self.execute(&format!("DROP ROLE {LOADER}")).await
    }

    async fn execute(&self, statements: &str) -> Result<()> {
        Ok(self.cluster.staging().socket().connect(SUPERUSER).await?.batch_execute(statements).await?)
    }
}
