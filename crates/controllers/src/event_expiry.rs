//! Removes an Event some time after its last change.
//!
//! Revisions stand in for times: each round notes the store's, so a write pays nothing for its expiry.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crdplane_cluster::Cluster;
use crdplane_object::ApiError;
use crdplane_object::time::{self, Timestamp};
use crdplane_store::{Change, Object, Revision, Write};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::queue::Queue;
use crate::runner::{Controller, Next};

const EVENTS: &str = "events";
const SHORTEST_ROUND: Duration = Duration::from_millis(50);
const LONGEST_ROUND: Duration = Duration::from_secs(60);
const DELETIONS_AT_ONCE: usize = 64;

pub struct EventExpiry {
    cluster: Arc<Cluster>,
    lifetime: Duration,
    /// The revision at which this process started.
    inherited: Revision,
    /// Oldest first. Only the first may be older than an Event's lifetime.
    marks: Mutex<VecDeque<(Instant, Revision)>>,
}

impl EventExpiry {
    pub fn new(cluster: &Arc<Cluster>, lifetime: Duration) -> Self {
        Self { cluster: cluster.clone(), lifetime, inherited: cluster.store.revision(), marks: Mutex::default() }
    }

    /// Notes the present, and returns the revision up to which Events have outlived their time. `None` at first.
    fn mark(&self) -> Option<Revision> {
        let mut marks = self.marks.lock();
        marks.push_back((Instant::now(), self.cluster.store.revision()));
        let is_old = |(noted, _): &&(Instant, Revision)| noted.elapsed() >= self.lifetime;
        marks.get(1)?;
        while marks.get(1).filter(is_old).is_some() {
            marks.pop_front();
        }
        Some(marks.front().filter(is_old).map_or(0, |(_, revision)| *revision))
    }
}

impl Controller for EventExpiry {
    type Key = &'static str;
    const NAME: &'static str = "event expiry";
    /// Each keeps its marks, for the day that it leads.
    const RUNS_ON_EVERY_REPLICA: bool = true;

    fn observe(&self, _: &Change, _: &Queue<Self::Key>) {}

    async fn load(&self, queue: &Queue<Self::Key>) -> Result<(), ApiError> {
        queue.add(EVENTS);
        Ok(())
    }

    async fn reconcile(&self, _: Self::Key) -> Result<Next, ApiError> {
        let (cluster, next) = (&self.cluster, Next::After((self.lifetime / 10).clamp(SHORTEST_ROUND, LONGEST_ROUND)));
        let Some(expired) = self.mark().filter(|_| cluster.store.is_leader()) else { return Ok(next) };
        let is_due = |event: &Arc<Object>| {
            event.revision() <= expired
                || event.revision() <= self.inherited && age(event, cluster.clock.now()) >= self.lifetime
        };
        let due = cluster.store.cached_list(EVENTS, None).filter(is_due);
        let removals: Vec<_> = due.map(|event| Write::delete(event.key().clone(), event.revision())).collect();
        // What fails here has changed since, or is tried again in the next round.
        stream::iter(removals)
            .for_each_concurrent(DELETIONS_AT_ONCE, async |write| drop(cluster.commit(write).await))
            .await;
        Ok(next)
    }
}

/// For an Event from before this process: the time since the last write that it records.
fn age(event: &Object, now: Timestamp) -> Duration {
    let event = event.value();
    let writes = event.metadata()["managedFields"].items().iter().map(|entry| &entry["time"]);
    let last = writes.chain([&event.metadata()["creationTimestamp"]]).filter_map(|at| time::parse(at.text())).max();
    last.and_then(|last| now.duration_since(last).try_into().ok()).unwrap_or_default()
}
