//! What rests in the files while keys come and go.

use std::fs;

use crdplane_store::backup::{Location, restore, salvage, save};
use crdplane_store::{Algorithm, Durability, EncryptionKey, Keyring, OpenError, Provider, Store};
use tempfile::TempDir;

use crate::sqlite::{file, fresh};
use crate::{FOOS, contents, create, delete, key, plain, revisions, update};

const CONTENT: &str = "hunter2";

/// Each name stands for a key of its own, and `identity` for none.
fn keyring(names: &[&str]) -> Keyring {
    let provider = |name: &&str| match *name {
        "identity" => Provider::Identity,
        _ => Provider::Key(EncryptionKey::new(Algorithm::AesGcm, name, format!("{name:32}").as_bytes()).unwrap()),
    };
    Keyring::new([(FOOS.to_owned(), names.iter().map(provider).collect())].into())
}

fn open(folder: &TempDir, names: &[&str]) -> Result<Store, OpenError> {
    Store::sqlite(file(folder), Durability::Synced, &keyring(names))
}

fn shows(folder: &TempDir, text: &str) -> bool {
    let mut files = fs::read_dir(folder).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
    files.any(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
}

#[tokio::test]
async fn a_new_first_key_leaves_nothing_of_the_form_before_it() {
    let (folder, store) = fresh();
    for number in 0..30 {
        let object = create(&store, key("n", &number.to_string()), CONTENT.repeat(number * 100 + 1)).await;
        match number % 3 {
            0 => drop(delete(&store, &object).await),
            1 => drop(update(&store, &object, CONTENT).await),
            _ => {}
        }
    }
    let expected = (contents(&store).await, revisions(store.cached_list(FOOS, None)));
    store.close().await;
    assert!(shows(&folder, CONTENT));

    let steps: [(&[&str], &[&str]); 4] = [
        (&["one", "identity"], &[CONTENT]),
        (&["two", "one"], &[CONTENT, ":one:"]),
        (&["two"], &[CONTENT, ":one:"]),
        (&["identity", "two"], &[":two:"]),
    ];
    for (names, gone) in steps {
        let store = open(&folder, names).unwrap();
        assert_eq!((contents(&store).await, revisions(store.cached_list(FOOS, None))), expected);
        delete(&store, &*create(&store, key("n", "brief"), CONTENT).await).await;
        assert!(!gone.iter().any(|text| shows(&folder, text)), "{names:?}");
        store.close().await;
    }
    assert_eq!(contents(&crate::sqlite::open(&file(&folder)).unwrap()).await, expected.0);
}

#[tokio::test]
async fn what_was_deleted_before_encryption_began_is_erased() {
    let (folder, store) = fresh();
    delete(&store, &*create(&store, key("n", "a"), CONTENT.repeat(10_000)).await).await;
    drop(store);
    let _store = open(&folder, &["one"]).unwrap();
    assert!(!shows(&folder, CONTENT));
}

#[tokio::test]
async fn a_store_or_snapshot_without_its_key_is_refused_and_kept() {
    let (folder, shelf) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let store = open(&folder, &["one"]).unwrap();
    create(&store, key("n", "a"), CONTENT).await;
    let expected = contents(&store).await;
    store.close().await;
    let (source, snapshot) = (Location::Sqlite(file(&folder)), shelf.path().join("snapshot"));
    save(&source, &snapshot, &keyring(&["one"])).await.unwrap();

    let (other, target) = (shelf.path().join("other"), Location::Sqlite(file(&shelf)));
    for wrong in [plain().clone(), keyring(&["two", "identity"])] {
        let refusals = [
            Store::sqlite(file(&folder), Durability::Synced, &wrong).err(),
            save(&source, &other, &wrong).await.err(),
            salvage(&file(&folder), &other, &wrong).err(),
            restore(&snapshot, &target, &wrong).await.err(),
        ];
        assert!(refusals.iter().all(|it| matches!(it, Some(OpenError::Undecryptable { .. }))), "{refusals:?}");
    }
    assert_eq!(contents(&open(&folder, &["one"]).unwrap()).await, expected);
    restore(&snapshot, &target, &keyring(&["two", "one"])).await.unwrap();
    assert_eq!(contents(&open(&shelf, &["two"]).unwrap()).await, expected);
    assert!(!shows(&shelf, CONTENT));
}

#[tokio::test]
async fn plain_records_are_read_only_through_identity() {
    let (folder, store) = fresh();
    create(&store, key("n", "a"), CONTENT).await;
    store.close().await;
    assert!(matches!(open(&folder, &["one"]), Err(OpenError::Undecryptable { .. })));
}
