//! A controller's work: each key waits at most once, and is never worked on twice at a time.

use std::collections::VecDeque;
use std::hash::Hash;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use tokio::sync::Notify;

pub const RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(10))
    .with_max_delay(Duration::from_secs(10))
    .without_max_times();

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Waiting,
    Running,
    /// Added again while running.
    Stale,
}

struct State<K> {
    /// May also hold keys that were forgotten.
    order: VecDeque<K>,
    stages: HashMap<K, Stage>,
    failures: HashMap<K, ExponentialBackoff>,
}

pub struct Queue<K> {
    state: Mutex<State<K>>,
    added: Notify,
}

impl<K> Default for Queue<K> {
    fn default() -> Self {
        let state = State { order: VecDeque::new(), stages: HashMap::default(), failures: HashMap::default() };
        Self { state: Mutex::new(state), added: Notify::new() }
    }
}

impl<K: Clone + Eq + Hash> Queue<K> {
    /// Needs no runtime, so a store's observer may call it.
    pub fn add(&self, key: K) {
        let mut state = self.state.lock();
        match state.stages.get_mut(&key) {
            Some(Stage::Waiting) => {}
            Some(stage) => *stage = Stage::Stale,
            None => {
                state.stages.insert(key.clone(), Stage::Waiting);
                state.order.push_back(key);
                self.added.notify_one();
            }
        }
    }

    /// For an object that is gone. A replica that does not lead takes no keys, and would collect these for ever.
    pub fn forget(&self, key: &K) {
        let State { order, stages, failures } = &mut *self.state.lock();
        if stages.get(key) == Some(&Stage::Waiting) {
            stages.remove(key);
            failures.remove(key);
        }
        if order.len() > 2 * stages.len() {
            let mut listed = HashSet::default();
            order.retain(|key| stages.get(key) == Some(&Stage::Waiting) && listed.insert(key.clone()));
        }
    }

    pub(crate) fn take(&self) -> Option<K> {
        let State { order, stages, .. } = &mut *self.state.lock();
        let key = std::iter::from_fn(|| order.pop_front()).find(|key| stages.get(key) == Some(&Stage::Waiting))?;
        stages.insert(key.clone(), Stage::Running);
        Some(key)
    }

    /// Whether the last work on it failed.
    pub(crate) fn has_failed(&self, key: &K) -> bool {
        self.state.lock().failures.contains_key(key)
    }

    /// Ends the work on a key that was taken. After a failure, returns the pause before the next try.
    pub(crate) fn finish(&self, key: &K, has_succeeded: bool) -> Option<Duration> {
        let mut state = self.state.lock();
        let is_stale = state.stages.remove(key) == Some(Stage::Stale);
        let pause = if has_succeeded {
            state.failures.remove(key);
            None
        } else {
            state.failures.entry(key.clone()).or_insert_with(|| RETRIES.build()).next()
        };
        drop(state);
        if is_stale {
            self.add(key.clone());
        }
        pause
    }

    /// Completes once a key has been added since it last did.
    pub(crate) async fn grown(&self) {
        self.added.notified().await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgotten_keys_take_no_room_and_are_not_worked_on() {
        let queue = Queue::default();
        queue.add(0);
        for key in (1..100).chain([1; 100]) {
            queue.add(key);
            queue.forget(&key);
        }
        queue.add(1);
        assert!(queue.state.lock().order.len() <= 4);
        assert_eq!([queue.take(), queue.take(), queue.take()], [Some(0), Some(1), None]);
    }
}
