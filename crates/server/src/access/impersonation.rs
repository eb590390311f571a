//! The `Impersonate-*` headers.

use crdplane_cluster::access::{ANONYMOUS, Action, Authorizer, UNAUTHENTICATED, User, refusal, service_account_of};
use crdplane_object::{ApiError, Str, value};
use percent_encoding::percent_decode_str;

use crate::http::request::Request;

const AUTHENTICATION: &str = "authentication.k8s.io";

fn is_part(part: &str) -> bool {
    matches!(part, "group" | "uid") || part.starts_with("extra-")
}

pub fn is_asked_for(request: &Request<'_>) -> bool {
    let mut parts = request.head.headers.keys().filter_map(|name| name.as_str().strip_prefix("impersonate-"));
    parts.any(|part| is_part(part) || part == "user" && !request.header("impersonate-user").is_empty())
}

async fn require(authorizer: &Authorizer, caller: &User, action: Action<'_>) -> Result<(), ApiError> {
    let action = Action { verb: "impersonate", ..action };
    let version = if action.group == AUTHENTICATION { "v1" } else { "" };
    let decision = authorizer.consult(caller, &action, &value!({"version": version})).await;
    if decision.allowed { Ok(()) } else { Err(refusal(caller, &action, &decision.reason)) }
}

/// The user whom `caller` asks to act as, if they may take on every part of that identity.
pub async fn impersonate(authorizer: &Authorizer, request: &Request<'_>, caller: &User) -> Result<User, ApiError> {
    let headers = request.head.headers.iter();
    let parts: Vec<_> = headers
        .filter_map(|(name, value)| {
            Some((name.as_str().strip_prefix("impersonate-")?, Str::from_utf8_lossy(value.as_bytes())))
        })
        .filter(|(part, _)| is_part(part))
        .collect();
    let name = request.header("impersonate-user");
    if name.is_empty() {
        return Err(ApiError::unclassified("requested groups, a UID or extras without impersonating a user"));
    }

    let account = service_account_of(name);
    require(
        authorizer,
        caller,
        match account {
            Some((namespace, name)) => Action { resource: "serviceaccounts", namespace, name, ..Action::default() },
            None => Action { resource: "users", name, ..Action::default() },
        },
    )
    .await?;
    let mut asked = User::default();
    for (part, value) in parts {
        let named = Action { name: &value, ..Action::default() };
        if let Some(key) = part.strip_prefix("extra-") {
            let key = percent_decode_str(key).decode_utf8_lossy();
            require(
                authorizer,
                caller,
                Action { group: AUTHENTICATION, resource: "userextras", subresource: &key, ..named },
            )
            .await?;
            asked.extra.entry(key.into()).or_default().push(value);
        } else if part == "uid" {
            require(authorizer, caller, Action { group: AUTHENTICATION, resource: "uids", ..named }).await?;
            asked.uid = value;
        } else {
            require(authorizer, caller, Action { resource: "groups", ..named }).await?;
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
    Ok(User { uid: asked.uid, extra: asked.extra, ..user })
}
