//! What a credential is revoked by.

use crdplane_cluster::resources::CREDENTIALS;
use crdplane_store::Key;

/// A token's `jti` or a certificate's serial number. Both are signed, so their holder cannot change them.
pub struct CredentialId(pub Key);

impl CredentialId {
    /// Tools differ in the case and the leading zeros with which they print a serial number.
    pub fn new(id: &str) -> Self {
        Self(Key::new(CREDENTIALS, "", format!("id:{}", id.trim_start_matches('0').to_ascii_lowercase())))
    }
}
