//! Answers of other servers, kept for a while.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::RwLock;
use ring::digest::{SHA256, digest};

const CAPACITY: usize = 8192;

/// Questions are kept as their hashes, so a long one takes no more room.
pub struct Expiring<T>(RwLock<HashMap<Vec<u8>, Entry<T>>>);

struct Entry<T> {
    answer: T,
    since: Instant,
    lifetime: Duration,
}

impl<T> Entry<T> {
    fn is_fresh(&self) -> bool {
        self.since.elapsed() < self.lifetime
    }
}

impl<T> Default for Expiring<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T: Clone> Expiring<T> {
    pub fn get(&self, question: &[u8]) -> Option<T> {
        self.0.read().get(digest(&SHA256, question).as_ref()).filter(|it| it.is_fresh()).map(|it| it.answer.clone())
    }

    pub fn put(&self, question: &[u8], answer: T, lifetime: Duration) {
        let mut answers = self.0.write();
        if answers.len() >= CAPACITY {
            // Half of the fresh ones go too, so that this is seldom.
            answers.retain(|_, entry| entry.is_fresh() && fastrand::bool());
        }
        answers.insert(digest(&SHA256, question).as_ref().into(), Entry { answer, since: Instant::now(), lifetime });
    }
}
