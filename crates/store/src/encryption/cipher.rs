//! kube-apiserver's local ciphers. Each message begins with a random nonce.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::consts::U12;
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use aes::{Aes128, Aes192, Aes256};
use aes_gcm::AesGcm;
use ring::digest::{Digest, SHA256, digest};
use ring::rand::{SecureRandom, SystemRandom};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    AesGcm,
    AesCbc,
    Secretbox,
}

impl Algorithm {
    pub const ALL: [Self; 3] = [Self::AesGcm, Self::AesCbc, Self::Secretbox];

    /// As a provider in an `EncryptionConfiguration`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::AesGcm => "aesgcm",
            Self::AesCbc => "aescbc",
            Self::Secretbox => "secretbox",
        }
    }

    pub const fn key_lengths(self) -> &'static [usize] {
        match self {
            Self::AesGcm | Self::AesCbc => &[16, 24, 32],
            Self::Secretbox => &[32],
        }
    }

    const fn nonce_length(self) -> usize {
        match self {
            Self::AesGcm => 12,
            Self::AesCbc => 16,
            Self::Secretbox => 24,
        }
    }
}

#[derive(Clone, Copy)]
enum Direction {
    Encrypt,
    Decrypt,
}

pub struct EncryptionKey {
    algorithm: Algorithm,
    label: String,
    secret: Vec<u8>,
}

/// Runs `$body` with `$aes` as the cipher for a key of this length.
macro_rules! with_aes {
    ($length:expr, $aes:ident => $body:expr) => {
        match $length {
            16 => {
                type $aes = Aes128;
                $body
            }
            24 => {
                type $aes = Aes192;
                $body
            }
            _ => {
                type $aes = Aes256;
                $body
            }
        }
    };
}

impl EncryptionKey {
    /// `None` unless the secret has one of the algorithm's [lengths](Algorithm::key_lengths).
    pub fn new(algorithm: Algorithm, name: &str, secret: &[u8]) -> Option<Self> {
        let label = format!("k8s:enc:{}:v1:{name}:", algorithm.name());
        algorithm.key_lengths().contains(&secret.len()).then(|| Self { algorithm, label, secret: secret.to_vec() })
    }

    /// What stands before its messages, as in kube-apiserver's etcd.
    pub(super) fn label(&self) -> &str {
        &self.label
    }

    pub(super) fn fingerprint(&self) -> Digest {
        digest(&SHA256, &[self.label.as_bytes(), &self.secret].concat())
    }

    /// Where the cipher can, it ties the message to `context`.
    pub(super) fn encrypt(&self, plain: &[u8], context: &[u8]) -> Option<Vec<u8>> {
        let mut message = vec![0; self.algorithm.nonce_length()];
        SystemRandom::new().fill(&mut message).ok()?;
        let encrypted = self.run(Direction::Encrypt, &message, plain, context)?;
        message.extend(encrypted);
        Some(message)
    }

    pub(super) fn decrypt(&self, message: &[u8], context: &[u8]) -> Option<Vec<u8>> {
        let (nonce, encrypted) = message.split_at_checked(self.algorithm.nonce_length())?;
        self.run(Direction::Decrypt, nonce, encrypted, context)
    }

    fn run(&self, direction: Direction, nonce: &[u8], input: &[u8], context: &[u8]) -> Option<Vec<u8>> {
        let secret = &self.secret[..];
        match self.algorithm {
            Algorithm::AesGcm => with_aes!(secret.len(), Aes => {
                use aes_gcm::aead::{Aead, KeyInit, Payload};
                let cipher = AesGcm::<Aes, U12>::new_from_slice(secret).ok()?;
                let (nonce, payload) = (nonce.try_into().ok()?, Payload { msg: input, aad: context });
                match direction {
                    Direction::Encrypt => cipher.encrypt(nonce, payload).ok(),
                    Direction::Decrypt => cipher.decrypt(nonce, payload).ok(),
                }
            }),
            Algorithm::AesCbc => with_aes!(secret.len(), Aes => match direction {
                Direction::Encrypt => {
                    Some(cbc::Encryptor::<Aes>::new_from_slices(secret, nonce).ok()?.encrypt_padded_vec::<Pkcs7>(input))
                }
                Direction::Decrypt => {
                    cbc::Decryptor::<Aes>::new_from_slices(secret, nonce).ok()?.decrypt_padded_vec::<Pkcs7>(input).ok()
                }
            }),
            Algorithm::Secretbox => {
                use crypto_secretbox::aead::{Aead, KeyInit};
                let cipher = crypto_secretbox::XSalsa20Poly1305::new_from_slice(secret).ok()?;
                match direction {
                    Direction::Encrypt => cipher.encrypt(nonce.into(), input).ok(),
                    Direction::Decrypt => cipher.decrypt(nonce.into(), input).ok(),
                }
            }
        }
    }
}

/// Names the key whose label `body` begins with.
pub(super) fn describe_label(body: &[u8]) -> String {
    let part = |index| String::from_utf8_lossy(body.split(|&byte| byte == b':').nth(index).unwrap_or_default());
    format!("the {} key {:?}", part(2), part(4))
}
