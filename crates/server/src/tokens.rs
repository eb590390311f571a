//! Bearer tokens: those of service accounts, those issued for users, the static file, and other servers'.

mod compact;
mod file;
mod issue;
mod jws;
pub mod oidc;
pub mod pods;
mod webhook;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::ops::Range;
use std::sync::Arc;

use compact::Unverified;
use crdplane_cluster::Cluster;
use crdplane_cluster::access::User;
use crdplane_object::{Str, Value, go};
use crdplane_store::Key;
use jws::{PublicKey, SigningKey};
use parking_lot::RwLock;

use crate::config::{Access, Config};
use crate::credential_id::CredentialId;
use crate::credentials::Credentials;
use crate::error::Error;
use crate::pki::{self, Authority};

/// The issuer of tokens for users. No service account's issuer can be mistaken for it.
const USER_ISSUER: &str = "crdplane:users";
const CLOCK_SKEW_SECONDS: i64 = 60;
/// Past this many, checked signatures are forgotten and checked again.
const MAX_REMEMBERED: usize = 4096;
/// What a token can be bound to: its claim, and its resource.
const BOUND: [(&str, &str); 4] =
    [("serviceaccount", "serviceaccounts"), ("secret", "secrets"), ("pod", "pods"), ("node", "nodes")];

/// What each way of knowing a token had against it.
#[derive(Debug, thiserror::Error)]
#[error("{}", go::aggregate(std::iter::once("invalid bearer token").chain(.0.iter().map(String::as_str))))]
pub struct Refusal(Vec<String>);

/// Whom a token stands for, and under which conditions.
pub struct Holder {
    pub user: Arc<User>,
    /// Empty for a token that is good for this server only.
    pub audiences: Vec<Str>,
    valid: Range<i64>,
    /// Objects that must still exist, with their UIDs.
    bound: Vec<(Key, Str)>,
    id: Option<CredentialId>,
}

impl Holder {
    fn lasting(user: User) -> Self {
        Self { user: Arc::new(user), audiences: Vec::new(), valid: i64::MIN..i64::MAX, bound: Vec::new(), id: None }
    }

    fn with_id_of(self, claims: &Value) -> Self {
        Self { id: claims["jti"].as_str().map(CredentialId::new), ..self }
    }

    fn from_claims(claims: &Value) -> Self {
        let strings = |value: &Value| value.strings().chain(value.as_str()).map(Str::from).collect::<Vec<_>>();
        let (start, end) = (claims["nbf"].as_i64().unwrap_or(i64::MIN), claims["exp"].as_i64().unwrap_or(i64::MAX));
        let valid = start.saturating_sub(CLOCK_SKEW_SECONDS)..end.saturating_add(CLOCK_SKEW_SECONDS);
        if claims["iss"] == USER_ISSUER {
            let user = User::authenticated(claims["sub"].text().into(), strings(&claims["groups"]));
            return Self { valid, ..Self::lasting(user.with_credential_id(format!("JTI={}", claims["jti"].text()))) };
        }
        let private = &claims["kubernetes.io"];
        let (namespace, account) = (private["namespace"].text(), &private["serviceaccount"]);
        let mut user =
            User { uid: account["uid"].text().into(), ..User::service_account(namespace, account["name"].text()) };
        for (claim, part) in [("pod", "name"), ("pod", "uid"), ("node", "name"), ("node", "uid")] {
            let value = private[claim][part].as_str().filter(|value| !value.is_empty());
            user.extra.extend(
                value.map(|value| (format!("authentication.kubernetes.io/{claim}-{part}").into(), vec![value.into()])),
            );
        }
        if let Some(id) = claims["jti"].as_str() {
            user = user.with_credential_id(format!("JTI={id}"));
        }
        // A Pod's token names its node only for information.
        let binds = |claim: &str| match claim {
            "serviceaccount" => true,
            "node" if !private["pod"].is_null() => false,
            _ => !private[claim].is_null(),
        };
        let bound = BOUND.into_iter().filter(|(claim, _)| binds(claim)).map(|(claim, resource)| {
            let key = Key::new(resource, if claim == "node" { "" } else { namespace }, private[claim]["name"].text());
            (key, private[claim]["uid"].text().into())
        });
        Self { user: Arc::new(user), audiences: strings(&claims["aud"]), valid, bound: bound.collect(), id: None }
    }

    fn check(&self, tokens: &Tokens, wanted: &[Str]) -> Result<(), String> {
        let own = if self.audiences.is_empty() { tokens.api_audiences() } else { &self.audiences };
        if !own.iter().any(|audience| wanted.contains(audience)) {
            let [own, wanted] = [own, wanted].map(|list| go::quote_all(list.iter().map(Str::as_str)));
            return Err(format!("token audiences {own} is invalid for the target audiences {wanted}"));
        }
        let now = tokens.cluster.clock.now().as_second();
        if !self.valid.contains(&now) {
            return Err(format!(
                "service account token {}",
                if now < self.valid.start { "is not valid yet" } else { "has expired" }
            ));
        }
        for (key, uid) in &self.bound {
            let object = tokens.cluster.store.cached(key).filter(|object| object.meta().uid == *uid);
            let deleted_at = |object: &crdplane_store::Object| {
                crdplane_object::time::parse(object.value().metadata()["deletionTimestamp"].text())
            };
            let is_long_gone =
                |object: &_| deleted_at(object).is_some_and(|time| time.as_second() < now - CLOCK_SKEW_SECONDS);
            if object.is_none_or(|object| object.meta().deleting && is_long_gone(&object)) {
                return Err("service account token has been invalidated".to_owned());
            }
        }
        Ok(())
    }
}

