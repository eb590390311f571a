//! Client certificates of X.509 version 1. Plain `openssl x509 -req` makes them and Go accepts them, but webpki does not.

use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, SignatureVerificationAlgorithm};
use rustls::{CertificateError, DigitallySignedStruct};
use x509_parser::parse_x509_certificate;
use x509_parser::prelude::{X509Certificate, X509Version};

use crate::pki::crypto;

pub fn is(certificate: &X509Certificate<'_>) -> bool {
    certificate.version() == X509Version::V1
}

/// Such a certificate has no extensions to judge. One of the authorities must have signed it itself.
pub fn is_issued_by_one_of(certificate: &X509Certificate<'_>, authorities: &[CertificateDer<'_>]) -> bool {
    let (signed, signature) = (certificate.tbs_certificate.as_ref(), &*certificate.signature_value.data);
    let has_issued = |(_, authority): (_, X509Certificate<'_>)| {
        authority.subject().as_raw() == certificate.issuer().as_raw()
            && authority.validity().is_valid()
            && (is(&authority) || authority.is_ca())
            && has_signed(&authority, crypto().signature_verification_algorithms.all, signed, signature)
    };
    certificate.validity().is_valid() && authorities.iter().any(|der| parse_x509_certificate(der).is_ok_and(has_issued))
}

/// Whether the client holds the certificate's key. `None` for a later version.
pub fn verify_handshake(
    message: &[u8],
    certificate: &CertificateDer<'_>,
    signature: &DigitallySignedStruct,
    supported: &WebPkiSupportedAlgorithms,
) -> Option<Result<HandshakeSignatureValid, rustls::Error>> {
    let (_, certificate) = parse_x509_certificate(certificate).ok().filter(|(_, certificate)| is(certificate))?;
    let mut of_scheme = supported.mapping.iter().filter(|(scheme, _)| *scheme == signature.scheme);
    let is_signed =
        of_scheme.any(|(_, algorithms)| has_signed(&certificate, algorithms, message, signature.signature()));
    Some(is_signed.then(HandshakeSignatureValid::assertion).ok_or(CertificateError::BadSignature.into()))
}

fn has_signed(
    signer: &X509Certificate<'_>,
    algorithms: &[&dyn SignatureVerificationAlgorithm],
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = signer.public_key();
    let description = &key.raw[..key.raw.len() - key.subject_public_key.data.len()];
    let mut fitting =
        algorithms.iter().filter(|it| memchr::memmem::find(description, &it.public_key_alg_id()).is_some());
    fitting.any(|algorithm| algorithm.verify_signature(&key.subject_public_key.data, message, signature).is_ok())
}
