//! Client certificates of X.509 version 1. Plain `openssl x509 -req` makes them and kubectl uses them.
//!
//! rustls can send one, but cannot parse it to see whether the key belongs to it. It leaves that to the server if the
//! key does not tell its public half, and kube takes its keys from the provider of the process.

use std::fs;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::config::AuthInfo;
use rustls::crypto::{CryptoProvider, KeyProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::ParsedCertificate;
use rustls::sign::{Signer, SigningKey};
use rustls::{SignatureAlgorithm, SignatureScheme};

/// Must come before the process makes its first client.
#[expect(deprecated, reason = "ring is the project's one source of cryptography")]
pub(crate) fn allow(user: &AuthInfo) {
    let inline = user.client_certificate_data.as_ref().map(|data| BASE64_STANDARD.decode(data.replace('\n', "")).ok());
    let pem = inline.unwrap_or_else(|| fs::read(user.client_certificate.as_ref()?).ok()).unwrap_or_default();
    if CertificateDer::from_pem_slice(&pem).is_ok_and(|it| ParsedCertificate::try_from(&it).is_err()) {
        // If the process has a provider, that decides, and kube reports what it refuses.
        drop(CryptoProvider { key_provider: &OpaqueKeys, ..ring::default_provider() }.install_default());
    }
}

#[derive(Debug)]
struct OpaqueKeys;

impl KeyProvider for OpaqueKeys {
    fn load_private_key(&self, der: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, rustls::Error> {
        Ok(Arc::new(OpaqueKey(ring::sign::any_supported_type(&der)?)))
    }
}

#[derive(Debug)]
struct OpaqueKey(Arc<dyn SigningKey>);

impl SigningKey for OpaqueKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        self.0.choose_scheme(offered)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0.algorithm()
    }
}
