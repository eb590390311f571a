//! An identity provider's public keys, and checking signatures with them.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use crdplane_object::{Str, Value};
use p521::ecdsa::signature::Verifier;
use ring::signature::{self, RsaPublicKeyComponents, UnparsedPublicKey};

use crate::tokens::compact::Unverified;

pub const ALGORITHMS: [&str; 9] = ["ES256", "ES384", "ES512", "PS256", "PS384", "PS512", "RS256", "RS384", "RS512"];

enum Material {
    Rsa(RsaPublicKeyComponents<Vec<u8>>),
    Curve { name: Str, point: Vec<u8> },
}

pub struct Jwk {
    id: Str,
    material: Material,
}

impl Jwk {
    /// `None` for a key that checks no signature of a known kind.
    pub fn read(key: &Value) -> Option<Self> {
        let bytes = |field: &str| BASE64.decode(key[field].as_str()?.trim_end_matches('=')).ok();
        let number = |field| Some(bytes(field)?.into_iter().skip_while(|&byte| byte == 0).collect());
        let material = match key["kty"].text() {
            _ if key["use"] == "enc" => return None,
            "RSA" => Material::Rsa(RsaPublicKeyComponents { n: number("n")?, e: number("e")? }),
            // 4 begins an uncompressed point.
            "EC" => {
                Material::Curve { name: key["crv"].text().into(), point: [vec![4], bytes("x")?, bytes("y")?].concat() }
            }
            _ => return None,
        };
        Some(Self { id: key["kid"].text().into(), material })
    }

    /// The header chooses only among the algorithms that are made for this key.
    pub fn has_signed(&self, token: &Unverified<'_>, header: &Value) -> bool {
        if !header["kid"].text().is_empty() && header["kid"].text() != self.id {
            return false;
        }
        let (message, signed, algorithm) = (token.signed.as_bytes(), &token.signature[..], header["alg"].text());
        match &self.material {
            Material::Rsa(key) => {
                let parameters = match algorithm {
                    "RS256" => &signature::RSA_PKCS1_2048_8192_SHA256,
                    "RS384" => &signature::RSA_PKCS1_2048_8192_SHA384,
                    "RS512" => &signature::RSA_PKCS1_2048_8192_SHA512,
                    "PS256" => &signature::RSA_PSS_2048_8192_SHA256,
                    "PS384" => &signature::RSA_PSS_2048_8192_SHA384,
                    "PS512" => &signature::RSA_PSS_2048_8192_SHA512,
                    _ => return false,
                };
                key.verify(parameters, message, signed).is_ok()
            }
            Material::Curve { name, point } => {
                let by_ring = |curve: &'static signature::EcdsaVerificationAlgorithm| {
                    UnparsedPublicKey::new(curve, point).verify(message, signed).is_ok()
                };
                match (name.as_str(), algorithm) {
                    ("P-256", "ES256") => by_ring(&signature::ECDSA_P256_SHA256_FIXED),
                    ("P-384", "ES384") => by_ring(&signature::ECDSA_P384_SHA384_FIXED),
                    ("P-521", "ES512") => p521::ecdsa::VerifyingKey::from_sec1_bytes(point)
                        .and_then(|key| key.verify(message, &p521::ecdsa::Signature::from_slice(signed)?))
                        .is_ok(),
                    _ => false,
                }
            }
        }
    }
}
