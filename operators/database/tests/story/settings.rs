//! Parameters, extensions, switchovers, TLS and logs.

use std::fs;
use std::process::Command;

use operator_testbed::poll;
use serde_json::json;

use crate::site::{DATABASE, Site, files_under, output, program};
use crate::writer::{Writer, value};

#[tokio::test(flavor = "multi_thread")]
async fn parameters_are_reloaded_or_rolled_out_and_no_row_is_lost() {
    let site = Site::new().await;
    let _operator = site.operator();
    let uri = site.start("a", "14", json!({"replicas": 3})).await;
    let writer = Writer::start(&uri).await;
    assert_eq!(site.show("a", "shared_buffers").await, ["128MB"; 3]);

    let (instances, awkward) = (site.postmasters(), "it's\\\nfsync = off # é");
    site.edit("a", json!({"parameters": {"work_mem": "9MB", "shop.motto": awkward}})).await;
    assert_eq!(site.show("a", "work_mem").await, ["9MB"; 3]);
    assert_eq!(site.show("a", "shop.motto").await, [awkward; 3]);
    for (name, bad, cause) in [
        ("work_mem", "plenty", "invalid value for parameter"),
        ("shared_preload_libraries", "absent", "could not access file"),
        ("archive_command", "true", "belongs to the operator"),
    ] {
        site.bed.patch(DATABASE, "a", json!({"spec": {"parameters": {name: bad}}})).await;
        let message = site.blocked("a", "InvalidSettings").await;
        assert!(message.contains(cause), "{message}");
        site.edit("a", json!({"parameters": {name: null}})).await;
    }
    assert_eq!(site.postmasters(), instances);

    let higher = json!({"shared_buffers": "64MB", "max_connections": "150"});
    site.edit("a", json!({"parameters": higher, "extensions": ["pg_stat_statements", "uuid-ossp"]})).await;
    assert_eq!(site.show("a", "shared_buffers").await, ["64MB"; 3]);
    assert_eq!(site.show("a", "max_connections").await, ["150"; 3]);
    assert_eq!(value(&uri, "SELECT count(uuid_generate_v4()) > 0 FROM pg_stat_statements").await, "true");
    writer.progresses().await;

    // One limit goes down while another goes up.
    site.edit("a", json!({"parameters": {"max_connections": null, "max_worker_processes": "12"}})).await;
    assert_eq!(site.show("a", "max_connections").await, ["100"; 3]);
    assert_eq!(site.show("a", "max_worker_processes").await, ["12"; 3]);

    site.superuser("a").await.batch_execute("ALTER SYSTEM SET temp_buffers = '9MB'").await.unwrap();
    site.switch_over("a", "a-2").await;
    assert_eq!(site.show("a", "shared_buffers").await, ["64MB"; 3]);
    assert_eq!(site.show("a", "temp_buffers").await, ["9MB"; 3]);
    assert_eq!(site.bed.events("a", "Copied").await.len(), 2, "only the first copies of the standbys");

    site.bed.patch(DATABASE, "a", json!({"spec": {"extensions": ["x\"; DROP TABLE ledger; --"]}})).await;
    assert!(site.blocked("a", "StepFailed").await.contains("extension"));
    writer.lost_nothing(&uri).await;
    site.delete("a").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn clients_can_verify_the_chosen_address_and_old_logs_go() {
    let site = Site::new().await;
    let _operator = site.operator();
    let first = site.start("a", "15", json!({"parameters": {"log_rotation_size": "1kB"}})).await;
    fs::write(site.path("ca.crt"), site.secret("a", "ca.crt").await).unwrap();
    let psql = |uri: &str, query| {
        let uri = format!("{uri}&sslmode=verify-full&sslrootcert={}", site.path("ca.crt").display());
        output(Command::new(program("14.5", "psql")).args(["-XAt", &uri, "-c", query]))
    };
    assert_eq!(psql(&first, "SHOW listen_addresses").unwrap(), "127.0.0.1\n");

    site.edit("a", json!({"listenAddress": "127.0.0.2"})).await;
    let uri = site.uri("a").await;
    assert!(uri.ends_with("sslmode=require") && psql(&first, "SELECT").is_err(), "{uri}");
    assert_eq!(psql(&uri, "SHOW listen_addresses").unwrap(), "127.0.0.2\n");

    let folder = site.folder("a").join("logs");
    let oldest = files_under(&folder).remove(0);
    let chatter = async || {
        psql(&uri, "DO $$ BEGIN RAISE LOG '%', repeat('chatter ', 200); END $$").unwrap();
        oldest.exists()
    };
    poll(chatter, |exists| !exists).await;
    poll(async || files_under(&folder).len(), |&count| count == 10).await;
    site.delete("a").await;
}
