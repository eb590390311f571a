//! Where uids and generated names come from.

use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;
use uuid::Uuid;

use crate::Str;

/// A random (version 4) UUID.
pub fn new_uid() -> Str {
    text(Uuid::new_v4())
}

fn text(uuid: Uuid) -> Str {
    Str::new(uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()))
}

/// A source of identifiers. The default is random; clones of a seeded one share its sequence.
#[derive(Debug, Clone, Default)]
pub struct Ids(Option<Arc<Mutex<Rng>>>);

impl Ids {
    pub fn seeded(seed: u64) -> Self {
        Self(Some(Arc::new(Mutex::new(Rng::with_seed(seed)))))
    }

    pub fn uid(&self) -> Str {
        let Some(seeded) = &self.0 else { return new_uid() };
        text(uuid::Builder::from_random_bytes(seeded.lock().u128(..).to_le_bytes()).into_uuid())
    }

    /// `prefix` with the ending that `generateName` asks for.
    pub fn name(&self, prefix: &str) -> Str {
        const MAX_PREFIX_BYTES: usize = 58;
        /// No vowels and no digits that look like one, so a suffix spells no word.
        const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
        let mut random = self.0.as_ref().map_or_else(Rng::new, |seeded| seeded.lock().fork());
        let mut name = Str::from(&prefix[..prefix.floor_char_boundary(MAX_PREFIX_BYTES)]);
        name.extend((0..5).map(|_| char::from(ALPHABET[random.usize(..ALPHABET.len())])));
        name
    }
}
