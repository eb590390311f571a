//! Runs one reconciler on kube-runtime's controller, with retries, metrics and events for its failures.

use std::collections::HashMap;
use std::error::Error as StdError;
use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use futures_util::StreamExt;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::Resource;
use kube::core::DeserializeGuard;
use kube::runtime::controller::{self, Action};
use kube::runtime::events::EventType;
use kube::runtime::{Controller, watcher};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::error::has_code;
use crate::metrics::Outcome;
use crate::{Context, Object};

/// kube-runtime's controller for `K`, on which to call `owns`, `watches` and the like.
///
/// The guard keeps one object that does not fit its Rust type from stopping the watch for all the others.
pub type Queue<K> = Controller<DeserializeGuard<K>>;

/// Enough to hide latency, and few enough not to flood the server after a restart.
const CONCURRENT_RECONCILES: u16 = 16;
const FIRST_RETRY: Duration = Duration::from_millis(100);
const SLOWEST_RETRY: Duration = Duration::from_secs(60);
const RETRIES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(FIRST_RETRY).with_max_delay(SLOWEST_RETRY).without_max_times();

pub(crate) fn queue<K: Object>(cx: &Context) -> Queue<K> {
    Controller::new(cx.watched(), watcher::Config::default())
        .with_config(controller::Config::default().concurrency(CONCURRENT_RECONCILES))
}

/// Reconciles until `stop`, then lets the running reconciles finish.
pub(crate) async fn drive<K, E, F>(
    queue: Queue<K>,
    reconcile: Arc<impl Fn(K, Context) -> F + Send + Sync + 'static>,
    cx: Context,
    stop: CancellationToken,
) where
    K: Object,
    E: StdError + Send + 'static,
    F: Future<Output = Result<Action, E>> + Send + 'static,
{
    let failures = Arc::new(Failures::default());
    let attempt = |object: Arc<DeserializeGuard<K>>, failures: Arc<Failures>| {
        let (reconcile, cx) = (reconcile.clone(), cx.clone());
        async move {
            let began = Instant::now();
            let result = match &object.0 {
                Ok(object) => reconcile(object.clone(), cx.clone()).await.map_err(|error| Failure::new(&error)),
                Err(invalid) => Err(Failure::Other(format!("the operator cannot read this object: {invalid}"))),
            };
            Ok::<_, std::convert::Infallible>(failures.settle(&cx, object.object_ref(&()), began, result).await)
        }
    };
    let results = queue.graceful_shutdown_on(stop.cancelled_owned()).run(
        attempt,
        |_, never, _| match *never {},
        failures.clone(),
    );
    let mut results = std::pin::pin!(results);
    while let Some(result) = results.next().await {
        match result {
            Ok(_) => {}
            Err(controller::Error::ObjectNotFound(gone)) => failures.forget(&(gone.namespace, Some(gone.name))),
            Err(error) => tracing::warn!("cannot watch for {}: {error}", K::plural(&())),
        }
    }
}

enum Failure {
    /// The cache was behind the server: routine, and not worth an event.
    Conflict,
    Other(String),
}

impl Failure {
    fn new(error: &(dyn StdError + 'static)) -> Self {
        let mut causes = std::iter::successors(Some(error), |&error| error.source());
        if causes.any(|cause| cause.downcast_ref().is_some_and(|error| has_code(error, 409))) {
            Self::Conflict
        } else {
            Self::Other(error.to_string())
        }
    }
}

/// An object's namespace and name.
type Key = (Option<String>, Option<String>);

struct Streak {
    delays: ExponentialBackoff,
    last_message: String,
}

/// The objects whose last reconcile failed.
#[derive(Default)]
struct Failures(Mutex<HashMap<Key, Streak>>);

impl Failures {
    fn forget(&self, key: &Key) {
        self.0.lock().remove(key);
    }

    /// Accounts for one reconcile, and decides when the next is due.
    async fn settle(
        &self,
        cx: &Context,
        object: ObjectReference,
        began: Instant,
        result: Result<Action, Failure>,
    ) -> Action {
        let key = (object.namespace.clone(), object.name.clone());
        let count = |outcome| cx.0.metrics.count(object.kind.as_deref().unwrap_or_default(), outcome, began.elapsed());
        let message = match result {
            Ok(action) => {
                count(Outcome::Success);
                self.forget(&key);
                return action;
            }
            Err(Failure::Conflict) => {
                count(Outcome::Conflict);
                None
            }
            Err(Failure::Other(message)) => {
                count(Outcome::Error);
                Some(message)
            }
        };
        let (delay, news) = self.extend(key, message);
        if let Some(message) = news {
            cx.publish(object, EventType::Warning, "ReconcileFailed", &message).await;
        }
        Action::requeue(delay)
    }

    /// Returns the delay before the retry, and the message unless it was reported last time.
    fn extend(&self, key: Key, message: Option<String>) -> (Duration, Option<String>) {
        let mut streaks = self.0.lock();
        let streak =
            streaks.entry(key).or_insert_with(|| Streak { delays: RETRIES.build(), last_message: String::new() });
        let delay = streak.delays.next().unwrap_or(SLOWEST_RETRY);
        let news = message.filter(|message| *message != streak.last_message);
        if let Some(message) = &news {
            streak.last_message.clone_from(message);
        }
        (delay, news)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retries_slow_down_and_a_repeated_failure_is_reported_once() {
        let (failures, key) = (Failures::default(), (None, Some("a".to_owned())));
        let fail = |message: &str| {
            let (delay, news) = failures.extend(key.clone(), Some(message.to_owned()));
            (delay.as_millis(), news)
        };
        assert_eq!(fail("x"), (100, Some("x".to_owned())));
        assert_eq!(fail("x"), (200, None));
        assert_eq!(fail("y"), (400, Some("y".to_owned())));
        assert_eq!((0..100).map(|_| fail("y").0).max(), Some(SLOWEST_RETRY.as_millis()));
        failures.forget(&key);
        assert_eq!(fail("y"), (100, Some("y".to_owned())));
    }
}
