//! Everything that begins with a new data folder.

use std::net::TcpListener;

use tokio_postgres::Client;

use super::{Cluster, Origin};
use crate::error::{Error, Result};
use crate::host::{Host, Workspace, files};
use crate::record::{Id, Record, Stage};
use crate::settings::Settings;
use crate::sql::{APPLICATION, SUPERUSER};
use crate::version::Version;

impl<'a> Cluster<'a> {
    /// Records a database that has no data yet. Its standbys are members from the start, so that even the first commit
    /// waits for one.
    pub fn register(
        host: &'a Host,
        workspace: Workspace,
        owner: String,
        version: Version,
        replicas: Id,
    ) -> Result<Self> {
        let mut record = Record {
            tag: files::random_token()?,
            owner,
            password: files::random_token()?,
            first_port: 0,
            version,
            stage: Stage::Creating,
            primary: 0,
            members: (0..replicas).collect(),
            stale: (1..replicas).collect(),
            safe_from: None,
            failed_upgrade: None,
            settings: Settings::default(),
            extensions: Vec::new(),
        };
        host.register(&mut record, &workspace.folder)?;
        Ok(Self::new(host, workspace, record))
    }

    /// Makes the primary's data folder, empty or from a snapshot.
    pub async fn initialize(&mut self, version: Version, origin: Option<&Origin>) -> Result<()> {
        self.host.make_data_folder(&self.data_root())?;
        let filled = self.fill_staging(version, origin).await;
        self.staging().stop().await?;
        filled?;
        let data = self.data(version.major, self.record.primary);
        files::remove(&data)?;
        files::rename(&self.staging().data, &data)?;
        self.amend(|record| (record.stage, record.version) = (Stage::Serving, version))
    }

    async fn fill_staging(&self, version: Version, origin: Option<&Origin>) -> Result<()> {
        match origin {
            Some(origin) => self.restore(version, origin).await?,
            None => self.create_empty(version).await?,
        }
        // A copy gets a password of its own, so that its Secret does not open the original. It is hexadecimal digits.
        let statement = format!("ALTER ROLE {APPLICATION} PASSWORD '{}'", self.record.password);
        let client = self.staging().socket().connect(SUPERUSER).await?;
        Ok(client.batch_execute(&format!("SET password_encryption = 'scram-sha-256'; {statement}")).await?)
    }

    pub(super) async fn create_empty(&self, version: Version) -> Result<()> {
        let client = self.open_empty_staging(version).await?;
        client.batch_execute(&format!("CREATE ROLE {APPLICATION} LOGIN")).await?;
        Ok(client.batch_execute(&format!("CREATE DATABASE {APPLICATION} OWNER {APPLICATION}")).await?)
    }

    pub(super) async fn open_empty_staging(&self, version: Version) -> Result<Client> {
        self.make_empty_staging(version, &[]).await?;
        self.staging().open(version, &[]).await
    }

    pub(super) async fn make_empty_staging(&self, version: Version, options: &[&str]) -> Result<()> {
        self.host.make_data_folder(&self.data_root())?;
        self.staging().erase().await?;
        let mut command = self.host.program(version, "initdb")?;
        command.args(["--username", SUPERUSER, "--auth-local=trust", "--auth-host=reject"]).args(options);
        command.args(["--encoding=UTF8", "--no-locale", "--data-checksums", "--pgdata"]).arg(self.staging().data);
        self.workspace.run(&mut command).await.map(drop)
    }

    /// Records new settings once an empty server has started with them, so that a mistake takes no instance down.
    pub async fn use_settings(&mut self, version: Version, settings: Settings) -> Result<()> {
        if let Err(error) = TcpListener::bind((settings.address, 0)) {
            let why = format!("cannot listen on {}: {error}", settings.address);
            return Err(Error::Rejected(Error::Refused(why).into()));
        }
        self.make_empty_staging(version, &["--no-sync"]).await?;
        let old = std::mem::replace(&mut self.record.settings, settings);
        let tried = self.staging().open(version, &["--fsync=off".to_owned()]).await.map(drop);
        let settings = std::mem::replace(&mut self.record.settings, old);
        self.staging().erase().await?;
        tried.map_err(|error| Error::Rejected(error.into()))?;
        self.amend(|record| record.settings = settings)
    }
}
