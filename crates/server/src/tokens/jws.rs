//! Compact JSON Web Signatures. The algorithm always comes from the key, never from the token.

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use crdplane_object::{Value, json, value};
use ring::digest::{SHA256, digest};
use ring::signature::{self, UnparsedPublicKey, VerificationAlgorithm};
use rustls::SignatureScheme;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, SubjectPublicKeyInfoDer};
use x509_parser::der_parser::der::parse_der;
use x509_parser::prelude::{FromDer, SubjectPublicKeyInfo};
use x509_parser::public_key::PublicKey as Parsed;

use super::compact::Unverified;
use crate::error::Error;

#[derive(Debug, thiserror::Error)]
#[error("not an RSA, P-256 or P-384 key")]
pub struct UnusableKey;

struct Algorithm {
    name: &'static str,
    scheme: SignatureScheme,
    verification: &'static dyn VerificationAlgorithm,
    /// For a curve: its name, and the bytes of one coordinate.
    curve: Option<(&'static str, usize)>,
}

static RS256: Algorithm = Algorithm {
    name: "RS256",
    scheme: SignatureScheme::RSA_PKCS1_SHA256,
    verification: &signature::RSA_PKCS1_2048_8192_SHA256,
    curve: None,
};
static ES256: Algorithm = Algorithm {
    name: "ES256",
    scheme: SignatureScheme::ECDSA_NISTP256_SHA256,
    verification: &signature::ECDSA_P256_SHA256_FIXED,
    curve: Some(("P-256", 32)),
};
static ES384: Algorithm = Algorithm {
    name: "ES384",
    scheme: SignatureScheme::ECDSA_NISTP384_SHA384,
    verification: &signature::ECDSA_P384_SHA384_FIXED,
    curve: Some(("P-384", 48)),
};

#[derive(Clone)]
pub struct PublicKey {
    algorithm: &'static Algorithm,
    bytes: Vec<u8>,
    /// As a JSON Web Key.
    pub published: Value,
}

impl PublicKey {
    fn from_spki(der: &[u8]) -> Result<Self, UnusableKey> {
        let (_, info) = SubjectPublicKeyInfo::from_der(der).map_err(|_| UnusableKey)?;
        let unsigned = |bytes: &[u8]| BASE64.encode(bytes.strip_prefix(&[0]).unwrap_or(bytes));
        let (algorithm, mut published) = match info.parsed().map_err(|_| UnusableKey)? {
            Parsed::RSA(key) => {
                (&RS256, value!({"kty": "RSA", "n": unsigned(key.modulus), "e": unsigned(key.exponent)}))
            }
            Parsed::EC(point) => {
                let coordinates = point.data().get(1..).unwrap_or_default();
                let (x, y) = coordinates.split_at(coordinates.len() / 2);
                let fitting = [&ES256, &ES384]
                    .into_iter()
                    .find_map(|a| Some((a, a.curve.filter(|(_, size)| *size == x.len())?.0)));
                let (algorithm, curve) = fitting.ok_or(UnusableKey)?;
                (algorithm, value!({"kty": "EC", "crv": curve, "x": BASE64.encode(x), "y": BASE64.encode(y)}))
            }
            _ => return Err(UnusableKey),
        };
        published.set("use", "sig");
        published.set("alg", algorithm.name);
        published.set("kid", BASE64.encode(digest(&SHA256, der)));
        Ok(Self { algorithm, bytes: info.subject_public_key.data.to_vec(), published })
    }

    /// Every key in a PEM file of public keys, certificates or private keys.
    pub fn read_all(path: &Path) -> Result<Vec<Self>, Error> {
        let pem = std::fs::read(path).map_err(Error::file(path))?;
        let public = SubjectPublicKeyInfoDer::pem_slice_iter(&pem).flatten().map(|der| Self::from_spki(&der));
        let certified = CertificateDer::pem_slice_iter(&pem).flatten().map(|der| {
            let (_, certificate) = x509_parser::parse_x509_certificate(&der).map_err(|_| UnusableKey)?;
            Self::from_spki(certificate.public_key().raw)
        });
        let private = PrivateKeyDer::pem_slice_iter(&pem).flatten().map(|der| Ok(SigningKey::new(der)?.public));
        let keys: Vec<_> =
            public.chain(certified).chain(private).collect::<Result<_, _>>().map_err(|e| Error::content(path, e))?;
        if keys.is_empty() { Err(Error::content(path, "holds no key")) } else { Ok(keys) }
    }

