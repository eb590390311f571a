//! Connections to the server that a kubeconfig names, for checks that drive them on their own runtime.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_object::{Value, json, yaml};
use http::Uri;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use crate::Reply;

/// Reaches the first cluster of a kubeconfig whose certificates are inline.
pub struct Dialer {
    /// The host and port.
    pub authority: String,
    pub(crate) token: Option<String>,
    name: ServerName<'static>,
    admin: Arc<ClientConfig>,
    anonymous: Arc<ClientConfig>,
}

impl Dialer {
    pub fn new(kubeconfig: &Path) -> Result<Self> {
        let bytes = std::fs::read(kubeconfig).with_context(|| format!("cannot read {}", kubeconfig.display()))?;
        Self::from_config(&yaml::parse(&bytes)?).with_context(|| format!("cannot use {}", kubeconfig.display()))
    }

    fn from_config(config: &Value) -> Result<Self> {
        let (cluster, user) = (&config["clusters"][0]["cluster"], &config["users"][0]["user"]);
        let server: Uri = cluster["server"].text().parse().context("it names no server")?;
        let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        ensure!(
            matches!(host.as_str(), "127.0.0.1" | "localhost" | "::1"),
            "these checks write and delete objects: use a server on loopback, not {host}"
        );
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates(&cluster["certificate-authority-data"])?);
        let builder = ClientConfig::builder_with_provider(crate::pki::provider())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots);
        let anonymous = Arc::new(builder.clone().with_no_client_auth());
        let admin = match user["client-key-data"].as_str() {
            None => anonymous.clone(),
            Some(key) => {
                let key = PrivateKeyDer::from_pem_slice(&BASE64_STANDARD.decode(key)?)?;
                // Unchecked, since rustls cannot read every certificate that a server must take.
                let key = crate::pki::provider().key_provider.load_private_key(key)?;
                let certified = CertifiedKey::new(certificates(&user["client-certificate-data"])?, key);
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(certified))).into()
            }
        };
        let authority = server.authority().map(ToString::to_string).unwrap_or_default();
        let token = user["token"].as_str().map(str::to_owned);
        Ok(Self { authority, name: host.try_into()?, token, admin, anonymous })
    }

    /// A connection for HTTP/1.1, with the kubeconfig's certificate.
    pub async fn open(&self) -> Result<TlsStream<TcpStream>> {
        self.connect(self.admin.clone()).await
    }

    pub async fn open_anonymously(&self) -> Result<TlsStream<TcpStream>> {
        self.connect(self.anonymous.clone()).await
    }

    async fn connect(&self, config: Arc<ClientConfig>) -> Result<TlsStream<TcpStream>> {
        let tcp = TcpStream::connect(&self.authority).await?;
        tcp.set_nodelay(true)?;
        Ok(TlsConnector::from(config).connect(self.name.clone(), tcp).await?)
    }

    pub async fn http2(&self) -> Result<Http2> {
        let mut config = ClientConfig::clone(&self.admin);
        config.alpn_protocols = vec![b"h2".into()];
        let mut builder = http2::Builder::new(TokioExecutor::new());
        // As in Go's client, a stream that is not read does not use up the window of the others.
        builder.initial_stream_window_size(256 << 10).initial_connection_window_size(1 << 30);
        let (sender, driver) = builder.handshake(TokioIo::new(self.connect(config.into()).await?)).await?;
        tokio::spawn(driver);
        Ok(Http2 { sender, authority: self.authority.as_str().into() })
    }
}

/// One HTTP/2 connection, which clones share.
#[derive(Clone)]
pub struct Http2 {
    sender: http2::SendRequest<Full<Bytes>>,
    authority: Arc<str>,
}

impl Http2 {
    /// Returns at the head of the reply. A `PATCH` is a merge patch.
    pub async fn begin(&self, method: &str, path: &str, body: Option<&Value>) -> Result<http::Response<Incoming>> {
        let request = http::Request::builder()
            .method(method)
            .uri(format!("https://{}{path}", self.authority))
            .header("user-agent", "conformance")
            .header("content-type", if method == "PATCH" { "application/merge-patch+json" } else { "application/json" })
            .body(body.map(json::to_vec).unwrap_or_default().into())?;
        Ok(self.sender.clone().send_request(request).await?)
    }

    pub async fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Reply> {
        let (head, body) = self.begin(method, path, body).await?.into_parts();
        let bytes = body.collect().await?.to_bytes().into();
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, bytes })
    }

    /// Fails unless the request succeeds.
    pub async fn demand(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Reply> {
        let reply = self.call(method, path, body).await?;
        ensure!((200..300).contains(&reply.status), "{method} {path}: {} {}", reply.status, reply.body());
        Ok(reply)
    }

    /// `path` has a query that asks for a watch.
    pub async fn watch(&self, path: &str) -> Result<Events> {
        let reply = self.begin("GET", path, None).await?;
        ensure!(reply.status() == 200, "GET {path}: {}", reply.status());
        Ok(Events { body: reply.into_body(), buffer: Vec::new() })
    }
}

/// An open watch.
pub struct Events {
    body: Incoming,
    buffer: Vec<u8>,
}

impl Events {
    /// `None` if the server ends the watch in good order.
    pub async fn next(&mut self) -> Result<Option<Value>> {
        loop {
            if let Some(end) = self.buffer.iter().position(|&byte| byte == b'\n') {
                let event = json::parse(&self.buffer[..end])?;
                self.buffer.drain(..=end);
                return Ok(Some(event));
            }
            let Some(frame) = self.body.frame().await else { return Ok(None) };
            self.buffer.extend_from_slice(&frame?.into_data().unwrap_or_default());
        }
    }
}

fn certificates(encoded: &Value) -> Result<Vec<CertificateDer<'static>>> {
    let pem = BASE64_STANDARD.decode(encoded.as_str().context("its certificates must be inline")?)?;
    Ok(CertificateDer::pem_slice_iter(&pem).collect::<Result<_, _>>()?)
}
