//! Takes a token apart. `fuzz` compiles this file too, so it uses nothing else of the server.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use crdplane_object::{Value, json};

/// A token that is well formed, but whose claims nobody has vouched for yet.
pub struct Unverified<'a> {
    pub signed: &'a str,
    pub signature: Vec<u8>,
    pub claims: Value,
}

impl<'a> Unverified<'a> {
    pub fn parse(token: &'a str) -> Option<Self> {
        let (signed, signature) = token.rsplit_once('.')?;
        let claims = json::parse(&BASE64.decode(signed.split_once('.')?.1).ok()?).ok()?;
        Some(Self { signed, signature: BASE64.decode(signature).ok()?, claims })
    }

    pub fn header(&self) -> Option<Value> {
        json::parse(&BASE64.decode(self.signed.split_once('.')?.0).ok()?).ok()
    }
}
