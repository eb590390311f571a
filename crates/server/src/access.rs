//! Who is asking, and whether they may.

mod impersonation;
pub mod rbac;
pub mod reviews;
pub mod tokens;
mod user;

use std::sync::Arc;

use crdplane_object::selector::FieldSelector;
use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, Qualified, go};
use http::header::AUTHORIZATION;
use impersonation::impersonate;
pub use user::{MASTERS, SYSTEM, User};

use crate::audit::Record;
use crate::config::Authorization;
use crate::http::request::Request;
use crate::http::route::Route;
use crate::http::tls::ClientCertificate;
use crate::objects::Call;
use crate::plane::Plane;

/// What somebody wants to do: to a resource or, if `path` is set, to a path that names none.
#[derive(Debug, Clone, Copy, Default)]
pub struct Action<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub resource: &'a str,
    pub subresource: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    pub path: Option<&'a str>,
}

pub struct Decision {
    pub allowed: bool,
    /// The binding that allows, or the roles that could not be found.
    pub reason: String,
}

/// The first credential that holds names the user. One that fails never falls back to anonymous.
fn authenticate(request: &Request<'_>) -> Result<Arc<User>, ApiError> {
    let certificate = &request.peer.certificate;
    if let ClientCertificate::Trusted { user, not_after } = certificate
        && Timestamp::now().as_second() <= *not_after
    {
        return Ok(user.clone());
    }
    let plane = request.plane;
    match bearer_token(request.header(AUTHORIZATION)) {
        Some(token) => match plane.tokens.authenticate(plane, token, &[]) {
            Ok(holder) => Ok(holder.user.clone()),
            Err(problem) => {
                tracing::debug!(peer = %request.peer.address, %problem, "token refused");
                Err(ApiError::unauthorized())
            }
        },
        None if matches!(certificate, ClientCertificate::Absent) && plane.config.access.admits_anonymous() => {
            Ok(User::anonymous())
        }
        None => Err(ApiError::unauthorized()),
    }
}

fn bearer_token(header: &str) -> Option<&str> {
    let (scheme, token) = header.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.split(' ').next()).flatten().filter(|token| !token.is_empty())
}

fn needs_no_role(plane: &Plane, user: &User) -> bool {
    plane.config.access.authorization == Authorization::AlwaysAllow || user.is_in(MASTERS)
}

pub fn is_allowed(plane: &Plane, user: &User, action: &Action<'_>) -> bool {
    needs_no_role(plane, user) || plane.rbac.read(&plane.store).allows(user, action)
}

/// [`is_allowed`], with the reason.
pub fn decide(plane: &Plane, user: &User, action: &Action<'_>) -> Decision {
    if needs_no_role(plane, user) {
        return Decision { allowed: true, reason: String::new() };
    }
    plane.rbac.read(&plane.store).decide(user, action)
}

pub fn require(plane: &Plane, user: &User, action: &Action<'_>) -> Result<(), ApiError> {
    if is_allowed(plane, user, action) {
        Ok(())
    } else {
        Err(refusal(user, action, &decide(plane, user, action).reason))
    }
}

fn refusal(user: &User, action: &Action<'_>, reason: &str) -> ApiError {
    let Action { verb, group, resource, subresource, namespace, name, path } = *action;
    let slash = if subresource.is_empty() { "" } else { "/" };
    let target = match (path, namespace) {
        (Some(path), _) => format!("path {}", go::quote(path)),
        (None, _) => {
            let scope = if namespace.is_empty() {
                "at the cluster scope".into()
            } else {
                format!("in the namespace {}", go::quote(namespace))
            };
            format!(
                "resource {} in API group {} {scope}",
                go::quote(&format!("{resource}{slash}{subresource}")),
                go::quote(group)
            )
        }
    };
    let mut why = format!("User {} cannot {verb} {target}", go::quote(&user.name));
    why = why.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    if !reason.is_empty() {
        why = format!("{why}: {reason}");
    }
    ApiError::forbidden(Qualified::new(group, resource), name, why)
}

/// The user that a request acts as, if that user may make it. Each step goes into `record`.
pub fn admit(
    request: &Request<'_>,
    route: Option<&Route<'_>>,
    record: &mut Option<Box<Record>>,
) -> Result<Arc<User>, ApiError> {
    let plane = request.plane;
    let (method, selector);
    let action = if let Some(&Route { verb, group, namespace, resource, name, subresource, .. }) = route {
        // A list or watch that selects one name counts as a request for that name.
        let text = request.query.get("fieldSelector").filter(|_| name.is_empty() && matches!(verb, "list" | "watch"));
        selector = text.and_then(|text| FieldSelector::parse(text).ok());
        let name = selector.as_ref().and_then(|selector| selector.exact("metadata.name")).unwrap_or(name);
        Action { verb, group, resource, subresource, namespace, name, path: None }
    } else {
        method = request.head.method.as_str().to_ascii_lowercase();
        Action { verb: &method, path: Some(request.path), ..Action::default() }
    };
    let caller = authenticate(request);
    if let Some(audit) = &plane.audit {
        *record = audit.begin(request, &action, route.map_or("", |route| route.version), caller.as_deref().ok());
    }
    let mut user = caller?;
    if let Some(impersonated) = impersonate(request, &user)? {
        record.iter_mut().for_each(|record| record.note_impersonation(&impersonated));
        user = Arc::new(impersonated);
    }
    let Some(record) = record else { return require(plane, &user, &action).map(|()| user) };
    let decision = decide(plane, &user, &action);
    record.note_decision(&decision);
    if decision.allowed { Ok(user) } else { Err(refusal(&user, &action, &decision.reason)) }
}

/// An update or patch that creates its object needs the right to create it.
pub fn authorize_create(call: &Call<'_>) -> Result<(), ApiError> {
    let (resource, name) = (call.resource(), call.name);
    let namespace = if resource.is_namespace() { name } else { call.namespace };
    let action = Action {
        verb: "create",
        group: &resource.group,
        resource: &resource.plural,
        namespace,
        name,
        ..Action::default()
    };
    if is_allowed(call.plane, call.user, &action) {
        return Ok(());
    }
    Err(ApiError::forbidden(resource.qualified(), name, decide(call.plane, call.user, &action).reason))
}
