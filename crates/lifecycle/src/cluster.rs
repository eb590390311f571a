//! The connection to an API server. Requests and replies are plain values, so no type of Kubernetes is compiled in.

mod discovery;
mod pages;
#[cfg(test)]
mod tests;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use crdplane_client::Target;
use crdplane_object::{ApiError, Release, Value, json};
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::{Method, Response};
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, timeout};

pub use self::discovery::{ApiType, Discovery};
pub(crate) use self::pages::Detail;
use crate::error::{Error, Result, chain};
use crate::text::shell_word;

const JSON: &str = "application/json";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);
/// How often a request is sent to a server that is busy, and to one that does not answer.
const ATTEMPTS_WHEN_BUSY: u32 = 10;
const ATTEMPTS_WHEN_SILENT: u32 = 4;

#[derive(Clone)]
pub struct Cluster {
    client: kube::Client,
    server: String,
    target: Target,
    release: Arc<OnceCell<Release>>,
}

impl Cluster {
    /// Reads the kubeconfig. Nothing is sent until the first request.
    pub async fn connect(target: &Target) -> Result<Self> {
        Self::from_config(target.config()?, target.clone()).await
    }

    async fn from_config(mut config: kube::Config, target: Target) -> Result<Self> {
        // The client's own retries go on for minutes, and in silence.
        config.default_retry = false;
        config.connect_timeout = Some(Duration::from_secs(10));
        let server = config.cluster_url.to_string();
        Ok(Self { client: crdplane_client::connect(config).await?, server, target, release: Arc::default() })
    }

    /// Judges objects as that release would, if one is given.
    pub fn taken_for(self, release: Option<Release>) -> Self {
        Self { release: OnceCell::new_with(release).into(), ..self }
    }

    /// The cluster's release, or the nearest that crdplane has.
    pub async fn release(&self) -> Result<Release> {
        let ask =
            async || Ok(Release::of_cluster(self.get("/version").await?["gitVersion"].text()).unwrap_or_default());
        self.release.get_or_try_init(ask).await.copied()
    }

    /// A command of kubectl or crdplane for the user to run, aimed at this same cluster.
    pub fn command(&self, line: String) -> String {
        self.aim(line, "--context")
    }

    pub(crate) fn helm_command(&self, line: String) -> String {
        self.aim(line, "--kube-context")
    }

    fn aim(&self, mut line: String, context_flag: &str) -> String {
        let Target { kubeconfig, context } = &self.target;
        line.extend(kubeconfig.iter().map(|path| format!(" --kubeconfig={}", shell_word(&path.to_string_lossy()))));
        line.extend(context.iter().map(|name| format!(" {context_flag}={}", shell_word(name))));
        line
    }

    /// The namespace of the kubeconfig's context.
    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// A misspelt namespace would give an answer that looks whole and has no object. The empty name stands for all.
    pub async fn require_namespace(&self, name: &str) -> Result<()> {
        // Who may not read namespaces cannot be told.
        if !name.is_empty() && matches!(self.find(&ApiType::namespaces().path("", name)).await, Ok(None)) {
            return Err(Error::Input(format!("there is no namespace {name:?}")));
        }
        Ok(())
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        self.call(Method::GET, path, JSON, Vec::new()).await
    }

    /// Nothing, if the server says that there is no such thing.
    pub async fn find(&self, path: &str) -> Result<Option<Value>> {
        match self.get(path).await {
            Err(error) if error.has_code(404) => Ok(None),
            other => other.map(Some),
        }
    }

    pub async fn create(&self, collection: &str, object: &Value) -> Result<Value> {
        self.call(Method::POST, collection, JSON, json::to_vec(object)).await
    }

    pub async fn replace(&self, path: &str, object: &Value) -> Result<Value> {
        self.call(Method::PUT, path, JSON, json::to_vec(object)).await
    }

    pub async fn merge(&self, path: &str, patch: &Value) -> Result<Value> {
        self.call(Method::PATCH, path, "application/merge-patch+json", json::to_vec(patch)).await
    }

    /// Server-side apply, taking over the fields that others own.
    pub(crate) async fn apply_as(&self, manager: &str, path: &str, object: &Value) -> Result<Value> {
        let path = format!("{path}?fieldManager={manager}&force=true");
        self.call(Method::PATCH, &path, "application/apply-patch+yaml", json::to_vec(object)).await
    }

    pub async fn delete(&self, path: &str) -> Result<Value> {
        self.call(Method::DELETE, path, JSON, Vec::new()).await
    }

