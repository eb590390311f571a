//! What the file adds to the contract.

use std::fs;
use std::path::{Path, PathBuf};

use crdplane_store::{CommitError, Durability, Error, Key, OpenError, Store, Write};
use tempfile::TempDir;

use crate::{FOOS, changes, contents, create, delete, key, plain, record, update};

pub fn file(folder: &TempDir) -> PathBuf {
    folder.path().join("store.db")
}

pub fn open(path: &Path) -> Result<Store, OpenError> {
    Store::sqlite(path, Durability::Synced, plain())
}

pub fn fresh() -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let store = open(&file(&folder)).unwrap();
    (folder, store)
}

#[tokio::test]
async fn a_restart_keeps_objects_marks_and_the_revision() {
    let (folder, store) = fresh();
    let first = create(&store, key("n", "a"), 1).await;
    let kept = store.commit(Write::update(key("n", "a"), first.revision(), record(2).stable_under(7))).await.unwrap();
    let gone = delete(&store, &*create(&store, Key::new("bars.example.com", "", "b"), 0).await).await;
    store.close().await;

    let store = open(&file(&folder)).unwrap();
    assert_eq!((store.revision(), store.resources()), (gone.revision(), vec![FOOS.into()]));
    assert!(matches!(store.watch(FOOS, None, kept.revision()), Err(Error::Expired { .. })));
    let mut watcher = store.watch(FOOS, None, gone.revision()).unwrap();
    // The write is the first to need the type.
    update(&store, &kept, 3).await;
    let read = changes(&mut watcher, 1).await[0].previous.clone().unwrap();
    assert_eq!((read.json(), read.meta(), read.is_stable_under(7)), (kept.json(), kept.meta(), true));
}

#[tokio::test]
async fn of_writes_to_one_key_in_one_batch_the_last_is_kept_and_all_are_seen() {
    let (folder, store) = fresh();
    let mut watcher = store.watch(FOOS, None, store.revision()).unwrap();
    let first = store.commit_then(Write::create(key("n", "a"), record(1)), record(2)).await.unwrap();
    let refused = store.commit_then(Write::create(key("n", "a"), record(8)), record(9)).await;
    assert!(matches!(refused, Err(CommitError::AlreadyExists)));
    store.commit_then(Write::update(key("n", "a"), first.revision() + 1, record(3)), record(4)).await.unwrap();
    let seen = changes(&mut watcher, 4).await;
    assert!((1..).zip(&seen).all(|(number, change)| record(number).same_as(&change.object)));
    store.close().await;

    let store = open(&file(&folder)).unwrap();
    let kept: Vec<_> = store.cached_list(FOOS, None).map(|object| object.json()).collect();
    assert_eq!((kept, store.revision()), (vec![seen[3].object.json()], seen[3].revision));
}

#[tokio::test]
async fn the_id_of_an_emptied_type_is_used_again() {
    let (folder, store) = fresh();
    let gone = create(&store, Key::new("first", "", "a"), 0).await;
    create(&store, key("n", "a"), 1).await;
    delete(&store, &gone).await;
    drop(store);
    let store = open(&file(&folder)).unwrap();
    create(&store, Key::new("second", "", "a"), 2).await;
    create(&store, Key::new("first", "", "a"), 3).await;
    let (expected, revision) = (contents(&store).await, store.revision());
    drop(store);
    let store = open(&file(&folder)).unwrap();
    assert_eq!((expected.len(), store.revision()), (3, revision));
    assert_eq!(contents(&store).await, expected);
}

#[tokio::test]
async fn a_second_opener_is_refused() {
    let (folder, store) = fresh();
    assert!(matches!(open(&file(&folder)), Err(OpenError::InUse(_))));
    create(&store, key("n", "a"), 0).await;
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_owner_can_read_the_files() {
    use std::os::unix::fs::PermissionsExt;
    let (folder, store) = fresh();
    create(&store, key("n", "a"), 0).await;
    for entry in fs::read_dir(&folder).unwrap() {
        assert_eq!(entry.unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

/// A closed store of 100 objects, after `spoil` has had its bytes.
async fn spoiled(spoil: impl FnOnce(&mut Vec<u8>)) -> (TempDir, Vec<u8>) {
    let (folder, store) = fresh();
    futures_util::future::join_all((0..100).map(|n| create(&store, key("n", &n.to_string()), "content".repeat(50))))
        .await;
    store.close().await;
    let mut bytes = fs::read(file(&folder)).unwrap();
    spoil(&mut bytes);
    fs::write(file(&folder), &bytes).unwrap();
    (folder, bytes)
}

#[tokio::test]
async fn a_newer_format_is_refused_and_untouched() {
    let (folder, bytes) = spoiled(|bytes| bytes[63] = 3).await;
    assert!(matches!(open(&file(&folder)), Err(OpenError::NewerFormat { found: 3, .. })));
    assert!(fs::read(file(&folder)).unwrap() == bytes);
}

#[tokio::test]
async fn a_damaged_file_is_refused_and_untouched() {
    let faults: [fn(&mut Vec<u8>); 5] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes[..16].fill(b'x'),
        |bytes| bytes[68..72].fill(0),
        |bytes| bytes[8192..].fill(0),
    ];
    for (index, fault) in faults.into_iter().enumerate() {
        let (folder, bytes) = spoiled(fault).await;
        assert!(matches!(open(&file(&folder)), Err(OpenError::Damaged { .. })), "fault {index}");
        assert!(fs::read(file(&folder)).unwrap() == bytes, "fault {index}");
    }
}

#[tokio::test]
async fn a_log_without_its_file_is_not_discarded() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("store.db-wal"), "log").unwrap();
    assert!(matches!(open(&file(&folder)), Err(OpenError::Damaged { .. })));
}

#[tokio::test]
async fn a_damaged_record_stops_the_store() {
    let flip = |bytes: &mut Vec<u8>| {
        let place = bytes.windows(7).rposition(|window| window == b"content").unwrap();
        bytes[place] ^= 1;
    };
    let (folder, _) = spoiled(flip).await;
    let store = open(&file(&folder)).unwrap();
    assert!(matches!(store.list(FOOS, None, None, None).await, Err(Error::Damaged(_))));
    assert!(matches!(store.ready().await, Err(Error::Damaged(_))));
    let write = Write::create(Key::new("bars.example.com", "", "b"), record(0));
    assert!(matches!(store.commit(write).await, Err(CommitError::Store(Error::Damaged(_)))));
}
