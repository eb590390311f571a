//! The life of one replica: serve, campaign, lead, stop.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use hyper::StatusCode;
use kube::Client;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::context::Shared;
use crate::http::{self, Site};
use crate::lease::Election;
use crate::object::clip;
use crate::webhook::{self, Registration};
use crate::{Context, Error, Operator, Options};

/// How long running reconciles may take to finish. Kubernetes kills a Pod after 30 s.
const GRACE: Duration = Duration::from_secs(20);

/// An operator that runs in the background. Dropping it is like a crash: it stops at once and keeps the Lease.
#[must_use = "the operator stops when this is dropped"]
pub struct Running {
    stop: CancellationToken,
    task: AbortOnDropHandle<()>,
}

impl Running {
    /// Lets running reconciles finish, and frees the Lease.
    pub async fn stop(self) {
        self.stop.cancel();
        if let Err(error) = self.task.await {
            tracing::error!("the operator did not stop cleanly: {error}");
        }
    }

    /// Waits for an end that nobody asked for, which is a panic.
    pub(crate) async fn crash(&mut self) -> Error {
        let cause = (&mut self.task).await.map_or_else(|error| error.to_string(), |()| "it ended".to_owned());
        Error::setup("keep the operator running")(cause)
    }
}

impl Operator {
    /// Starts the operator on the current tokio runtime, as a test would. Its Lease is in the client's default
    /// namespace. Returns once its ports are open; it may not lead yet.
    pub async fn start(mut self, client: Client, options: &Options) -> Result<Running, Error> {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| self.name.clone());
        let cx = Context(Arc::new(Shared {
            client,
            name: self.name.clone(),
            identity: format!("{}_{}_{:08x}", clip(&host, 63), std::process::id(), fastrand::u32(..)),
            watch_namespace: options.watch_namespace.clone(),
            metrics: Default::default(),
        }));

        let mut servers = JoinSet::new();
        let webhooks = std::mem::take(&mut self.webhooks);
        let registration =
            if webhooks.is_empty() { None } else { Some(webhook::start(webhooks, &cx, options, &mut servers).await?) };
        // Last, so that a replica which answers /readyz also answers webhook calls.
        if let Some(address) = options.health_listen {
            let (listener, address) = http::listen(address).await?;
            tracing::info!("serving health and metrics at http://{address}");
            servers.spawn(health(cx.clone()).serve(listener));
        }

        let (election, stop) = (Election::new(&cx, options.lease_seconds), CancellationToken::new());
        let stopping = stop.clone();
        let task = tokio::spawn(async move {
            self.take_turns(&cx, &election, registration.as_ref(), &stopping).await;
            servers.shutdown().await;
        });
        Ok(Running { stop, task: AbortOnDropHandle::new(task) })
    }

    async fn take_turns(
        &self,
        cx: &Context,
        election: &Election,
        registration: Option<&Registration>,
        stop: &CancellationToken,
    ) {
        tracing::info!("{} waits for the Lease {}/{}", cx.0.identity, cx.0.client.default_namespace(), self.name);
        while let Some(claimed) = stop.run_until_cancelled(election.win()).await {
            tracing::info!("leading");
            cx.0.metrics.set_leading(true);
            tokio::select! {
                biased;
                () = election.hold(claimed) => tracing::warn!("lost the lead; the controllers are stopped"),
                () = self.lead(cx, registration, stop) => {}
                () = async { stop.cancelled().await; sleep(GRACE).await } => tracing::warn!("cut off a reconcile"),
            }
            cx.0.metrics.set_leading(false);
            if stop.is_cancelled() {
                return election.resign().await;
            }
        }
    }

    async fn lead(&self, cx: &Context, registration: Option<&Registration>, stop: &CancellationToken) {
        // First, because the controllers' own watches may need conversion.
        if let Some(registration) = registration {
            stop.run_until_cancelled(registration.insist(cx)).await;
        }
        join_all(self.controllers.iter().map(|start| start(cx.clone(), stop.clone()))).await;
        stop.cancelled().await;
    }
}

fn health(cx: Context) -> Site {
    let handler = move |path: &str, _: &[u8]| match path {
        "/healthz" | "/readyz" => http::text(StatusCode::OK, "ok\n"),
        "/metrics" => match cx.0.metrics.render() {
            Ok(page) => http::respond(StatusCode::OK, "text/plain; version=0.0.4", page),
            Err(error) => http::respond(StatusCode::INTERNAL_SERVER_ERROR, "text/plain", error.to_string()),
        },
        _ => http::text(StatusCode::NOT_FOUND, "try /healthz, /readyz or /metrics\n"),
    };
    Site { tls: None, max_body_bytes: 0, handler: Box::new(handler) }
}
