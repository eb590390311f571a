//! Role-based access control. The policy follows the change stream, so it changes before the write is answered.

mod rule;

use std::collections::BTreeSet;
use std::sync::Arc;

use crdplane_object::{Str, Value, go};
use crdplane_store::{ChangeKind, Object, Store};
use foldhash::HashMap;
use parking_lot::{MappedRwLockReadGuard, RwLock, RwLockReadGuard};
pub use rule::Rule;

use super::user::{SERVICE_ACCOUNT_PREFIX, service_account_of};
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

    /// The name of the user or group.
    fn name(&self) -> Str {
        match self {
            Self::User(name) | Self::Group(name) => name.clone(),
            Self::ServiceAccount { namespace, name } => format!("{SERVICE_ACCOUNT_PREFIX}{namespace}:{name}").into(),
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

/// The roles and bindings of one namespace, or the cluster-wide ones.
#[derive(Default)]
struct Scope {
    roles: HashMap<Str, Vec<Rule>>,
    bindings: HashMap<Str, Binding>,
    /// The bindings that name each user or group, so that a request reads only those of its caller.
    by_subject: HashMap<Str, BTreeSet<Str>>,
}

impl Scope {
    fn unbind(&mut self, name: &str) {
        for subject in self.bindings.remove(name).iter().flat_map(|binding| &binding.subjects).map(Subject::name) {
            if self.by_subject.get_mut(&subject).is_some_and(|names| names.remove(name) && names.is_empty()) {
                self.by_subject.remove(&subject);
            }
        }
    }

    fn bind(&mut self, name: &Str, binding: Binding) {
        for subject in &binding.subjects {
            self.by_subject.entry(subject.name()).or_default().insert(name.clone());
        }
        self.bindings.insert(name.clone(), binding);
    }

    /// In no order, and perhaps twice. A group and a user may have the same name, so each has still to be checked.
    fn candidates<'a>(&'a self, user: &'a User) -> impl Iterator<Item = &'a Str> {
        std::iter::once(&user.name).chain(&user.groups).filter_map(|name| self.by_subject.get(name)).flatten()
    }
}

/// By namespace, which is empty for the cluster-wide kinds.
#[derive(Default)]
pub struct Policy(HashMap<Str, Scope>);

impl Policy {
    fn record(&mut self, object: &Object, change: ChangeKind) {
        let key = object.key();
        let (scope, present) =
            (self.0.entry(key.namespace.clone()).or_default(), (change != ChangeKind::Deleted).then(|| object.value()));
        if ROLES.contains(&&*key.resource) {
            scope.roles.remove(&key.name);
            scope.roles.extend(present.map(|role| (key.name.clone(), Rule::all_of(&role))));
        } else if BINDINGS.contains(&&*key.resource) {
            scope.unbind(&key.name);
            if let Some(binding) = present {
                let subjects = binding["subjects"].items().iter().filter_map(|it| Subject::read(it, &key.namespace));
                scope.bind(&key.name, Binding { role: RoleRef::of(&binding), subjects: subjects.collect() });
            }
        }
        if scope.roles.is_empty() && scope.bindings.is_empty() {
            self.0.remove(&key.namespace);
        }
    }

    /// The rules of the role that a binding in `namespace` refers to.
    pub fn rules(&self, role: &RoleRef, namespace: &str) -> Option<&[Rule]> {
        self.0.get(if role.is_cluster_wide() { "" } else { namespace })?.roles.get(&role.name).map(Vec::as_slice)
    }

    fn scopes<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = (&'a str, &'a Scope)> {
        let namespaces = std::iter::once("").chain(Some(namespace).filter(|namespace| !namespace.is_empty()));
        namespaces.filter_map(|namespace| Some((namespace, self.0.get(namespace)?)))
    }

    fn grant<'a>(&'a self, user: &User, (namespace, scope): (&'a str, &'a Scope), name: &'a str) -> Option<Grant<'a>> {
        let (Binding { role, subjects }, account) = (scope.bindings.get(name)?, service_account_of(&user.name));
        let subject = subjects.iter().find(|subject| subject.includes(user, account))?;
        Some(Grant { namespace, name, role, subject, rules: self.rules(role, namespace) })
    }

    /// The cluster-wide ones first, and then by name.
    fn grants<'a>(&'a self, user: &'a User, namespace: &'a str) -> impl Iterator<Item = Grant<'a>> {
        self.scopes(namespace).flat_map(move |scope| {
            let names: BTreeSet<_> = scope.1.candidates(user).collect();
            names.into_iter().filter_map(move |name| self.grant(user, scope, name))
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
        self.scopes(action.namespace).any(|scope| {
            let roles = scope.1.candidates(user).filter_map(|name| self.grant(user, scope, name)?.rules);
            roles.flatten().any(|rule| rule.allows(action))
        })
    }

    pub fn decide(&self, user: &User, action: &Action<'_>) -> Decision {
        let allows = |grant: &Grant<'_>| grant.rules.unwrap_or_default().iter().any(|rule| rule.allows(action));
        let Some(Grant { namespace, name, role, subject, .. }) = self.grants(user, action.namespace).find(allows)
        else {
            let reason = self.missing_roles(user, action.namespace).map(|missing| format!("RBAC: {missing}"));
            return Decision { reason: reason.unwrap_or_default(), ..Decision::default() };
        };
        let binding = match namespace {
            "" => format!("ClusterRoleBinding {}", go::quote(name)),
            _ => format!("RoleBinding {}", go::quote(&format!("{name}/{namespace}"))),
        };
        let reason =
            format!("RBAC: allowed by {binding} of {} {} to {}", role.kind, go::quote(&role.name), subject.describe());
        Decision { allowed: true, reason, ..Decision::default() }
    }
}
