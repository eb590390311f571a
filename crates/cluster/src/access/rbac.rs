//! Role-based access control. The policy follows the change stream, so it changes before the write is answered.

mod rule;

use std::collections::BTreeMap;
use std::sync::Arc;

use crdplane_object::{Str, Value, go};
use crdplane_store::{ChangeKind, Object, Store};
use foldhash::HashMap;
use parking_lot::{MappedRwLockReadGuard, RwLock, RwLockReadGuard};
pub use rule::Rule;

use super::user::service_account_of;
use super::{Action, Decision, User};
use crate::resources::CLUSTER_ROLES;

pub const GROUP: &str = "rbac.authorization.k8s.io";
pub(crate) const ROLES: [&str; 2] = [CLUSTER_ROLES, "roles.rbac.authorization.k8s.io"];
pub(crate) const BINDINGS: [&str; 2] =
    ["clusterrolebindings.rbac.authorization.k8s.io", "rolebindings.rbac.authorization.k8s.io"];

/// The policy, once somebody who is no administrator has needed it.
pub(super) struct Rbac {
    store: Store,
    policy: Arc<RwLock<Option<Policy>>>,
}

impl Rbac {
    pub fn follow(store: &Store) -> Self {
        let policy = Arc::new(RwLock::new(None::<Policy>));
        let observed = policy.clone();
        store.observe(move |change| {
            if change.object.key().resource.ends_with(GROUP)
                && let Some(policy) = observed.write().as_mut()
            {
                policy.record(&change.object, change.kind);
            }
        });
        Self { store: store.clone(), policy }
    }

    pub fn read(&self) -> MappedRwLockReadGuard<'_, Policy> {
        loop {
            if let Ok(policy) = RwLockReadGuard::try_map(self.policy.read(), Option::as_ref) {
                return policy;
            }
            let resources = || ROLES.into_iter().chain(BINDINGS);
            // Read from disk before the lock is taken: the store's writer may be waiting for it.
            resources().for_each(|resource| drop(self.store.cached_list(resource, None)));
            self.policy.write().get_or_insert_with(|| {
                let mut policy = Policy::default();
                let objects = resources().flat_map(|resource| self.store.cached_list(resource, None));
                objects.for_each(|object| policy.record(&object, ChangeKind::Added));
                policy
            });
        }
    }
}

enum Subject {
    User(Str),
    Group(Str),
    ServiceAccount { namespace: Str, name: Str },
}

impl Subject {
    fn read(subject: &Value, binding_namespace: &str) -> Option<Self> {
        let name = subject["name"].text().into();
        match subject["kind"].text() {
            "User" => Some(Self::User(name)),
            "Group" => Some(Self::Group(name)),
            "ServiceAccount" => Some(Self::ServiceAccount {
                namespace: subject["namespace"].as_str().unwrap_or(binding_namespace).into(),
                name,
            }),
            _ => None,
        }
    }

    fn includes(&self, user: &User, account: Option<(&str, &str)>) -> bool {
        match self {
            Self::User(name) => *name == user.name,
            Self::Group(name) => user.is_in(name),
            Self::ServiceAccount { namespace, name } => account == Some((namespace, name)),
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::User(name) => format!("User {}", go::quote(name)),
            Self::Group(name) => format!("Group {}", go::quote(name)),
            Self::ServiceAccount { namespace, name } => {
                format!("ServiceAccount {}", go::quote(&format!("{name}/{namespace}")))
            }
        }
    }
}

pub struct RoleRef {
    pub kind: Str,
    pub name: Str,
}

impl RoleRef {
    pub fn of(binding: &Value) -> Self {
        Self { kind: binding["roleRef"]["kind"].text().into(), name: binding["roleRef"]["name"].text().into() }
    }

    pub fn is_cluster_wide(&self) -> bool {
        self.kind == "ClusterRole"
    }

    fn not_found(&self) -> String {
        format!("{}.{GROUP} {} not found", self.kind.to_ascii_lowercase(), go::quote(&self.name))
    }
}

struct Binding {
    role: RoleRef,
    subjects: Vec<Subject>,
}

