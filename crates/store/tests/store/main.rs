#![allow(clippy::unwrap_used, reason = "a failed step fails the test")]

mod backup;
mod contract;
mod damage;
mod encryption;
#[cfg(feature = "test-etcd")]
mod etcd;
mod packing;
mod sqlite;

use std::sync::{Arc, LazyLock};

use crdplane_object::{Value, value};
use crdplane_store::{Change, Key, Keyring, Object, Record, Revision, Store, Watcher, Write};

const FOOS: &str = "foos.example.com";

/// Encrypts nothing.
fn plain() -> &'static Keyring {
    static PLAIN: LazyLock<Keyring> = LazyLock::new(Keyring::default);
    &PLAIN
}

fn key(namespace: &str, name: &str) -> Key {
    Key::new(FOOS, namespace, name)
}

fn record(spec: impl Into<Value>) -> Record {
    Record::new(&value!({"metadata": {"uid": "u"}, "spec": spec.into()}))
}

async fn create(store: &Store, key: Key, spec: impl Into<Value>) -> Arc<Object> {
    store.commit(Write::create(key, record(spec))).await.unwrap()
}

async fn update(store: &Store, object: &Object, spec: impl Into<Value>) -> Arc<Object> {
    store.commit(Write::update(object.key().clone(), object.revision(), record(spec))).await.unwrap()
}

async fn delete(store: &Store, object: &Object) -> Arc<Object> {
    store.commit(Write::delete(object.key().clone(), object.revision())).await.unwrap()
}

async fn changes(watcher: &mut Watcher, count: usize) -> Vec<Arc<Change>> {
    let mut changes = Vec::new();
    while changes.len() < count {
        changes.extend(watcher.next().await.unwrap());
    }
    changes
}

/// Every object of the store, without its revision.
async fn contents(store: &Store) -> Vec<(Key, Value)> {
    store.sync().await.unwrap();
    let objects = store.resources().into_iter().flat_map(|resource| store.cached_list(&resource, None));
    objects.map(|object| (object.key().clone(), object.value()["spec"].clone())).collect()
}

fn revisions(objects: impl IntoIterator<Item = Arc<Object>>) -> Vec<(Key, Revision)> {
    objects.into_iter().map(|object| (object.key().clone(), object.revision())).collect()
}

/// Runs the contract on the store that `$open` gives, beside whatever has to outlive it.
macro_rules! contract {
    ($backend:ident, $open:expr) => {
        mod $backend {
            contract!(@each $open,
                writes_compare_and_swap, guards_hold_or_nothing_is_written, concurrent_increments_are_all_counted,
                lists_agree_with_a_model, a_list_is_untouched_by_later_writes, watches_see_every_change_in_order,
                bookmarks_pass_only_what_was_returned, history_is_bounded_in_bytes, history_is_bounded_in_time,
                the_busiest_types_give_way_when_all_history_is_too_much, a_key_is_watched_while_a_watcher_would_hear_of_it,
                young_changes_outlast_the_size_limit, a_backlog_is_kept_while_it_is_read, writes_wait_rather_than_push_young_changes_out,
                history_can_begin_anew, observers_run_before_the_answer, a_commit_outlives_its_caller,
                a_narrowed_watcher_hears_of_its_topic_and_outlasts_the_rest, closing_ends_everything);
        }
    };
    (@each $open:expr, $($test:ident),*) => {$(
        #[tokio::test]
        async fn $test() {
            let (_surroundings, store) = $open;
            crate::contract::$test(store).await;
        }
    )*};
}

contract!(in_memory, ((), crate::Store::memory()));
contract!(on_sqlite, crate::sqlite::fresh());
#[cfg(feature = "test-etcd")]
contract!(on_etcd, crate::etcd::fresh().await);
