use std::fs;

use crdplane_store::backup::{Location, restore, save};
use crdplane_store::{Error, Key, OpenError};
use tempfile::TempDir;

use crate::sqlite::{file, fresh, open};
use crate::{FOOS, contents, create, key, plain};

#[tokio::test]
async fn a_restored_store_has_the_objects_and_none_of_the_revisions() {
    let (source, store) = fresh();
    create(&store, key("n", "a"), 1).await;
    create(&store, Key::new("bars.example.com", "", "b"), 2).await;
    let expected = contents(&store).await;
    let shelf = TempDir::new().unwrap();
    let snapshot = shelf.path().join("snapshot");
    assert_eq!(save(&Location::Sqlite(file(&source)), &snapshot, plain()).await.unwrap(), 2);
    let mut used = create(&store, key("n", "later"), 3).await.revision();

    for _ in 0..2 {
        let target = TempDir::new().unwrap();
        restore(&snapshot, &Location::Sqlite(file(&target)), plain()).await.unwrap();
        let restored = open(&file(&target)).unwrap();
        assert_eq!(contents(&restored).await, expected);
        assert!(restored.cached(&key("n", "a")).unwrap().revision() > used);
        assert!(matches!(restored.watch(FOOS, None, used), Err(Error::Expired { .. })));
        used = create(&restored, key("n", "later"), 4).await.revision();
    }
    assert_eq!(fs::read_dir(&shelf).unwrap().count(), 1);
}

#[tokio::test]
async fn a_snapshot_under_load_is_a_prefix_of_the_writes() {
    let (source, store) = fresh();
    let types = ["c", "a", "b"];
    let writer = tokio::spawn(async move {
        for n in 0.. {
            create(&store, Key::new(types[n % 3], "", n.to_string()), n).await;
        }
    });
    for _ in 0..5 {
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        let target = TempDir::new().unwrap();
        let snapshot = target.path().join("snapshot");
        let count = save(&Location::Sqlite(file(&source)), &snapshot, plain()).await.unwrap();
        restore(&snapshot, &Location::Sqlite(file(&target)), plain()).await.unwrap();
        let objects = contents(&open(&file(&target)).unwrap()).await;
        assert_eq!(objects.iter().map(|(_, spec)| spec.as_i64().unwrap() + 1).max().unwrap_or(0), count as i64);
    }
    writer.abort();
}

#[tokio::test]
async fn a_snapshot_is_private_and_leaves_its_neighbours_alone() {
    use std::os::unix::fs::PermissionsExt;
    let ((folder, _store), shelf) = (fresh(), TempDir::new().unwrap());
    let (snapshot, neighbour) = (shelf.path().join("x"), shelf.path().join("x.new"));
    fs::write(&neighbour, "mine").unwrap();
    save(&Location::Sqlite(file(&folder)), &snapshot, plain()).await.unwrap();
    assert_eq!(fs::read_to_string(neighbour).unwrap(), "mine");
    assert_eq!(fs::metadata(snapshot).unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn nothing_is_overwritten() {
    let (folder, store) = fresh();
    let (location, snapshot) = (Location::Sqlite(file(&folder)), folder.path().join("snapshot"));
    save(&location, &snapshot, plain()).await.unwrap();
    assert!(matches!(save(&location, &snapshot, plain()).await, Err(OpenError::Occupied(_))));
    assert!(matches!(open(&snapshot), Err(OpenError::IsSnapshot(_))));
    assert!(matches!(restore(&snapshot, &location, plain()).await, Err(OpenError::InUse(_))));
    store.close().await;
    assert!(matches!(restore(&snapshot, &location, plain()).await, Err(OpenError::Occupied(_))));
}
