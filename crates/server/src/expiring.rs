//! Answers of other servers, kept for a while.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::RwLock;
use ring::digest::{SHA256, digest};

const CAPACITY: usize = 8192;

/// Questions are kept as their hashes, so a long one takes no more room.
pub struct Expiring<T>(RwLock<HashMap<Box<[u8]>, (Instant, Duration, T)>>);

impl<T> Default for Expiring<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T: Clone> Expiring<T> {
    pub fn get(&self, question: &[u8]) -> Option<T> {
        let answers = self.0.read();
        let (since, lifetime, answer) = answers.get(digest(&SHA256, question).as_ref())?;
        (since.elapsed() < *lifetime).then(|| answer.clone())
    }

    pub fn put(&self, question: &[u8], answer: T, lifetime: Duration) {
        let mut answers = self.0.write();
        if answers.len() >= CAPACITY {
            answers.retain(|_, (since, lifetime, _)| since.elapsed() < *lifetime && fastrand::bool());
        }
        answers.insert(digest(&SHA256, question).as_ref().into(), (Instant::now(), lifetime, answer));
    }
}
