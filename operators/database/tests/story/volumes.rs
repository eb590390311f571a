//! Volumes that are missing, exchanged, or reached by another path.

use std::fs;
use std::process::Command;

use operator_testbed::poll;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::site::{BACKUP, DATABASE, Site, files_under, output, snapshots};
use crate::writer::{Writer, execute, value};

#[tokio::test(flavor = "multi_thread")]
async fn a_start_on_a_missing_volume_changes_nothing_and_recovers_when_it_is_back() {
    let site = Site::new().await;
    let (bed, backups) = (&site.bed, site.path("backups"));
    let flags = ["--backup-dir", backups.to_str().unwrap()];
    let operator = site.operator_on(&site.volume(), &flags);
    let uri = site.start("a", "14", json!({"replicas": 2})).await;
    let writer = Writer::start(&uri).await;
    let kept = site.back_up("often", json!({"database": "a", "retain": 1})).await;
    let instances = site.postmasters();

    // The instances run on, and the operator is given a folder that is not there.
    drop(operator);
    let elsewhere = site.path("elsewhere");
    bed.patch(BACKUP, "often", json!({"spec": {"schedule": "* * * * * *"}})).await;
    let operator = site.operator_on(&elsewhere, &flags);
    assert!(site.blocked("a", "DataMissing").await.contains("mount its volume"));
    assert_eq!(snapshots(&bed.until_reason(BACKUP, "often", "Ready", "Failed").await), kept);
    writer.progresses().await;
    assert_eq!((elsewhere.exists(), site.uri("a").await), (false, uri.clone()));
    bed.patch(BACKUP, "often", json!({"spec": {"schedule": null}})).await;
    bed.until_reason(BACKUP, "often", "Ready", "Complete").await;

    // Then it is a copy of the volume. Files come and go while they are copied, which is no matter here.
    output(Command::new("cp").arg("-a").arg(site.volume()).arg(site.path("copy"))).ok();
    fs::rename(site.path("copy"), &elsewhere).unwrap();
    site.blocked("a", "RunsElsewhere").await;
    fs::rename(&elsewhere, site.path("copy")).unwrap();
    fs::remove_dir_all(site.path("copy")).unwrap();

    // Then it is the volume by another name.
    std::os::unix::fs::symlink(site.volume(), &elsewhere).unwrap();
    site.edit("a", json!({"deletionPolicy": "Delete"})).await;
    assert_eq!(site.postmasters(), instances);
    writer.progresses().await;

    // The host goes down, and comes back with an empty mount point.
    drop(operator);
    for instance in ["a-0", "a-1"] {
        site.signal(instance, Signal::QUIT);
    }
    poll(async || site.postmasters(), Vec::is_empty).await;
    fs::rename(site.volume(), site.path("unmounted")).unwrap();
    fs::create_dir(site.volume()).unwrap();
    let _operator = site.operator_on(&site.volume(), &flags);
    site.blocked("a", "DataMissing").await;
    // This fails unless the mount point is still empty.
    fs::rename(site.path("unmounted"), site.volume()).unwrap();
    site.running("a").await;
    assert_eq!(site.uri("a").await, uri);
    writer.lost_nothing(&uri).await;
    site.delete("a").await;
    assert_eq!(site.postmasters(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_database_of_the_same_name_retires_none_of_the_old_snapshots() {
    let site = Site::new().await;
    let (bed, _operator) = (&site.bed, site.operator());
    let uri = site.start("a", "15", json!({"deletionPolicy": "Delete"})).await;
    execute(&uri, "CREATE TABLE orders AS SELECT 1").await;
    let old = site.back_up("often", json!({"database": "a"})).await.remove(0);
    site.delete("a").await;
    bed.delete(BACKUP, "often").await;
    bed.until(BACKUP, "often", Value::is_null).await;

    site.start("a", "15", json!({})).await;
    let first = site.back_up("often", json!({"database": "a", "schedule": "* * * * * *", "retain": 1})).await.remove(1);
    let folder = site.volume().join("backups").join(&bed.namespace).join("a/often");
    let log = folder.join("log").join(format!("{}-15", first["dataId"].as_str().unwrap()));
    let oldest_segment = poll(async || files_under(&log), |files| !files.is_empty()).await.remove(0);
    let later = snapshots(&bed.until(BACKUP, "often", |backup| !snapshots(backup).contains(&first)).await);
    assert_eq!((later.len(), &later[0]), (2, &old));
    poll(async || oldest_segment.with_extension("gz").exists(), |exists| !exists).await;
    bed.delete(BACKUP, "often").await;

    let from = json!({"backup": "often", "snapshot": old["name"], "endOfLog": true});
    let copy = site.start("copy", "15", json!({"restoreFrom": from})).await;
    assert_eq!(value(&copy, "SELECT count(*) FROM orders").await, "1");

    // Other data under the Database's name is not taken for its own.
    let own = bed.get(DATABASE, "a").await["status"]["dataId"].take();
    bed.patch(DATABASE, "a/status", json!({"status": {"dataId": old["dataId"]}})).await;
    assert!(site.blocked("a", "DataMissing").await.contains("holds other data"));
    bed.patch(DATABASE, "a/status", json!({"status": {"dataId": own}})).await;
    site.delete("a").await;
    site.delete("copy").await;
}
