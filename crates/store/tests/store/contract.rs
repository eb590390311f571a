//! What every back end must do.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crdplane_object::value;
use crdplane_store::ChangeKind::{Added, Deleted, Modified};
use crdplane_store::{CommitError, Error, Guard, HistoryLimits, Key, Op, Record, Store, Write};
use futures_util::FutureExt;
use futures_util::future::join_all;
use parking_lot::Mutex;

use crate::{FOOS, changes, create, delete, key, record, revisions, update};

pub async fn writes_compare_and_swap(store: Store) {
    let (a, start) = (key("n", "a"), store.revision());
    let refusal = async |write| store.commit(write).await.unwrap_err();
    assert!(matches!(refusal(Write::update(a.clone(), 1, record(0))).await, CommitError::NotFound));
    let first = create(&store, a.clone(), 1).await;
    assert_eq!(first.value().resource_version(), first.revision().to_string());
    assert!(matches!(refusal(Write::create(a.clone(), record(0))).await, CommitError::AlreadyExists));
    let second = update(&store, &first, 2).await;
    assert!(matches!(refusal(Write::update(a.clone(), first.revision(), record(0))).await, CommitError::Conflict));
    assert!(matches!(refusal(Write::delete(a.clone(), first.revision())).await, CommitError::Conflict));
    assert_eq!(store.get(&a).await.unwrap().unwrap().json(), second.json());
    assert_eq!((store.count(FOOS), store.resources()), (1, vec![FOOS.into()]));

    let last = delete(&store, &second).await;
    assert!(record(2).same_as(&last));
    assert!([start, first.revision(), second.revision(), last.revision()].is_sorted_by(|left, right| left < right));
    assert_eq!(store.revision(), last.revision());
    assert!(store.get(&a).await.unwrap().is_none() && store.resources().is_empty());
}

pub async fn guards_hold_or_nothing_is_written(store: Store) {
    let space = Key::new("namespaces", "", "n");
    let passes =
        async |guard: Guard| match store.commit(Write::create(key("n", "a"), record(0)).guard(guard.clone())).await {
            Ok(object) => delete(&store, &object).await.key() == object.key(),
            Err(CommitError::Guard { guard: failed, .. }) if failed == guard => store.count(FOOS) > 0,
            Err(error) => panic!("{error}"),
        };
    assert!(!passes(Guard::Live(space.clone())).await && passes(Guard::Absent(space.clone())).await);
    let revision = create(&store, space.clone(), 0).await.revision();
    assert!(passes(Guard::Live(space.clone())).await && !passes(Guard::Absent(space.clone())).await);
    assert!(passes(Guard::At(space.clone(), revision)).await);
    let deleting = Record::new(&value!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}));
    store.commit(Write::update(space.clone(), revision, deleting)).await.unwrap();
    assert!(!passes(Guard::Live(space.clone())).await && !passes(Guard::At(space, revision)).await);

    // Each of two writes forbids the other.
    let rival =
        |own, other| store.commit(Write::create(key("n", own), record(0)).guard(Guard::Absent(key("n", other))));
    let (left, right) = tokio::join!(rival("left", "right"), rival("right", "left"));
    assert_ne!(left.is_ok(), right.is_ok());
}

pub async fn concurrent_increments_are_all_counted(store: Store) {
    create(&store, key("n", "counter"), 0).await;
    let increment = async || loop {
        let read = store.get(&key("n", "counter")).await.unwrap().unwrap();
        let next = record(read.value()["spec"].as_i64().unwrap() + 1);
        match store.commit(Write::update(read.key().clone(), read.revision(), next)).await {
            Err(CommitError::Conflict) => {}
            other => break other.unwrap(),
        }
    };
    join_all((0..20).map(|_| increment())).await;
    assert_eq!(store.cached(&key("n", "counter")).unwrap().value()["spec"], value!(20));
}

