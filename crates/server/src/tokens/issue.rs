//! Making tokens, and publishing the keys that check them.

use crdplane_cluster::access::User;
use crdplane_cluster::{Call, Origin, store_failure};
use crdplane_object::time::{self, Timestamp};
use crdplane_object::{ApiError, FieldError, Qualified, Value, json, split_api_version, value};
use crdplane_store::Key;
use http::Method;

use super::{BOUND, Holder, Tokens, USER_ISSUER};
use crate::credentials::{Issued, require_administrator};
use crate::http::media::Media;
use crate::http::reply::{self, Reply};
use crate::http::request::{Request, RequestBody};

const TOKEN_REQUEST: Qualified<'static> = Qualified::new("authentication.k8s.io", "TokenRequest");
const MIN_SECONDS: i64 = 600;
const MAX_SECONDS: i64 = 1 << 32;

fn lifetime(seconds: &Value) -> Result<i64, ApiError> {
    let detail = match seconds.as_i64().unwrap_or(3600) {
        ..MIN_SECONDS => "may not specify a duration less than 10 minutes",
        allowed @ ..=MAX_SECONDS => return Ok(allowed),
        _ => "may not specify a duration larger than 2^32 seconds",
    };
    Err(ApiError::invalid(TOKEN_REQUEST, "", vec![FieldError::invalid("spec.expirationSeconds", seconds, detail)]))
}

async fn bind(call: &Call<'_>, reference: &Value, private: &mut Value) -> Result<(), ApiError> {
    let (kind, name, (group, version)) =
        (reference.kind(), reference["name"].text(), split_api_version(reference.api_version()));
    let is_bindable = group.is_empty() && matches!(kind, "Secret" | "Pod" | "Node");
    let Some((claim, resource)) = BOUND.into_iter().find(|(claim, _)| is_bindable && claim.eq_ignore_ascii_case(kind))
    else {
        return Err(ApiError::bad_request(format!(
            "cannot bind token to object of type {group}/{version}, Kind={kind}"
        )));
    };
    let store = &call.cluster.store;
    let found = store
        .get(&Key::new(resource, if kind == "Node" { "" } else { call.namespace }, name))
        .await
        .map_err(store_failure)?;
    let object = found.ok_or_else(|| ApiError::not_found(Qualified::new("", resource), name))?.value();
    if kind == "Pod" && object["spec"]["serviceAccountName"].text() != call.name {
        let [ours, theirs] = [call.name, object["spec"]["serviceAccountName"].text()].map(crdplane_object::go::quote);
        return Err(ApiError::bad_request(format!(
            "cannot bind token for serviceaccount {ours} to pod running with different serviceaccount name {theirs}."
        )));
    }
    if let Some(wanted) = reference["uid"].as_str().filter(|&wanted| wanted != object.uid()) {
        let why = format!(
            "the UID in the bound object reference ({wanted}) does not match the UID in record. \
             The object might have been deleted and then recreated"
        );
        return Err(ApiError::conflict(Qualified::new("", kind), name, why));
    }
    private.set(claim, value!({"name": name, "uid": object.uid()}));
    if let Some(node) = object["spec"]["nodeName"].as_str() {
        let uid = store.cached(&Key::new("nodes", "", node)).map(|node| node.meta().uid.to_owned());
        private.set("node", value!({"name": node, "uid": uid.unwrap_or_default()}));
    }
    Ok(())
}

impl Tokens {
    /// Signs `claims`, and returns the status of a TokenRequest. A token that is `listed_for` a caller is put on record.
    async fn sign(&self, mut claims: Value, seconds: i64, listed_for: Option<&User>) -> Result<Value, ApiError> {
        let now = self.cluster.clock.now().as_second();
        claims.set("iat", now);
        claims.set("nbf", now);
        claims.set("exp", now + seconds);
        claims.set("jti", self.cluster.ids.uid());
        let token = self.signing.sign(&claims).map_err(ApiError::internal)?;
        let expiry = Timestamp::from_second(now + seconds).map_err(ApiError::internal)?;
        if let Some(issued_by) = listed_for {
            let (id, user) = (claims["jti"].text(), &Holder::from_claims(&claims).user);
            self.credentials.note(Issued { id, kind: "token", user, issued_by, expires: expiry }).await?;
        }
        Ok(value!({"token": token, "expirationTimestamp": time::format(expiry)}))
    }

