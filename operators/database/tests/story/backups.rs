//! What a restore gives back.

use std::fs;
use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use crate::site::{BACKUP, Site, files_under, output};
use crate::writer::{Writer, connect, execute, rows, value};

const NOW: &str = "SELECT to_json(clock_timestamp()) #>> '{}'";

#[tokio::test(flavor = "multi_thread")]
async fn a_dropped_table_comes_back_here_and_on_a_new_host() {
    let site = Site::new().await;
    let operator = site.operator();
    let uri = site.start("a", "14", json!({"replicas": 3})).await;
    let writer = Writer::start(&uri).await;
    execute(&uri, "CREATE TABLE orders AS SELECT 'in the snapshot' AS note").await;
    let too_early = value(&uri, NOW).await;
    site.back_up("nightly", json!({"database": "a"})).await;
    site.bed.until_reason(BACKUP, "nightly", "Archiving", "Archiving").await;

    // The way there leads through a failover, a switchover and a restart.
    site.signal("a-0", Signal::KILL);
    site.bed.events("a", "Promoted").await;
    site.running("a").await;
    site.switch_over("a", "a-0").await;
    site.edit("a", json!({"parameters": {"max_connections": "50"}})).await;
    execute(&uri, "INSERT INTO orders VALUES ('just in time')").await;
    let (before, time) = (writer.acknowledged(), value(&uri, NOW).await);
    execute(&uri, "INSERT INTO orders VALUES ('too late')").await;
    execute(&uri, "DROP TABLE orders").await;
    writer.progresses().await;

    let is_as_it_was = async |copy: &str| {
        assert_eq!(value(copy, "SELECT string_agg(note, ', ') FROM orders").await, "in the snapshot, just in time");
        assert!(rows(copy).await.is_superset(&before));
    };
    site.add("copy", "14", json!({"restoreFrom": {"backup": "nightly", "time": too_early}})).await;
    assert!(site.blocked("copy", "StepFailed").await.contains("no snapshot from before"));
    site.edit("copy", json!({"restoreFrom": {"time": time}})).await;
    is_as_it_was(&site.uri("copy").await).await;
    println!("the table is back as of {time}");
    let everything = writer.acknowledged();
    writer.lost_nothing(&uri).await;
    site.delete("copy").await;
    site.delete("a").await;
    let too_late = jiff::Timestamp::now().to_string();

    // Only the Backup's folder survives, and PostgreSQL's user cannot read the copy.
    let rescued = tempfile::tempdir().unwrap();
    let folder = site.volume().join("backups").join(&site.bed.namespace);
    output(Command::new("cp").arg("-r").arg(folder).arg(rescued.path().join("old"))).unwrap();
    drop((operator, site));
    let site = Site::new().await;
    fs::rename(rescued.path().join("old"), rescued.path().join(&site.bed.namespace)).unwrap();
    let _operator = site.operator_on(&site.volume(), &["--backup-dir", rescued.path().to_str().unwrap()]);
    site.add("a", "14", json!({"restoreFrom": {"backup": "nightly", "time": too_late}})).await;
    assert!(site.blocked("a", "StepFailed").await.contains("the archived log ends before"));
    site.edit("a", json!({"restoreFrom": {"time": time}})).await;
    is_as_it_was(&site.uri("a").await).await;
    let to_the_end = json!({"replicas": 2, "restoreFrom": {"backup": "nightly", "endOfLog": true}});
    assert!(rows(&site.start("b", "14", to_the_end.clone()).await).await.is_superset(&everything));

    // A damaged snapshot gives an error, and no database.
    let base = files_under(rescued.path()).into_iter().find(|file| file.ends_with("base.tar.gz")).unwrap();
    fs::File::options().write(true).open(base).unwrap().set_len(1 << 20).unwrap();
    site.add("c", "14", to_the_end).await;
    assert!(site.blocked("c", "StepFailed").await.contains("tar failed"));
    for name in ["a", "b", "c"] {
        site.delete(name).await;
    }
}

const BY_A_SUPERUSER: &str = "
    CREATE EXTENSION file_fdw;
    CREATE ROLE reader CONNECTION LIMIT 3;
    ALTER ROLE reader SET work_mem = '5MB';
    CREATE TABLE audit AS SELECT 'kept' AS note;
    REVOKE EXECUTE ON FUNCTION pg_sleep FROM PUBLIC";

