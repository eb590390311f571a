//! The machine: where data lives, which releases are installed, and as whom they run.

mod account;
pub mod files;
pub mod processes;
mod workspace;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use parking_lot::Mutex;

use self::account::Account;
use self::processes::Postmaster;
pub use self::workspace::Workspace;
use crate::error::{Doing, Error, Result};
use crate::record::{PORTS_PER_DATABASE, Record};
use crate::version::Version;

/// A socket's whole path must fit in 107 bytes, and ours end in `/run/.s.PGSQL.65535`.
const MAX_ROOT_BYTES: usize = 88;
const OLDEST_MAJOR: u16 = 14;

#[derive(clap::Args)]
pub struct Flags {
    /// Where databases are kept
    #[arg(long, value_name = "DIR", default_value = "/var/lib/database-operator")]
    data_dir: PathBuf,
    /// Where backups are kept, best on another disk [default: DATA-DIR/backups]
    #[arg(long, value_name = "DIR")]
    backup_dir: Option<PathBuf>,
    /// An installation of PostgreSQL (it has bin/postgres), or a folder of them; may be repeated
    #[arg(long, value_name = "DIR", default_value = "/usr/lib/postgresql")]
    postgres: Vec<PathBuf>,
    /// The user that PostgreSQL runs as when the operator is root
    #[arg(long, value_name = "NAME", default_value = "nobody")]
    user: String,
    /// Each database takes ten ports, from this one upwards
    #[arg(long, value_name = "PORT", default_value_t = 25430, value_parser = clap::value_parser!(u16).range(1024..))]
    first_port: u16,
}

#[derive(Default)]
pub struct Host {
    root: PathBuf,
    backups: PathBuf,
    /// Whom to become, if we are root.
    user: Option<Account>,
    /// The folder of each release's programs.
    releases: BTreeMap<Version, PathBuf>,
    first_port: u16,
    choosing_ports: Mutex<()>,
}

