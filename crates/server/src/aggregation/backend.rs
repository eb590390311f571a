//! The connections to one extension server.

use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use crdplane_cluster::CallError;
use crdplane_cluster::access::{MASTERS, User};
use crdplane_object::Value;
use http::header::HOST;
use http::{HeaderValue, Method};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;

use super::identity::{FrontProxy, vouch_for};
use crate::http::body::Body;
use crate::outbound::{self, Pool, Resolver, failure, trust};

/// For the requests that this server makes by itself.
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_DOCUMENT_BYTES: usize = 64 * 1024 * 1024;

static AGGREGATOR: LazyLock<User> =
    LazyLock::new(|| User { name: "system:kube-aggregator".into(), groups: vec![MASTERS.into()], ..User::default() });

/// Finds extension servers, and proves to them that the caller is this server.
pub struct Dialer {
    pub resolver: Arc<Resolver>,
    pub front_proxy: FrontProxy,
}

pub struct Backend {
    dialer: Arc<Dialer>,
    /// The APIService's.
    pub spec: Value,
    pool: OnceLock<Result<Pool<Body>, String>>,
}

impl Backend {
    pub const fn new(spec: Value, dialer: Arc<Dialer>) -> Self {
        Self { dialer, spec, pool: OnceLock::new() }
    }

    /// Its namespace and name.
    pub fn service(&self) -> (&str, &str) {
        (self.spec["service"]["namespace"].text(), self.spec["service"]["name"].text())
    }

    pub fn port(&self) -> i64 {
        self.spec["service"]["port"].as_i64().unwrap_or(443)
    }

    /// `host:port` to dial.
    pub fn address(&self) -> Result<String, CallError> {
        let (namespace, name) = self.service();
        self.dialer.resolver.resolve(namespace, name, self.port())
    }

    /// The name that its certificate must have.
    fn host(&self) -> String {
        let (namespace, name) = self.service();
        format!("{name}.{namespace}.svc")
    }

    fn connect(&self) -> Result<Pool<Body>, Box<dyn std::error::Error>> {
        let builder = match self.spec["insecureSkipTLSVerify"].is_true() {
            true => trust::credulous_builder()?,
            false => trust::client_builder(self.spec["caBundle"].text())?,
        };
        let (chain, key) = self.dialer.front_proxy.issue()?.into_der();
        Ok(outbound::pool(builder.with_client_auth_cert(chain, key)?, &self.host())?)
    }

    /// Sends a request, whose URI is only a path and query, to `address`. An error is why there is no reply.
    pub async fn send(
        &self,
        address: &str,
        mut request: http::Request<Body>,
    ) -> Result<http::Response<Incoming>, String> {
        let pool = self.pool.get_or_init(|| self.connect().map_err(|error| error.to_string())).as_ref()?;
        let target = request.uri().path_and_query().map_or("/", |target| target.as_str());
        *request.uri_mut() =
            format!("https://{address}{target}").parse().map_err(|error| format!("{address}: {error}"))?;
        let host =
            HeaderValue::try_from(format!("{}:{}", self.host(), self.port())).map_err(|error| error.to_string())?;
        request.headers_mut().insert(HOST, host);
        pool.request(request).await.map_err(|error| failure::describe(&error, address))
    }

    /// A request of this server's own, with its whole reply.
    pub async fn ask(
        &self,
        address: &str,
        method: Method,
        target: &str,
        headers: &[(&str, &str)],
    ) -> Result<http::Response<Bytes>, String> {
        let exchange = async {
            let request = http::Request::builder().method(method).uri(target);
            let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
            let mut request = request.body(Body::from("")).map_err(|error| error.to_string())?;
            vouch_for(&AGGREGATOR, request.headers_mut()).map_err(|error| error.to_string())?;
            let (head, body) = self.send(address, request).await?.into_parts();
            let body = Limited::new(body, MAX_DOCUMENT_BYTES)
                .collect()
                .await
                .map_err(|error| failure::describe(&*error, address))?;
            Ok(http::Response::from_parts(head, body.to_bytes()))
        };
        let outcome = tokio::time::timeout(PATIENCE, exchange)
            .await
            .unwrap_or_else(|_| Err("context deadline exceeded".to_owned()));
        outcome.map_err(|why: String| format!("failing or missing response from https://{address}{target}: {why}"))
    }
}
