//! What every controller is, and the loop that runs one.

use std::fmt::Display;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use backon::BackoffBuilder;
use crdplane_cluster::contain_panic;
use crdplane_object::ApiError;
use crdplane_store::{Change, Store};
use foldhash::HashMap;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio_util::sync::CancellationToken;
use tokio_util::time::{DelayQueue, delay_queue};

use crate::queue::{Queue, RETRIES};

/// Enough to share syncs of the disk, and for a few slow webhooks to hold up nothing else.
const AT_ONCE: usize = 128;
/// A key that asks for a longer pause is looked at sooner, and asks again.
const LONGEST_PAUSE: Duration = Duration::from_hours(24);

/// When a key is due again, unless a change brings it back sooner.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Next {
    OnChange,
    After(Duration),
}

pub trait Controller: Send + Sync + 'static {
    /// Names one piece of work.
    type Key: Clone + Eq + Hash + Display + Send + Sync + 'static;
    /// For the log.
    const NAME: &'static str;
    /// Most run only on the replica that leads.
    const RUNS_ON_EVERY_REPLICA: bool = false;

    /// Queues the work that a change brings. Every write waits for this, so it must be quick and must not write.
    fn observe(&self, change: &Change, queue: &Queue<Self::Key>);

    /// Asked once. A controller that also finds work elsewhere than in changes keeps hold of it.
    fn queue(&self) -> Arc<Queue<Self::Key>> {
        Arc::default()
    }

    /// Queues the work that the store holds already. No key is worked on until this has succeeded.
    fn load(&self, queue: &Queue<Self::Key>) -> impl Future<Output = Result<(), ApiError>> + Send;

    /// Does one piece of work, from the state as it is now. A key that fails comes back after a growing pause.
    fn reconcile(&self, key: Self::Key) -> impl Future<Output = Result<Next, ApiError>> + Send;
}

pub struct Runner {
    store: Store,
    stopping: CancellationToken,
}

impl Runner {
    /// Its controllers end when `stopping` is cancelled.
    pub const fn new(store: Store, stopping: CancellationToken) -> Self {
        Self { store, stopping }
    }

    pub fn start(&self, controller: impl Controller) {
        self.start_shared(Arc::new(controller));
    }

    /// The controller hears of every change from now on.
    pub fn start_shared<C: Controller>(&self, controller: Arc<C>) {
        let queue = controller.queue();
        // Weak, since a controller holds the store that holds its observer.
        let (observer, observed) = (Arc::downgrade(&controller), queue.clone());
        self.store.observe(move |change| drop(observer.upgrade().inspect(|it| it.observe(change, &observed))));
        let (store, stopping) = (self.store.clone(), self.stopping.clone());
        let work = async move { run(&*controller, &queue, &store, &stopping).await };
        tokio::spawn(self.stopping.child_token().run_until_cancelled_owned(work));
    }
}

async fn run<C: Controller>(controller: &C, queue: &Queue<C::Key>, store: &Store, stopping: &CancellationToken) {
    for pause in RETRIES.build() {
        let Err(error) = controller.load(queue).await else { break };
        tracing::warn!(controller = C::NAME, %error, "cannot start; will try again");
        tokio::time::sleep(pause).await;
    }
    let (mut leadership, mut running, mut alarms) = (store.leadership(), FuturesUnordered::new(), Alarms::new());
    loop {
        while running.len() < AT_ONCE
            && (C::RUNS_ON_EVERY_REPLICA || store.is_leader())
            && let Some(key) = queue.take()
        {
            let outcome = contain_panic(controller.reconcile(key.clone()));
            running.push(async move { (key, outcome.await) });
        }
        tokio::select! {
            Some((key, outcome)) = running.next() => {
                if let Err(error) = &outcome
                    && !error.is_conflict()
                    && !stopping.is_cancelled()
                    && !queue.has_failed(&key)
                {
                    tracing::warn!(controller = C::NAME, %key, %error, "failed; will try again");
                }
                if let (Some(pause), _) | (_, Ok(Next::After(pause))) = (queue.finish(&key, outcome.is_ok()), outcome) {
                    alarms.set(key, pause.min(LONGEST_PAUSE));
                }
            }
            Some(key) = alarms.next() => queue.add(key),
            () = queue.grown() => {}
            Ok(()) = leadership.changed() => {}
        }
        // On the memory store nothing ever waits, and requests must get their turn.
        tokio::task::coop::consume_budget().await;
    }
}

/// At most one for each key.
struct Alarms<K> {
    pending: DelayQueue<K>,
    by_key: HashMap<K, delay_queue::Key>,
}

impl<K: Clone + Eq + Hash> Alarms<K> {
    fn new() -> Self {
        Self { pending: DelayQueue::new(), by_key: HashMap::default() }
    }

    fn set(&mut self, key: K, pause: Duration) {
        if let Some(replaced) = self.by_key.insert(key.clone(), self.pending.insert(key, pause)) {
            self.pending.remove(&replaced);
        }
    }

    async fn next(&mut self) -> Option<K> {
        let key = self.pending.next().await?.into_inner();
        self.by_key.remove(&key);
        Some(key)
    }
}
