//! What happens around each request: credentials are renewed, and a server that asks for patience gets it.

use std::sync::Arc;
use std::time::Duration;

use http::header::RETRY_AFTER;
use http::{Request, Response, StatusCode};
use jiff::Timestamp;
use kube::client::Body;
use kube::config::ExecConfig;
use kube::{Client, Config};
use tokio::sync::Mutex;
use tower::BoxError;

use crate::{Error, first_version, plugin};

const ATTEMPTS: u32 = 10;
const LONGEST_PAUSE_SECONDS: u64 = 30;

struct Session {
    config: Config,
    plugin: Option<ExecConfig>,
    login: Mutex<Login>,
}

struct Login {
    client: Client,
    expiry: Option<Timestamp>,
}

/// Runs the credential plugin, if there is one. Nothing is sent until the first request.
pub async fn connect(mut config: Config) -> Result<Client, Error> {
    let user = &mut config.auth_info;
    let plugin = user.exec.take().filter(|_| user.token.is_none() && user.token_file.is_none());
    let (login, namespace) = (log_in(config.clone(), plugin.as_ref()).await?, config.default_namespace.clone());
    let session = Arc::new(Session { config, plugin, login: Mutex::new(login) });
    Ok(Client::new(tower::service_fn(move |request| session.clone().send(request)), namespace))
}

async fn log_in(mut config: Config, plugin: Option<&ExecConfig>) -> Result<Login, Error> {
    let expiry = match plugin {
        Some(exec) => plugin::log_in(exec, &mut config.auth_info).await?,
        None => None,
    };
    first_version::allow(&config.auth_info);
    Ok(Login { client: config.try_into()?, expiry })
}

impl Session {
    async fn client(&self) -> Result<Client, Error> {
        let mut login = self.login.lock().await;
        if login.expiry.is_some_and(|expiry| expiry <= Timestamp::now()) {
            *login = log_in(self.config.clone(), self.plugin.as_ref()).await?;
        }
        Ok(login.client.clone())
    }

    async fn send(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>, BoxError> {
        let (head, body) = request.into_parts();
        let (body, mut attempt) = (body.collect_bytes().await?, 0);
        loop {
            attempt += 1;
            let reply = self.client().await?.send(Request::from_parts(head.clone(), body.clone().into())).await?;
            if reply.status() == StatusCode::UNAUTHORIZED && self.plugin.is_some() {
                self.login.lock().await.expiry = Some(Timestamp::MIN);
            }
            let asked = reply.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
            match asked.filter(|_| reply.status() == StatusCode::INTERNAL_SERVER_ERROR && attempt < ATTEMPTS) {
                Some(seconds) => tokio::time::sleep(Duration::from_secs(seconds.min(LONGEST_PAUSE_SECONDS))).await,
                None => return Ok(reply),
            }
        }
    }
}
