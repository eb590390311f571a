//! The record of the tokens and certificates that the server has issued, and of those that are revoked.
//!
//! It rests in the store, so replicas share it and snapshots hold it. It has no credential itself, only what names one.

mod expiry;

use std::sync::Arc;

use crdplane_cluster::access::{MASTERS, User};
use crdplane_cluster::resources::CREDENTIALS;
use crdplane_cluster::{Cluster, store_failure};
use crdplane_object::time::{self, Timestamp};
use crdplane_object::{ApiError, Qualified, Value, value};
use crdplane_store::{CommitError, Object, Record, Write};
use http::Method;

pub use self::expiry::Expiry;
use crate::credential_id::CredentialId;
use crate::http::media::Media;
use crate::http::reply::{self, Reply};
use crate::http::request::Request;

const REVOKED: &str = "revoked";
const MAX_ID_BYTES: usize = 253;

pub struct Issued<'a> {
    pub id: &'a str,
    /// `token` or `certificate`.
    pub kind: &'static str,
    pub user: &'a User,
    pub issued_by: &'a User,
    pub expires: Timestamp,
}

#[derive(Clone)]
pub struct Credentials(pub Arc<Cluster>);

fn is_revoked(entry: &Object) -> bool {
    entry.meta().labels.get(REVOKED).is_some()
}

fn shown(entry: &Object) -> Value {
    let mut entry = entry.value();
    entry.remove("metadata");
    entry
}

impl Credentials {
    pub fn is_revoked(&self, id: &CredentialId) -> bool {
        self.0.store.cached(&id.0).is_some_and(|entry| is_revoked(&entry))
    }

    pub async fn note(&self, issued: Issued<'_>) -> Result<(), ApiError> {
        let entry = value!({
            "id": issued.id,
            "type": issued.kind,
            "user": &issued.user.name,
            "groups": issued.user.groups.clone(),
            "issuedBy": &issued.issued_by.name,
            "issued": self.0.clock.stamp(),
            "expires": time::format(issued.expires),
        });
        let write = Write::create(CredentialId::new(issued.id).0, Record::new(&entry));
        match self.0.store.commit(write).await {
            Ok(_) => Ok(()),
            Err(CommitError::Store(error)) => Err(store_failure(error)),
            Err(error) => Err(ApiError::internal(error)),
        }
    }

    /// `GET /crdplane/credentials` lists them, and `DELETE` revokes `/ID`, or all for `?user=NAME`.
    pub async fn handle(&self, request: &Request<'_>, caller: &User, id: &str) -> Result<Reply, ApiError> {
        require_administrator(caller, "list or revoke credentials")?;
        let answer = match (&request.head.method, id) {
            (&Method::GET, "") => value!({"items": self.list().await?}),
            (&Method::DELETE, "") => {
                let user = request.query.get("user").ok_or_else(|| ApiError::bad_request("name an ID or a user"))?;
                let mut revoked = Vec::new();
                for entry in self.list().await?.into_iter().filter(|entry| entry["user"] == user) {
                    revoked.push(self.revoke(entry["id"].text(), caller, false).await?);
                }
                value!({"items": revoked})
            }
            (&Method::DELETE, id) => self.revoke(id, caller, request.query.flag("unlisted") == Some(true)).await?,
            _ => return Err(reply::method_not_allowed()),
        };
        Ok(reply::encoded(200, &answer, Media::default()))
    }

    /// The oldest first.
    async fn list(&self) -> Result<Vec<Value>, ApiError> {
        let entries = self.0.store.list(CREDENTIALS, None, None, None).await.map_err(store_failure)?;
        let mut entries: Vec<_> = entries.map(|entry| shown(&entry)).collect();
        entries.sort_by(|left, right| left["issued"].text().cmp(right["issued"].text()));
        Ok(entries)
    }

    async fn revoke(&self, id: &str, caller: &User, may_be_unlisted: bool) -> Result<Value, ApiError> {
        if id.len() > MAX_ID_BYTES {
            return Err(ApiError::bad_request(format!("an ID has at most {MAX_ID_BYTES} bytes")));
        }
        let (CredentialId(key), store) = (CredentialId::new(id), &self.0.store);
        loop {
            let stored = store.get(&key).await.map_err(store_failure)?;
            let mut entry = match &stored {
                Some(stored) if is_revoked(stored) => return Ok(shown(stored)),
                Some(stored) => stored.value(),
                None if may_be_unlisted => value!({"id": id}),
                None => return Err(ApiError::not_found(Qualified::new("", "credentials"), id)),
            };
            entry.set("metadata", value!({"labels": {REVOKED: "true"}}));
            entry.set("revoked", self.0.clock.stamp());
            entry.set("revokedBy", &caller.name);
            let write = match stored {
                Some(stored) => Write::update(key.clone(), stored.revision(), Record::new(&entry)),
                None => Write::create(key.clone(), Record::new(&entry)),
            };
            match store.commit(write).await {
                Ok(written) => return Ok(shown(&written)),
                Err(CommitError::Store(error)) => return Err(store_failure(error)),
                Err(error @ CommitError::TooLarge) => return Err(ApiError::internal(error)),
                Err(_) => {}
            }
        }
    }
}

/// Kubernetes has no such routes, and no role opens them: they are as strong as the authority's key.
pub fn require_administrator(caller: &User, deed: &str) -> Result<(), ApiError> {
    if caller.is_in(MASTERS) {
        return Ok(());
    }
    Err(ApiError::forbidden(Qualified::new("", ""), "", format!("only members of {MASTERS} may {deed}")))
}
