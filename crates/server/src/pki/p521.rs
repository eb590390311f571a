//! ECDSA on P-521, which Go's TLS has and ring lacks.

use std::sync::{Arc, LazyLock};

use p521::ecdsa::signature::Signer as _;
use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{Signature, SigningKey, VerifyingKey};
use p521::pkcs8::DecodePrivateKey;
use ring::digest::{self, digest};
use rustls::crypto::{CryptoProvider, KeyProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, PrivateKeyDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer,
    alg_id,
};
use rustls::{SignatureAlgorithm, SignatureScheme, sign};

const SCHEME: SignatureScheme = SignatureScheme::ECDSA_NISTP521_SHA512;

/// `provider`, able to check and to make such signatures too.
pub fn add_to(provider: CryptoProvider) -> CryptoProvider {
    static ALGORITHMS: LazyLock<WebPkiSupportedAlgorithms> = LazyLock::new(|| {
        let known = super::ring_provider().signature_verification_algorithms;
        let all: [&dyn SignatureVerificationAlgorithm; 3] = [&WITH_SHA512, &WITH_SHA384, &WITH_SHA256];
        let all = Vec::leak([&all, known.all].concat());
        WebPkiSupportedAlgorithms { all, mapping: Vec::leak([known.mapping, &[(SCHEME, &all[..1])]].concat()) }
    });
    CryptoProvider { signature_verification_algorithms: *ALGORITHMS, key_provider: &Keys, ..provider }
}

#[derive(Debug)]
struct Verification(&'static digest::Algorithm, AlgorithmIdentifier);

static WITH_SHA256: Verification = Verification(&digest::SHA256, alg_id::ECDSA_SHA256);
static WITH_SHA384: Verification = Verification(&digest::SHA384, alg_id::ECDSA_SHA384);
static WITH_SHA512: Verification = Verification(&digest::SHA512, alg_id::ECDSA_SHA512);

impl SignatureVerificationAlgorithm for Verification {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        // A short hash is the same number with zeros before it.
        let (hash, mut padded) = (digest(self.0, message), [0; digest::SHA512_OUTPUT_LEN]);
        padded[digest::SHA512_OUTPUT_LEN - hash.as_ref().len()..].copy_from_slice(hash.as_ref());
        let check = || VerifyingKey::from_sec1_bytes(key)?.verify_prehash(&padded, &Signature::from_der(signature)?);
        check().map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.1
    }
}

#[derive(Debug)]
struct Keys;

impl KeyProvider for Keys {
    fn load_private_key(&self, der: PrivateKeyDer<'static>) -> Result<Arc<dyn sign::SigningKey>, rustls::Error> {
        let secret = match &der {
            PrivateKeyDer::Pkcs8(key) => p521::SecretKey::from_pkcs8_der(key.secret_pkcs8_der()).ok(),
            PrivateKeyDer::Sec1(key) => p521::SecretKey::from_sec1_der(key.secret_sec1_der()).ok(),
            _ => None,
        };
        match secret {
            Some(secret) => Ok(Arc::new(Key(secret.into()))),
            None => super::ring_provider().key_provider.load_private_key(der),
        }
    }
}

#[derive(Debug, Clone)]
struct Key(SigningKey);

impl sign::SigningKey for Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn sign::Signer>> {
        offered.contains(&SCHEME).then(|| Box::new(self.clone()) as _)
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        Some(sign::public_key_to_spki(&alg_id::ECDSA_P521, self.0.verifying_key().to_sec1_point(false)))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ECDSA
    }
}

impl sign::Signer for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        let signature: Signature =
            self.0.try_sign(message).map_err(|error| rustls::Error::General(error.to_string()))?;
        Ok(signature.to_der().as_bytes().to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SCHEME
    }
}
