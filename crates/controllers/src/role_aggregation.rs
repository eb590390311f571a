//! Gives each ClusterRole that has an aggregationRule the rules of those that it selects.

use std::sync::Arc;

use crdplane_cluster::Pipeline;
use crdplane_cluster::resources::CLUSTER_ROLES;
use crdplane_object::selector::LabelSelector;
use crdplane_object::{ApiError, json, value};
use crdplane_store::{Change, ChangeKind, Key, Object};
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use crate::client::Client;
use crate::queue::Queue;
use crate::runner::{Controller, Next};

pub struct RoleAggregation {
    client: Client,
    /// The roles that aggregate, with their selectors.
    aggregating: Mutex<HashMap<Key, Vec<LabelSelector>>>,
}

impl RoleAggregation {
    pub fn new(pipeline: &Arc<Pipeline>) -> Self {
        Self { client: Client::system(pipeline), aggregating: Mutex::default() }
    }
}

fn selectors_of(role: &Object) -> Option<Vec<LabelSelector>> {
    let rule = json::members(role.as_json()).find(|member| member.key == b"aggregationRule")?;
    let rule = json::parse(rule.value).ok()?;
    let selectors = rule["clusterRoleSelectors"].items();
    (!selectors.is_empty()).then(|| selectors.iter().filter_map(|it| LabelSelector::from_value(it).ok()).collect())
}

fn selects(selector: &LabelSelector, role: &Object) -> bool {
    selector.matches(|key| role.meta().labels.get(key))
}

impl Controller for RoleAggregation {
    type Key = Key;
    const NAME: &'static str = "role aggregation";

    fn observe(&self, change: &Change, queue: &Queue<Key>) {
        let key = change.object.key();
        if key.resource != CLUSTER_ROLES {
            return;
        }
        let mut aggregating = self.aggregating.lock();
        if let Some(selectors) = selectors_of(&change.object).filter(|_| change.kind != ChangeKind::Deleted) {
            aggregating.insert(key.clone(), selectors);
            queue.add(key.clone());
        } else {
            aggregating.remove(key);
        }
        for (target, selectors) in &*aggregating {
            let mut states = change.previous.iter().chain([&change.object]);
            if states.any(|role| selectors.iter().any(|selector| selects(selector, role))) {
                queue.add(target.clone());
            }
        }
    }

    async fn load(&self, queue: &Queue<Key>) -> Result<(), ApiError> {
        for role in self.client.store().cached_list(CLUSTER_ROLES, None) {
            if let Some(selectors) = selectors_of(&role) {
                // What `observe` has put there is newer.
                self.aggregating.lock().entry(role.key().clone()).or_insert(selectors);
                queue.add(role.key().clone());
            }
        }
        Ok(())
    }

    async fn reconcile(&self, key: Key) -> Result<Next, ApiError> {
        let Some(role) = self.client.store().cached(&key) else { return Ok(Next::OnChange) };
        let Some(selectors) = selectors_of(&role) else { return Ok(Next::OnChange) };
        let (mut rules, mut seen) = (Vec::new(), HashSet::default());
        for selector in &selectors {
            let sources = self.client.store().cached_list(CLUSTER_ROLES, None);
            for source in sources.filter(|source| *source.key() != key && selects(selector, source)) {
                rules.extend(
                    source.value()["rules"].items().iter().filter(|rule| seen.insert(json::to_vec(rule))).cloned(),
                );
            }
        }
        if rules != role.value()["rules"].items() {
            self.client.patch(&role, "", value!({"rules": rules})).await?;
        }
        Ok(Next::OnChange)
    }
}
