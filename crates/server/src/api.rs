//! The way of every request: authenticate, authorize, hand over, and finish the reply.

use std::pin::pin;
use std::sync::Arc;

use crdplane_cluster::access::{Action, User};
use crdplane_cluster::journal::OpenEntry;
use crdplane_cluster::{Notes, contain_panic};
use crdplane_object::ApiError;
use http::header::{ACCEPT_ENCODING, CACHE_CONTROL};
use http::{HeaderValue, Method, StatusCode};
use hyper::body::Incoming;
use percent_encoding::percent_decode_str;

use crate::access::{self, Gate};
use crate::aggregation::{Aggregator, proxy};
use crate::discovery::Discovery;
use crate::health::{self, Health};
use crate::http::listen::Handler;
use crate::http::media::Content;
use crate::http::query::Query;
use crate::http::reply::{self, JSON, Reply};
use crate::http::request::{Peer, Request, RequestBody};
use crate::http::route::Route;
use crate::http::websocket;
use crate::limits::{Limiter, Schema};
use crate::metrics::Metrics;
use crate::openapi::OpenApi;
use crate::pods::PodStreams;
use crate::recording;
use crate::tokens::Tokens;
use crate::verbs::Verbs;

/// The handlers. None of them knows of this struct.
pub struct Api {
    pub gate: Gate,
    pub limiter: Limiter,
    pub verbs: Verbs,
    /// If workloads are simulated.
    pub pods: Option<PodStreams>,
    pub aggregator: Arc<Aggregator>,
    pub discovery: Discovery,
    pub openapi: OpenApi,
    pub health: Health,
    pub metrics: Arc<Metrics>,
    pub tokens: Arc<Tokens>,
}

impl Handler for Api {
    async fn answer(&self, peer: &Peer, request: http::Request<Incoming>) -> Reply {
        let (head, body) = request.into_parts();
        let mut body = RequestBody { incoming: Some(body), read: None };
        let path = percent_decode_str(head.uri.path()).decode_utf8_lossy();
        let query = Query::parse(head.uri.query().unwrap_or_default());
        let request = Request { peer, head: &head, path: &path, query, notes: Notes::default() };
        let (route, mut entry, mut schema) = (Route::parse(&head.method, &path, &request.query), None, None);

        let outcome = contain_panic(self.handle(&request, route, &mut body, &mut entry, &mut schema)).await;
        let mut reply =
            outcome.unwrap_or_else(|error| reply::failure(&error, request.media(Content::Builtin).unwrap_or_default()));
        if let Some(entry) = entry {
            reply = recording::finish(entry, &request, body.read.as_ref(), reply).await;
        }
        body.discard();
        let is_local_watch = route.is_some_and(|route| route.verb == "watch") && reply.status() == StatusCode::OK;
        if is_local_watch && websocket::is_asked_for(&request) {
            reply = websocket::serve(&request, reply, self.limiter.limits.slow_client_time);
        }

        let code = reply.status().as_u16();
        tracing::debug!(method = %head.method, uri = ?head.uri, code, peer = %peer.address, "request");
        reply.headers_mut().entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-cache, private"));
        schema.inspect(|schema| schema.add_headers(reply.headers_mut()));
        reply::add_warnings(&mut reply, request.notes.take_warnings());
        reply::compress(reply, request.header(ACCEPT_ENCODING))
    }
}

impl Api {
    async fn handle(
        &self,
        request: &Request<'_>,
        route: Option<Route<'_>>,
        body: &mut RequestBody,
        entry: &mut Option<Box<OpenEntry>>,
        schema: &mut Option<Arc<Schema>>,
    ) -> Result<Reply, ApiError> {
        let (method, name);
        let action = if let Some(route @ Route { verb, group, namespace, resource, subresource, .. }) = route {
            name = access::name_in(request, &route);
            Action { verb, group, resource, subresource, namespace, name: &name, path: None }
        } else {
            method = request.head.method.as_str().to_ascii_lowercase();
            Action { verb: &method, path: Some(request.path), ..Action::default() }
        };
        let user = match self.gate.admit(request, &action, route.map_or("", |route| route.version), entry).await {
            Ok(user) => user,
            Err(stop) => return stop.into_answer(request),
        };
        *schema = self.limiter.classify(&user, &action);
        self.limiter
            .apply(request, &user, &action, schema.as_deref(), pin!(self.serve(request, &user, route, body)))
            .await
    }

    async fn serve(
        &self,
        request: &Request<'_>,
        user: &Arc<User>,
        route: Option<Route<'_>>,
        body: &mut RequestBody,
    ) -> Result<Reply, ApiError> {
        if let Some(remote) = self.aggregator.serving(request.path) {
            return Box::pin(proxy::forward(request, user, &remote, body, self.limiter.limits.request_time)).await;
        }
        if let Some((pods, route)) = self.pods.as_ref().zip(route.filter(PodStreams::serves)) {
            return Box::pin(pods.handle(request, user, &route)).await;
        }
        if let Some(route) = route {
            return self.verbs.handle(request, user, route, body).await;
        }
        let segments: Vec<_> = request.path.trim_matches('/').split('/').collect();
        match segments.as_slice() {
            ["healthz" | "livez" | "readyz", ..] => Ok(self.health.check(request, &segments).await),
            ["metrics"] => self.metrics.page(),
            ["version"] => fixed(request, JSON).map(|()| health::version(self.gate.cluster.release())),
            ["version", ..] => Err(reply::no_such_resource()),
            ["api" | "apis", ..] | [""] => self.discovery.handle(request, &segments),
            ["openapi", rest @ ..] => self.openapi.handle(request, rest).await,
            ["crdplane", "tokens"] => Box::pin(self.tokens.issue_for_user(request, user, body)).await,
            ["crdplane", "credentials", id @ ..] => {
                Box::pin(self.tokens.credentials.handle(request, user, &id.join("/"))).await
            }
            [".well-known", "openid-configuration"] => {
                fixed(request, JSON).map(|()| self.tokens.openid_configuration())
            }
            ["openid", "v1", "jwks"] => fixed(request, "application/jwk-set+json").map(|()| self.tokens.key_set()),
            _ => Ok(reply::page_not_found()),
        }
    }
}

/// For a document that has one form, and can only be read.
fn fixed(request: &Request<'_>, media_type: &str) -> Result<(), ApiError> {
    if request.head.method == Method::GET {
        request.check_accepts(&[media_type])
    } else {
        Err(reply::method_not_allowed())
    }
}
