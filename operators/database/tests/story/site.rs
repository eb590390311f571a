use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use k8s_openapi::ByteString;
use operator_testbed::{Kind, Process, Testbed, condition, text};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::{Mutex, MutexGuard};
use tokio_postgres::Client;

pub const DATABASE: Kind = ("example.com/v1", "Database");
pub const BACKUP: Kind = ("example.com/v1", "Backup");
pub const SECRET: Kind = ("v1", "Secret");

/// Two operators on one host would compete for ports.
static HOST: Mutex<()> = Mutex::const_new(());

/// A namespace and a data folder. Dropping it stops the instances that are left.
pub struct Site {
    pub bed: Testbed,
    root: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Site {
    pub async fn new() -> Self {
        let (turn, root) = (HOST.lock().await, tempfile::tempdir().unwrap());
        std::fs::set_permissions(root.path(), std::fs::Permissions::from_mode(0o755)).unwrap();
        Self { bed: Testbed::deploy(env!("CARGO_MANIFEST_DIR")).await, root, _turn: turn }
    }

    /// For the files of a test, beside the data folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn volume(&self) -> PathBuf {
        self.path("volume")
    }

    pub fn operator(&self) -> Process {
        self.operator_on(&self.volume(), &[])
    }

    pub fn operator_on(&self, data_dir: &Path, more: &[&str]) -> Process {
        let releases = releases();
        let args =
            ["--data-dir", data_dir.to_str().unwrap(), "--postgres", releases.to_str().unwrap(), "--lease-seconds=5"];
        self.bed.spawn(env!("CARGO_BIN_EXE_database-operator"), &[&args, more].concat())
    }

    /// Creates a Database of this version, with `more` in its spec.
    pub async fn add(&self, name: &str, version: &str, mut more: Value) {
        (more["engine"], more["version"]) = ("postgresql".into(), version.into());
        self.bed.create(DATABASE, name, more).await;
    }

    /// Creates a Database, and returns its connection string once it is ready.
    pub async fn start(&self, name: &str, version: &str, more: Value) -> String {
        self.add(name, version, more).await;
        self.running(name).await;
        self.uri(name).await
    }

    /// Edits the spec, and returns the status once it has been met.
    pub async fn edit(&self, name: &str, spec: Value) -> Value {
        self.bed.patch(DATABASE, name, json!({"spec": spec})).await;
        self.running(name).await
    }

    pub async fn switch_over(&self, name: &str, instance: &str) {
        self.bed
            .patch(DATABASE, name, json!({"metadata": {"annotations": {"example.com/switchover": instance}}}))
            .await;
        self.bed.until(DATABASE, name, |db| db["metadata"]["annotations"].is_null()).await;
        assert_eq!(self.running(name).await["primary"], instance);
    }

    /// Waits until Ready is false for this reason, and returns its message.
    pub async fn blocked(&self, name: &str, reason: &str) -> String {
        let db = self.bed.until_reason(DATABASE, name, "Ready", reason).await;
        assert_eq!(condition(&db, "Ready")["status"], "False");
        text(&condition(&db, "Ready")["message"]).to_owned()
    }

    /// Creates a Backup, and returns its snapshots once it has taken one.
    pub async fn back_up(&self, name: &str, spec: Value) -> Vec<Value> {
        self.bed.create(BACKUP, name, spec).await;
        snapshots(&self.bed.until_reason(BACKUP, name, "Ready", "Complete").await)
    }

    /// A superuser's connection string for the primary.
    pub async fn socket(&self, name: &str) -> String {
        let status = self.running(name).await;
        let primary = status["instances"].as_array().unwrap().iter().find(|one| one["name"] == status["primary"]);
        format!("host={} port={} user=postgres", self.volume().join("run").display(), primary.unwrap()["port"])
    }

    pub async fn superuser(&self, name: &str) -> Client {
        crate::connect(&format!("{} dbname=app", self.socket(name).await)).await.unwrap()
    }

    /// The lines of `pg_dumpall`, without passwords, of which a copy has its own.
    pub async fn dump_all(&self, name: &str) -> Vec<String> {
        let mut dump = Command::new(program("15", "pg_dumpall"));
        dump.env("PGOPTIONS", "-c role=none");
        let dump = output(dump.args(["--no-role-passwords", "--dbname", &self.socket(name).await]));
        let is_noise = |line: &str| ["\\restrict", "\\unrestrict", "--"].iter().any(|start| line.starts_with(start));
        dump.unwrap().lines().filter(|line| !line.is_empty() && !is_noise(line)).map(Into::into).collect()
    }

