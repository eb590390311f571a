//! Starting, stopping and reaching one server.

use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};
use tokio::process::Child;
use tokio::time::{sleep, timeout};
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;

use super::Cluster;
use super::config::ACCESS_RULES;
use crate::control::Control;
use crate::error::{Doing, Error, Result};
use crate::host::files;
use crate::host::processes::{self, Postmaster};
use crate::record::Id;
use crate::settings::LIMITS;
use crate::snapshots::archive;
use crate::sql::{SUPERUSER, Socket};
use crate::version::Version;
use crate::wal::Lsn;

const POLL: Duration = Duration::from_millis(50);
/// A server that is still recovering after this long is watched by later passes.
const START_PATIENCE: Duration = Duration::from_secs(5);
const STOP_PATIENCE: Duration = Duration::from_secs(60);
const KILL_PATIENCE: Duration = Duration::from_secs(5);

pub struct Instance<'a> {
    pub(super) cluster: &'a Cluster<'a>,
    /// None for the staging folder.
    pub member: Option<Id>,
    pub data: PathBuf,
}

impl<'a> Instance<'a> {
    pub(super) fn label(&self) -> String {
        self.member.map_or("staging".to_owned(), |id| id.to_string())
    }

    pub fn cluster_name(&self) -> String {
        format!("{}-{}", self.cluster.record.tag, self.label())
    }

    pub fn port(&self) -> u16 {
        self.member.map_or(self.cluster.staging_port(), |id| self.cluster.record.port(id))
    }

