//! Serves the page on loopback, to whoever knows the secret in its address. It only reads.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use crdplane_object::{Value, json};
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HOST, ORIGIN, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use ring::digest::{SHA256, digest};
use ring::rand::{self, SystemRandom};
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, spawn_blocking};

const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// It stops listening when this is dropped.
pub struct Live {
    pub url: String,
    listening: JoinHandle<Infallible>,
}

struct Site {
    host: String,
    secret: String,
    data: Box<dyn Fn(usize) -> Value + Send + Sync>,
}

impl Live {
    /// `data` gives what is new from a step's number on.
    pub async fn start(data: impl Fn(usize) -> Value + Send + Sync + 'static) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let random = rand::generate(&SystemRandom::new()).map_err(|_| io::Error::other("no random numbers"))?;
        let (host, secret) =
            (listener.local_addr()?.to_string(), format!("{:032x}", u128::from_le_bytes(random.expose())));
        let url = format!("http://{host}/{secret}/");
        Ok(Self {
            url,
            listening: tokio::spawn(accept(listener, Arc::new(Site { host, secret, data: Box::new(data) }))),
        })
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.listening.abort();
    }
}

async fn accept(listener: TcpListener, site: Arc<Site>) -> Infallible {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let site = site.clone();
        let service = service_fn(move |request| {
            let site = site.clone();
            async move {
                spawn_blocking(move || site.answer(&request)).await.map_err(io::Error::other)?.map_err(io::Error::other)
            }
        });
        tokio::spawn(http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
    }
}

impl Site {
    /// What follows the secret in the path. The headers keep out other sites, even one whose name leads here.
    fn admit<'a>(&self, request: &'a Request<Incoming>) -> Option<&'a str> {
        let (secret, rest) = request.uri().path().strip_prefix('/')?.split_once('/')?;
        // Digests are compared, so that the time taken says nothing about the secret.
        let [given, right] = [secret, &self.secret].map(|text| digest(&SHA256, text.as_bytes()));
        let is_own = request.headers().get(HOST).is_some_and(|host| *host == *self.host)
            && request.headers().get(ORIGIN).is_none_or(|origin| *origin == *format!("http://{}", self.host));
        (is_own && given.as_ref() == right.as_ref() && request.method() == Method::GET).then_some(rest)
    }

    fn answer(&self, request: &Request<Incoming>) -> hyper::http::Result<Response<Full<Bytes>>> {
        let first = request.uri().query().and_then(|query| query.strip_prefix("first=")?.parse().ok()).unwrap_or(0);
        let (status, content_type, body) = match self.admit(request) {
            Some("") => (StatusCode::OK, "text/html; charset=utf-8", crate::document::live().into_bytes()),
            Some("data") => (StatusCode::OK, "application/json", json::to_vec(&(self.data)(first))),
            _ => (StatusCode::FORBIDDEN, "text/plain", b"Open the address that crdplane printed.\n".into()),
        };
        let reply =
            Response::builder().status(status).header(CONTENT_TYPE, content_type).header(CACHE_CONTROL, "no-store");
        reply.header(X_CONTENT_TYPE_OPTIONS, "nosniff").header(X_FRAME_OPTIONS, "DENY").body(body.into())
    }
}
