//! The `Impersonate-*` headers.

use crdplane_cluster::access::{ANONYMOUS, Action, Authorizer, UNAUTHENTICATED, User, service_account_of};
use crdplane_object::{ApiError, Str};
use percent_encoding::percent_decode_str;

use crate::http::request::Request;

const AUTHENTICATION: &str = "authentication.k8s.io";

/// The user whom `caller` asks to act as, if they may take on every part of that identity.
pub fn impersonate(authorizer: &Authorizer, request: &Request<'_>, caller: &User) -> Result<Option<User>, ApiError> {
    let headers = request.head.headers.iter();
    let parts: Vec<_> = headers
        .filter_map(|(name, value)| {
            Some((name.as_str().strip_prefix("impersonate-")?, Str::from_utf8_lossy(value.as_bytes())))
        })
        .filter(|(part, _)| matches!(*part, "group" | "uid") || part.starts_with("extra-"))
        .collect();
    let name = request.header("impersonate-user");
    if name.is_empty() {
        let refusal = || ApiError::unclassified("requested groups, a UID or extras without impersonating a user");
        return if parts.is_empty() { Ok(None) } else { Err(refusal()) };
    }

    let permit = |action: Action<'_>| authorizer.require(caller, &Action { verb: "impersonate", ..action });
    let account = service_account_of(name);
    permit(match account {
        Some((namespace, name)) => Action { resource: "serviceaccounts", namespace, name, ..Action::default() },
        None => Action { resource: "users", name, ..Action::default() },
    })?;
    let mut asked = User::default();
    for (part, value) in parts {
        let named = Action { name: &value, ..Action::default() };
        if let Some(key) = part.strip_prefix("extra-") {
            let key = percent_decode_str(key).decode_utf8_lossy();
            permit(Action { group: AUTHENTICATION, resource: "userextras", subresource: &key, ..named })?;
            asked.extra.entry(key.into()).or_default().push(value);
        } else if part == "uid" {
            permit(Action { group: AUTHENTICATION, resource: "uids", ..named })?;
            asked.uid = value;
        } else {
            permit(Action { resource: "groups", ..named })?;
            asked.groups.push(value);
        }
    }
    let mut user = match account {
        Some((namespace, name)) if asked.groups.is_empty() => User::service_account(namespace, name),
        _ => User::authenticated(name.into(), asked.groups),
    };
    if user.name == ANONYMOUS && !user.is_in(UNAUTHENTICATED) {
        user.groups.push(UNAUTHENTICATED.into());
    }
    Ok(Some(User { uid: asked.uid, extra: asked.extra, ..user }))
}
