//! What one request may cost the others: a seat, and time. `docs/limits.md` lists every limit.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use crdplane_object::ApiError;
use crdplane_object::formats::read_go_duration;
use futures_util::future::poll_immediate;
use http::Method;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::config::Limits;
use crate::http::reply::Reply;
use crate::http::request::Request;
use crate::http::route::Route;

/// A burst is absorbed: this many requests for each seat may wait for one, for this long.
const WAITING_PER_SEAT: usize = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// Reads and writes have seats of their own, so a write that waits for a webhook cannot starve that webhook's reads.
pub struct Seats {
    reads: Option<Pool>,
    writes: Option<Pool>,
    pub limits: Limits,
}

struct Pool {
    seats: Arc<Semaphore>,
    queue: Semaphore,
}

impl Pool {
    fn new(size: usize) -> Option<Self> {
        let size = size.min(Semaphore::MAX_PERMITS / WAITING_PER_SEAT);
        (size > 0).then(|| Self { seats: Semaphore::new(size).into(), queue: Semaphore::new(size * WAITING_PER_SEAT) })
    }

    async fn wait(&self) -> Option<OwnedSemaphorePermit> {
        let _place = self.queue.try_acquire().ok()?;
        timeout(LONGEST_WAIT, self.seats.clone().acquire_owned()).await.ok()?.ok()
    }

    async fn take(&self) -> Result<OwnedSemaphorePermit, ApiError> {
        match self.seats.clone().try_acquire_owned() {
            Ok(seat) => Ok(seat),
            Err(_) => Box::pin(self.wait()).await.ok_or_else(|| {
                ApiError::new(429, "TooManyRequests", "Too many requests, please try again later.").retry_after(1)
            }),
        }
    }
}

impl Seats {
    pub fn new(limits: &Limits) -> Self {
        Self { reads: Pool::new(limits.reads), writes: Pool::new(limits.writes), limits: *limits }
    }

    /// Probes and metrics are wanted most when the server is full.
    fn pool_for(&self, request: &Request<'_>) -> Option<&Pool> {
        match request.path.split('/').nth(1) {
            Some("healthz" | "livez" | "readyz" | "metrics" | "version") => None,
            _ if matches!(request.head.method, Method::GET | Method::HEAD) => self.reads.as_ref(),
            _ => self.writes.as_ref(),
        }
    }

    /// Runs an authorized request's `work` in a seat, which a long reply keeps, and within its time. Watches need neither.
    pub async fn apply(
        &self,
        request: &Request<'_>,
        route: Option<&Route<'_>>,
        mut work: Pin<&mut impl Future<Output = Result<Reply, ApiError>>>,
    ) -> Result<Reply, ApiError> {
        if route.is_some_and(|route| route.verb == "watch") {
            return work.await;
        }
        let time = time_for(request, self.limits.request_time)?;
        let seat = match self.pool_for(request) {
            Some(pool) => Some(pool.take().await?),
            None => None,
        };
        // Most reads never wait, and so pay for no clock.
        let reply = match poll_immediate(work.as_mut()).await {
            Some(reply) => reply,
            None => timeout(time, work).await.unwrap_or_else(|_| Err(timed_out())),
        };
        Ok(reply?.map(|body| body.holding(seat)))
    }
}

fn timed_out() -> ApiError {
    ApiError::timeout("request did not complete within the allotted timeout", 0)
}

/// A client may ask for less time than the server allows.
fn time_for(request: &Request<'_>, longest: Duration) -> Result<Duration, ApiError> {
    let text = request.query.text("timeout");
    if text.is_empty() {
        return Ok(longest);
    }
    let nanoseconds = read_go_duration(text)
        .map_err(|why| ApiError::bad_request(format!("invalid timeout specified in the request URL - {why}")))?;
    Ok(if nanoseconds > 0 { longest.min(Duration::from_nanos(nanoseconds.unsigned_abs())) } else { longest })
}

#[cfg(test)]
mod tests {
    use crdplane_cluster::contain_panic;

    use super::*;

    #[tokio::test]
    async fn a_panic_becomes_an_error_and_frees_its_seat() {
        let pool = Pool::new(1).unwrap();
        let failed = contain_panic::<()>(async {
            let _seat = pool.take().await?;
            tokio::task::yield_now().await;
            panic!("planted")
        });
        assert_eq!(failed.await.unwrap_err().code, 500);
        assert!(pool.take().await.is_ok());
    }
}
