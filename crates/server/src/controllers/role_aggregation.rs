//! Gives each ClusterRole that has an aggregationRule the rules of those that it selects.

use std::sync::Arc;

use crdplane_object::selector::LabelSelector;
use crdplane_object::{ApiError, Value, value};
use memchr::memmem;

use super::queue::Queue;
use super::stored;
use crate::access::rbac::CLUSTER_ROLES;
use crate::plane::Plane;

pub fn start(plane: &Arc<Plane>) {
    // Any ClusterRole may feed any other, so there is only one piece of work.
    let queue = Queue::new();
    let observed = queue.clone();
    plane.store.observe(move |change| {
        if change.object.key().resource == CLUSTER_ROLES {
            observed.add(CLUSTER_ROLES);
        }
    });
    queue.add(CLUSTER_ROLES);
    let plane = plane.clone();
    plane.clone().spawn(async move { queue.run(&plane, "role aggregation", |_| aggregate(&plane)).await });
}

async fn aggregate(plane: &Arc<Plane>) -> Result<(), ApiError> {
    let roles: Vec<_> = plane.store.cached_list(CLUSTER_ROLES, None).collect();
    let mut outcome = Ok(());
    for stored in roles.iter().filter(|role| memmem::find(role.as_json(), br#""aggregationRule""#).is_some()) {
        let role = stored.value();
        let selectors = role["aggregationRule"]["clusterRoleSelectors"].items();
        let mut rules = Vec::<Value>::new();
        for selector in selectors.iter().filter_map(|selector| LabelSelector::from_value(selector).ok()) {
            for source in roles
                .iter()
                .filter(|source| source.key() != stored.key() && selector.matches(|key| source.meta().labels.get(key)))
            {
                for rule in source.value()["rules"].items() {
                    if !rules.contains(rule) {
                        rules.push(rule.clone());
                    }
                }
            }
        }
        if !selectors.is_empty() && rules != role["rules"].items() {
            outcome =
                outcome.and(stored::patch(plane, &crate::access::SYSTEM, stored, "", value!({"rules": rules})).await);
        }
    }
    outcome
}
