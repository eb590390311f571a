//! The connection to one member, which tells a slow answer from none.

use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};
use tonic::body::Body;
use tonic::codegen::{Service, http};
use tonic::transport::{Channel, Error};

/// Less than this is a member's answer to a probe, which holds nothing up.
const BULK_BYTES: usize = 1024;

#[derive(Clone)]
pub struct Member {
    channel: Channel,
    /// When a part of a large reply last arrived.
    heard: Arc<Mutex<Option<Instant>>>,
}

impl Member {
    pub fn new(channel: Channel) -> Self {
        Self { channel, heard: Arc::default() }
    }

    pub fn is_sending(&self, within: Duration) -> bool {
        self.heard.lock().is_some_and(|heard| heard.elapsed() < within)
    }

    /// Waits for `answer` until nothing has arrived for `limit`. On a slow link, one reply holds up all others.
    pub async fn unless_silent<T>(&self, limit: Duration, answer: impl Future<Output = T>) -> Option<T> {
        let (mut answer, mut since) = (std::pin::pin!(answer), Instant::now());
        loop {
            if let Ok(answer) = timeout_at(since + limit, &mut answer).await {
                return Some(answer);
            }
            since = self.heard.lock().filter(|&heard| heard > since)?;
        }
    }
}

impl Service<http::Request<Body>> for Member {
    type Response = http::Response<Body>;
    type Error = Error;
    type Future = BoxFuture<'static, Result<Self::Response, Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Error>> {
        self.channel.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let heard = self.heard.clone();
        let listen = move |body: Body| {
            Body::new(body.map_frame(move |frame| {
                if frame.data_ref().is_some_and(|data| data.len() >= BULK_BYTES) {
                    *heard.lock() = Some(Instant::now());
                }
                frame
            }))
        };
        Box::pin(self.channel.call(request).map_ok(|response| response.map(listen)))
    }
}
