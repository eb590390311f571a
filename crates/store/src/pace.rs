//! Makes writes wait while recent changes fill the history.
//!
//! The history cannot both keep every young change and stay bounded unless writers slow down.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::cache::{Cache, TIDYING_INTERVAL};
use crate::{Error, Expect, Op, Write};

#[derive(Default)]
pub(crate) struct Pace {
    /// What the writes under way will add to the history.
    promised: AtomicUsize,
}

/// The place of one write in the history, until it is published.
pub(crate) struct Room<'a> {
    pace: &'a Pace,
    bytes: usize,
}

impl Drop for Room<'_> {
    fn drop(&mut self) {
        self.pace.promised.fetch_sub(self.bytes, Relaxed);
    }
}

impl Pace {
    pub async fn admit(&self, cache: &Cache, write: &Write) -> Result<Option<Room<'_>>, Error> {
        // A creation keeps no earlier state alive. Within the usual size, the peak has room for the writes in flight.
        while write.expect != Expect::Absent && cache.history_bytes() > cache.limits().total_bytes {
            let (limits, table) = (cache.limits(), cache.loaded(&write.key.resource)?);
            let (replaced, is_busy) = {
                let state = table.state.read();
                let replaced = state.index.get(&write.key).map_or(0, |object| object.size());
                (replaced, state.history.bytes() > limits.bytes)
            };
            let bytes = if matches!(write.op, Op::Delete(_)) { 2 * replaced } else { replaced };
            // The types that filled the history wait first, so that others, such as Leases, go on.
            let limit = if is_busy { limits.crowded() } else { limits.full() };
            let promise = |promised| (cache.history_bytes() + promised < limit).then_some(promised + bytes);
            if self.promised.fetch_update(Relaxed, Relaxed, promise).is_ok() {
                return Ok(Some(Room { pace: self, bytes }));
            }
            tokio::time::sleep(TIDYING_INTERVAL / 4).await;
        }
        Ok(None)
    }
}
