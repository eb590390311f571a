//! Whatever happens to one file, a store has all that it acknowledged, or says that it has not.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use bytes::Bytes;
use crdplane_store::backup::{Location, restore, salvage, save};
use crdplane_store::{Error, Key, OpenError, Revision, Store, prepare_data_folder};
use tempfile::TempDir;

use crate::sqlite::{file, fresh, open};
use crate::{create, delete, key, plain, update};

const TYPES: [&str; 3] = ["a", "b", "c"];

type Files = BTreeMap<OsString, Vec<u8>>;
type State = (Vec<(Key, Bytes)>, Revision);

fn files(folder: &Path) -> Files {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
}

fn folder_of(files: &Files) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

/// `None` if the store refuses.
async fn state(store: &Store) -> Option<State> {
    let mut objects = Vec::new();
    for resource in TYPES {
        let Ok(listed) = store.list(resource, None, None, None).await else {
            assert!(store.ready().await.is_err());
            return None;
        };
        objects.extend(listed.map(|object| (object.key().clone(), object.json())));
    }
    Some((objects, store.revision()))
}

/// The files as a kill and as a clean stop leave them, and what they must hold.
async fn written(random: &mut fastrand::Rng) -> ([Files; 2], State) {
    let (folder, mut store) = fresh();
    for step in 0..150 {
        // Some objects are in the file, and the later ones in the log.
        if step == 120 {
            drop(store);
            store = open(&file(&folder)).unwrap();
        }
        let key = Key::new(TYPES[random.usize(..3)], "n", random.u8(..40).to_string());
        let spec = "x".repeat(if random.u8(..20) == 0 { 9000 } else { 200 });
        match store.cached(&key) {
            None => create(&store, key, spec).await,
            Some(object) if random.bool() => update(&store, &object, spec).await,
            Some(object) => delete(&store, &object).await,
        };
    }
    let (expected, killed) = (state(&store).await.unwrap(), files(folder.path()));
    store.close().await;
    ([killed, files(folder.path())], expected)
}

async fn assert_whole_or_refused(files: &Files, expected: &State, fault: &str) {
    let folder = folder_of(files);
    let Ok(store) = open(&file(&folder)) else { return };
    assert!(state(&store).await.is_none_or(|found| found == *expected), "{fault}");
}

