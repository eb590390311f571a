//! Who is asking, and whether they may.

pub mod rbac;
mod user;

use std::pin::pin;
use std::sync::Arc;

use async_trait::async_trait;
use crdplane_object::release::Change;
use crdplane_object::{ApiError, Qualified, Release, Value, go};
use crdplane_store::Store;
use futures_util::FutureExt;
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

/// The default is to have no opinion, which refuses unless a later authorizer allows.
#[derive(Debug, Clone, Default)]
pub struct Decision {
    pub allowed: bool,
    /// No later authorizer is asked.
    pub denied: bool,
    /// The binding that allows, the roles that could not be found, or a webhook's words.
    pub reason: String,
    /// Why an authorizer could not decide.
    pub error: Option<String>,
}

/// An authorizer outside the server.
#[async_trait]
pub trait Arbiter: Send + Sync {
    fn name(&self) -> &str;

    /// `particulars` may have the `version`, `fieldSelector` and `labelSelector` of a review's resource attributes.
    async fn decide(&self, user: &User, action: &Action<'_>, particulars: &Value) -> Decision;
}

#[derive(Clone)]
pub enum Authorization {
    Rbac,
    /// Whoever is authenticated may do anything.
    AlwaysAllow,
    /// Despite its name, it leaves the decision to those after it.
    AlwaysDeny,
    Webhook(Arc<dyn Arbiter>),
}

pub struct Authorizer {
    /// The first that allows or denies decides.
    chain: Vec<Authorization>,
    roles: Rbac,
    release: Release,
}

impl Authorizer {
    pub fn new(store: &Store, chain: Vec<Authorization>, release: Release) -> Self {
        Self { chain, release, roles: Rbac::follow(store) }
    }

    /// The stored roles and bindings. Writes of those wait while this is held.
    pub fn policy(&self) -> MappedRwLockReadGuard<'_, Policy> {
        self.roles.read()
    }

    pub fn chain(&self) -> &[Authorization] {
        &self.chain
    }

    /// The quick test, which words no reason and calls nobody. If it fails, [`Self::consult`] may still allow.
    pub fn allows_at_once(&self, user: &User, action: &Action<'_>) -> bool {
        user.is_in(MASTERS)
            || match self.chain.first() {
                Some(Authorization::Rbac) => self.policy().allows(user, action),
                Some(Authorization::AlwaysAllow) => true,
                _ => false,
            }
    }

    pub fn allows(&self, user: &User, action: &Action<'_>) -> bool {
        self.allows_at_once(user, action) || self.decide(user, action).allowed
    }

    /// [`Self::consult`] for a hook or an expression, which cannot wait. A webhook's call takes a thread of its own.
    pub fn decide(&self, user: &User, action: &Action<'_>) -> Decision {
        let mut decision = pin!(self.consult(user, action, &Value::Null));
        let known = decision.as_mut().now_or_never();
        known.unwrap_or_else(|| tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(decision)))
    }

    /// See [`Arbiter::decide`].
    pub async fn consult(&self, user: &User, action: &Action<'_>, particulars: &Value) -> Decision {
        let allowance = || Decision { allowed: true, ..Decision::default() };
        if user.is_in(MASTERS) {
            return allowance();
        }
        let (mut reasons, mut errors) = (Vec::new(), Vec::new());
        for link in &self.chain {
            let decision = match link {
                Authorization::Rbac => self.policy().decide(user, action),
                Authorization::AlwaysAllow => allowance(),
                Authorization::AlwaysDeny => {
                    Decision { reason: "Everything is forbidden.".into(), ..Decision::default() }
                }
                Authorization::Webhook(arbiter) => arbiter.decide(user, action, particulars).await,
            };
            if decision.allowed || decision.denied {
                return decision;
            }
            reasons.extend((!decision.reason.is_empty()).then(|| match link {
                _ if !self.release.has(Change::AuthorizerNamed) => decision.reason.to_string(),
                Authorization::Webhook(arbiter) => format!("{}: {}", arbiter.name(), decision.reason),
                Authorization::Rbac => format!("rbac: {}", decision.reason),
                _ => format!("alwaysdeny: {}", decision.reason),
            }));
            errors.extend(decision.error);
        }
        let error = (!errors.is_empty()).then(|| go::aggregate(errors));
        Decision { reason: reasons.join("\n"), error, ..Decision::default() }
    }
}

/// As Kubernetes does where a refusal repeats the request.
pub fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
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
    let mut why = escape_markup(&format!("User {} cannot {verb} {target}", go::quote(&user.name)));
    if !reason.is_empty() {
        why = format!("{why}: {reason}");
    }
    ApiError::forbidden(Qualified::new(group, resource), name, why)
}
