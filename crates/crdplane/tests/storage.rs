//! Data folders and snapshots.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use crdplane_object::{Value, json, value};
use tempfile::TempDir;

use crate::widgets::serve_folder;
use crate::{BINARY, checkout};

const CRON_TABS: &str = "/apis/stable.example.com/v1/crontabs";

/// A copy of the folder that a killed server of that format left, and the objects that it had listed.
pub fn committed(format: u8) -> Result<(TempDir, Value)> {
    let (source, copy) = (checkout(&format!("crates/crdplane/tests/data/format-{format}")), TempDir::new()?);
    for entry in fs::read_dir(&source)? {
        let entry = entry?;
        fs::copy(entry.path(), copy.path().join(entry.file_name()))?;
    }
    Ok((copy, json::parse(&fs::read(source.join("crontabs.json"))?)?))
}

/// The exit code and the messages.
fn run(arguments: &[&str], folder: &Path) -> Result<(Option<i32>, String)> {
    let output = Command::new(BINARY).args(arguments).arg("--data-dir").arg(folder).output()?;
    Ok((output.status.code(), String::from_utf8(output.stderr)?))
}

#[test]
fn a_folder_of_every_format_opens() {
    for format in 1..=crdplane_store::FORMAT {
        let (folder, listed) = committed(format).unwrap();
        // The first start upgrades it.
        for _ in 0..2 {
            let server = serve_folder(folder.path(), &[]);
            assert_eq!(server.client().unwrap().get(CRON_TABS).body()["items"], listed["items"]);
        }
    }
}

#[test]
fn a_broken_log_is_refused_in_every_format_and_the_rest_can_be_salvaged() {
    for format in 1..=crdplane_store::FORMAT {
        let (folder, _) = committed(format).unwrap();
        let (log, snapshot) = (folder.path().join("store.db-wal"), folder.path().join("rest"));
        let mut bytes = fs::read(&log).unwrap();
        bytes[1000] ^= 1;
        fs::write(&log, &bytes).unwrap();
        let (code, message) = run(&["serve", "--listen", "127.0.0.1:0"], folder.path()).unwrap();
        assert!(code == Some(3) && message.contains("is damaged") && message.contains("--salvage"), "{message}");
        assert!(fs::read(&log).unwrap() == bytes);
        let save = ["snapshot", "save", snapshot.to_str().unwrap(), "--salvage"];
        assert_eq!(run(&save, folder.path()).unwrap().0, Some(0));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_is_not_ready_while_writes_exceed_a_file_size_limit() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let folder = TempDir::new().unwrap();
    let server = serve_folder(folder.path(), &[]);
    let mut client = server.client().unwrap();
    let mut write_and_probe = |size: usize| {
        let object = value!({"metadata": {"generateName": "c"}, "data": {"text": "x".repeat(size)}});
        (
            client.call("POST", "/api/v1/namespaces/default/configmaps", Some(&object)).status,
            client.get("/readyz").status,
        )
    };
    let limit = |current| {
        prlimit(Some(Pid::from_child(&server.processes[0].0)), Resource::Fsize, Rlimit { current, maximum: None })
    };
    assert_eq!(write_and_probe(1), (201, 200));
    limit(Some(fs::metadata(folder.path().join("store.db-wal")).unwrap().len() + 400_000)).unwrap();
    assert_eq!([500_000, 1, 500_000].map(&mut write_and_probe), [(500, 500), (201, 500), (500, 500)]);
    limit(None).unwrap();
    assert_eq!(write_and_probe(500_000), (201, 200));
}

#[test]
fn a_snapshot_of_a_running_server_restores_with_new_resource_versions() {
    let (folder, mut listed) = committed(1).unwrap();
    let _running = serve_folder(folder.path(), &[]);
    let (snapshot, target) = (folder.path().join("snapshot"), folder.path().join("restored"));
    let snapshot = |action, folder| run(&["snapshot", action, snapshot.to_str().unwrap()], folder).unwrap().0;
    assert_eq!(snapshot("save", folder.path()), Some(0));
    assert_eq!(snapshot("restore", folder.path()), Some(1));
    assert_eq!(snapshot("restore", &target), Some(0));

    let server = serve_folder(&target, &[]);
    let mut client = server.client().unwrap();
    let watch = client.get(&format!("{CRON_TABS}?watch=true&resourceVersion={}", listed.resource_version())).body();
    assert_eq!(watch["object"]["reason"], "Expired");
    let mut restored = client.get(CRON_TABS).body();
    for (old, new) in listed.entry("items").items_mut().iter_mut().zip(restored.entry("items").items_mut()) {
        assert_ne!(old.metadata_mut().remove("resourceVersion"), new.metadata_mut().remove("resourceVersion"));
    }
    assert_eq!(restored["items"], listed["items"]);
}

#[test]
fn a_server_does_not_start_on_a_folder_that_is_in_use_newer_or_damaged() {
    let (folder, _) = committed(1).unwrap();
    let refusal = |reason: &str| {
        let (code, message) = run(&["serve", "--listen", "127.0.0.1:0"], folder.path()).unwrap();
        assert!(code == Some(3) && message.contains(reason), "{code:?} {message}");
    };
    let first = serve_folder(folder.path(), &[]);
    refusal("is in use by another crdplane");
    assert_eq!(first.client().unwrap().get(CRON_TABS).status, 200);
    drop(first);

    let (file, log) = (folder.path().join("store.db"), folder.path().join("store.db-wal"));
    let mut newer = fs::read(&file).unwrap();
    // The last byte of SQLite's user_version.
    newer[63] += 1;
    fs::write(&file, &newer).unwrap();
    fs::remove_file(log).unwrap();
    refusal("use a newer crdplane");
    assert!(fs::read(&file).unwrap() == newer);

    fs::write(&file, "").unwrap();
    refusal("is damaged");
}
