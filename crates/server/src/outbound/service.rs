//! A server that the administrator's files name: an identity provider, or a webhook that decides on access.

use std::path::{Path, PathBuf};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdplane_cluster::CallError;
use crdplane_object::{Value, go, json};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::{Method, Uri};
use http_body_util::{BodyExt, Full, Limited};
use rustls::ClientConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::{Pool, Scheme, failure, pool_for, read_answer, trust};
use crate::config_file;
use crate::error::Error;

const MAX_REPLY_BYTES: usize = 1024 * 1024;
/// For a webhook that says that it is failing or overloaded.
const RETRIES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(500)).with_factor(1.5).with_max_times(4);

enum Token {
    Absent,
    Fixed(String),
    /// Read for each call, since whoever issues it replaces it.
    File(PathBuf),
}

pub struct Service {
    url: Uri,
    pool: Pool,
    token: Token,
}

impl Service {
    /// `url` must be HTTPS. See [`trust::client_builder`].
    pub fn public(url: &str, ca_bundle: &str) -> Result<Self, CallError> {
        let url = parse(url).filter(|url| url.scheme_str() == Some("https"));
        let url = url.ok_or_else(|| CallError::Configuration("the URL must begin with https://".into()))?;
        let pool = pool_for(trust::client_builder(ca_bundle)?.with_no_client_auth(), host(&url), Scheme::Https)?;
        Ok(Self { url, pool, token: Token::Absent })
    }

    /// The cluster of the file's current context, called as its user.
    pub fn from_kubeconfig(path: &Path) -> Result<Self, Error> {
        let (file, fault) = (config_file::read_yaml(path)?, |problem: &str| Error::content(path, problem));
        let entry = |section: &str, name: &Value| {
            let found = file[&*format!("{section}s")].items().iter().find(|entry| entry["name"].text() == name.text());
            let missing = || fault(&format!("has no {section} named {}", go::quote(name.text())));
            found.map(|entry| &entry[section]).ok_or_else(missing)
        };
        let context = entry("context", &file["current-context"])?;
        let cluster = entry("cluster", &context["cluster"])?;
        let url = parse(cluster["server"].text()).ok_or_else(|| fault("its server is not an HTTP or HTTPS URL"))?;
        // As in client-go, credentials never travel unencrypted.
        let is_tls = url.scheme_str() == Some("https");
        let is_named = is_tls && !context["user"].text().is_empty();
        let user = if is_named { entry("user", &context["user"])? } else { &Value::Null };
        let unsupported = [(user, "exec"), (user, "auth-provider"), (user, "username"), (cluster, "proxy-url")];
        if let Some((_, field)) = unsupported.iter().find(|(entry, field)| !entry[*field].is_null()) {
            return Err(fault(&format!("{field} is not supported for a webhook")));
        }
        let token = match (user["tokenFile"].text(), user["token"].text()) {
            ("", "") => Token::Absent,
            ("", token) => Token::Fixed(token.into()),
            (name, _) => Token::File(path.with_file_name("").join(name)),
        };
        let name = cluster["tls-server-name"].as_str().filter(|name| !name.is_empty()).unwrap_or(host(&url));
        let tls = tls_config(path, cluster, user, is_tls)?;
        let pool = pool_for(tls, name, Scheme::AsInUrl).map_err(|error| Error::content(path, error))?;
        Ok(Self { url, pool, token })
    }

    pub async fn get(&self, timeout: Duration) -> Result<Value, CallError> {
        let outcome = tokio::time::timeout(timeout, self.send(Method::GET, Vec::new())).await;
        let (head, body) = outcome.map_err(|_| self.late())??;
        read_answer(&head, &body)
    }

    pub async fn post(&self, review: &Value, timeout: Duration) -> Result<Value, CallError> {
        let attempts = async {
            let mut pauses = RETRIES.build();
            loop {
                let (head, body) = self.send(Method::POST, json::to_vec(review)).await?;
                match pauses.next().filter(|_| matches!(head.status.as_u16(), 429 | 500 | 502 | 504)) {
                    Some(pause) => tokio::time::sleep(pause).await,
                    None => return read_answer(&head, &body),
                }
            }
        };
        tokio::time::timeout(timeout, attempts).await.map_err(|_| self.late())?
    }

    fn late(&self) -> CallError {
        CallError::Transport { url: self.url.to_string(), why: "context deadline exceeded".into() }
    }

    async fn send(&self, method: Method, body: Vec<u8>) -> Result<(http::response::Parts, bytes::Bytes), CallError> {
        let exchange = async {
            let mut request = http::Request::builder().method(method).uri(&self.url);
            request = request.header(ACCEPT, "application/json").header(USER_AGENT, "crdplane");
            if !body.is_empty() {
                request = request.header(CONTENT_TYPE, "application/json");
            }
            request = match &self.token {
                Token::Absent => request,
                Token::Fixed(token) => request.header(AUTHORIZATION, format!("Bearer {token}")),
                Token::File(path) => {
                    request.header(AUTHORIZATION, format!("Bearer {}", tokio::fs::read_to_string(path).await?.trim()))
                }
            };
            let (head, body) = self.pool.request(request.body(Full::new(body.into()))?).await?.into_parts();
            let body = Limited::new(body, MAX_REPLY_BYTES).collect().await?.to_bytes();
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>((head, body))
        };
        exchange.await.map_err(|error| {
            let address = self.url.authority().map_or("", http::uri::Authority::as_str);
            CallError::Transport { url: self.url.to_string(), why: failure::describe(&*error, address) }
        })
    }
}

/// A password in a URL would appear in every error.
fn parse(url: &str) -> Option<Uri> {
    let url: Uri = url.parse().ok()?;
    (matches!(url.scheme_str()?, "http" | "https") && !url.authority()?.as_str().contains('@')).then_some(url)
}

fn host(url: &Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}

fn tls_config(path: &Path, cluster: &Value, user: &Value, is_tls: bool) -> Result<ClientConfig, Error> {
    let pem = |entry: &Value, field: &str| match (entry[&*format!("{field}-data")].text(), entry[field].text()) {
        ("", "") => Ok(Vec::new()),
        ("", name) => {
            let file = path.with_file_name("").join(name);
            std::fs::read(&file).map_err(Error::file(&file))
        }
        (data, _) => STANDARD
            .decode(data.replace(['\r', '\n'], ""))
            .map_err(|_| Error::content(path, format!("{field}-data is not base64"))),
    };
    let builder = if !is_tls || cluster["insecure-skip-tls-verify"].is_true() {
        trust::credulous_builder()
    } else {
        trust::client_builder(&STANDARD.encode(pem(cluster, "certificate-authority")?))
    };
    let builder = builder.map_err(|error| Error::content(path, error))?;
    let (chain, key) = (pem(user, "client-certificate")?, pem(user, "client-key")?);
    if chain.is_empty() && key.is_empty() {
        return Ok(builder.with_no_client_auth());
    }
    let key = PrivateKeyDer::from_pem_slice(&key).map_err(|_| Error::content(path, "its user has no client key"))?;
    let chain = CertificateDer::pem_slice_iter(&chain).flatten().collect();
    builder.with_client_auth_cert(chain, key).map_err(|error| Error::content(path, error))
}
