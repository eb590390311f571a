//! Who is asking, and whether they may.

pub mod rbac;
mod user;

use crdplane_object::{ApiError, Qualified, go};
use crdplane_store::Store;
use parking_lot::MappedRwLockReadGuard;

use self::rbac::{Policy, Rbac};
pub use self::user::{ANONYMOUS, MASTERS, SYSTEM, UNAUTHENTICATED, User, service_account_of};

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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Authorization {
    #[default]
    Rbac,
    /// Whoever is authenticated may do anything.
    AlwaysAllow,
}

pub struct Authorizer {
    mode: Authorization,
    roles: Rbac,
}

impl Authorizer {
    pub fn new(store: &Store, mode: Authorization) -> Self {
        Self { mode, roles: Rbac::follow(store) }
    }

    /// The stored roles and bindings. Writes of those wait while this is held.
    pub fn policy(&self) -> MappedRwLockReadGuard<'_, Policy> {
        self.roles.read()
    }

    fn needs_no_role(&self, user: &User) -> bool {
        self.mode == Authorization::AlwaysAllow || user.is_in(MASTERS)
    }

    pub fn allows(&self, user: &User, action: &Action<'_>) -> bool {
        self.needs_no_role(user) || self.policy().allows(user, action)
    }

    /// [`Self::allows`], with the reason.
    pub fn decide(&self, user: &User, action: &Action<'_>) -> Decision {
        if self.needs_no_role(user) {
            return Decision { allowed: true, reason: String::new() };
        }
        self.policy().decide(user, action)
    }

    pub fn require(&self, user: &User, action: &Action<'_>) -> Result<(), ApiError> {
        if self.allows(user, action) { Ok(()) } else { Err(refusal(user, action, &self.decide(user, action).reason)) }
    }
}

pub fn refusal(user: &User, action: &Action<'_>, reason: &str) -> ApiError {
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