    /// `media_type` is that of the body or, without one, of the reply.
    async fn call(&self, method: Method, path: &str, media_type: &str, body: Vec<u8>) -> Result<Value> {
        let reply = self.read(self.open(method, path, media_type, body).await?).await?;
        json::parse(&reply).map_err(|error| self.unreachable(format!("its reply to {path} is not JSON: {error}")))
    }

    /// Sends a request until it gets a final answer. Every request of this crate is safe to repeat.
    async fn open(&self, method: Method, path: &str, media_type: &str, body: Vec<u8>) -> Result<Response<Body>> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let request = http::Request::builder()
                .method(&method)
                .uri(path)
                .header(USER_AGENT, concat!("crdplane/", env!("CARGO_PKG_VERSION")))
                .header(if body.is_empty() { ACCEPT } else { CONTENT_TYPE }, media_type)
                .body(Body::from(body.clone()))
                .map_err(|error| Error::Input(format!("cannot request {path:?}: {error}")))?;
            let mut pause = Duration::from_millis(50 << attempt.min(5));
            match timeout(REQUEST_TIMEOUT, self.client.send(request)).await {
                Err(_) => return Err(self.unreachable(format!("no answer in {REQUEST_TIMEOUT:?}"))),
                Ok(Err(error)) if attempt >= ATTEMPTS_WHEN_SILENT => return Err(self.unreachable(chain(&error))),
                Ok(Err(_)) => {}
                Ok(Ok(reply)) if reply.status().is_success() => return Ok(reply),
                Ok(Ok(reply)) => {
                    let code = reply.status().as_u16();
                    let limit = if code == 429 { ATTEMPTS_WHEN_BUSY } else { ATTEMPTS_WHEN_SILENT };
                    if !matches!(code, 429 | 502..=504) || attempt >= limit {
                        let request = format!("{method} {}", path.split('?').next().unwrap_or(path));
                        let mut status = failure(code, &self.read(reply).await?);
                        if !body.is_empty()
                            && path.starts_with("/api/v1/")
                            && path.split('/').nth(5).is_some_and(|it| it.starts_with("secrets"))
                        {
                            withhold_content(&mut status);
                        }
                        return Err(Error::Api { request, status });
                    }
                    let asked = reply.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
                    pause = asked.map_or(pause, |seconds: u64| Duration::from_secs(seconds.min(30)));
                }
            }
            sleep(pause).await;
        }
    }

    async fn read(&self, reply: Response<Body>) -> Result<Vec<u8>> {
        match timeout(REQUEST_TIMEOUT, reply.into_body().collect_bytes()).await {
            Ok(body) => body.map(Vec::from).map_err(|error| self.unreachable(chain(&error))),
            Err(_) => Err(self.unreachable("its reply did not end".to_owned())),
        }
    }

    fn unreachable(&self, why: String) -> Error {
        Error::Unreachable { server: self.server.clone(), why }
    }
}

fn failure(code: u16, body: &[u8]) -> ApiError {
    let status = json::parse(body).ok().filter(|status| status.kind() == "Status");
    let text = || format!("HTTP {code} {}", String::from_utf8_lossy(&body[..body.len().min(200)]).trim());
    let mut error = status.map_or_else(|| ApiError::new(code, "", text()), |status| ApiError::from_status(&status));
    error.code = code;
    error
}

/// A server or a webhook that refuses a Secret may quote it. Only the reason and the fields are safe to repeat.
fn withhold_content(status: &mut ApiError) {
    let is_about_rights = status.code == 403 && status.message.contains(" resource \"secrets\" in API group ");
    if !is_about_rights && !matches!(status.code, 401 | 404 | 409 | 429) {
        let causes = status.details.take().map(|details| details.causes).unwrap_or_default();
        let fields: String = causes.iter().map(|cause| format!(" at {}", cause.field)).collect();
        let (code, reason) = (status.code, &status.reason);
        status.message =
            format!("refused with {code} {reason}{fields}; the server's words may quote the Secret, and are not shown");
    }
}

/// `text` as one segment of a path, or one value of a query.
pub(crate) fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, if matches!(text, "." | "..") { NON_ALPHANUMERIC } else { RESERVED }).to_string()
}

/// Waits for something that a server does in the background. `goal` completes "waiting until …".
pub(crate) async fn wait_until(goal: &str, mut is_reached: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    const PATIENCE: Duration = Duration::from_secs(60);
    let (start, mut pause) = (Instant::now(), Duration::from_millis(10));
    while !is_reached().await? {
        if start.elapsed() > PATIENCE {
            return Err(Error::State(format!("gave up after {PATIENCE:?} of waiting until {goal}")));
        }
        sleep(pause).await;
        pause = Duration::from_millis(500).min(pause * 2);
    }
    Ok(())
}
