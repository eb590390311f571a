//! What a client or an identity provider sends besides objects.

#[path = "../../crates/server/src/pods/spdy/headers.rs"]
mod headers;

use crdplane_object::json;

use crate::documents::assert_stable_as_json;
use crate::text;
use crate::tokens::compact::Unverified;
use crate::tokens::jwk::{ALGORITHMS, Jwk};

/// A token, and on the next line a provider's key.
pub fn tokens(input: &[u8]) -> Option<()> {
    let (token, key) = text(input)?.split_once('\n')?;
    let token = Unverified::parse(token)?;
    assert!(input.starts_with(token.signed.as_bytes()) && token.signed.len() + token.signature.len() < input.len());
    assert_stable_as_json(&token.claims);
    let header = token.header()?;
    assert_stable_as_json(&header);
    let is_signed = Jwk::read(&json::parse(key.as_bytes()).ok()?)?.has_signed(&token, &header);
    assert!(!is_signed || ALGORITHMS.contains(&header["alg"].text()));
    Some(())
}

/// The headers of one session's streams, each block after a byte with its length.
pub fn spdy(mut input: &[u8]) -> Option<()> {
    let mut reader = headers::HeaderReader::default();
    while let Some((length, rest)) = input.split_first() {
        let block;
        (block, input) = rest.split_at_checked(usize::from(*length))?;
        assert!(!reader.read(block).ok()?.keys().any(|name| name.contains(|c: char| c.is_ascii_uppercase())));
    }
    Some(())
}