/// `PLACES` in the environment asks for more places in each file.
#[tokio::test]
async fn a_flipped_bit_or_a_cut_is_harmless_or_refused() {
    let places = std::env::var("PLACES").map_or(40, |places| places.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    let (endings, expected) = written(&mut random).await;
    for whole in endings {
        assert_eq!(state(&open(&file(&folder_of(&whole))).unwrap()).await.as_ref(), Some(&expected));
        for (name, bytes) in &whole {
            let mut files = whole.clone();
            files.remove(name);
            assert_whole_or_refused(&files, &expected, &format!("{name:?} is removed")).await;
            for _ in 0..places.min(bytes.len()) {
                // Most bytes are content, which has checksums. The structure is where a page begins.
                let anywhere = random.usize(..bytes.len());
                let place = if random.bool() { anywhere } else { anywhere / 8192 * 8192 + anywhere % 16 };
                let (mut flipped, bit) = (bytes.clone(), random.u8(..8));
                flipped[place] ^= 1 << bit;
                for (spoiled, fault) in
                    [(flipped, format!("bit {bit} flips")), (bytes[..anywhere].to_vec(), format!("cut at {anywhere}"))]
                {
                    files.insert(name.clone(), spoiled);
                    assert_whole_or_refused(&files, &expected, &format!("{name:?}, byte {place}: {fault}")).await;
                }
            }
        }
    }
}

#[tokio::test]
async fn a_cut_inside_a_large_object_is_called_damage() {
    let (folder, store) = fresh();
    create(&store, Key::new("a", "n", "large"), "x".repeat(40_000)).await;
    // The last row is read at the start, and the others when they are needed.
    create(&store, Key::new("a", "n", "last"), 0).await;
    store.close().await;
    let mut files = files(folder.path());
    let bytes = files.get_mut(&OsString::from("store.db")).unwrap();
    bytes.truncate(bytes.len() - 6000);
    let cut = folder_of(&files);
    let error = open(&file(&cut)).unwrap().list("a", None, None, None).await.unwrap_err();
    assert!(matches!(&error, Error::Damaged(why) if why.starts_with("the file is cut short")), "{error}");
}

#[tokio::test]
async fn a_missing_row_or_a_renamed_type_is_refused_in_a_store_and_in_a_snapshot() {
    let ([_, stopped], _) = written(&mut fastrand::Rng::with_seed(2)).await;
    for fault in [
        "DELETE FROM objects WHERE id = (SELECT min(id) FROM objects)",
        "DELETE FROM objects WHERE id = (SELECT max(id) FROM objects)",
        "DELETE FROM objects WHERE id >> 45 = 1",
        "UPDATE objects SET id = id - 1 WHERE id = (SELECT min(id) FROM objects)",
        "UPDATE types SET resource = 'd' WHERE resource = 'a'",
        "DELETE FROM types WHERE resource = 'a'",
    ] {
        let folder = folder_of(&stopped);
        let (store, snapshot) = (Location::Sqlite(file(&folder)), folder.path().join("snapshot"));
        save(&store, &snapshot, plain()).await.unwrap();
        for path in [file(&folder), snapshot.clone()] {
            rusqlite::Connection::open(path).unwrap().execute_batch(fault).unwrap();
        }
        let (copy, restored) = (folder.path().join("copy"), Location::Sqlite(folder.path().join("restored")));
        assert!(matches!(save(&store, &copy, plain()).await, Err(OpenError::Damaged { .. })), "{fault}");
        assert!(matches!(restore(&snapshot, &restored, plain()).await, Err(OpenError::Damaged { .. })), "{fault}");
        if let Ok(store) = open(&file(&folder)) {
            assert_eq!(state(&store).await, None, "{fault}");
        }
    }
}

#[tokio::test]
async fn a_broken_log_is_refused_although_a_power_failure_kept_the_receipt_behind() {
    let (folder, store) = fresh();
    let receipt = files(folder.path()).remove_entry(&OsString::from("store.db-receipt")).unwrap();
    for n in 0..10 {
        create(&store, key("n", &n.to_string()), 0).await;
    }
    let mut files = files(folder.path());
    files.extend([receipt]);
    assert_eq!(open(&file(&folder_of(&files))).unwrap().revision(), store.revision());
    let log = files.get_mut(&OsString::from("store.db-wal")).unwrap();
    let middle = log.len() / 2;
    log[middle] ^= 1;
    assert!(matches!(open(&file(&folder_of(&files))), Err(OpenError::Damaged { .. })));
}

#[tokio::test]
async fn what_is_left_is_salvaged_under_new_revisions() {
    let ([_, mut stopped], (objects, revision)) = written(&mut fastrand::Rng::with_seed(3)).await;
    let bytes = stopped.get_mut(&OsString::from("store.db")).unwrap();
    bytes.truncate(bytes.len() - 8192);
    let (damaged, target) = (folder_of(&stopped), TempDir::new().unwrap());
    let snapshot = target.path().join("snapshot");
    let count = salvage(&file(&damaged), &snapshot, plain()).unwrap();
    assert!((1..=objects.len()).contains(&count));
    restore(&snapshot, &Location::Sqlite(file(&target)), plain()).await.unwrap();
    let (found, restored_at) = state(&open(&file(&target)).unwrap()).await.unwrap();
    assert!(found.len() == count && restored_at > revision);
}

#[test]
fn git_sees_the_users_files_in_a_data_folder_and_no_others() {
    let checkout = TempDir::new().unwrap();
    let git = |arguments: &[&str]| {
        let output = std::process::Command::new("git").current_dir(&checkout).args(arguments).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    git(&["init"]);
    fs::write(checkout.path().join(".gitignore"), "/build").unwrap();
    for name in ["build", "notes"] {
        fs::write(checkout.path().join(name), "").unwrap();
    }
    for folder in [checkout.path().join("data"), checkout.path().into()] {
        prepare_data_folder(&folder).unwrap();
        let _store = open(&folder.join("store.db")).unwrap();
        ["ca.pem", "kubeconfig"].iter().for_each(|name| fs::write(folder.join(name), "").unwrap());
        let before = fs::read(folder.join(".gitignore")).unwrap();
        prepare_data_folder(&folder).unwrap();
        assert_eq!(fs::read(folder.join(".gitignore")).unwrap(), before);
    }
    git(&["add", "-A"]);
    assert_eq!(git(&["ls-files"]), ".gitignore\nnotes\n");
}