    /// Fills in a TokenRequest for the service account that `call` names.
    pub async fn issue_for_service_account(&self, call: &Call<'_>, request: &mut Value) -> Result<(), ApiError> {
        let access = &self.access;
        if !request.name().is_empty() && request.name() != call.name {
            let error = FieldError::invalid(
                "metadata.name",
                request.name(),
                "must match the service account name if specified",
            );
            return Err(ApiError::invalid(TOKEN_REQUEST, call.name, vec![error]));
        }
        let uid = call.get().await?.meta().uid.to_owned();
        if !request.uid().is_empty() && request.uid() != uid {
            let why = format!(
                "the UID in the token request ({}) does not match the UID of the service account ({uid})",
                request.uid()
            );
            return Err(ApiError::conflict(TOKEN_REQUEST, call.name, why));
        }
        let seconds = lifetime(&request["spec"]["expirationSeconds"])?;
        if request["spec"]["audiences"].items().is_empty() {
            request.entry("spec").set("audiences", access.api_audiences().to_vec());
        }
        let mut private = value!({"namespace": call.namespace, "serviceaccount": {"name": call.name, "uid": &uid}});
        if let Some(reference) = request["spec"].get("boundObjectRef").filter(|reference| !reference.is_null()) {
            bind(call, reference, &mut private).await?;
        }
        let claims = value!({
            "iss": access.issuers.first(),
            "sub": User::service_account(call.namespace, call.name).name,
            "aud": &request["spec"]["audiences"],
            "kubernetes.io": private,
        });
        // A bound token ends with its object, and a cluster's Pods ask for very many.
        let is_listed = call.origin == Origin::Request && request["spec"]["boundObjectRef"].is_null();
        request.set("status", self.sign(claims, seconds, is_listed.then_some(call.user)).await?);
        let metadata = request.metadata_mut();
        metadata.set("name", call.name);
        metadata.set("uid", uid);
        metadata.set("creationTimestamp", self.cluster.clock.stamp());
        Ok(())
    }

    /// `POST /crdplane/tokens` with `{"user", "groups", "expirationSeconds"}`: a token for any identity.
    pub async fn issue_for_user(
        &self,
        request: &Request<'_>,
        caller: &User,
        body: &mut RequestBody,
    ) -> Result<Reply, ApiError> {
        require_administrator(caller, "issue tokens for users")?;
        if request.head.method != Method::POST {
            return Err(reply::method_not_allowed());
        }
        let asked = json::parse(&body.read().await?).map_err(ApiError::bad_request)?;
        if asked["user"].text().is_empty() {
            return Err(ApiError::bad_request("user is required"));
        }
        let claims = value!({"iss": USER_ISSUER, "sub": &asked["user"], "groups": &asked["groups"]});
        let status = self.sign(claims, lifetime(&asked["expirationSeconds"])?, Some(caller)).await?;
        Ok(reply::encoded(201, &status, Media::default()))
    }

    pub fn openid_configuration(&self) -> Reply {
        let algorithms: std::collections::BTreeSet<_> =
            self.public_keys().map(|key| key.published["alg"].text()).collect();
        let configuration = value!({
            "issuer": self.access.issuers.first(),
            "jwks_uri": format!("https://{}/openid/v1/jwks", self.address),
            "response_types_supported": ["id_token"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": algorithms.into_iter().collect::<Value>(),
        });
        reply::encoded(200, &configuration, Media::default())
    }

    pub fn key_set(&self) -> Reply {
        let keys: Value = self.public_keys().map(|key| &key.published).collect();
        reply::reply(200, "application/jwk-set+json", json::to_vec(&value!({"keys": keys})))
    }
}
