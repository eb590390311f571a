//! The replicas share one authority through a Secret, so one `caBundle` is right for all of them, and across restarts.
//! Each issues its own serving certificate when it starts.

use std::sync::Arc;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::api::{ObjectMeta, PostParams};
use rcgen::{BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};

use crate::error::has_code;
use crate::{Context, Error};

const CERTIFICATE: &str = "tls.crt";
const KEY: &str = "tls.key";

pub(crate) fn secret_name(operator: &str) -> String {
    format!("{operator}-webhook-ca")
}

/// Both parts are PEM.
pub(super) struct Authority {
    certificate: String,
    key: String,
}

impl Authority {
    /// The authority in the operator's Secret. The first replica to start makes it.
    pub async fn shared(cx: &Context) -> Result<Self, Error> {
        let (secrets, name) = (Api::<Secret>::default_namespaced(cx.client()), secret_name(&cx.0.name));
        let secret = match secrets.get_opt(&name).await? {
            Some(secret) => secret,
            None => {
                let new = Self::generate(&name).map_err(Error::setup("make a certificate authority"))?;
                match secrets.create(&PostParams::default(), &new.into_secret(&name)).await {
                    Err(error) if has_code(&error, 409) => secrets.get(&name).await?,
                    created => created?,
                }
            }
        };
        let mut data = secret.data.unwrap_or_default();
        let mut part = |key| {
            let text = data.remove(key).and_then(|bytes| String::from_utf8(bytes.0).ok());
            text.ok_or_else(|| Error::setup("read the webhooks' authority")(format!("Secret {name} has no {key}")))
        };
        Ok(Self { certificate: part(CERTIFICATE)?, key: part(KEY)? })
    }

    fn generate(name: &str) -> Result<Self, rcgen::Error> {
        let (mut params, key) = (CertificateParams::default(), KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?);
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        Ok(Self { certificate: params.self_signed(&key)?.pem(), key: key.serialize_pem() })
    }

    fn into_secret(self, name: &str) -> Secret {
        let parts = [(CERTIFICATE, self.certificate), (KEY, self.key)];
        Secret {
            metadata: ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() },
            type_: Some("kubernetes.io/tls".to_owned()),
            data: Some(parts.map(|(key, pem)| (key.to_owned(), ByteString(pem.into_bytes()))).into()),
            ..Secret::default()
        }
    }

    pub fn bundle(&self) -> ByteString {
        ByteString(self.certificate.clone().into_bytes())
    }

    /// Accepts TLS connections as `host`.
    pub fn acceptor(&self, host: String) -> Result<TlsAcceptor, Error> {
        let issue = || {
            let issuer = Issuer::from_ca_cert_pem(&self.certificate, KeyPair::from_pem(&self.key)?)?;
            let (mut params, key) =
                (CertificateParams::new([host])?, KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?);
            params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
            Ok::<_, rcgen::Error>((params.signed_by(&key, &issuer)?, PrivatePkcs8KeyDer::from(key.serialize_der())))
        };
        let (certificate, key) = issue().map_err(Error::setup("issue the webhooks' certificate"))?;
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it is what kube uses too")]
        let config = ServerConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()
            .and_then(|tls| tls.with_no_client_auth().with_single_cert(vec![certificate.into()], key.into()))
            .map_err(Error::setup("set up TLS"))?;
        Ok(Arc::new(config).into())
    }
}