const BY_THE_APPLICATION: &str = "
    CREATE SCHEMA shop;
    ALTER DATABASE app SET search_path = shop, public;
    ALTER DATABASE app SET role = app;
    ALTER ROLE app SET statement_timeout = '1h';
    ALTER ROLE app IN DATABASE app SET work_mem = '9MB';
    REVOKE TEMPORARY ON DATABASE app FROM PUBLIC;
    CREATE FUNCTION shop.is_plain() RETURNS bool LANGUAGE sql
        AS 'SELECT NOT rolsuper FROM pg_roles WHERE rolname = session_user';
    REVOKE EXECUTE ON FUNCTION shop.is_plain FROM PUBLIC;
    CREATE TABLE shop.orders (id serial PRIMARY KEY, note text CHECK (shop.is_plain()));
    INSERT INTO shop.orders (note) VALUES ('one'), ('two');
    GRANT SELECT ON shop.orders TO reader;
    REVOKE INSERT ON shop.orders FROM app;
    CREATE UNLOGGED TABLE shop.\"it's a cache\" AS SELECT 7 AS hits;
    SELECT lo_from_bytea(4711, 'large')";

#[tokio::test(flavor = "multi_thread")]
async fn a_restored_database_dumps_like_the_original_in_the_same_and_a_later_major_version() {
    let site = Site::new().await;
    let _operator = site.operator();
    let uri = site.start("a", "14", json!({"extensions": ["hstore"]})).await;
    let superuser = site.superuser("a").await;
    superuser.batch_execute(BY_A_SUPERUSER).await.unwrap();
    superuser.batch_execute("CREATE DATABASE \"host=other's\"").await.unwrap();
    execute(&uri, BY_THE_APPLICATION).await;
    let writer = Writer::start(&uri).await;
    let before = writer.acknowledged();
    site.back_up("once", json!({"database": "a"})).await;

    // The client writes on, so its rows are compared apart.
    let dump = async |name| {
        let lines = site.dump_all(name).await.into_iter();
        lines.filter(|line| line.parse::<i64>().is_err() || line == "7").collect::<Vec<_>>()
    };
    let original = dump("a").await;
    for (name, version) in [("physical", "14"), ("logical", "15")] {
        let copy = site.start(name, version, json!({"restoreFrom": {"backup": "once"}})).await;
        assert!(rows(&copy).await.is_superset(&before));
        assert_eq!(value(&copy, "SELECT count(*) FROM orders").await, "2");
        let old_password = copy.replace(&site.secret(name, "password").await, &site.secret("a", "password").await);
        assert!(connect(&old_password).await.is_err());
    }
    assert_eq!(dump("physical").await, original);
    // PostgreSQL 15 has other defaults for the schema `public`, which a dump of 14 spells out.
    let portable =
        |lines: Vec<String>| lines.into_iter().filter(|line| !line.contains("SCHEMA public ")).collect::<Vec<_>>();
    assert_eq!(portable(dump("logical").await), portable(original));

    writer.lost_nothing(&uri).await;
    superuser.batch_execute("DROP TABLE shop.\"it's a cache\"").await.unwrap();
    site.start("latest", "14", json!({"restoreFrom": {"backup": "once", "endOfLog": true}})).await;
    let whole = site.dump_all("a").await;
    assert_eq!(site.dump_all("latest").await, whole);
    println!("pg_dumpall gives the same {} lines", whole.len());

    // A page that has gone bad on disk fails the next snapshot.
    let file = value(&uri, "SELECT pg_relation_filepath('orders_pkey')").await;
    superuser.batch_execute("CHECKPOINT").await.unwrap();
    let file = fs::File::options().write(true).open(site.data("a-0").join(file)).unwrap();
    std::os::unix::fs::FileExt::write_all_at(&file, b"damage", 8192 + 4000).unwrap();
    site.bed.create(BACKUP, "damaged", json!({"database": "a"})).await;
    let backup = site.bed.until_reason(BACKUP, "damaged", "Ready", "Failed").await;
    assert!(
        backup["status"].to_string().contains("checksum") && backup["status"]["snapshots"] == json!([]),
        "{backup}"
    );
    for name in ["a", "physical", "logical", "latest"] {
        site.delete(name).await;
    }
}