pub struct Tokens {
    cluster: Arc<Cluster>,
    access: Access,
    /// Where the server listens, and so publishes its keys.
    address: SocketAddr,
    signing: SigningKey,
    /// Keys beside the signing one whose tokens are accepted.
    accepted: Vec<PublicKey>,
    fixed: HashMap<String, Arc<Holder>>,
    verified: RwLock<foldhash::HashMap<String, Arc<Holder>>>,
    pub credentials: Credentials,
    pub issuers: RwLock<Arc<oidc::Issuers>>,
    webhook: Option<webhook::Webhook>,
}

impl Tokens {
    /// Unless a file gives a key, the authority's signs: whoever holds that can be anybody already, and replicas
    /// that share an authority then accept each other's tokens.
    pub fn new(
        cluster: &Arc<Cluster>,
        config: &Config,
        authority: &Authority,
        address: SocketAddr,
        issuers: oidc::Issuers,
    ) -> Result<Self, Error> {
        let access = &config.access;
        let (key, source) = match &access.signing_key_file {
            Some(path) => (pki::read_key(path)?, Some(path)),
            None => (authority.key(), config.ca_file.as_ref()),
        };
        let signing =
            SigningKey::new(key).map_err(|error| Error::content(&source.cloned().unwrap_or_default(), error))?;
        let accepted: Vec<_> =
            access.key_files.iter().map(|path| PublicKey::read_all(path)).collect::<Result<_, _>>()?;
        let fixed = access.token_file.as_deref().map(file::read).transpose()?.unwrap_or_default();
        Ok(Self {
            cluster: cluster.clone(),
            access: access.clone(),
            address,
            signing,
            accepted: accepted.concat(),
            fixed,
            verified: RwLock::default(),
            credentials: Credentials(cluster.clone()),
            issuers: RwLock::new(issuers.into()),
            webhook: access.token_webhook.as_ref().map(webhook::Webhook::new).transpose()?,
        })
    }

    pub fn api_audiences(&self) -> &[Str] {
        self.access.api_audiences()
    }

    fn public_keys(&self) -> impl Iterator<Item = &PublicKey> {
        let own = &self.signing.public;
        std::iter::once(own).chain(self.accepted.iter().filter(|key| key.published != own.published))
    }

    /// The token's holder, if it is good for one of `audiences` or, with none given, for this server.
    pub async fn authenticate(&self, token: &str, audiences: &[Str]) -> Result<Arc<Holder>, Refusal> {
        let wanted = if audiences.is_empty() { self.api_audiences() } else { audiences };
        let holder = match self.own(token, wanted) {
            Ok(Some(holder)) => holder,
            other => Box::pin(self.foreign(token, wanted, other.err().into_iter().collect())).await?,
        };
        if holder.id.as_ref().is_some_and(|id| self.credentials.is_revoked(id)) {
            return Err(Refusal(vec!["token has been revoked".into()]));
        }
        Ok(holder)
    }

    fn own(&self, token: &str, wanted: &[Str]) -> Result<Option<Arc<Holder>>, String> {
        let known = self.fixed.get(token).cloned().or_else(|| self.verified.read().get(token).cloned());
        let holder = if known.is_some() { known } else { self.verify(token)? };
        holder.map(|holder| holder.check(self, wanted).map(|()| holder)).transpose()
    }

    /// Asks the identity providers, and then the webhook.
    async fn foreign(&self, token: &str, wanted: &[Str], mut problems: Vec<String>) -> Result<Arc<Holder>, Refusal> {
        let (issuers, own) = (self.issuers.read().clone(), self.api_audiences());
        // An ID token is meant for this server, whatever audience its issuer gave it.
        if own.iter().any(|audience| wanted.contains(audience)) {
            match issuers.authenticate(token, self.cluster.clock.now()).await {
                Ok(Some(holder)) => return Ok(holder),
                other => problems.extend(other.err()),
            }
        }
        if let Some(webhook) = &self.webhook {
            match webhook.authenticate(token, wanted, own).await {
                Ok(Some(holder)) => return Ok(holder),
                other => problems.extend(other.err()),
            }
        }
        Err(Refusal(problems))
    }

    fn verify(&self, token: &str) -> Result<Option<Arc<Holder>>, String> {
        let is_ours = |issuer: &str| issuer == USER_ISSUER || self.access.issuers.iter().any(|own| own == issuer);
        let Some(parsed) = Unverified::parse(token).filter(|parsed| is_ours(parsed.claims["iss"].text())) else {
            return Ok(None);
        };
        if !self.public_keys().any(|key| key.has_signed(&parsed)) {
            return Err("go-jose/go-jose: error in cryptographic primitive".to_owned());
        }
        let holder = Arc::new(Holder::from_claims(&parsed.claims).with_id_of(&parsed.claims));
        let mut verified = self.verified.write();
        if verified.len() >= MAX_REMEMBERED {
            verified.clear();
        }
        verified.insert(token.to_owned(), holder.clone());
        Ok(Some(holder))
    }
}