    pub fn socket(&self) -> Socket<'a> {
        Socket { host: self.cluster.host, port: self.port() }
    }

    pub(super) fn own_file(&self, extension: &str) -> PathBuf {
        self.cluster.workspace.folder.join(self.label()).with_extension(extension)
    }

    pub fn access_rules_path(&self) -> PathBuf {
        self.cluster.workspace.folder.join("hba.conf")
    }

    pub fn has_data(&self) -> bool {
        self.data.join("PG_VERSION").exists()
    }

    pub fn is_running(&self) -> bool {
        Postmaster::on(&self.data).is_some()
    }

    /// For an instance that does not run here.
    pub fn runs_elsewhere(&self) -> bool {
        processes::all(&self.data, &self.cluster_name()).is_err() || UnixStream::connect(self.socket_path()).is_ok()
    }

    fn socket_path(&self) -> PathBuf {
        self.cluster.host.sockets().join(format!(".s.PGSQL.{}", self.port()))
    }

    fn signal(&self, signal: Signal) {
        if let Some(server) = Postmaster::on(&self.data) {
            // It may have ended just now, which the caller will notice.
            kill_process(server.pid, signal).ok();
        }
    }

    /// Writes the configuration that the record implies, and all that it refers to.
    fn write_config(&self) -> Result<()> {
        let cluster = self.cluster;
        cluster.host.make_data_folder(&cluster.data_root())?;
        cluster.host.make_private_folder(&cluster.host.sockets())?;
        cluster.host.make_private_folder(&cluster.log_folder())?;
        cluster.issue_certificate()?;
        archive::install_script(cluster.folder())?;
        files::replace(&self.access_rules_path(), ACCESS_RULES.as_bytes(), 0o644)?;
        files::replace(&self.own_file("conf"), self.config().text.as_bytes(), 0o644)
    }

    /// Has a running server load the configuration that the record implies.
    pub async fn configure(&self) -> Result<()> {
        self.write_config()?;
        let its_file = Postmaster::on(&self.data).and_then(|server| server.config_file);
        if its_file.is_some_and(|file| files::is_same(&file, &self.own_file("conf"))) {
            self.signal(Signal::HUP);
            return Ok(());
        }
        // The path by which it was started leads here no more.
        self.shut_down().await
    }

    /// Any member but the recorded primary starts as a standby. This is what rules out a second primary.
    async fn spawn(&self, version: Version, options: &[String]) -> Result<Child> {
        self.kill().await?;
        self.write_config()?;
        let marker = self.data.join("standby.signal");
        if self.member.is_some_and(|id| id != self.cluster.record.primary) && !marker.exists() {
            std::fs::File::create_new(&marker).doing("create", &marker)?;
            self.cluster.host.hand_over(&marker)?;
        }
        let mut command = tokio::process::Command::from(self.cluster.host.program(version, "postgres")?);
        command.arg("-D").arg(&self.data).arg(format!("--config-file={}", self.own_file("conf").display()));
        if marker.exists() || self.data.join("backup_label").exists() {
            command.args(self.limits_for_replay(version).await?);
        }
        command.args(options).stdin(Stdio::null()).stdout(Stdio::null()).stderr(self.open_start_log()?);
        command.spawn().doing("start PostgreSQL in", &self.data)
    }

    /// A server cannot replay the log of one with higher limits, so it keeps those until it is restarted.
    async fn limits_for_replay(&self, version: Version) -> Result<Vec<String>> {
        let control = Control::read(self.cluster.host, &self.cluster.workspace, version, &self.data).await?;
        let higher = LIMITS.iter().filter_map(|limit| {
            let needed = control.limit(limit).filter(|&needed| needed > self.cluster.record.settings.limit(limit))?;
            Some(format!("--{}={needed}", limit.name))
        });
        Ok(higher.collect())
    }

    pub async fn start(&self, version: Version) -> Result<()> {
        let mut server = self.spawn(version, &[]).await?;
        timeout(START_PATIENCE, self.first_connection(&mut server)).await.map_or(Ok(()), |opened| opened.map(drop))
    }

    /// Starts the server, and waits for as long as it takes to recover.
    pub async fn open(&self, version: Version, options: &[String]) -> Result<Client> {
        self.first_connection(&mut self.spawn(version, options).await?).await
    }

    async fn first_connection(&self, server: &mut Child) -> Result<Client> {
        let connect = async {
            loop {
                match self.socket().connect(SUPERUSER).await {
                    Err(error) if error.code().is_none_or(|code| *code == SqlState::CANNOT_CONNECT_NOW) => {
                        sleep(POLL).await;
                    }
                    answer => return answer,
                }
            }
        };
        tokio::select! {
            _ = server.wait() => Err(self.last_words()),
            answer = connect => Ok(answer?),
        }
    }

    /// Ends all sessions and shuts down cleanly. A slow server is left to finish, for a kill empties unlogged tables.
    pub async fn shut_down(&self) -> Result<()> {
        self.signal(Signal::INT);
        let began = Instant::now();
        while self.is_running() {
            if began.elapsed() > STOP_PATIENCE {
                return Err(Error::Timeout("PostgreSQL to shut down"));
            }
            sleep(POLL).await;
        }
        Ok(())
    }

    /// Shuts down cleanly, or failing that, kills.
    pub async fn stop(&self) -> Result<()> {
        self.shut_down().await.ok();
        self.kill().await
    }

    /// Returns once no process of this instance is left.
    pub async fn kill(&self) -> Result<()> {
        let began = Instant::now();
        while let left @ [_, ..] = processes::all(&self.data, &self.cluster_name())?.as_slice() {
            if began.elapsed() > KILL_PATIENCE {
                return Err(Error::Timeout("killed processes to end"));
            }
            for &pid in left {
                kill_process(pid, Signal::KILL).ok();
            }
            sleep(POLL).await;
        }
        let socket = self.socket_path();
        // A process that is ending loses its name a moment before its socket.
        while UnixStream::connect(&socket).is_ok() {
            if began.elapsed() > KILL_PATIENCE {
                return Err(Error::Refused(format!("a server that we cannot see listens on {}", socket.display())));
            }
            sleep(POLL).await;
        }
        // PostgreSQL would take a killed process that nobody has reaped for the live owner of these.
        files::remove(&self.data.join("postmaster.pid"))?;
        files::remove(&socket.with_added_extension("lock"))
    }

    pub async fn erase(&self) -> Result<()> {
        self.stop().await?;
        files::remove(&self.data)
    }

    /// Where the last record of the log begins, if the server shut down cleanly as a primary.
    pub async fn shutdown_position(&self) -> Result<Option<Lsn>> {
        let Cluster { host, workspace, record } = self.cluster;
        Ok(Control::read(host, workspace, record.version, &self.data).await?.shutdown_position())
    }
}
