//! What needs no PostgreSQL: the API's rules and versions. The rest is in `story`.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use operator_testbed::{Kind, Testbed, condition, poll};
use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_database-operator");
const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
const DATABASE: Kind = ("example.com/v1", "Database");
const OLD_DATABASE: Kind = ("example.com/v1alpha1", "Database");
const BACKUP: Kind = ("example.com/v1", "Backup");

/// A CRD has only one conversion webhook, so operators that share a server take turns.
static WEBHOOK: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

fn reachable_folder() -> tempfile::TempDir {
    let folder = tempfile::Builder::new().permissions(std::fs::Permissions::from_mode(0o755)).tempdir();
    folder.expect("a temporary folder")
}

#[test]
fn the_manifests_match_the_types() {
    operator_testbed::assert_manifests_are_current(BINARY, PACKAGE);
}

#[test]
fn a_data_folder_that_would_need_quoting_is_refused() {
    let output = Command::new(BINARY).args(["--kubeconfig", "/dev/null", "--data-dir", "/tmp/it's"]).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--data-dir /tmp/it's must be"));
}

#[tokio::test]
async fn a_downgrade_is_refused_but_an_upgrade_that_did_not_happen_can_be_taken_back() {
    let bed = Testbed::deploy(PACKAGE).await;
    bed.create(DATABASE, "a", json!({"engine": "postgresql", "version": "14.23"})).await;
    let set = async |version: &str| bed.try_patch(DATABASE, "a", json!({"spec": {"version": version}})).await;
    assert_eq!(set("14.5").await.unwrap_err().code, 422);
    bed.patch(DATABASE, "a/status", json!({"status": {"version": "14.23"}})).await;
    for older in ["14.5", "13", "9.99"] {
        assert!(set(older).await.unwrap_err().message.contains("a database cannot be downgraded"), "{older}");
    }
    for allowed in ["41.5", "14.23", "14", "15"] {
        set(allowed).await.unwrap();
    }
    assert_eq!(set("15; DROP").await.unwrap_err().code, 422);
}

#[tokio::test]
async fn a_database_that_has_run_is_not_created_again() {
    let (bed, folder) = (Testbed::deploy(PACKAGE).await, reachable_folder());
    bed.create(DATABASE, "a", json!({"engine": "postgresql", "version": "14"})).await;
    bed.patch(DATABASE, "a/status", json!({"status": {"version": "14.23"}})).await;
    bed.create(BACKUP, "a", json!({"database": "a"})).await;
    let snapshots = json!([{"name": "20260101T000000Z-14.23", "version": "14.23", "bytes": 1}]);
    bed.patch(BACKUP, "a/status", json!({"status": {"snapshots": snapshots}})).await;

    let (_turn, path) = (WEBHOOK.lock().await, folder.path().to_str().unwrap());
    let _operator = bed.spawn(BINARY, &["--data-dir", path, "--postgres", path]);
    assert_eq!(bed.until_reason(DATABASE, "a", "Ready", "DataMissing").await["status"]["version"], "14.23");
    assert_eq!(bed.until_reason(BACKUP, "a", "Ready", "SnapshotsMissing").await["status"]["snapshots"], snapshots);
    for kind in [DATABASE, BACKUP] {
        bed.delete(kind, "a").await;
        bed.until(kind, "a", Value::is_null).await;
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn both_versions_are_served_and_what_cannot_run_is_explained() {
    let (bed, folder) = (Testbed::deploy(PACKAGE).await, reachable_folder());
    let (_turn, path) = (WEBHOOK.lock().await, folder.path().to_str().unwrap());
    let _operator = bed.spawn(BINARY, &["--data-dir", path, "--postgres", path]);

    bed.apply_sample(PACKAGE).await;
    let name = "my-production-db";
    let db = bed.until_reason(DATABASE, name, "Ready", "UnsupportedVersion").await;
    assert_eq!(condition(&db, "Ready")["message"], "PostgreSQL 14.5 is not installed; this host has none");

    // The server hears of the webhook a moment after the operator registered it.
    let touch = async || bed.try_patch(OLD_DATABASE, "my-production-db?dryRun=All", json!({})).await.ok();
    let old = poll(touch, |old| old.as_ref().is_some_and(|old| old["metadata"]["annotations"].is_object())).await;
    assert_eq!(old.unwrap()["spec"], json!({"engine": "postgresql", "version": "14.5"}));
    bed.patch(DATABASE, name, json!({"spec": {"parameters": {"work_mem": "8MB"}}})).await;
    bed.patch(OLD_DATABASE, name, json!({"spec": {"version": "15"}})).await;
    let db = bed.get(DATABASE, name).await;
    assert_eq!(
        db["spec"],
        json!({"engine": "postgresql", "version": "15", "replicas": 3, "deletionPolicy": "Retain", "parameters": {"work_mem": "8MB"}})
    );
    assert_eq!(db["metadata"]["annotations"], Value::Null);

    bed.create(OLD_DATABASE, "legacy", json!({"engine": "mysql", "version": "5.7"})).await;
    let db = bed.until_reason(DATABASE, "legacy", "Ready", "UnsupportedEngine").await;
    assert_eq!(db["spec"]["replicas"], 1);
    let notes = bed.events("legacy", "UnsupportedEngine").await;
    assert_eq!(notes, [r#"the engine "mysql" is not supported; this host has postgresql"#]);

    bed.create(BACKUP, "soon", json!({"database": "legacy", "schedule": "soon"})).await;
    bed.until_reason(BACKUP, "soon", "Ready", "InvalidSchedule").await;
    assert_eq!(bed.try_create(BACKUP, "up", json!({"database": "../x"})).await.unwrap_err().code, 422);

    for (kind, name) in [(DATABASE, name), (DATABASE, "legacy"), (BACKUP, "soon")] {
        bed.delete(kind, name).await;
        bed.until(kind, name, Value::is_null).await;
    }
}
