//! What one request may cost the others: a seat, a thread, and time. `docs/limits.md` lists every limit.

mod computing;
mod flows;
mod seats;

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crdplane_cluster::access::{Action, User};
use crdplane_object::formats::read_go_duration;
use crdplane_object::{ApiError, deadline};
use crdplane_store::Store;
use futures_util::future::poll_immediate;
use tokio::time::timeout_at;

use self::computing::Computing;
use self::flows::Flows;
pub use self::flows::Schema;
use self::seats::Seats;
use crate::config::Limits;
use crate::http::reply::{self, Reply};
use crate::http::request::Request;

pub struct Limiter {
    flows: Flows,
    seats: Seats,
    computing: Computing,
    pub limits: Limits,
}

impl Limiter {
    pub fn new(store: &Store, limits: Limits) -> Self {
        let seats = (limits.reads > 0 && limits.writes > 0).then(|| limits.reads.saturating_add(limits.writes));
        Self { flows: Flows::follow(store, seats), seats: Seats::default(), computing: Computing::new(), limits }
    }

    pub fn classify(&self, user: &User, action: &Action<'_>) -> Option<Arc<Schema>> {
        self.flows.classify(user, action)
    }

    /// Runs an authorized request's `work` in a seat, which a long reply keeps, and within its time.
    pub async fn apply(
        &self,
        request: &Request<'_>,
        user: &User,
        action: &Action<'_>,
        schema: Option<&Schema>,
        work: Pin<&mut impl Future<Output = Result<Reply, ApiError>>>,
    ) -> Result<Reply, ApiError> {
        let lane = self.computing.lane((&user.name, action.verb, action.resource, action.path));
        if is_long_running(action) {
            return lane.run(None, work).await;
        }
        let time = time_for(request, self.limits.request_time)?;
        let deadline = Instant::now() + time;
        let seat = match self.flows.ticket(schema, user, action).filter(|_| !is_probe(action)) {
            Some(ticket) => Some(self.seats.take(ticket, time / 4).await?),
            None => None,
        };
        let mut work = pin!(lane.run(Some(deadline), work));
        // Most reads never wait, and so pay for no timer.
        let outcome = match poll_immediate(work.as_mut()).await {
            Some(outcome) => outcome,
            None => timeout_at(deadline.into(), work).await.unwrap_or_else(|_| Err(deadline::missed())),
        };
        // Work that was cut short fails in the words of whatever noticed.
        let reply = outcome.map_err(|error| if Instant::now() >= deadline { deadline::missed() } else { error })?;
        Ok(if reply::is_endless(&reply) { reply } else { reply.map(|body| body.holding(seat)) })
    }
}

fn is_long_running(action: &Action<'_>) -> bool {
    action.verb == "watch" || matches!(action.subresource, "attach" | "exec" | "log" | "portforward" | "proxy")
}

/// These are wanted most when the server is full.
fn is_probe(action: &Action<'_>) -> bool {
    let first = action.path.and_then(|path| path.split('/').nth(1));
    matches!(first, Some("healthz" | "livez" | "readyz" | "metrics" | "version"))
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
