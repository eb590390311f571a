//! The server's certificate authority, and the kubeconfigs that trust it.

mod p521;

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdplane_object::time::Timestamp;
use crdplane_object::{Value, value, yaml};
use rcgen::{
    BasicConstraints, Certificate, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer,
    KeyPair, KeyUsagePurpose,
};
use ring::hmac;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use x509_parser::x509::X509Name;

use crate::error::Error;
use crate::files::{Keep, Saving};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const AUTHORITY_DAYS: u32 = 3650;
/// The longest that every platform accepts. Certificates are issued anew at each start.
const LEAF_DAYS: u32 = 825;
/// The certificate and its key share one file, so a crash cannot leave one without the other.
const AUTHORITY_NAME: &str = "crdplane-ca";
const AUTHORITY_FILE: &str = "ca.pem";

/// The one source of cryptography.
pub fn crypto() -> Arc<CryptoProvider> {
    p521::add_to(ring_provider()).into()
}

#[allow(deprecated, reason = "the alternative, aws-lc, makes start-up ten times slower")]
fn ring_provider() -> CryptoProvider {
    use rustls::crypto::ring::{default_provider, kx_group};
    // As a client, rustls would prefer P-384, which is by far the slowest.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    CryptoProvider { kx_groups, ..default_provider() }
}

/// rcgen's own choice, P-384, would cost the start and every handshake several milliseconds.
fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}

pub struct Authority {
    issuer: Issuer<'static, KeyPair>,
    certificate: CertificateDer<'static>,
    certificate_pem: String,
}

/// A certificate with its key.
pub struct Credential {
    certificate: Certificate,
    key: KeyPair,
}

impl Credential {
    pub fn into_der(self) -> (Vec<CertificateDer<'static>>, PrivateKeyDer<'static>) {
        (vec![self.certificate.into()], PrivatePkcs8KeyDer::from(self.key.serialize_der()).into())
    }

    /// Its serial number in hexadecimal, and when it expires.
    pub fn serial_and_expiry(&self) -> Option<(String, Timestamp)> {
        let (_, parsed) = x509_parser::parse_x509_certificate(self.certificate.der()).ok()?;
        Some((hex(parsed.raw_serial()), Timestamp::from_second(parsed.validity().not_after.timestamp()).ok()?))
    }

    /// The `user` of a kubeconfig.
    pub fn to_kubeconfig_user(&self) -> Value {
        value!({
            "client-certificate-data": STANDARD.encode(self.certificate.pem()),
            "client-key-data": STANDARD.encode(self.sec1_key_pem()),
        })
    }

    /// Java's client takes any key in PKCS #8 for an RSA key.
    fn sec1_key_pem(&self) -> String {
        /// The fixed DER around the 32 secret bytes of a P-256 key, and before its public point.
        const BEFORE_SECRET: &[u8] = b"\x02\x01\x01\x04\x20";
        const BEFORE_POINT: &[u8] = b"\xa0\x0a\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\xa1\x44\x03\x42\x00";
        let pkcs8 = self.key.serialized_der();
        let secret =
            memchr::memmem::find(pkcs8, BEFORE_SECRET).and_then(|at| pkcs8.get(at..at + BEFORE_SECRET.len() + 32));
        pem(
            "EC PRIVATE KEY",
            &[b"\x30\x77", secret.unwrap_or_default(), BEFORE_POINT, self.key.public_key_raw()].concat(),
        )
    }
}

fn parameters(names: &[String], common_name: &str, days: u32) -> Result<CertificateParams, Error> {
    let mut parameters = CertificateParams::new(names)?;
    parameters.distinguished_name = DistinguishedName::new();
    parameters.distinguished_name.push(DnType::CommonName, common_name);
    // A day early, for clients whose clocks are behind.
    parameters.not_before = (SystemTime::now() - DAY).into();
    parameters.not_after = (SystemTime::now() + DAY * days).into();
    parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    Ok(parameters)
}

impl Authority {
    pub fn generate() -> Result<Self, Error> {
        Self::self_signed(parameters(&[], AUTHORITY_NAME, AUTHORITY_DAYS)?, new_key()?)
    }

    fn self_signed(mut parameters: CertificateParams, key: KeyPair) -> Result<Self, Error> {
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.key_usages.push(KeyUsagePurpose::KeyCertSign);
        let certificate = parameters.self_signed(&key)?;
        Ok(Self {
            issuer: Issuer::new(parameters, key),
            certificate_pem: certificate.pem(),
            certificate: certificate.into(),
        })
    }

    /// Another authority, which is the same wherever and whenever it is derived from this one. So it needs no file.
    pub fn derive(&self, name: &str) -> Result<Self, Error> {
        /// PKCS #8 up to the 32 bytes of an Ed25519 key, whose signatures involve no chance.
        const KEY_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
        let secret = hmac::Key::new(hmac::HMAC_SHA256, self.issuer.key().serialized_der());
        let key = KeyPair::try_from([KEY_PREFIX, hmac::sign(&secret, name.as_bytes()).as_ref()].concat())?;
        // The default period is fixed, and does not end.
        let CertificateParams { not_before, not_after, .. } = CertificateParams::default();
        let mut parameters = parameters(&[], name, AUTHORITY_DAYS)?;
        (parameters.not_before, parameters.not_after) = (not_before, not_after);
        Self::self_signed(parameters, key)
    }

