//! Older changes are compressed, and nobody can tell.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use bytes::Bytes;
use crdplane_store::{Change, ChangeKind, Error, HistoryLimits, Key, Object, Revision, Store, Topic, Watcher};
use parking_lot::Mutex;

use crate::{FOOS, changes, create, delete, key, update};

const WRITES: usize = 600;

type State = (Key, Revision, Bytes);
type Told = (Revision, ChangeKind, State, Option<State>);

fn state(object: &Object) -> State {
    (object.key().clone(), object.revision(), object.json())
}

fn told(change: &Change) -> Told {
    (change.revision, change.kind, state(&change.object), change.previous.as_deref().map(state))
}

fn packing_at_once() -> HistoryLimits {
    HistoryLimits { packed_after: Duration::ZERO, ..HistoryLimits::default() }
}

async fn freed<T>(memory: &Weak<T>) {
    let gone = async {
        while memory.strong_count() > 0 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), gone).await.expect("the history still holds it whole");
}

/// Creates, updates and deletes a few objects in two namespaces, and waits until the first half of that is packed.
async fn write_and_pack(store: &Store) -> Vec<Told> {
    let observed = Arc::new(Mutex::new(Vec::new()));
    let notes = observed.clone();
    store.observe(move |change| notes.lock().push((told(change), Arc::downgrade(change))));
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..WRITES {
        let key = key(["a", "b"][random.usize(..2)], &random.u8(..8).to_string());
        let spec = format!("{number} é {}", "x".repeat(random.usize(..3000)));
        match store.cached(&key) {
            None => create(store, key, spec).await,
            Some(object) if random.u8(..4) == 0 => delete(store, &object).await,
            Some(object) => update(store, &object, spec).await,
        };
    }
    let (all, whole): (Vec<_>, Vec<_>) = observed.lock().drain(..).unzip();
    for change in &whole[..WRITES / 2] {
        freed(change).await;
    }
    all
}

async fn assert_hears(mut watcher: Watcher, all: &[Told], concerns: impl Fn(&Key) -> bool) {
    let expected: Vec<_> = all.iter().filter(|(_, _, (key, ..), _)| concerns(key)).cloned().collect();
    let heard: Vec<_> = changes(&mut watcher, expected.len()).await.iter().map(|change| told(change)).collect();
    assert_eq!(heard, expected);
}

#[tokio::test]
async fn watches_read_packed_changes_as_they_were_written() {
    let store = Store::memory();
    store.limit_history(packing_at_once());
    let start = store.revision();
    let watch = |namespace, from| store.watch(FOOS, namespace, from).unwrap();
    let read = Box::new(|object: &Object| Some(object.key().name.clone()));
    let narrowed = watch(None, start).narrowed_to(Some(Topic { property: "name".into(), read, value: "3".into() }));
    let (early, early_in_a) = (watch(None, start), watch(Some("a"), start));

    let all = write_and_pack(&store).await;
    assert_hears(early, &all, |_| true).await;
    assert_hears(early_in_a, &all, |key| key.namespace == "a").await;
    assert_hears(narrowed, &all, |key| key.name == "3").await;
    assert_hears(watch(Some("b"), all[99].0), &all[100..], |key| key.namespace == "b").await;
}

#[tokio::test]
async fn lists_go_back_through_packed_changes() {
    let store = Store::memory();
    store.limit_history(packing_at_once());
    let mut model = BTreeMap::new();
    for (revision, kind, object, _) in write_and_pack(&store).await {
        match kind {
            ChangeKind::Deleted => model.remove(&object.0),
            _ => model.insert(object.0.clone(), object),
        };
        let listed = store.list(FOOS, None, Some(revision), None).await.unwrap();
        assert_eq!(listed.len(), model.len());
        assert_eq!(Vec::from_iter(listed.map(|object| state(&object))), Vec::from_iter(model.values().cloned()));
    }
}

#[tokio::test]
async fn packed_changes_expire_one_by_one_and_packing_goes_on() {
    let store = Store::memory();
    store.limit_history(packing_at_once());
    let all = write_and_pack(&store).await;
    store.begin_history(FOOS, all[10].0);
    assert!(matches!(store.watch(FOOS, None, all[9].0), Err(Error::Expired { .. })));
    assert_hears(store.watch(FOOS, None, all[10].0).unwrap(), &all[11..], |_| true).await;

    store.begin_history(FOOS, store.revision());
    let all = write_and_pack(&store).await;
    assert_hears(store.watch(FOOS, None, all[0].0).unwrap(), &all[1..], |_| true).await;
}

#[tokio::test]
async fn a_creation_is_packed_once_its_object_is_replaced() {
    let store = Store::memory();
    store.limit_history(packing_at_once());
    let created = create(&store, key("c", "old"), "x".repeat(1000)).await;
    write_and_pack(&store).await;
    update(&store, &created, 0).await;
    let first_state = Arc::downgrade(&created);
    drop(created);
    write_and_pack(&store).await;
    freed(&first_state).await;
}

#[tokio::test]
async fn a_served_form_outlasts_packing() {
    let store = Store::memory();
    store.limit_history(packing_at_once());
    let created = create(&store, key("c", "converted"), 0).await;
    update(&store, &created, 1).await.cache_served(1, "converted".into());
    write_and_pack(&store).await;
    let heard = changes(&mut store.watch(FOOS, Some("c"), created.revision()).unwrap(), 1).await;
    assert_eq!(heard[0].object.served(1), Some("converted".into()));
}
