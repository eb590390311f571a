//! Which servers a `caBundle` vouches for.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdplane_cluster::CallError;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WantsClientCert, WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme};

/// A client that trusts `ca_bundle` (PEM in base64) or, if that is empty, the system's authorities.
pub fn client_builder(ca_bundle: &str) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, CallError> {
    let unusable =
        |why: &dyn std::fmt::Display| CallError::Configuration(format!("unable to load root certificates: {why}"));
    let bundle: Vec<_> = if ca_bundle.is_empty() {
        rustls_native_certs::load_native_certs().certs
    } else {
        CertificateDer::pem_slice_iter(&STANDARD.decode(ca_bundle).map_err(|error| unusable(&error))?)
            .flatten()
            .collect()
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(bundle.iter().cloned());
    let chains = WebPkiServerVerifier::builder_with_provider(roots.into(), crate::pki::crypto())
        .build()
        .map_err(|_| unusable(&"unable to parse bytes as PEM block"))?;
    builder(Trust::Bundle { bundle, chains })
}

/// For `insecureSkipTLSVerify`.
pub fn credulous_builder() -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, CallError> {
    builder(Trust::Anybody)
}

fn builder(trust: Trust) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, CallError> {
    let provider = crate::pki::crypto();
    let verifier = Verifier { trust, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| CallError::Configuration(error.to_string()))?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)))
}

#[derive(Debug)]
enum Trust {
    /// Like Go, and unlike the web's rules, this accepts a server whose own certificate is in the bundle even if that
    /// calls itself an authority. `openssl req -x509` makes such certificates.
    Bundle {
        bundle: Vec<CertificateDer<'static>>,
        chains: Arc<WebPkiServerVerifier>,
    },
    Anybody,
}

#[derive(Debug)]
struct Verifier {
    trust: Trust,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Trust::Bundle { bundle, chains } = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        let is_current =
            || x509_parser::parse_x509_certificate(leaf).is_ok_and(|(_, parsed)| parsed.validity().is_valid());
        if bundle.iter().any(|trusted| trusted == leaf) && is_current() {
            return verify_server_name(&ParsedCertificate::try_from(leaf)?, name)
                .map(|()| ServerCertVerified::assertion());
        }
        chains.verify_server_cert(leaf, intermediates, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