/// Grows a type to several chunks, shrinks it again, and lists it at every stage afterwards.
pub async fn lists_agree_with_a_model(store: Store) {
    const NAMESPACES: [&str; 3] = ["a", "a-b", "b"];
    let mut random = fastrand::Rng::with_seed(7);
    let any_key = |random: &mut fastrand::Rng| key(NAMESPACES[random.usize(..3)], &random.u32(..300).to_string());
    let mut model = BTreeMap::new();
    let mut stages = vec![(store.revision(), model.clone())];
    for round in 0..16 {
        let keys: std::collections::BTreeSet<_> = (0..250).map(|_| any_key(&mut random)).collect();
        let writes = keys.into_iter().filter_map(|key| match model.get(&key) {
            None => (round < 6).then(|| Write::create(key, record(round))),
            Some(&revision) if random.u32(..8) < round => Some(Write::delete(key, revision)),
            Some(&revision) => Some(Write::update(key, revision, record(round))),
        });
        for written in join_all(writes.map(|write| store.commit(write)).collect::<Vec<_>>()).await {
            let key = written.unwrap().key().clone();
            match store.cached(&key) {
                Some(object) => model.insert(key, object.revision()),
                None => model.remove(&key),
            };
        }
        assert_eq!(store.count(FOOS), model.len());
        stages.push((store.revision(), model.clone()));
    }
    for (revision, model) in stages {
        for namespace in NAMESPACES.map(Some).into_iter().chain([None, Some("none")]) {
            for after in [None, Some(any_key(&mut random))] {
                let inside = |key: &Key| namespace.is_none_or(|n| key.namespace == n) && Some(key) > after.as_ref();
                let expected: Vec<_> = model.clone().into_iter().filter(|(key, _)| inside(key)).collect();
                let mut list = store.list(FOOS, namespace, Some(revision), after.as_ref()).await.unwrap();
                let mut listed = revisions(list.by_ref().take(10));
                assert_eq!((list.revision(), list.len()), (revision, expected.len().saturating_sub(10)));
                listed.extend(revisions(list));
                assert_eq!(listed, expected);
            }
        }
    }
    assert!(matches!(store.list(FOOS, None, Some(store.revision() + 1), None).await, Err(Error::TooNew { .. })));
}

pub async fn a_list_is_untouched_by_later_writes(store: Store) {
    let (a, b) = (create(&store, key("n", "a"), 0).await, create(&store, key("n", "b"), 0).await);
    let list = store.list(FOOS, None, None, None).await.unwrap();
    update(&store, &a, 1).await;
    delete(&store, &b).await;
    create(&store, key("n", "c"), 0).await;
    assert_eq!(list.revision(), b.revision());
    assert_eq!(revisions(list), revisions([a, b]));
}

pub async fn watches_see_every_change_in_order(store: Store) {
    let start = store.revision();
    let mut live = store.watch(FOOS, Some("n"), start).unwrap();
    let write = async {
        let first = create(&store, key("n", "a"), 1).await;
        create(&store, key("other", "a"), 0).await;
        create(&store, Key::new("bars.example.com", "n", "a"), 0).await;
        let second = update(&store, &first, 2).await;
        let deletion = Write { op: Op::Delete(Some(record(3))), ..Write::delete(key("n", "a"), second.revision()) };
        [first, second, store.commit(deletion).await.unwrap()]
    };
    let (seen, written) = tokio::join!(changes(&mut live, 3), write);
    assert_eq!(seen.iter().map(|change| change.kind).collect::<Vec<_>>(), [Added, Modified, Deleted]);
    for (index, change) in seen.iter().enumerate() {
        assert_eq!((change.revision, change.object.json()), (written[index].revision(), written[index].json()));
        assert_eq!(
            change.previous.as_ref().map(|object| object.json()),
            index.checked_sub(1).map(|i| written[i].json())
        );
    }
    assert!(record(3).same_as(&seen[2].object));
    assert_eq!(store.watch(FOOS, None, start).unwrap().next().await.unwrap().len(), 4);
    assert_eq!(store.watch(FOOS, Some("n"), seen[0].revision).unwrap().next().await.unwrap().len(), 2);
    assert_eq!(store.watch(FOOS, Some("other"), start).unwrap().next().await.unwrap().len(), 1);
}

pub async fn a_key_is_watched_while_a_watcher_would_hear_of_it(store: Store) {
    let watched = || ["n", "other"].map(|namespace| store.is_watched(&key(namespace, "a")));
    let watch = |namespace| store.watch(FOOS, namespace, store.revision()).unwrap();
    let narrow = watch(Some("n"));
    assert_eq!(watched(), [true, false]);
    let wide = watch(None);
    assert_eq!(watched(), [true, true]);
    drop((narrow, wide));
    assert_eq!(watched(), [false, false]);
}

