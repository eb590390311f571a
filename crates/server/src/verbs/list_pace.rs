//! Holds a list back as kube-apiserver does, for the test suites that count on it.
//!
//! kube-apiserver lists from a cache for each type. After a write to another type it has to ask etcd whether that cache
//! is up to date, which it does ten times a second. Tests that list right after a write so give their controller time to
//! act, mostly without knowing it. A write that nobody watches starts no controller, and holds nothing back here.

use std::sync::Arc;
use std::time::Duration;

use crdplane_object::Str;
use crdplane_store::{Revision, Store};
use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

const INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct ListPace(Mutex<State>);

#[derive(Default)]
struct State {
    /// The type and the revision of the latest change that had a watcher.
    watched: (Str, Revision),
    /// The latest list of each type: when it is answered, and the watched change before it.
    lists: HashMap<Str, (Instant, Revision)>,
}

impl ListPace {
    pub fn new(store: &Store) -> Arc<Self> {
        let pace = Arc::<Self>::default();
        let (observer, observed) = (pace.clone(), store.clone());
        store.observe(move |change| {
            if observed.is_watched(change.object.key()) {
                observer.0.lock().watched = (change.object.key().resource.clone(), change.revision);
            }
        });
        pace
    }

    pub async fn wait(&self, resource: &Str) {
        let now = Instant::now();
        let turn = self.0.lock().turn(resource, now);
        // Even a timer that is due waits for the next tick.
        if turn > now {
            sleep_until(turn).await;
        }
    }
}

impl State {
    fn turn(&mut self, resource: &Str, now: Instant) -> Instant {
        let (changed, revision) = &self.watched;
        let turn = match self.lists.get(resource) {
            Some(&(waiting, _)) if waiting > now => waiting,
            Some(&(answered, seen)) if seen < *revision && changed != resource => now.max(answered + INTERVAL),
            _ => now,
        };
        self.lists.insert(resource.clone(), (turn, *revision));
        turn
    }
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;
    use crdplane_store::{Key, Record, Write};

    use super::*;

    #[tokio::test]
    async fn only_a_list_soon_after_another_and_after_a_watched_write_to_another_type_waits() {
        let (store, start) = (Store::memory(), Instant::now());
        let pace = ListPace::new(&store);
        let _watchers = ["foos", "pods"].map(|resource| store.watch(resource, None, store.revision()).unwrap());
        let write = async |resource| {
            let key = Key::new(resource, "", store.revision().to_string());
            store.commit(Write::create(key, Record::new(&value!({})))).await.unwrap();
        };
        let answered =
            |millis| (pace.0.lock().turn(&"pods".into(), start + Duration::from_millis(millis)) - start).as_millis();

        write("foos").await;
        assert_eq!([answered(0), answered(1)], [0, 1]);
        write("events").await;
        assert_eq!(answered(2), 2);
        write("pods").await;
        assert_eq!(answered(3), 3);
        write("foos").await;
        assert_eq!(answered(4), 103);
        write("foos").await;
        assert_eq!([answered(5), answered(104)], [103, 104]);
        write("foos").await;
        assert_eq!(answered(300), 300);
    }
}
