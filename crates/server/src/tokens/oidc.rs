//! ID tokens from a company's identity providers.

mod claims;
mod expression;
mod jwk;
mod keys;
mod settings;

use std::sync::Arc;
use std::time::Duration;

use crdplane_object::time::Timestamp;
use crdplane_object::{Str, Value, go};

use self::claims::Mapping;
pub use self::jwk::ALGORITHMS;
use self::keys::Keys;
pub use self::settings::{Anonymous, Settings};
use super::Holder;
use super::compact::Unverified;
use crate::expiring::Expiring;

/// How long a token that was accepted is not checked again.
const TRUSTED_FOR: Duration = Duration::from_secs(10);
/// For `nbf`. An expiry has none.
const LEEWAY_SECONDS: f64 = 60.0;

#[derive(Default)]
pub struct Issuers {
    issuers: Vec<Issuer>,
    accepted: Expiring<Arc<Holder>>,
}

struct Issuer {
    url: Str,
    audiences: Vec<Str>,
    algorithms: Vec<Str>,
    keys: Arc<Keys>,
    mapping: Mapping,
}

impl Issuers {
    /// `None` if the token is from none of them.
    pub async fn authenticate(&self, token: &str, now: Timestamp) -> Result<Option<Arc<Holder>>, String> {
        if self.issuers.is_empty() {
            return Ok(None);
        }
        if let Some(holder) = self.accepted.get(token.as_bytes()).filter(|it| it.valid.contains(&now.as_second())) {
            return Ok(Some(holder));
        }
        let Some(parsed) = Unverified::parse(token) else { return Ok(None) };
        // Google leaves the scheme out of some tokens.
        let named = parsed.claims["iss"].text();
        let named = if named == "accounts.google.com" { "https://accounts.google.com" } else { named };
        let Some(issuer) = self.issuers.iter().find(|issuer| issuer.url == named) else { return Ok(None) };
        let expiry = issuer.verify(&parsed, now).await.map_err(|why| format!("oidc: verify token: {why}"))?;
        let user = issuer.mapping.user(&parsed.claims).map_err(|why| format!("oidc: {why}"))?;
        let holder = Arc::new(Holder { valid: i64::MIN..expiry, ..Holder::lasting(user) }.with_id_of(&parsed.claims));
        self.accepted.put(token.as_bytes(), holder.clone(), TRUSTED_FOR);
        Ok(Some(holder))
    }
}

impl Issuer {
    /// Returns when the token expires.
    async fn verify(&self, token: &Unverified<'_>, now: Timestamp) -> Result<i64, String> {
        let quoted = |list: &[Str]| go::quote_all(list.iter().map(Str::as_str));
        let (claims, now) = (&token.claims, now.as_second());
        let audiences: Vec<_> = claims["aud"].strings().chain(claims["aud"].as_str()).map(Str::from).collect();
        if !audiences.iter().any(|audience| self.audiences.contains(audience)) {
            let mut expected = self.audiences.clone();
            expected.sort();
            let expected = if let [one] = &expected[..] { go::quote(one) } else { format!("in {}", quoted(&expected)) };
            return Err(format!("oidc: expected audience {expected} got {}", quoted(&audiences)));
        }
        let expiry = seconds(&claims["exp"]).ok_or("oidc: token has no expiry")? as i64;
        if expiry <= now {
            return Err(format!("oidc: token is expired (Token Expiry: {})", shown(expiry)));
        }
        if !claims["nbf"].is_null() {
            let start = seconds(&claims["nbf"]).ok_or("oidc: nbf is not a time")?;
            if start - LEEWAY_SECONDS > now as f64 {
                let [now, start] = [now, start as i64].map(shown);
                return Err(format!("oidc: current time {now} before the nbf (not before) time: {start}"));
            }
        }
        let header = token.header().filter(|header| header["crit"].is_null()).ok_or("oidc: malformed jwt")?;
        let algorithm = header["alg"].text();
        if !self.algorithms.iter().any(|allowed| allowed == algorithm) {
            let (expected, algorithm) = (quoted(&self.algorithms), go::quote(algorithm));
            return Err(format!(
                "oidc: id token signed with unsupported algorithm, expected {expected} got {algorithm}"
            ));
        }
        let checked = self.keys.verify(|key| key.has_signed(token, &header)).await;
        checked.map(|()| expiry).map_err(|why| format!("failed to verify signature: {why}"))
    }
}

/// Some providers send a time as a string.
fn seconds(time: &Value) -> Option<f64> {
    time.as_f64().or_else(|| time.as_str()?.parse().ok()).filter(|seconds| seconds.is_finite())
}

fn shown(seconds: i64) -> String {
    Timestamp::from_second(seconds)
        .map_or_else(|_| seconds.to_string(), |time| time.strftime("%F %T +0000 UTC").to_string())
}
