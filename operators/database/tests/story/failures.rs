//! Instances that crash, freeze or lose their disks.

use operator_testbed::{condition, poll};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio_postgres::NoTls;

use crate::site::{DATABASE, Site};
use crate::writer::{Writer, connect, execute, rows, value};

#[tokio::test(flavor = "multi_thread")]
async fn no_standby_is_promoted_while_another_might_have_more() {
    let site = Site::new().await;
    let (bed, operator) = (&site.bed, site.operator());
    bed.create(DATABASE, "a", json!({"engine": "postgresql", "version": "15", "replicas": 3})).await;
    site.running("a").await;
    let uri = site.uri("a").await;
    let writer = Writer::start(&uri).await;

    // While nobody watches, instance 1 falls behind, and then the disks of the other two go.
    drop(operator);
    site.signal("a-1", Signal::QUIT);
    writer.progresses().await;
    writer.progresses().await;
    let unplugged = |name| (site.data(name), site.folder("a").join(name));
    let disks = ["a-0", "a-2"].map(unplugged);
    for (name, (data, away)) in ["a-0", "a-2"].into_iter().zip(&disks) {
        site.signal(name, Signal::KILL);
        std::fs::rename(data, away).unwrap();
    }
    let _operator = site.operator();
    let db = bed.until_reason(DATABASE, "a", "Ready", "CommitsAtRisk").await;
    assert_eq!((&db["status"]["primary"], &condition(&db, "Available")["status"]), (&Value::Null, &json!("False")));

    std::fs::rename(&disks[1].1, &disks[1].0).unwrap();
    assert_eq!(site.running("a").await["primary"], "a-2");
    writer.progresses().await;
    let acknowledged = writer.stop().await;
    assert!(rows(&uri).await.is_superset(&acknowledged));
    site.delete("a").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_single_instance_is_not_killed() {
    let site = Site::new().await;
    let _operator = site.operator();
    let uri = site.start("a", "15", json!({})).await;
    execute(&uri, "CREATE UNLOGGED TABLE cache AS SELECT 1").await;
    let before = site.postmasters();

    site.signal("a-0", Signal::STOP);
    site.blocked("a", "NotAnswering").await;
    site.signal("a-0", Signal::CONT);
    site.running("a").await;
    assert_eq!((site.postmasters(), value(&uri, "SELECT count(*) FROM cache").await), (before, "1".to_owned()));
    site.delete("a").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancelled_commit_survives_a_failover_and_reaches_the_archive() {
    let site = Site::new().await;
    let operator = site.operator();
    let uri = site.start("a", "15", json!({"replicas": 2})).await;
    site.back_up("once", json!({"database": "a"})).await;

    // With the standby away, the commit waits. It is large enough to span two files of the log.
    drop(operator);
    site.signal("a-1", Signal::QUIT);
    poll(async || site.postmasters().len(), |&count| count == 1).await;
    let client = connect(&uri).await.unwrap();
    let commit = client.batch_execute("CREATE TABLE cancelled AS SELECT generate_series(1, 400000)");
    let cancel = async {
        let waiting = async || value(&uri, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'").await;
        poll(waiting, |count| count == "1").await;
        client.cancel_token().cancel_query(NoTls).await
    };
    tokio::try_join!(commit, cancel).expect("PostgreSQL reports success");
    site.signal("a-0", Signal::KILL);

    let _operator = site.operator();
    site.bed.until(DATABASE, "a", |db| db["status"]["primary"] == "a-1").await;
    site.running("a").await;
    let copy = site.start("copy", "15", json!({"restoreFrom": {"backup": "once", "endOfLog": true}})).await;
    for uri in [uri, copy] {
        assert_eq!(value(&uri, "SELECT count(*) FROM cancelled").await, "400000");
    }
    site.delete("a").await;
    site.delete("copy").await;
}