impl Host {
    /// Creates nothing: if a folder is not there, its volume may not be mounted yet.
    pub fn prepare(flags: &Flags) -> Result<Self> {
        processes::ensure_visible()?;
        let root = std::path::absolute(&flags.data_dir).doing("resolve", &flags.data_dir)?;
        // The path ends up in configuration files, and pg_upgrade passes it through a shell.
        let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte));
        if !root.to_str().is_some_and(|text| text.len() <= MAX_ROOT_BYTES && is_plain(text)) {
            return Err(Error::Refused(format!(
                "--data-dir {} must be at most {MAX_ROOT_BYTES} letters, digits and any of /._-",
                root.display()
            )));
        }
        let backups = flags.backup_dir.clone().unwrap_or_else(|| root.join("backups"));
        let backups = std::path::absolute(&backups).doing("resolve", &backups)?;
        let user = rustix::process::geteuid().is_root().then(|| Account::named(&flags.user)).transpose()?;
        let mut host = Self { root, backups, user, first_port: flags.first_port, ..Self::default() };
        // Data that is only kept, and has no Database, must be closed to others too.
        let kept = host.database_folders()?.into_iter().map(|folder| folder.join("data"));
        kept.filter(|data| data.exists()).try_for_each(|data| host.make_data_folder(&data))?;
        if host.sockets().exists() {
            host.make_private(&host.sockets())?;
        }
        for folder in &flags.postgres {
            host.find_releases(&folder.canonicalize().doing("look for PostgreSQL in", folder)?)?;
        }
        Ok(host)
    }

    fn find_releases(&mut self, folder: &Path) -> Result<()> {
        for prefix in files::list(folder)?.into_iter().chain([folder.to_owned()]) {
            let postgres = prefix.join("bin/postgres");
            if !postgres.exists() {
                continue;
            }
            let action = if self.user.is_some() { "let --user reach --data-dir and run" } else { "run" };
            let near_data = self.root.ancestors().find(|folder| folder.exists()).unwrap_or(&self.root);
            let mut command = self.command(&postgres);
            let output = command.current_dir(near_data).arg("--version").output().doing(action, &postgres)?;
            let version = String::from_utf8_lossy(&output.stdout).split_whitespace().find_map(Version::parse);
            let usable = version.filter(|version| version.major >= OLDEST_MAJOR);
            self.releases.extend(usable.map(|version| (version, prefix.join("bin"))));
        }
        Ok(())
    }

    /// The installed release that a spec asks for.
    pub fn release_for(&self, wish: &str) -> Result<Version> {
        Version::choose(wish, self.releases.keys().copied()).ok_or_else(|| self.not_installed(wish))
    }

    fn not_installed(&self, wish: &str) -> Error {
        let installed: Vec<_> = self.releases.keys().map(Version::to_string).collect();
        let installed = if installed.is_empty() { "none".to_owned() } else { installed.join(", ") };
        Error::Refused(format!("PostgreSQL {wish} is not installed; this host has {installed}"))
    }

    /// If a package upgrade has replaced the release, its successor serves: the data's format is the same.
    pub fn programs(&self, version: Version) -> Result<&Path> {
        let found = self.releases.range(version..).next().filter(|(found, _)| found.major == version.major);
        found.map(|(_, folder)| folder.as_path()).ok_or_else(|| self.not_installed(&version.to_string()))
    }

    pub fn program(&self, version: Version, name: &str) -> Result<Command> {
        Ok(self.command(&self.programs(version)?.join(name)))
    }

    /// One of the system's programs, for work in folders that PostgreSQL's user could fill with misleading links.
    pub fn tool(&self, name: &str) -> Command {
        self.command(Path::new(name))
    }

    /// Unprivileged, with none of our environment, and out of reach of a Ctrl-C that is meant for the operator.
    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", "/usr/bin:/bin").env("LC_ALL", "C").current_dir("/").process_group(0);
        if let Some(Account { uid, gid, .. }) = self.user {
            command.uid(uid).gid(gid);
        }
        command
    }

    /// Only PostgreSQL can enter this folder, which is why connections through it need no password.
    pub fn sockets(&self) -> PathBuf {
        self.root.join("run")
    }

    /// Whether other services may run as PostgreSQL's user.
    pub fn shares_user(&self) -> bool {
        self.user.is_some_and(|user| user.shares_user)
    }

    pub fn make_private_folder(&self, path: &Path) -> Result<()> {
        files::make_folder(path)?;
        self.make_private(path)
    }

    /// Makes the private folder for a database's data folders. It stays as it is while a server that was started in
    /// another group runs there: locked out, that would crash at its next checkpoint.
    pub fn make_data_folder(&self, path: &Path) -> Result<()> {
        let mut groups = files::list(path)?.into_iter().filter_map(|data| Postmaster::on(&data)?.group());
        if self.user.is_some_and(|user| groups.any(|group| group != user.gid)) {
            return Ok(());
        }
        self.make_private_folder(path)
    }

    /// Lets PostgreSQL, and nobody else, work in a folder or read a file.
    pub fn make_private(&self, path: &Path) -> Result<()> {
        let (by_owner, by_group) = if path.is_dir() { (0o700, 0o770) } else { (0o600, 0o640) };
        if let Some(Account { uid, gid, shares_user }) = self.user {
            let owner = if shares_user { 0 } else { uid };
            std::os::unix::fs::chown(path, Some(owner), Some(gid)).doing("change the owner of", path)?;
        }
        files::set_mode(path, if self.shares_user() { by_group } else { by_owner })
    }

    /// Gives PostgreSQL's user a file that is in a private folder.
    pub fn hand_over(&self, path: &Path) -> Result<()> {
        let Some(Account { uid, gid, .. }) = self.user else { return Ok(()) };
        std::os::unix::fs::lchown(path, Some(uid), Some(gid)).doing("change the owner of", path)
    }

    /// Makes a copy of a file, and hands it over.
    pub fn give(&self, mut content: File, path: &Path) -> Result<()> {
        let mut copy = files::create(path)?;
        tokio::task::block_in_place(|| std::io::copy(&mut content, &mut copy)).doing("write", path)?;
        self.hand_over(path)
    }

    fn database_folders(&self) -> Result<Vec<PathBuf>> {
        files::list_two_deep(&self.root.join("databases"))
    }

    pub fn database_folder(&self, namespace: &str, name: &str) -> Result<PathBuf> {
        files::join_names(&self.root, &["databases", namespace, name])
    }

    pub fn backup_folder(&self, namespace: &str, database: &str, backup: &str) -> Result<PathBuf> {
        files::join_names(&self.backups_in(namespace)?, &[database, backup])
    }

    pub fn backups_in(&self, namespace: &str) -> Result<PathBuf> {
        files::join_names(&self.backups, &[namespace])
    }

    /// Saves a new record with ports that no other database has, running or not, and that nothing listens on.
    pub fn register(&self, record: &mut Record, folder: &Path) -> Result<()> {
        let _alone = self.choosing_ports.lock();
        let ports = |first: u16| first..first.saturating_add(PORTS_PER_DATABASE.into());
        let others = self.database_folders()?.into_iter().filter_map(|other| Record::load(&other).ok()?);
        let taken: BTreeSet<_> = others.flat_map(|other| ports(other.first_port)).collect();
        let is_free = |port| !taken.contains(&port) && TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
        let mut blocks = (self.first_port..u16::MAX - u16::from(PORTS_PER_DATABASE)).step_by(PORTS_PER_DATABASE.into());
        record.first_port = (blocks.find(|&first| ports(first).all(is_free)))
            .ok_or_else(|| Error::Refused("no ten ports in a row are free above --first-port".to_owned()))?;
        record.save(folder)
    }
}
