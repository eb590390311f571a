//! Volumes and snapshots as version 0.1.0 of the operator left them, with the instance still running.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use operator_testbed::poll;
use serde_json::json;

use crate::site::{DATABASE, Site, output, program};
use crate::writer::{Writer, connect, execute, value};

const NOBODY: u32 = 65534;
const PORT: u16 = 25530;
const SNAPSHOT: &str = "20260101T000000Z-14.23";

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// As `nobody` if the tests run as root.
fn unprivileged(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    if is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

/// Returns the superuser's connection string.
async fn lay_out(site: &Site) -> String {
    let (folder, run) = (site.folder("a"), site.volume().join("run"));
    let (data, config) = (folder.join("data/14-0"), folder.join("0.conf"));
    for private in [&run, &folder.join("data")] {
        fs::create_dir_all(private).unwrap();
        fs::set_permissions(private, fs::Permissions::from_mode(0o700)).unwrap();
        chown(private, is_root().then_some(NOBODY), is_root().then_some(NOBODY)).unwrap();
    }
    let record = json!({
        "tag": "0123", "owner": "", "password": "4567", "first_port": PORT, "version": {"major": 14, "minor": 23},
        "stage": "Serving", "primary": 0, "members": [0], "stale": [], "safe_from": null, "failed_upgrade": null,
    });
    fs::write(folder.join("record.json"), record.to_string()).unwrap();
    fs::write(folder.join("hba.conf"), "local all all trust\nhost app app 127.0.0.1/32 scram-sha-256\n").unwrap();
    let settings = format!(
        "cluster_name = '0123-0'\nlisten_addresses = '127.0.0.1'\nport = {PORT}\nunix_socket_directories = '{}'\n\
         hba_file = '{}/hba.conf'\nmax_wal_senders = 16\noperator.revision = '0'\n",
        run.display(),
        folder.display()
    );
    fs::write(&config, settings).unwrap();
    let initdb = ["--username=postgres", "--encoding=UTF8", "--no-locale", "--data-checksums", "--no-sync"];
    output(unprivileged(program("14.23", "initdb")).args(initdb).arg(&data)).unwrap();
    let mut server = tokio::process::Command::from(unprivileged(program("14.23", "postgres")));
    server.arg("-D").arg(&data).arg(format!("--config-file={}", config.display()));
    server.current_dir(&run).stderr(Stdio::null()).spawn().unwrap();

    let socket = format!("host={} port={PORT} user=postgres", run.display());
    poll(async || connect(&socket).await.is_ok(), |&is_up| is_up).await;
    execute(&socket, "CREATE ROLE app LOGIN PASSWORD '4567'").await;
    execute(&socket, "CREATE DATABASE app OWNER app").await;
    socket + " dbname=app"
}

fn dump(site: &Site, socket: &str, backup: &str) {
    let folder = site.volume().join("backups").join(&site.bed.namespace).join("a").join(backup);
    fs::create_dir_all(&folder).unwrap();
    let mut dump = Command::new(program("14.23", "pg_dump"));
    output(dump.args(["--format=custom", socket, "--file"]).arg(folder.join(format!("{SNAPSHOT}.dump")))).unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn old_volumes_are_adopted_and_closed_to_others_and_old_snapshots_restore() {
    let site = Site::new().await;
    let socket = lay_out(&site).await;
    let uri = format!("postgresql://app:4567@127.0.0.1:{PORT}/app?target_session_attrs=read-write");
    execute(&uri, "CREATE UNLOGGED TABLE orders AS SELECT 1; ALTER DATABASE app SET work_mem = '9MB'").await;
    execute(&socket, "CREATE EXTENSION file_fdw").await;
    dump(&site, &socket, "nightly");
    execute(&socket, "DROP EXTENSION file_fdw; CREATE ROLE reader; GRANT SELECT ON orders TO reader").await;
    dump(&site, &socket, "with-roles");
    let writer = Writer::start(&uri).await;

    site.add("a", "14", json!({})).await;
    site.bed.patch(DATABASE, "a/status", json!({"status": {"version": "14.23"}})).await;
    let _operator = site.operator();
    assert_eq!(site.running("a").await["dataId"], "0123");
    assert_eq!((site.uri("a").await, value(&uri, "SELECT count(*) FROM orders").await), (uri.clone(), "1".to_owned()));

    // Only root can be somebody else. For any other user, the folders' owner is the operator's own user.
    let others = [site.data("a-0"), site.volume().join("run"), site.folder("a").join("logs")];
    for closed in others.into_iter().chain([format!("/proc/{}/cwd/", site.postmasters()[0].as_raw_nonzero()).into()]) {
        assert_eq!(output(unprivileged("ls").arg(&closed)).is_err(), is_root(), "{}", closed.display());
    }
    assert_eq!(output(unprivileged(program("15", "psql")).args(["-X", &socket, "-c", "SELECT"])).is_err(), is_root());

    let kept = site.back_up("nightly", json!({"database": "a", "retain": 1})).await;
    assert_eq!((kept.len(), &kept[0]["name"]), (2, &json!(SNAPSHOT)));
    let copy = site.start("copy", "15", json!({"restoreFrom": {"backup": "nightly", "snapshot": SNAPSHOT}})).await;
    assert_eq!(value(&copy, "SELECT current_setting('work_mem') FROM orders").await, "9MB");
    let copy = site.start("plain", "14", json!({"restoreFrom": {"backup": "with-roles"}})).await;
    assert_eq!(value(&copy, "SELECT count(*) FROM orders").await, "1");
    writer.lost_nothing(&uri).await;
    for name in ["a", "copy", "plain"] {
        site.delete(name).await;
    }
}
