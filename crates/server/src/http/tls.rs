//! The TLS handshake, and what it proves about the client.

mod first_version;

use std::io;
use std::net::IpAddr;
use std::sync::Arc;

use crdplane_cluster::access::User;
use ring::digest::{SHA256, digest};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{Acceptor, WebPkiClientVerifier};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{DigitallySignedStruct, DistinguishedName, NamedGroup, RootCertStore, ServerConfig, SignatureScheme};
use tokio::net::TcpStream;
use tokio_rustls::LazyConfigAcceptor;
use tokio_rustls::server::TlsStream;
use x509_parser::x509::AttributeTypeAndValue;

use crate::config::Config;
use crate::credential_id::CredentialId;
use crate::error::Error;
use crate::pki::{Authority, crypto, hex, read_certificates, read_key};

/// What a connection's client certificate says.
pub enum ClientCertificate {
    Absent,
    Untrusted,
    Trusted { user: Arc<User>, not_after: i64, serial: CredentialId },
}

pub struct Tls {
    server: Arc<ServerConfig>,
    /// The same without the key exchange on P-384.
    quick_server: Arc<ServerConfig>,
    clients: Arc<dyn ClientCertVerifier>,
    client_authorities: Vec<CertificateDer<'static>>,
}

impl Tls {
    pub fn new(config: &Config, authority: &Authority) -> Result<Self, Error> {
        let provider = crypto();
        let (chain, key) = match &config.serving_certificate {
            Some(files) => (read_certificates(&files.certificate)?, read_key(&files.key)?),
            None => authority.issue_for_server(&serving_names(config))?.into_der(),
        };
        let certified = Arc::new(SingleCertAndKey::from(CertifiedKey::from_der(chain, key, &provider)?));
        let configure = |provider: Arc<CryptoProvider>| {
            let mut server = ServerConfig::builder_with_provider(provider.clone())
                .with_safe_default_protocol_versions()?
                .with_client_cert_verifier(Arc::new(ProofOfKey(provider)))
                .with_cert_resolver(certified.clone());
            server.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
            Ok::<_, Error>(Arc::new(server))
        };
        let mut quick = CryptoProvider::clone(&provider);
        quick.kx_groups.retain(|group| group.name() != NamedGroup::secp384r1);
        let (server, quick_server) = (configure(provider.clone())?, configure(quick.into())?);

        let mut roots = RootCertStore::empty();
        let mut client_authorities = vec![authority.certificate().clone()];
        roots.add(authority.certificate().clone())?;
        if let Some(path) = &config.client_ca_file {
            for certificate in read_certificates(path)? {
                roots.add(certificate.clone()).map_err(|error| Error::content(path, error))?;
                client_authorities.push(certificate);
            }
        }
        let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider)
            .build()
            .map_err(|error| rustls::Error::General(error.to_string()))?;
        Ok(Self { server, quick_server, clients, client_authorities })
    }

    /// The client chooses the key exchange, and kube-rs chooses P-384, which takes milliseconds. On loopback it is
    /// quicker to ask for its second choice.
    pub async fn accept(&self, stream: TcpStream, peer: IpAddr) -> io::Result<TlsStream<TcpStream>> {
        let handshake = LazyConfigAcceptor::new(Acceptor::default(), stream).await?;
        let has_choice =
            handshake.client_hello().named_groups().is_some_and(|groups| groups.contains(&NamedGroup::X25519));
        let config = if has_choice && peer.is_loopback() { &self.quick_server } else { &self.server };
        handshake.into_stream(config.clone()).await
    }

    pub fn identify(&self, chain: &[CertificateDer<'_>]) -> ClientCertificate {
        let Some((leaf, intermediates)) = chain.split_first() else { return ClientCertificate::Absent };
        let Ok((_, certificate)) = x509_parser::parse_x509_certificate(leaf) else {
            return ClientCertificate::Untrusted;
        };
        let is_trusted = if first_version::is(&certificate) {
            first_version::is_issued_by_one_of(&certificate, &self.client_authorities)
        } else {
            self.clients.verify_client_cert(leaf, intermediates, UnixTime::now()).is_ok()
        };
        if !is_trusted {
            return ClientCertificate::Untrusted;
        }
        let subject = certificate.subject();
        let text = |part: &AttributeTypeAndValue<'_>| part.as_str().ok().map(Into::into);
        let Some(name) = subject.iter_common_name().filter_map(text).last() else { return ClientCertificate::Absent };
        let fingerprint = hex(digest(&SHA256, leaf).as_ref());
        let user = User::authenticated(name, subject.iter_organization().filter_map(text).collect())
            .with_credential_id(format!("X509SHA256={fingerprint}"));
        ClientCertificate::Trusted {
            user: Arc::new(user),
            not_after: certificate.validity().not_after.timestamp(),
            serial: CredentialId::new(&hex(certificate.raw_serial())),
        }
    }
}

fn serving_names(config: &Config) -> Vec<String> {
    let mut names = ["localhost", "127.0.0.1", "::1"].map(String::from).to_vec();
    names.extend(Some(config.listen.ip()).filter(|ip| !ip.is_unspecified()).map(|ip| ip.to_string()));
    names.extend(config.tls_names.iter().cloned());
    names.sort();
    names.dedup();
    names
}

/// Checks only that the client holds its certificate's key. Trust is judged after the handshake, by
/// [`Tls::identify`], so that a foreign certificate gets a 401 and not a broken connection.
#[derive(Debug)]
struct ProofOfKey(Arc<CryptoProvider>);

impl ClientCertVerifier for ProofOfKey {
    fn client_auth_mandatory(&self) -> bool {
        false
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _leaf: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _now: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.0.signature_verification_algorithms;
        first_version::verify_handshake(message, certificate, signature, algorithms)
            .unwrap_or_else(|| verify_tls12_signature(message, certificate, signature, algorithms))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.0.signature_verification_algorithms;
        first_version::verify_handshake(message, certificate, signature, algorithms)
            .unwrap_or_else(|| verify_tls13_signature(message, certificate, signature, algorithms))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_verification_algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rustls::ClientConfig;
    use rustls::crypto::ring::kx_group::{SECP384R1, X25519};
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn p384_is_used_by_a_remote_client_and_by_one_that_has_nothing_else() {
        let authority = Authority::generate().unwrap();
        let (tls, listener) =
            (Tls::new(&Config::default(), &authority).unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let mut roots = RootCertStore::empty();
        roots.add(authority.certificate().clone()).unwrap();
        for (kx_groups, claimed_peer, expected) in [
            (vec![SECP384R1, X25519], [127, 0, 0, 1], X25519),
            (vec![SECP384R1, X25519], [192, 0, 2, 1], SECP384R1),
            (vec![SECP384R1], [127, 0, 0, 1], SECP384R1),
        ] {
            let provider = CryptoProvider { kx_groups, ..CryptoProvider::clone(&crypto()) };
            let client = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
            let client = Arc::new(client.unwrap().with_root_certificates(roots.clone()).with_no_client_auth());
            let stream = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
            let connect = tokio_rustls::TlsConnector::from(client).connect("localhost".try_into().unwrap(), stream);
            let accept = tls.accept(listener.accept().await.unwrap().0, claimed_peer.into());
            let (_, accepted) = tokio::try_join!(connect, accept).unwrap();
            assert_eq!(accepted.get_ref().1.negotiated_key_exchange_group().unwrap().name(), expected.name());
        }
    }
}
