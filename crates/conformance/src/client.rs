//! A small blocking HTTPS client that sends exactly what it is given.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use crdplane_object::{Release, Value, json};
use http::{HeaderMap, HeaderName, HeaderValue};
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::runtime::Runtime;

use crate::Dialer;

const TIMEOUT: Duration = Duration::from_secs(40);

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub method: String,
    /// With its query, already percent-encoded.
    pub path: String,
    /// These replace the defaults, which send and accept JSON.
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
    /// Sends none of the kubeconfig's credentials.
    pub anonymous: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Reply {
    /// Zero when no reply came; the bytes then say why.
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

impl Reply {
    /// The JSON, or else the text.
    pub fn body(&self) -> Value {
        json::parse(&self.bytes).unwrap_or_else(|_| String::from_utf8_lossy(&self.bytes).into_owned().into())
    }
}

/// Talks to the first cluster of a kubeconfig whose certificates are inline.
pub struct Client {
    link: Link,
    runtime: Runtime,
}

type Connection = SendRequest<Full<Bytes>>;

struct Link {
    dialer: Dialer,
    kept: Option<Connection>,
}

impl Client {
    pub fn new(kubeconfig: &Path) -> Result<Self> {
        let link = Link { dialer: Dialer::new(kubeconfig)?, kept: None };
        Ok(Self { link, runtime: tokio::runtime::Builder::new_current_thread().enable_all().build()? })
    }

    /// The one that the server answers as.
    pub fn release(&mut self) -> Result<Release> {
        let version = self.get("/version").body();
        Release::of_cluster(version["gitVersion"].text())
            .with_context(|| format!("/version names no release: {version}"))
    }

    pub fn get(&mut self, path: &str) -> Reply {
        self.call("GET", path, None)
    }

    pub fn call(&mut self, method: &str, path: &str, body: Option<&Value>) -> Reply {
        self.send(&Request {
            method: method.into(),
            path: path.into(),
            body: body.map(json::to_vec),
            ..Request::default()
        })
    }

    /// Posts an object, and fails unless it is created.
    pub fn create(&mut self, collection: &str, object: &Value) -> Result<Value> {
        let reply = self.call("POST", collection, Some(object));
        anyhow::ensure!(reply.status == 201, "POST {collection}: {} {}", reply.status, reply.body());
        Ok(reply.body())
    }

    pub fn send(&mut self, request: &Request) -> Reply {
        self.stream(request, |_| {})
    }

    /// Hands over each event of a watch as it arrives, until the watch ends or breaks.
    pub fn follow(&mut self, path: &str, mut event: impl FnMut(Value)) -> Reply {
        let mut taken = 0;
        self.stream(&Request { method: "GET".into(), path: path.into(), ..Request::default() }, |so_far| {
            for line in so_far[taken..].split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
                taken += line.len();
                event(json::parse(line).unwrap_or_default());
            }
        })
    }

    /// Shows the body so far each time that more of it arrives.
    pub fn stream(&mut self, request: &Request, so_far: impl FnMut(&[u8])) -> Reply {
        let exchange = self.link.exchange(request, so_far);
        let reply = self.runtime.block_on(async { tokio::time::timeout(TIMEOUT, exchange).await? });
        reply.unwrap_or_else(|error| Reply { bytes: format!("no reply: {error:#}").into(), ..Reply::default() })
    }
}

impl Link {
    async fn connect(&mut self, anonymous: bool) -> Result<Connection> {
        if let Some(mut kept) = self.kept.take_if(|_| !anonymous) {
            // Lets the connection's task see a close that came while the runtime was idle.
            tokio::task::yield_now().await;
            if kept.ready().await.is_ok() {
                return Ok(kept);
            }
        }
        let tls = if anonymous { self.dialer.open_anonymously().await } else { self.dialer.open().await }?;
        let (connection, driver) = http1::handshake(TokioIo::new(tls)).await?;
        tokio::spawn(driver);
        Ok(connection)
    }

    async fn exchange(&mut self, request: &Request, mut so_far: impl FnMut(&[u8])) -> Result<Reply> {
        let body = Full::from(request.body.clone().unwrap_or_default());
        let mut message = http::Request::builder().method(&*request.method).uri(&request.path).body(body)?;
        let bearer = self.dialer.token.as_ref().filter(|_| !request.anonymous).map(|token| format!("Bearer {token}"));
        let headers =
            [("host", &*self.dialer.authority), ("user-agent", "conformance"), ("accept", "application/json")]
                .into_iter()
                .chain(request.body.as_ref().map(|_| ("content-type", "application/json")))
                .chain(bearer.as_deref().map(|bearer| ("authorization", bearer)))
                .chain(request.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        for (name, value) in headers {
            message.headers_mut().insert(HeaderName::try_from(name)?, HeaderValue::try_from(value)?);
        }
        let mut connection = self.connect(request.anonymous).await?;
        let (head, mut body) = connection.send_request(message).await?.into_parts();
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            bytes.extend_from_slice(&frame?.into_data().unwrap_or_default());
            so_far(&bytes);
        }
        if !request.anonymous {
            self.kept = Some(connection);
        }
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, bytes })
    }
}