pub async fn a_narrowed_watcher_hears_of_its_topic_and_outlasts_the_rest(store: Store) {
    store.limit_history(HistoryLimits { bytes: 4 << 10, grace: Duration::ZERO, ..HistoryLimits::default() });
    let start = store.revision();
    let early = create(&store, key("n", "early"), "mine").await;
    let read = || Box::new(|object: &crdplane_store::Object| object.value()["spec"].as_str().map(Into::into));
    let narrowed = || {
        let topic = crdplane_store::Topic { property: "spec".into(), read: read(), value: "mine".into() };
        store.watch(FOOS, Some("n"), start).unwrap().narrowed_to(Some(topic))
    };
    let (mut watcher, mut absent) = (narrowed(), narrowed());
    assert_eq!(changes(&mut watcher, 1).await[0].revision, early.revision());
    changes(&mut absent, 1).await;
    let flood = async |name| {
        let mut busy = create(&store, key("n", name), "").await;
        for _ in 0..12 {
            busy = update(&store, &busy, "x".repeat(1000)).await;
        }
        busy
    };
    let busy = flood("busy").await;
    assert_eq!(watcher.bookmark(), busy.revision());

    create(&store, key("elsewhere", "a"), "mine").await;
    let entered = update(&store, &busy, "mine").await;
    let left = update(&store, &entered, "theirs").await;
    let unreadable = update(&store, &left, 0).await;
    let heard: Vec<_> = changes(&mut watcher, 3).await.iter().map(|change| change.revision).collect();
    assert_eq!(heard, [entered, left, unreadable].map(|object| object.revision()));
    flood("busier").await;
    assert!(matches!(absent.next().await, Err(Error::Expired { .. })));
}

pub async fn bookmarks_pass_only_what_was_returned(store: Store) {
    let start = store.revision();
    let mut watcher = store.watch(FOOS, Some("n"), start).unwrap();
    let elsewhere = create(&store, key("other", "a"), 0).await;
    assert_eq!(watcher.bookmark(), elsewhere.revision());
    let own = create(&store, key("n", "a"), 0).await;
    assert!(watcher.bookmark() < own.revision());
    changes(&mut watcher, 1).await;
    assert_eq!(watcher.bookmark(), own.revision());
}

pub async fn history_is_bounded_in_bytes(store: Store) {
    store.limit_history(HistoryLimits { bytes: 4096, grace: Duration::ZERO, ..HistoryLimits::default() });
    let start = store.revision();
    let watch = |namespace| store.watch(FOOS, namespace, start).unwrap();
    let (mut slow, mut quick, mut quiet) = (watch(None), watch(None), watch(Some("quiet")));
    let mut object = create(&store, key("busy", "a"), 0).await;
    for size in [1000, 1000, 1000, 1000, 9000, 1] {
        assert_eq!(changes(&mut quick, 1).await[0].revision, object.revision());
        object = update(&store, &object, "x".repeat(size)).await;
    }
    assert_eq!(changes(&mut quick, 1).await[0].revision, object.revision());
    assert!(matches!(slow.next().await, Err(Error::Expired { .. })));
    assert_eq!(slow.bookmark(), start);
    assert!(matches!(store.watch(FOOS, Some("busy"), start), Err(Error::Expired { .. })));
    assert!(matches!(store.list(FOOS, None, Some(start), None).await, Err(Error::Expired { .. })));
    let own = create(&store, key("quiet", "a"), 0).await;
    assert_eq!(changes(&mut quiet, 1).await[0].revision, own.revision());
}

pub async fn the_busiest_types_give_way_when_all_history_is_too_much(store: Store) {
    store.limit_history(HistoryLimits { total_bytes: 32 << 10, grace: Duration::ZERO, ..HistoryLimits::default() });
    let start = store.revision();
    create(&store, key("n", "quiet"), 0).await;
    for busy in ["a", "b", "c", "d"] {
        let mut object = create(&store, Key::new(busy, "", "a"), 0).await;
        for _ in 0..12 {
            object = update(&store, &object, "x".repeat(1000)).await;
        }
        assert!(store.watch(busy, None, object.revision() - 3).is_ok());
    }
    assert!(matches!(store.watch("a", None, start), Err(Error::Expired { .. })));
    assert!(store.watch(FOOS, None, start).is_ok());
}

