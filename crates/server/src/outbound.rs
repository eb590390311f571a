//! Calls that the server makes: to webhooks, aggregated APIs and identity providers.

pub mod failure;
mod resolve;
mod service;
pub mod trust;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use crdplane_cluster::{CallError, Webhooks};
use crdplane_object::url::Url;
use crdplane_object::{Str, Value, go, json};
use foldhash::HashMap;
use http::header::{ACCEPT, CONTENT_TYPE, HOST, USER_AGENT};
use http_body_util::{BodyExt, Full, Limited};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use parking_lot::Mutex;
use rustls::pki_types::ServerName;

pub use resolve::{PodNetwork, Resolver, ServiceAddress};
pub use service::Service;

/// A conversion answers for a whole page of objects.
const MAX_REPLY_BYTES: usize = 512 * 1024 * 1024;
const IDLE_TIMEOUT: Duration = Duration::from_secs(90);
/// Past this many distinct webhooks the pools start afresh, which forgets those that were reconfigured.
const MAX_POOLS: usize = 256;

pub type Pool<B = Full<Bytes>> = Client<HttpsConnector<HttpConnector>, B>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scheme {
    Https,
    AsInUrl,
}

/// Connections to any address at which a server proves to be `host`.
pub fn pool<B: http_body::Body<Data: Send> + Send>(
    tls: rustls::ClientConfig,
    host: &str,
) -> Result<Pool<B>, CallError> {
    pool_for(tls, host, Scheme::Https)
}

fn pool_for<B: http_body::Body<Data: Send> + Send>(
    tls: rustls::ClientConfig,
    host: &str,
    scheme: Scheme,
) -> Result<Pool<B>, CallError> {
    let name =
        ServerName::try_from(host.to_owned()).map_err(|error| CallError::Configuration(format!("{host}: {error}")))?;
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let connector =
        HttpsConnector::new(tcp, Arc::new(tls), scheme == Scheme::Https, Arc::new(FixedServerNameResolver::new(name)));
    Ok(Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(IDLE_TIMEOUT)
        .build(connector))
}

pub struct WebhookClient {
    resolver: Arc<Resolver>,
    /// Open connections, by CA bundle and the name that the peer must prove.
    pools: Mutex<HashMap<(Str, String), Pool>>,
}

/// Where a webhook is.
struct Destination {
    /// `host:port` as the webhook knows itself.
    authority: String,
    /// `host:port` to dial.
    address: String,
    path: String,
}

impl Destination {
    fn of(resolver: &Resolver, client_config: &Value) -> Result<Self, CallError> {
        let service = &client_config["service"];
        if service.is_null() {
            let url =
                Url::parse(client_config["url"].text()).map_err(|error| CallError::Configuration(error.to_string()))?;
            return Ok(Self { authority: url.host.clone(), address: url.host, path: url.raw_path });
        }
        let (namespace, name, port) =
            (service["namespace"].text(), service["name"].text(), service["port"].as_i64().unwrap_or(443));
        Ok(Self {
            authority: format!("{name}.{namespace}.svc:{port}"),
            address: resolver.resolve(namespace, name, port)?,
            path: service["path"].text().to_owned(),
        })
    }

    fn host(&self) -> &str {
        match self.authority.strip_prefix('[') {
            Some(bracketed) => bracketed.split(']').next(),
            None => self.authority.split(':').next(),
        }
        .unwrap_or_default()
    }
}

impl WebhookClient {
    pub fn new(resolver: Arc<Resolver>) -> Self {
        Self { resolver, pools: Mutex::default() }
    }

    fn pool(&self, ca_bundle: &str, host: &str) -> Result<Pool, CallError> {
        let key = (Str::from(ca_bundle), host.to_owned());
        if let Some(pool) = self.pools.lock().get(&key) {
            return Ok(pool.clone());
        }
        let pool = pool(trust::client_builder(ca_bundle)?.with_no_client_auth(), host)?;
        let mut pools = self.pools.lock();
        if pools.len() >= MAX_POOLS {
            pools.clear();
        }
        pools.insert(key, pool.clone());
        Ok(pool)
    }
}

#[async_trait]
impl Webhooks for WebhookClient {
    fn is_unserved(&self, client_config: &Value) -> bool {
        matches!(Destination::of(&self.resolver, client_config), Err(CallError::Unserved { .. }))
    }

    async fn call(&self, client_config: &Value, review: &Value, timeout: Duration) -> Result<Value, CallError> {
        let destination = Destination::of(&self.resolver, client_config)?;
        let pool = self.pool(client_config["caBundle"].text(), destination.host())?;
        let target = format!("{}?timeout={}s", shortest_path(&destination.path), timeout.as_secs());
        let exchange = async {
            let request = http::Request::post(format!("https://{}{target}", destination.address))
                .header(HOST, &destination.authority)
                .header(CONTENT_TYPE, "application/json")
                .header(ACCEPT, "application/json, */*")
                .header(USER_AGENT, "kube-apiserver-admission")
                .body(Full::new(json::to_vec(review).into()))?;
            let (head, body) = pool.request(request).await?.into_parts();
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>((
                head,
                Limited::new(body, MAX_REPLY_BYTES).collect().await?.to_bytes(),
            ))
        };
        let failed =
            |why: String| CallError::Transport { url: format!("https://{}{target}", destination.authority), why };
        let outcome = tokio::time::timeout(timeout, exchange)
            .await
            .map_err(|_| failed("context deadline exceeded".to_owned()))?;
        let (head, body) = outcome.map_err(|error| failed(failure::describe(&*error, &destination.address)))?;
        read_answer(&head, &body)
    }
}

fn read_answer(head: &http::response::Parts, body: &[u8]) -> Result<Value, CallError> {
    let answer = json::parse(body);
    if !head.status.is_success() {
        let is_text = head.headers.get(CONTENT_TYPE).is_none_or(|value| value.as_bytes().starts_with(b"text/"));
        return Err(CallError::Reply(match answer {
            Ok(status) if status.kind() == "Status" && status["status"] == "Failure" => {
                status["message"].text().to_owned()
            }
            _ => describe_status(head.status.as_u16(), is_text.then_some(body)),
        }));
    }
    answer.map_err(|error| CallError::Reply(format!("couldn't get version/kind; json parse error: {error}")))
}

/// Without empty and dot segments, as client-go sends a path. envtest's webhook URLs have a double slash.
fn shortest_path(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            named => segments.push(named),
        }
    }
    format!("/{}", segments.join("/"))
}

/// client-go's words for an HTTP error.
fn describe_status(code: u16, text: Option<&[u8]>) -> String {
    const QUOTED_BYTES: usize = 2048;
    let said = text.map_or("unknown".into(), |text| String::from_utf8_lossy(&text[..text.len().min(QUOTED_BYTES)]));
    match code {
        400 => "the server rejected our request for an unknown reason".to_owned(),
        401 => "the server has asked for the client to provide credentials".to_owned(),
        403 => said.trim().to_owned(),
        404 => "the server could not find the requested resource".to_owned(),
        405 => "the server does not allow this method on the requested resource".to_owned(),
        503 => "the server is currently unable to handle the request".to_owned(),
        500.. => {
            format!("an error on the server ({}) has prevented the request from succeeding", go::quote(said.trim()))
        }
        _ => format!("the server responded with the status code {code} but did not return more information"),
    }
}