/// A binding that applies to a user.
struct Grant<'a> {
    namespace: &'a str,
    name: &'a str,
    role: &'a RoleRef,
    subject: &'a Subject,
    /// `None` if the role does not exist.
    rules: Option<&'a [Rule]>,
}

/// Both maps are by namespace, which is empty for the cluster-wide kinds, and then by name.
#[derive(Default)]
pub struct Policy {
    roles: HashMap<Str, BTreeMap<Str, Vec<Rule>>>,
    bindings: HashMap<Str, BTreeMap<Str, Binding>>,
}

fn put<T>(
    index: &mut HashMap<Str, BTreeMap<Str, T>>,
    object: &Object,
    change: ChangeKind,
    read: impl FnOnce(Value) -> T,
) {
    let key = object.key();
    let names = index.entry(key.namespace.clone()).or_default();
    if change == ChangeKind::Deleted {
        names.remove(&key.name);
    } else {
        names.insert(key.name.clone(), read(object.value()));
    }
    if names.is_empty() {
        index.remove(&key.namespace);
    }
}

impl Policy {
    fn record(&mut self, object: &Object, change: ChangeKind) {
        let key = object.key();
        if ROLES.contains(&&*key.resource) {
            put(&mut self.roles, object, change, |role| Rule::all_of(&role));
        } else if BINDINGS.contains(&&*key.resource) {
            put(&mut self.bindings, object, change, |binding| Binding {
                role: RoleRef::of(&binding),
                subjects: binding["subjects"].items().iter().filter_map(|s| Subject::read(s, &key.namespace)).collect(),
            });
        }
    }

    /// The rules of the role that a binding in `namespace` refers to.
    pub fn rules(&self, role: &RoleRef, namespace: &str) -> Option<&[Rule]> {
        self.roles.get(if role.is_cluster_wide() { "" } else { namespace })?.get(&role.name).map(Vec::as_slice)
    }

    fn grants<'a>(&'a self, user: &'a User, namespace: &'a str) -> impl Iterator<Item = Grant<'a>> {
        let account = service_account_of(&user.name);
        let scopes = std::iter::once("").chain(Some(namespace).filter(|namespace| !namespace.is_empty()));
        scopes.flat_map(move |namespace| {
            self.bindings.get(namespace).into_iter().flatten().filter_map(move |(name, Binding { role, subjects })| {
                let subject = subjects.iter().find(|subject| subject.includes(user, account))?;
                Some(Grant { namespace, name, role, subject, rules: self.rules(role, namespace) })
            })
        })
    }

    /// Everything that `user` may do in `namespace`.
    pub fn rules_for<'a>(&'a self, user: &'a User, namespace: &'a str) -> impl Iterator<Item = &'a Rule> {
        self.grants(user, namespace).flat_map(|grant| grant.rules.unwrap_or_default())
    }

    /// Names each role that a binding gives to `user` but that does not exist.
    pub fn missing_roles(&self, user: &User, namespace: &str) -> Option<String> {
        let missing = self.grants(user, namespace).filter(|grant| grant.rules.is_none());
        Some(go::aggregate(missing.map(|grant| grant.role.not_found()))).filter(|missing| !missing.is_empty())
    }

    pub fn allows(&self, user: &User, action: &Action<'_>) -> bool {
        self.rules_for(user, action.namespace).any(|rule| rule.allows(action))
    }

    pub fn decide(&self, user: &User, action: &Action<'_>) -> Decision {
        let allows = |grant: &Grant<'_>| grant.rules.unwrap_or_default().iter().any(|rule| rule.allows(action));
        let Some(Grant { namespace, name, role, subject, .. }) = self.grants(user, action.namespace).find(allows)
        else {
            let reason = self.missing_roles(user, action.namespace).map(|missing| format!("RBAC: {missing}"));
            return Decision { allowed: false, reason: reason.unwrap_or_default() };
        };
        let binding = match namespace {
            "" => format!("ClusterRoleBinding {}", go::quote(name)),
            _ => format!("RoleBinding {}", go::quote(&format!("{name}/{namespace}"))),
        };
        let reason =
            format!("RBAC: allowed by {binding} of {} {} to {}", role.kind, go::quote(&role.name), subject.describe());
        Decision { allowed: true, reason }
    }
}
