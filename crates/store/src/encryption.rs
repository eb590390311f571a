//! Which types are encrypted at rest, and with which keys. Objects in memory never are.

mod cipher;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use ring::digest::{Context, SHA256};

pub use self::cipher::{Algorithm, EncryptionKey};
use crate::record::{self, HEAD_BYTES};
use crate::{Error, Key, Object, Record};

/// The first byte of an encrypted record.
const FORMAT: u8 = 2;

/// One way to keep a record.
pub enum Provider {
    Identity,
    Key(EncryptionKey),
}

/// The default encrypts nothing.
#[derive(Clone, Default)]
pub struct Keyring(Arc<BTreeMap<String, Vec<Provider>>>);

/// What a back end's bytes held.
pub(crate) struct Unsealed {
    pub record: Record,
    /// It would now be written with another key, or none.
    pub is_stale: bool,
}

impl Keyring {
    /// The providers for each `plural.group`, `*.group` or `*.*`, where the core group is empty. The first writes.
    pub fn new(rules: BTreeMap<String, Vec<Provider>>) -> Self {
        Self(rules.into())
    }

    fn providers(&self, resource: &str) -> &[Provider] {
        const PLAIN: &[Provider] = &[Provider::Identity];
        if self.0.is_empty() {
            return PLAIN;
        }
        let (plural, group) = resource.split_once('.').unwrap_or((resource, ""));
        let patterns = [format!("{plural}.{group}"), format!("*.{group}"), "*.*".to_owned()];
        patterns.iter().find_map(|pattern| self.0.get(pattern)).map_or(PLAIN, Vec::as_slice)
    }

    /// Differs whenever some record would be written differently. Empty without rules.
    pub(crate) fn fingerprint(&self) -> Vec<u8> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let mut digest = Context::new(&SHA256);
        for (pattern, providers) in &*self.0 {
            digest.update(format!("{pattern}\n").as_bytes());
            if let Some(Provider::Key(key)) = providers.first() {
                digest.update(key.fingerprint().as_ref());
            }
        }
        digest.finish().as_ref().to_vec()
    }

    /// Replaces `out` by the form in which a back end keeps `object`: docs/storage.md gives the layout.
    pub(crate) fn seal(&self, object: &Object, out: &mut Vec<u8>) -> Result<(), Error> {
        record::seal(object, out);
        let Some(Provider::Key(key)) = self.providers(&object.key().resource).first() else { return Ok(()) };
        let encrypted = key.encrypt(out, object.key().to_string().as_bytes());
        let encrypted = encrypted.ok_or_else(|| Error::Unavailable(format!("cannot encrypt {}", object.key())))?;
        record::frame(FORMAT, object.key(), &[key.label().as_bytes(), &encrypted], out);
        Ok(())
    }

    /// Reads what [`Self::seal`] wrote with any of the type's providers.
    pub(crate) fn unseal(&self, key: &Key, sealed: &[u8]) -> Result<Unsealed, Error> {
        let providers = self.providers(&key.resource);
        let refusal = |why: &str| Error::Undecryptable(format!("{key} {why}"));
        let Some(body) = record::unframe(FORMAT, key, sealed) else {
            let record = Record::unseal(key, sealed)?;
            let place = providers.iter().position(|provider| matches!(provider, Provider::Identity));
            let place = place.ok_or_else(|| refusal("is not encrypted, and its providers do not include identity"))?;
            return Ok(Unsealed { record, is_stale: place > 0 });
        };
        let (path, mut is_named) = (key.to_string(), false);
        for (place, provider) in providers.iter().enumerate() {
            let Provider::Key(candidate) = provider else { continue };
            let Some(encrypted) = body.strip_prefix(candidate.label().as_bytes()) else { continue };
            is_named = true;
            // AES-CBC cannot tell a wrong key, but the checksum of the record inside can.
            let inner = candidate.decrypt(encrypted, path.as_bytes());
            if let Some(record) = inner.and_then(|inner| Record::unseal(key, &inner).ok()) {
                return Ok(Unsealed { record, is_stale: place > 0 });
            }
        }
        let state = if is_named { "whose secret is another in" } else { "which is not in" };
        let label = cipher::describe_label(&sealed[HEAD_BYTES..]);
        Err(refusal(&format!("is encrypted with {label}, {state} the encryption configuration")))
    }
}

impl fmt::Debug for Keyring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;

    fn keyring(pattern: &str, algorithm: Algorithm, secret: &[u8]) -> Keyring {
        let key = EncryptionKey::new(algorithm, "first", secret).unwrap();
        Keyring::new([(pattern.to_owned(), vec![Provider::Key(key)])].into())
    }

    fn sealed(keyring: &Keyring, key: &Key) -> Vec<u8> {
        let mut sealed = Vec::new();
        keyring.seal(&Object::new(key.clone(), Record::new(&value!({"pin": "hunter2"})), 3), &mut sealed).unwrap();
        sealed
    }

    fn shows_content(sealed: &[u8]) -> bool {
        sealed.windows(7).any(|window| window == b"hunter2")
    }

    #[test]
    fn only_the_same_key_reads_a_record_and_damage_is_told_from_a_wrong_key() {
        let (key, other) = (Key::new("secrets", "n", "a"), Key::new("secrets", "n", "b"));
        for algorithm in Algorithm::ALL {
            for &length in algorithm.key_lengths() {
                let [right, wrong] = [1, 2].map(|byte| keyring("secrets.", algorithm, &vec![byte; length]));
                let bytes = sealed(&right, &key);
                assert!(!shows_content(&bytes) && bytes != sealed(&right, &key));
                assert!(shows_content(&right.unseal(&key, &bytes).unwrap().record.json));
                assert_ne!(right.fingerprint(), wrong.fingerprint());
                for stranger in [wrong, Keyring::default()] {
                    assert!(matches!(stranger.unseal(&key, &bytes), Err(Error::Undecryptable(_))));
                }
                assert!(matches!(right.unseal(&other, &bytes), Err(Error::Damaged(_))));
                for index in 0..bytes.len() {
                    let mut damaged = bytes.clone();
                    damaged[index] ^= 1;
                    assert!(matches!(right.unseal(&key, &damaged), Err(Error::Damaged(_))));
                }
            }
        }
    }

    #[test]
    fn a_pattern_covers_its_type_its_group_or_everything() {
        let types = ["secrets", "pods", "secrets.example.com", "foos.example.com"];
        for (pattern, expected) in [
            ("secrets.", [true, false, false, false]),
            ("*.", [true, true, false, false]),
            ("*.example.com", [false, false, true, true]),
            ("*.*", [true; 4]),
        ] {
            let keyring = keyring(pattern, Algorithm::AesGcm, &[1; 32]);
            assert_eq!(types.map(|name| !shows_content(&sealed(&keyring, &Key::new(name, "", "a")))), expected);
        }
    }
}