    /// Waits until the Database is as its spec says, and returns its status.
    pub async fn running(&self, name: &str) -> Value {
        self.bed.until_reason(DATABASE, name, "Ready", "Running").await["status"].take()
    }

    pub async fn delete(&self, name: &str) {
        self.bed.delete(DATABASE, name).await;
        self.bed.until(DATABASE, name, Value::is_null).await;
        self.bed.until(SECRET, &format!("{name}-credentials"), Value::is_null).await;
    }

    pub async fn secret(&self, name: &str, key: &str) -> String {
        let mut secret = self.bed.get(SECRET, &format!("{name}-credentials")).await;
        String::from_utf8(serde_json::from_value::<ByteString>(secret["data"][key].take()).unwrap().0).unwrap()
    }

    pub async fn uri(&self, name: &str) -> String {
        self.secret(name, "uri").await
    }

    /// What each instance says of a setting.
    pub async fn show(&self, name: &str, setting: &str) -> Vec<String> {
        let (uri, mut values) = (self.uri(name).await, Vec::new());
        for instance in self.bed.get(DATABASE, name).await["status"]["instances"].as_array().unwrap() {
            let direct = format!("{}@127.0.0.1:{}/app", uri.split_once('@').unwrap().0, instance["port"]);
            let client = crate::connect(&direct).await.unwrap_or_else(|e| panic!("{}: {e}", text(&instance["name"])));
            values.push(client.query_one("SELECT current_setting($1)", &[&setting]).await.unwrap().get(0));
        }
        values
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        self.databases().join(name)
    }

    fn databases(&self) -> PathBuf {
        self.volume().join("databases").join(&self.bed.namespace)
    }

    /// The data folder of an instance such as `a-0`.
    pub fn data(&self, instance: &str) -> PathBuf {
        let (name, id) = instance.rsplit_once('-').unwrap();
        entries(&self.folder(name).join("data"))
            .find(|data| data.to_str().unwrap().ends_with(&format!("-{id}")))
            .unwrap()
    }

    pub fn signal(&self, instance: &str, signal: Signal) {
        kill_process(postmaster(&self.data(instance)).unwrap(), signal).unwrap();
    }

    /// Wherever a test has moved their folders.
    pub fn postmasters(&self) -> Vec<Pid> {
        let files = files_under(self.root.path()).into_iter().filter(|file| file.ends_with("postmaster.pid"));
        files.filter_map(|file| postmaster(file.parent()?)).collect()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        for pid in self.postmasters() {
            kill_process(pid, Signal::QUIT).and_then(|()| kill_process(pid, Signal::CONT)).ok();
        }
        if std::thread::panicking() {
            for log in
                files_under(self.root.path()).iter().filter(|file| file.extension().is_some_and(|end| end == "log"))
            {
                let text = std::fs::read_to_string(log).unwrap_or_default();
                let lines: Vec<_> = text.lines().collect();
                eprintln!("{}:\n{}", log.display(), lines[lines.len().saturating_sub(15)..].join("\n"));
            }
        }
    }
}

fn releases() -> PathBuf {
    std::env::var_os("POSTGRES_RELEASES").expect("POSTGRES_RELEASES must name a folder of releases").into()
}

/// A program of the release whose number begins with `version`.
pub fn program(version: &str, name: &str) -> PathBuf {
    let release =
        entries(&releases()).find(|folder| folder.file_name().unwrap().to_str().unwrap().starts_with(version));
    release.unwrap().join("bin").join(name)
}

/// What a program printed, or its complaint.
pub fn output(command: &mut Command) -> Result<String, String> {
    let output = command.current_dir("/").output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

pub fn snapshots(backup: &Value) -> Vec<Value> {
    backup["status"]["snapshots"].as_array().cloned().unwrap_or_default()
}

/// Sorted. Links are not followed.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let expand = |path: PathBuf| if path.is_dir() && !path.is_symlink() { files_under(&path) } else { vec![path] };
    let mut files: Vec<_> = entries(folder).flat_map(expand).collect();
    files.sort();
    files
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Only a process that runs on this instance of this test, whose namespace is in the path.
fn postmaster(data: &Path) -> Option<Pid> {
    let pid = std::fs::read_to_string(data.join("postmaster.pid")).ok()?.lines().next()?.parse().ok()?;
    let command_line = std::fs::read_to_string(format!("/proc/{pid}/cmdline")).ok()?;
    let own_part = data.strip_prefix(data.ancestors().nth(4)?).ok()?;
    Pid::from_raw(pid).filter(|_| command_line.contains(own_part.to_str().unwrap()))
}
