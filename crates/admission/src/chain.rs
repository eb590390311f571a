//! The order in which everything is asked.

use std::sync::Arc;

use async_trait::async_trait;
use crdplane_builtins::is_review;
use crdplane_cluster::access::SYSTEM;
use crdplane_cluster::{Admission, Call, Cluster, Operation, Origin};
use crdplane_object::{ApiError, Gate, Value};
use crdplane_patch::restore_corrupt_managers;
use crdplane_store::{Guard, Key};

use crate::attempt::Attempt;
use crate::choice::{Plugin, Settings};
use crate::configuration::{Configuration, GROUP, InForce};
use crate::{lifecycle, mutation, param_access, plugins, policies, webhooks};

pub struct Chain {
    settings: Settings,
    configuration: Configuration,
}

#[async_trait]
impl Admission for Chain {
    async fn mutate(
        &self,
        call: &Call<'_>,
        operation: Operation,
        mut object: Option<&mut Value>,
        old: Option<&Value>,
    ) -> Result<bool, ApiError> {
        let enabled = self.settings.plugins;
        lifecycle::check(call, enabled, operation).await?;
        let is_changed =
            object.as_deref_mut().map_or(Ok(false), |object| plugins::mutate(call, enabled, object, old))?;
        let Some(in_force) = self.in_force(call) else { return Ok(is_changed) };
        let is_patched = Box::pin(self.mutate_by(&in_force, call, operation, object, old)).await?;
        Ok(is_patched || is_changed)
    }

    async fn validate(
        &self,
        call: &Call<'_>,
        operation: Operation,
        object: Option<&Value>,
        old: Option<&Value>,
    ) -> Result<(), ApiError> {
        if let Some(object) = object {
            param_access::check(call, object, old)?;
            plugins::validate(call, self.settings.plugins, object, old)?;
        }
        if let Some(in_force) = self.in_force(call) {
            Box::pin(self.validate_by(&in_force, call, operation, object, old)).await?;
        }
        // Last, so that nothing is charged for a write that is refused.
        match object.filter(|_| self.has(Plugin::ResourceQuota)) {
            Some(object) => plugins::quota::charge(call, object, old).await,
            None => Ok(()),
        }
    }

    fn guards(&self, call: &Call<'_>) -> Vec<Guard> {
        lifecycle::guards(call, self.settings.plugins).collect()
    }

    fn refusal(&self, call: &Call<'_>, guarded: &Key, exists: bool) -> ApiError {
        lifecycle::refusal(call, guarded, exists)
    }
}

impl Chain {
    /// It follows the webhooks and policies of `cluster`.
    pub fn new(cluster: &Cluster, settings: Settings) -> Self {
        Self { settings, configuration: Configuration::follow(&cluster.store) }
    }

    const fn has(&self, plugin: Plugin) -> bool {
        self.settings.plugins.has(plugin)
    }

    /// The server's own housekeeping is not reviewed, unless a cluster would leave it to a controller.
    fn in_force(&self, call: &Call<'_>) -> Option<Arc<InForce>> {
        let is_reviewed = || call.origin != Origin::Server || call.user.name != SYSTEM.name;
        self.configuration.in_force(call.cluster).filter(|_| is_reviewed())
    }

    async fn mutate_by(
        &self,
        in_force: &InForce,
        call: &Call<'_>,
        operation: Operation,
        object: Option<&mut Value>,
        old: Option<&Value>,
    ) -> Result<bool, ApiError> {
        let asks_webhooks = self.has(Plugin::MutatingAdmissionWebhook) && !is_beyond_webhooks(call);
        let webhooks: Vec<_> = in_force.mutating().filter(|_| asks_webhooks).collect();
        let asks_policies =
            self.has(Plugin::MutatingAdmissionPolicy) && call.cluster.release().has(Gate::MutatingAdmissionPolicy);
        let policies =
            if asks_policies && !is_beyond_policies(call) { &in_force.mutating_policies.bound[..] } else { &[] };
        if webhooks.is_empty() && policies.is_empty() {
            return Ok(false);
        }
        let attempt = Attempt::new(call, self.settings, operation).await?;
        let patched = mutation::run(policies, &webhooks, &attempt, attempt.objects(object.as_deref(), old)).await?;
        let Some((object, patched)) = object.zip(patched) else { return Ok(false) };
        let managers = object.metadata_mut().remove("managedFields").unwrap_or_default();
        *object = patched;
        call.notes.warn_all(restore_corrupt_managers(managers, object).into_iter().collect());
        Ok(true)
    }

    async fn validate_by(
        &self,
        in_force: &InForce,
        call: &Call<'_>,
        operation: Operation,
        object: Option<&Value>,
        old: Option<&Value>,
    ) -> Result<(), ApiError> {
        let attempt = Attempt::new(call, self.settings, operation).await?;
        let objects = attempt.objects(object, old);
        if self.has(Plugin::ValidatingAdmissionPolicy) && !is_beyond_policies(call) {
            policies::validate(&in_force.validating_policies.bound, &attempt, &objects).await?;
        }
        if self.has(Plugin::ValidatingAdmissionWebhook) && !is_beyond_webhooks(call) {
            webhooks::validate(in_force.validating().collect(), &attempt, &objects).await?;
        }
        Ok(())
    }
}

/// A broken webhook can always be removed.
fn is_beyond_webhooks(call: &Call<'_>) -> bool {
    let resource = call.resource();
    resource.group == GROUP && !resource.custom
        || is_review(resource) && resource.release.has(Gate::ExcludeAdmissionWebhookVirtualResources)
}

/// So can a broken policy, and none can stand in the way of authentication or authorization.
fn is_beyond_policies(call: &Call<'_>) -> bool {
    let resource = call.resource();
    resource.group == GROUP && !resource.custom && resource.kind.contains("AdmissionPolicy") || is_review(resource)
}
