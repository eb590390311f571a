//! The operator's binary on real PostgreSQL. `POSTGRES_RELEASES` names a folder with the folders `14.5`, `14.23`
//! and `15.N`, which `nobody` can read if the tests run as root. `cargo xtask interop` installs them and runs this.
#![allow(clippy::unwrap_used, reason = "these are all tests")]

mod backups;
mod failures;
mod first_layout;
mod settings;
mod site;
mod volumes;
mod writer;

use std::time::Instant;

use operator_testbed::{condition, poll, text};
use rustix::process::Signal;
use serde_json::json;

use crate::site::{BACKUP, DATABASE, Site, snapshots};
use crate::writer::{Writer, connect, rows};

#[tokio::test(flavor = "multi_thread")]
async fn create_scale_fail_over_upgrade_back_up_and_restore() {
    let site = Site::new().await;
    let (bed, mut operator, db) = (&site.bed, site.operator(), "my-production-db");
    bed.apply_sample(env!("CARGO_MANIFEST_DIR")).await;
    let status = site.running(db).await;
    assert_eq!((&status["version"], &status["readyReplicas"]), (&json!("14.5"), &json!(3)));
    let uri = site.uri(db).await;
    assert!(connect(&uri.replacen("app:", "app:wrong", 1)).await.is_err());
    assert!(connect(&uri).await.unwrap().batch_execute("COPY (SELECT 1) TO PROGRAM 'true'").await.is_err());
    let writer = Writer::start(&uri).await;

    for replicas in [4, 3] {
        bed.patch(DATABASE, "my-production-db/scale", json!({"spec": {"replicas": replicas}})).await;
        assert_eq!(site.running(db).await["readyReplicas"], replicas);
        assert_eq!(site.uri(db).await.matches("127.0.0.1").count(), replicas);
    }

    // A crash, and then a hang.
    for signal in [Signal::KILL, Signal::STOP] {
        let old = site.running(db).await["primary"].clone();
        writer.progresses().await;
        site.signal(text(&old), signal);
        let began = Instant::now();
        bed.until(DATABASE, db, |db| db["status"]["primary"].is_string() && db["status"]["primary"] != old).await;
        writer.progresses().await;
        println!("{signal:?} to the primary: a successor took writes after {:.1?}", began.elapsed());
        assert_eq!(site.running(db).await["readyReplicas"], 3);
    }

    // A new operator adopts the instances as they are.
    let before = site.postmasters();
    drop(operator);
    writer.progresses().await;
    operator = site.operator();
    bed.patch(DATABASE, db, json!({"spec": {"deletionPolicy": "Delete"}})).await;
    site.running(db).await;
    assert_eq!(site.postmasters(), before);

    bed.patch(DATABASE, db, json!({"spec": {"version": "14.23"}})).await;
    operator.logged("on PostgreSQL 14.23").await;
    drop(operator);
    operator = site.operator();
    site.running(db).await;
    assert!(operator.log().contains("SwitchingOver") && !operator.log().contains("Copied"));
    assert_eq!(site.show(db, "server_version").await, ["14.23"; 3]);
    writer.progresses().await;

    bed.patch(DATABASE, db, json!({"spec": {"version": "15"}})).await;
    let upgrade_log = site.folder(db).join("pg_upgrade.log");
    poll(async || upgrade_log.exists(), |&exists| exists).await;
    drop(operator);
    let record = std::fs::read_to_string(site.folder(db).join("record.json")).unwrap();
    assert!(record.contains("Upgrading"), "the kill came too late to test anything");
    let _operator = site.operator();
    let version = site.running(db).await["version"].clone();
    assert!(text(&version).starts_with("15."));
    assert_eq!(site.show(db, "server_version").await, [text(&version); 3]);
    let [safety_net] = bed.list(BACKUP).await.try_into().unwrap();
    assert_eq!(safety_net["status"]["snapshots"][0]["version"], "14.23");
    writer.progresses().await;

    let before_backup = writer.acknowledged();
    bed.create(BACKUP, "once", json!({"database": db})).await;
    bed.until_reason(BACKUP, "once", "Ready", "Complete").await;
    bed.create(DATABASE, "copy", json!({"engine": "postgresql", "version": "15", "restoreFrom": {"backup": "once"}}))
        .await;
    site.running("copy").await;
    assert!(rows(&site.uri("copy").await).await.is_superset(&before_backup));

    writer.lost_nothing(&uri).await;

    site.delete(db).await;
    site.delete("copy").await;
    assert_eq!((site.folder(db).exists(), site.folder("copy").exists()), (false, true));
    assert_eq!(site.postmasters(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn failed_upgrades_and_backups_and_deletion_lose_nothing() {
    let site = Site::new().await;
    let (bed, _operator) = (&site.bed, site.operator());
    bed.create(DATABASE, "a", json!({"engine": "postgresql", "version": "14.6"})).await;
    let db = bed.until_reason(DATABASE, "a", "Ready", "UnsupportedVersion").await;
    assert!(text(&condition(&db, "Ready")["message"]).contains("this host has 14.5, 14.23, 15."));
    bed.patch(DATABASE, "a", json!({"spec": {"version": "14"}})).await;
    assert_eq!(site.running("a").await["version"], "14.23");
    let uri = site.uri("a").await;
    let writer = Writer::start(&uri).await;

    bed.patch(DATABASE, "a/scale", json!({"spec": {"replicas": 2}})).await;
    site.running("a").await;
    let uri_of_both = site.uri("a").await;
    // Of two, the survivor holds its commits until the other has rejoined.
    for (victim, successor) in [("a-0", "a-1"), ("a-1", "a-0")] {
        site.signal(victim, Signal::KILL);
        bed.until(DATABASE, "a", |db| db["status"]["primary"] == successor).await;
        site.running("a").await;
        let acknowledged = writer.acknowledged();
        assert!(rows(&uri_of_both).await.is_superset(&acknowledged));
    }
    bed.patch(DATABASE, "a/scale", json!({"spec": {"replicas": 1}})).await;
    site.running("a").await;
    writer.progresses().await;

    // pg_upgrade refuses a column of this type.
    connect(&uri).await.unwrap().batch_execute("CREATE TABLE obstacle (f regproc)").await.unwrap();
    bed.patch(DATABASE, "a", json!({"spec": {"version": "15"}})).await;
    let db = bed.until_reason(DATABASE, "a", "Ready", "UpgradeFailed").await;
    assert!(text(&condition(&db, "Ready")["message"]).contains("reg* data types"), "{db}");
    assert!(site.folder("a").join("data/pg_upgrade_output.d").exists());
    writer.progresses().await;
    bed.patch(DATABASE, "a", json!({"spec": {"version": "14"}})).await;
    site.running("a").await;

    bed.create(BACKUP, "often", json!({"database": "a", "schedule": "* * * * * *", "retain": 2})).await;
    let first = snapshots(&bed.until_reason(BACKUP, "often", "Ready", "Complete").await).remove(0);
    bed.until(BACKUP, "often", |backup| !snapshots(backup).contains(&first)).await;
    let acknowledged = writer.stop().await;

    site.delete("a").await;
    assert_eq!(site.postmasters(), []);
    let kept = snapshots(&bed.until_reason(BACKUP, "often", "Ready", "Failed").await);
    bed.patch(BACKUP, "often", json!({"spec": {"retain": 1}})).await;
    assert_eq!((kept.len(), &kept), (2, &snapshots(&bed.until_reason(BACKUP, "often", "Ready", "Failed").await)));

    let restore = json!({"engine": "postgresql", "version": "14", "deletionPolicy": "Delete", "restoreFrom": {"backup": "often"}});
    bed.create(DATABASE, "a", restore).await;
    bed.until_reason(DATABASE, "a", "Ready", "DataExists").await;
    site.delete("a").await;
    bed.create(DATABASE, "a", json!({"engine": "postgresql", "version": "14"})).await;
    site.running("a").await;
    assert!(rows(&uri).await.is_superset(&acknowledged));
    // The data is this Database's now, whatever its spec comes to say.
    bed.patch(DATABASE, "a", json!({"spec": {"restoreFrom": {"backup": "often"}}})).await;
    site.running("a").await;
    site.delete("a").await;
    assert_eq!(site.postmasters(), []);
}