    /// The authority that is kept in `folder`; a new one is made if there is none, and is then still being saved.
    pub fn open(folder: &Path, keep: Keep) -> Result<(Self, Saving), Error> {
        let path = folder.join(AUTHORITY_FILE);
        match Self::read(&path) {
            Err(Error::File { source, .. }) if source.kind() == ErrorKind::NotFound => {
                let authority = Self::generate()?;
                let pem = authority.certificate_pem.clone() + &authority.issuer.key().serialize_pem();
                Ok((authority, Saving::begin(path, pem, keep)?))
            }
            read => Ok((read?, Saving::default())),
        }
    }

    /// From a file that holds the certificate and its key, in either order.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let pem = std::fs::read_to_string(path).map_err(Error::file(path))?;
        Self::from_pem(&pem).map_err(|problem| Error::content(path, problem))
    }

    fn from_pem(pem: &str) -> Result<Self, Box<dyn std::error::Error>> {
        const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
        const END: &str = "-----END CERTIFICATE-----";
        let (body, _) =
            pem.split_once(BEGIN).and_then(|(_, rest)| rest.split_once(END)).ok_or("holds no certificate")?;
        let certificate = CertificateDer::from_pem_slice(pem.as_bytes())?;
        let key = PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| "holds no private key")?;
        let key = KeyPair::try_from(&key).map_err(|_| "its private key must be an unencrypted PKCS #8 key")?;
        let parsed = x509_parser::parse_x509_certificate(&certificate)?.1;
        if *parsed.public_key().subject_public_key.data != *key.public_key_raw() {
            return Err("its key does not belong to its certificate".into());
        }
        // Only an authority of our own making is known to be self-signed. Damage spares one of its two names.
        let is_ours = |name: &X509Name<'_>| name.iter_common_name().any(|name| name.as_str() == Ok(AUTHORITY_NAME));
        if (is_ours(parsed.subject()) || is_ours(parsed.issuer())) && parsed.verify_signature(None).is_err() {
            return Err("its certificate is damaged: put back a copy, or move it away for a new authority".into());
        }
        let issuer = Issuer::from_ca_cert_der(&certificate, key)?;
        Ok(Self { issuer, certificate, certificate_pem: format!("{BEGIN}{body}{END}\n") })
    }

    pub const fn certificate(&self) -> &CertificateDer<'static> {
        &self.certificate
    }

    pub fn key(&self) -> PrivateKeyDer<'static> {
        PrivatePkcs8KeyDer::from(self.issuer.key().serialize_der()).into()
    }

    fn sign(&self, mut parameters: CertificateParams, purpose: ExtendedKeyUsagePurpose) -> Result<Credential, Error> {
        parameters.extended_key_usages = vec![purpose];
        parameters.use_authority_key_identifier_extension = true;
        let key = new_key()?;
        Ok(Credential { certificate: parameters.signed_by(&key, &self.issuer)?, key })
    }

    pub fn issue_for_server(&self, names: &[String]) -> Result<Credential, Error> {
        self.sign(parameters(names, "crdplane", LEAF_DAYS)?, ExtendedKeyUsagePurpose::ServerAuth)
    }

    pub fn issue_for_client(&self, user: &str, group: &str) -> Result<Credential, Error> {
        let mut parameters = parameters(&[], user, LEAF_DAYS)?;
        parameters.distinguished_name.push(DnType::OrganizationName, group);
        self.sign(parameters, ExtendedKeyUsagePurpose::ClientAuth)
    }

    pub fn certificate_pem(&self) -> &str {
        &self.certificate_pem
    }
}

/// A kubeconfig with one cluster and one user, everything inline.
pub fn kubeconfig(url: &str, trusted_pem: &[u8], user_name: &str, user: Value) -> String {
    yaml::to_string(&value!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "crdplane", "cluster": {"server": url, "certificate-authority-data": STANDARD.encode(trusted_pem)}}],
        "users": [{"name": user_name, "user": user}],
        "contexts": [{"name": "crdplane", "context": {"cluster": "crdplane", "user": user_name}}],
        "current-context": "crdplane",
    }))
}

pub fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    let found: Vec<_> =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(|error| Error::content(path, error))?;
    if found.is_empty() { Err(Error::content(path, "holds no certificate")) } else { Ok(found) }
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

pub fn pem(label: &str, der: &[u8]) -> String {
    let lines: String = der.chunks(48).map(|line| STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}

pub fn read_key(path: &Path) -> Result<PrivateKeyDer<'static>, Error> {
    PrivateKeyDer::from_pem_file(path).map_err(|error| Error::content(path, error))
}

#[cfg(test)]
mod tests {
    use rustls::pki_types::UnixTime;
    use rustls::server::WebPkiClientVerifier;

    use super::*;

    #[test]
    fn an_authority_on_another_curve_issues_certificates() {
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap();
        let made = Authority::self_signed(parameters(&[], "old", 1).unwrap(), key).unwrap();
        let authority = Authority::from_pem(&(made.issuer.key().serialize_pem() + made.certificate_pem())).unwrap();
        let (chain, _) = authority.issue_for_client("admin", "group").unwrap().into_der();
        let mut roots = rustls::RootCertStore::empty();
        roots.add(authority.certificate().clone()).unwrap();
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), crypto()).build().unwrap();
        verifier.verify_client_cert(&chain[0], &[], UnixTime::now()).unwrap();
    }

    #[test]
    fn an_authority_needs_its_own_key_and_never_shows_it() {
        let (own, other) = (Authority::generate().unwrap(), Authority::generate().unwrap());
        let read =
            |holder: &Authority| Authority::from_pem(&(holder.issuer.key().serialize_pem() + own.certificate_pem()));
        assert_eq!(read(&own).unwrap().certificate_pem(), own.certificate_pem());
        assert!(read(&other).is_err());
    }
}
