//! The `Impersonate-*` headers.

use crdplane_cluster::Cluster;
use crdplane_cluster::access::{
    ANONYMOUS, Action, Authorizer, MASTERS, UNAUTHENTICATED, User, refusal, service_account_of,
};
use crdplane_object::release::Change;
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
    let version = if action.group == AUTHENTICATION { "v1" } else { "" };
    let decision = authorizer.consult(caller, &action, &value!({"version": version})).await;
    if decision.allowed { Ok(()) } else { Err(refusal(caller, &action, &decision.reason)) }
}

/// The sort of limited right that could let a caller take on this identity.
fn constraint(asked: &User) -> Option<&'static str> {
    match service_account_of(&asked.name) {
        Some(_) => {
            (asked.groups.is_empty() && asked.uid.is_empty() && asked.extra.is_empty()).then_some("serviceaccount")
        }
        None if asked.name.starts_with("system:node:") || asked.is_in(MASTERS) => None,
        None => Some("user-info"),
    }
}

/// The user whom `caller` asks to act as, if they may take on every part of that identity: for any request, or for
/// this `action`.
pub async fn impersonate(
    cluster: &Cluster,
    request: &Request<'_>,
    action: &Action<'_>,
    caller: &User,
) -> Result<User, ApiError> {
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
    let keys: Vec<_> = parts
        .iter()
        .map(|(part, _)| percent_decode_str(part.strip_prefix("extra-").unwrap_or_default()).decode_utf8_lossy())
        .collect();
    let mut rights = vec![match account {
        Some((namespace, name)) => Action { resource: "serviceaccounts", namespace, name, ..Action::default() },
        None => Action { resource: "users", name, ..Action::default() },
    }];
    let mut asked = User { name: name.into(), ..User::default() };
    for ((part, value), key) in parts.iter().zip(&keys) {
        let named = Action { name: value, ..Action::default() };
        rights.push(if part.starts_with("extra-") {
            asked.extra.entry(Str::from(&**key)).or_default().push(value.clone());
            Action { group: AUTHENTICATION, resource: "userextras", subresource: key, ..named }
        } else if *part == "uid" {
            asked.uid.clone_from(value);
            Action { group: AUTHENTICATION, resource: "uids", ..named }
        } else {
            asked.groups.push(value.clone());
            Action { resource: "groups", ..named }
        });
    }
    let authorizer = &cluster.authorizer;
    for (index, right) in rights.iter().enumerate() {
        let Err(refused) = require(authorizer, caller, Action { verb: "impersonate", ..*right }).await else {
            continue;
        };
        let Some(sort) = constraint(&asked).filter(|_| cluster.release().has(Change::ConstrainedImpersonation)) else {
            return Err(refused);
        };
        let (on_request, on_identity) =
            (format!("impersonate-on:{sort}:{}", action.verb), format!("impersonate:{sort}"));
        let mut needed = vec![Action { verb: &on_request, ..*action }];
        needed.extend(rights.iter().map(|right| Action { verb: &on_identity, group: AUTHENTICATION, ..*right }));
        for right in needed {
            // A caller who may be this user at all is told which part is lacking.
            require(authorizer, caller, right)
                .await
                .map_err(|error| if index > 0 { refused.clone() } else { error })?;
        }
        break;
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
