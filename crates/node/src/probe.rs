//! Asks a container how it is. Whatever host a probe names, only the Pod is asked.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use crdplane_object::Value;
use hyper_util::rt::TokioIo;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, SignatureScheme};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, sleep, timeout};
use tokio_rustls::TlsConnector;

use crate::sandbox::Sandbox;

/// How often a container is asked while it has not passed yet, so that nobody waits for a whole period.
const EAGER_PERIOD: Duration = Duration::from_millis(100);

type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

pub struct Probe<'a> {
    spec: &'a Value,
    container: &'a Value,
    sandbox: &'a Sandbox,
}

impl<'a> Probe<'a> {
    pub fn of(container: &'a Value, name: &str, sandbox: &'a Sandbox) -> Option<Self> {
        container.get(name).map(|spec| Self { spec, container, sandbox })
    }

    fn number(&self, field: &str) -> u32 {
        self.spec[field].as_i64().and_then(|it| it.try_into().ok()).unwrap_or(0)
    }

    fn seconds(&self, field: &str) -> Duration {
        Duration::from_secs(self.number(field).into())
    }

    pub async fn initial_delay(&self) {
        sleep(self.seconds("initialDelaySeconds")).await;
    }

    pub async fn until_passed(&self) {
        let (mut passes, start) = (0, Instant::now());
        loop {
            passes = if self.ask().await.is_ok() { passes + 1 } else { 0 };
            if passes >= self.number("successThreshold").max(1) {
                return;
            }
            let eager = EAGER_PERIOD.max(start.elapsed() / 10);
            sleep(if passes > 0 { self.seconds("periodSeconds") } else { eager.min(self.seconds("periodSeconds")) })
                .await;
        }
    }

    /// Returns the last failure.
    pub async fn until_failed(&self) -> String {
        let mut failures = 0;
        loop {
            match self.ask().await {
                Ok(()) => failures = 0,
                Err(error) if failures + 1 >= self.number("failureThreshold") => return error.to_string(),
                Err(_) => failures += 1,
            }
            sleep(self.seconds("periodSeconds")).await;
        }
    }

    /// For a startup probe: whether it passes in the time that its failures would take.
    pub async fn passes_in_time(&self) -> bool {
        timeout(self.seconds("periodSeconds") * self.number("failureThreshold"), self.until_passed()).await.is_ok()
    }

    async fn ask(&self) -> Outcome {
        let Some(action) = ["httpGet", "tcpSocket", "grpc"].into_iter().find_map(|it| self.spec.get(it)) else {
            return Ok(());
        };
        let named = self.container["ports"].items().iter().find(|port| port["name"] == action["port"]);
        let port =
            named.map_or(&action["port"], |port| &port["containerPort"]).as_i64().ok_or("the port is unknown")?;
        let exchange = async {
            let stream = self.sandbox.connect(port.try_into()?, false).await?;
            match action["scheme"].text() {
                "HTTP" => get(stream, action, port).await,
                "HTTPS" => get(connector()?.connect(ServerName::try_from("pod")?, stream).await?, action, port).await,
                _ => Ok(()),
            }
        };
        timeout(self.seconds("timeoutSeconds"), exchange).await?
    }
}

async fn get(stream: impl AsyncRead + AsyncWrite + Unpin, action: &Value, port: i64) -> Outcome {
    let mut request = http::Request::get(format!("/{}", action["path"].text().trim_start_matches('/')));
    for header in action["httpHeaders"].items() {
        request = request.header(header["name"].text(), header["value"].text());
    }
    let mut request = request.body(String::new())?;
    for (name, text) in [("host", format!("localhost:{port}")), ("user-agent", "kube-probe".into())] {
        request.headers_mut().entry(name).or_insert(text.try_into()?);
    }
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    let drive = async {
        let _ = connection.await;
        std::future::pending().await
    };
    let status = tokio::select! {
        reply = sender.send_request(request) => reply?.status(),
        never = drive => never,
    };
    if (200..400).contains(&status.as_u16()) {
        Ok(())
    } else {
        Err(format!("HTTP probe failed with statuscode: {}", status.as_u16()).into())
    }
}

#[expect(deprecated, reason = "ring is the project's one source of cryptography")]
fn connector() -> Result<TlsConnector, rustls::Error> {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = Arc::new(AnyServer(provider.signature_verification_algorithms.supported_schemes()));
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(Arc::new(builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth()).into())
}

/// A kubelet checks no certificate either.
#[derive(Debug)]
struct AnyServer(Vec<SignatureScheme>);

impl ServerCertVerifier for AnyServer {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.clone()
    }
}
