//! An identity.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use crdplane_object::{Map, Str, Value, value};

/// Its members may do anything, whatever the roles say.
pub const MASTERS: &str = "system:masters";
pub const AUTHENTICATED: &str = "system:authenticated";
pub const UNAUTHENTICATED: &str = "system:unauthenticated";
pub const ANONYMOUS: &str = "system:anonymous";
pub(super) const SERVICE_ACCOUNT_PREFIX: &str = "system:serviceaccount:";

/// The server itself.
pub static SYSTEM: LazyLock<Arc<User>> =
    LazyLock::new(|| User::authenticated("system:apiserver".into(), vec![MASTERS.into()]).into());

#[derive(Debug, Clone, Default)]
pub struct User {
    pub name: Str,
    pub uid: Str,
    pub groups: Vec<Str>,
    pub extra: BTreeMap<Str, Vec<Str>>,
}

impl User {
    pub fn authenticated(name: Str, groups: Vec<Str>) -> Self {
        let mut user = Self { name, groups, ..Self::default() };
        if user.name != ANONYMOUS && !user.is_in(AUTHENTICATED) && !user.is_in(UNAUTHENTICATED) {
            user.groups.push(AUTHENTICATED.into());
        }
        user
    }

    pub fn anonymous() -> Arc<Self> {
        Arc::new(Self { name: ANONYMOUS.into(), groups: vec![UNAUTHENTICATED.into()], ..Self::default() })
    }

    pub fn service_account(namespace: &str, name: &str) -> Self {
        let groups = vec!["system:serviceaccounts".into(), format!("system:serviceaccounts:{namespace}").into()];
        Self::authenticated(format!("{SERVICE_ACCOUNT_PREFIX}{namespace}:{name}").into(), groups)
    }

    /// One of the server's controllers, named as in a cluster, since policies exempt it by that name.
    pub fn controller(name: &str) -> Self {
        let mut user = Self::service_account("kube-system", name);
        user.groups.push(MASTERS.into());
        user
    }

    /// Notes which certificate or token proved the identity.
    pub fn with_credential_id(mut self, id: String) -> Self {
        self.extra.insert("authentication.kubernetes.io/credential-id".into(), vec![id.into()]);
        self
    }

    pub fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }

    /// As the UserInfo of reviews and audit events.
    pub fn to_value(&self) -> Value {
        let mut info = value!({});
        info.set_or_remove("username", Some(&self.name).filter(|name| !name.is_empty()));
        info.set_or_remove("uid", Some(&self.uid).filter(|uid| !uid.is_empty()));
        info.set_or_remove("groups", Some(self.groups.clone()).filter(|groups| !groups.is_empty()));
        info.set_or_remove(
            "extra",
            Some(self.extra.clone().into_iter().collect::<Map>()).filter(|extra| !extra.is_empty()),
        );
        info
    }
}

/// The namespace and name of the service account that a user name stands for.
pub fn service_account_of(user_name: &str) -> Option<(&str, &str)> {
    user_name.strip_prefix(SERVICE_ACCOUNT_PREFIX)?.split_once(':').filter(|(_, name)| !name.contains(':'))
}