    pub fn has_signed(&self, token: &Unverified<'_>) -> bool {
        UnparsedPublicKey::new(self.algorithm.verification, &self.bytes)
            .verify(token.signed.as_bytes(), &token.signature)
            .is_ok()
    }
}

pub struct SigningKey {
    key: Arc<dyn rustls::sign::SigningKey>,
    pub public: PublicKey,
}

impl SigningKey {
    pub fn new(der: PrivateKeyDer<'static>) -> Result<Self, UnusableKey> {
        let key = crate::pki::crypto().key_provider.load_private_key(der).map_err(|_| UnusableKey)?;
        let public = PublicKey::from_spki(&key.public_key().ok_or(UnusableKey)?)?;
        Ok(Self { key, public })
    }

    pub fn sign(&self, claims: &Value) -> Result<String, UnusableKey> {
        let algorithm = self.public.algorithm;
        let header = value!({"alg": algorithm.name, "kid": &self.public.published["kid"]});
        let signed = [&header, claims].map(|part| BASE64.encode(json::to_vec(part))).join(".");
        let signer = self.key.choose_scheme(&[algorithm.scheme]).ok_or(UnusableKey)?;
        let mut signature = signer.sign(signed.as_bytes()).map_err(|_| UnusableKey)?;
        if let Some((_, size)) = algorithm.curve {
            signature = fixed_width(&signature, size).ok_or(UnusableKey)?;
        }
        Ok(format!("{signed}.{}", BASE64.encode(signature)))
    }
}

/// An ECDSA signature as JWS writes it: its two numbers, padded, and not in DER.
fn fixed_width(der: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut fixed = Vec::with_capacity(2 * size);
    for number in parse_der(der).ok()?.1.as_sequence().ok()? {
        let bytes = number.as_slice().ok()?;
        let digits = &bytes[bytes.len().saturating_sub(size)..];
        fixed.resize(fixed.len() + size - digits.len(), 0);
        fixed.extend_from_slice(digits);
    }
    Some(fixed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(algorithm: &'static rcgen::SignatureAlgorithm) -> SigningKey {
        let der = rcgen::KeyPair::generate_for(algorithm).unwrap().serialize_der();
        SigningKey::new(der.try_into().unwrap()).unwrap()
    }

    #[test]
    fn only_the_signing_key_vouches_for_exactly_its_token() {
        for algorithm in [&rcgen::PKCS_ECDSA_P256_SHA256, &rcgen::PKCS_ECDSA_P384_SHA384] {
            let (signer, other) = (key(algorithm), key(algorithm));
            // Enough tokens that some signatures have a leading zero or a high bit.
            for serial in 0..100 {
                let token = signer.sign(&value!({"serial": serial})).unwrap();
                assert!(signer.public.has_signed(&Unverified::parse(&token).unwrap()));
            }
            let token = signer.sign(&value!({"sub": "a"})).unwrap();
            assert!(!other.public.has_signed(&Unverified::parse(&token).unwrap()));
            let forged = token.replace(&BASE64.encode(r#"{"sub":"a"}"#), &BASE64.encode(r#"{"sub":"b"}"#));
            assert!(!signer.public.has_signed(&Unverified::parse(&forged).unwrap()));
        }
    }

    #[test]
    fn an_unsigned_token_is_refused() {
        let token = format!("{}.{}.", BASE64.encode(r#"{"alg":"none"}"#), BASE64.encode("{}"));
        assert!(!key(&rcgen::PKCS_ECDSA_P256_SHA256).public.has_signed(&Unverified::parse(&token).unwrap()));
    }
}