/// Waits until the history no longer reaches back to `revision`.
async fn expiry_of(store: &Store, revision: u64) {
    while store.watch(FOOS, None, revision).is_ok() {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

pub async fn young_changes_outlast_the_size_limit(store: Store) {
    let limits = HistoryLimits { bytes: 4096, total_bytes: 8192, grace: Duration::MAX, ..HistoryLimits::default() };
    store.limit_history(limits);
    let objects = join_all((0..20).map(|n| create(&store, key("n", &n.to_string()), "x".repeat(1000)))).await;
    let start = store.revision();
    join_all(objects.iter().map(|object| delete(&store, object))).await;
    assert_eq!(store.list(FOOS, None, Some(start), None).await.unwrap().len(), 20);
    assert_eq!(changes(&mut store.watch(FOOS, None, start).unwrap(), 20).await.len(), 20);
    // They go without a further write.
    store.limit_history(HistoryLimits { grace: Duration::ZERO, ..limits });
    expiry_of(&store, start).await;
}

pub async fn a_backlog_is_kept_while_it_is_read(store: Store) {
    let limits = HistoryLimits { bytes: 4096, grace: Duration::MAX, ..HistoryLimits::default() };
    store.limit_history(limits);
    let mut watcher = store.watch(FOOS, None, store.revision()).unwrap();
    let mut object = create(&store, key("n", "a"), 0).await;
    for _ in 0..3 {
        object = update(&store, &object, "x".repeat(300 << 10)).await;
    }
    let grace = Duration::from_secs(2);
    tokio::time::sleep(grace).await;
    assert_eq!(watcher.next().await.unwrap().len(), 2);
    store.limit_history(HistoryLimits { grace, ..limits });
    update(&store, &object, 0).await;
    assert_eq!(changes(&mut watcher, 3).await.len(), 3);
}

pub async fn writes_wait_rather_than_push_young_changes_out(store: Store) {
    let (bytes, total_bytes, peak_bytes) = (4096, 8192, 96_000);
    let limits = HistoryLimits { bytes, total_bytes, peak_bytes, grace: Duration::MAX, ..HistoryLimits::default() };
    store.limit_history(limits);
    let (start, large) = (store.revision(), "x".repeat(10_000));
    let mut object = create(&store, key("n", "a"), &*large).await;
    for _ in 0..7 {
        object = update(&store, &object, &*large).await;
    }
    let mut waiting = std::pin::pin!(update(&store, &object, 0));
    assert!(tokio::time::timeout(Duration::from_millis(200), &mut waiting).await.is_err());
    update(&store, &*create(&store, Key::new("leases", "n", "a"), 0).await, 1).await;
    assert!(store.watch(FOOS, None, start).is_ok());
    store.limit_history(HistoryLimits { grace: Duration::ZERO, ..limits });
    waiting.await;
}

pub async fn history_is_bounded_in_time(store: Store) {
    let start = store.revision();
    let last = delete(&store, &*create(&store, key("n", "a"), 0).await).await;
    store.limit_history(HistoryLimits { age: Duration::ZERO, ..HistoryLimits::default() });
    tokio::time::sleep(Duration::from_millis(2)).await;
    create(&store, Key::new("bars.example.com", "n", "a"), 0).await;
    assert_eq!(
        store.watch(FOOS, None, start).unwrap_err(),
        Error::Expired { requested: start, oldest: last.revision() }
    );
    assert!(store.watch(FOOS, None, last.revision()).is_ok());
}

pub async fn history_can_begin_anew(store: Store) {
    let start = store.revision();
    let definition = create(&store, Key::new("definitions", "", FOOS), 0).await;
    create(&store, key("n", "a"), 0).await;
    store.begin_history(FOOS, definition.revision());
    assert!(matches!(store.watch(FOOS, None, start), Err(Error::Expired { .. })));
    assert_eq!(store.watch(FOOS, None, definition.revision()).unwrap().next().await.unwrap().len(), 1);
}

pub async fn observers_run_before_the_answer(store: Store) {
    let observed = Arc::new(Mutex::new(Vec::new()));
    store.observe(|change| assert!(change.object.key().name != "3", "a faulty observer"));
    let (reader, log) = (store.clone(), observed.clone());
    store.observe(move |change| log.lock().push(reader.cached(change.object.key()).unwrap().revision()));
    let write = async |name: u32| {
        let revision = create(&store, key("n", &name.to_string()), 0).await.revision();
        assert!(observed.lock().contains(&revision));
    };
    join_all((0..20).map(write)).await;
    assert!(observed.lock().is_sorted_by(|left, right| left < right));
    store.close().await;
    assert_eq!(Arc::strong_count(&observed), 1);
}

pub async fn a_commit_outlives_its_caller(store: Store) {
    let mut watcher = store.watch(FOOS, None, store.revision()).unwrap();
    store.commit(Write::create(key("n", "a"), record(0))).now_or_never();
    assert_eq!(changes(&mut watcher, 1).await[0].object.key(), &key("n", "a"));
}

pub async fn closing_ends_everything(store: Store) {
    assert!(store.is_leader() && store.ready().await.is_ok());
    let mut watcher = store.watch(FOOS, None, store.revision()).unwrap();
    let (ended, ()) = tokio::join!(watcher.next(), store.close());
    assert_eq!(ended.unwrap_err(), Error::Closed);
    assert_eq!(store.ready().await, Err(Error::Closed));
    assert!(matches!(
        store.commit(Write::create(key("n", "a"), record(0))).await,
        Err(CommitError::Store(Error::Closed))
    ));
}
