//! Gives each ClusterRole that has an aggregationRule the rules of those that it selects.

use std::sync::Arc;

use crdplane_cluster::Pipeline;
use crdplane_cluster::resources::CLUSTER_ROLES;
use crdplane_object::selector::LabelSelector;
use crdplane_object::{ApiError, Value, value};
use crdplane_store::Change;
use memchr::memmem;

use crate::client::Client;
use crate::queue::Queue;
use crate::runner::{Controller, Next};

pub struct RoleAggregation(Client);

impl RoleAggregation {
    pub fn new(pipeline: &Arc<Pipeline>) -> Self {
        Self(Client::system(pipeline))
    }
}

impl Controller for RoleAggregation {
    /// Any ClusterRole may feed any other, so there is only one piece of work.
    type Key = &'static str;
    const NAME: &'static str = "role aggregation";

    fn observe(&self, change: &Change, queue: &Queue<Self::Key>) {
        if change.object.key().resource == CLUSTER_ROLES {
            queue.add(CLUSTER_ROLES);
        }
    }

    async fn load(&self, queue: &Queue<Self::Key>) -> Result<(), ApiError> {
        queue.add(CLUSTER_ROLES);
        Ok(())
    }

    async fn reconcile(&self, _: Self::Key) -> Result<Next, ApiError> {
        let roles: Vec<_> = self.0.store().cached_list(CLUSTER_ROLES, None).collect();
        let mut outcome = Ok(());
        for stored in roles.iter().filter(|role| memmem::find(role.as_json(), br#""aggregationRule""#).is_some()) {
            let role = stored.value();
            let selectors = role["aggregationRule"]["clusterRoleSelectors"].items();
            let mut rules = Vec::<Value>::new();
            for selector in selectors.iter().filter_map(|selector| LabelSelector::from_value(selector).ok()) {
                for source in roles.iter().filter(|source| {
                    source.key() != stored.key() && selector.matches(|key| source.meta().labels.get(key))
                }) {
                    for rule in source.value()["rules"].items() {
                        if !rules.contains(rule) {
                            rules.push(rule.clone());
                        }
                    }
                }
            }
            if !selectors.is_empty() && rules != role["rules"].items() {
                outcome = outcome.and(self.0.patch(stored, "", value!({"rules": rules})).await);
            }
        }
        outcome.map(|()| Next::OnChange)
    }
}
