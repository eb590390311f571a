//! Admission policies of crdplane's own: a ValidatingAdmissionPolicy and a binding of the same name.

use crdplane_object::{Value, value};

use crate::cluster::{encode, wait_until};
use crate::text::safe_name;
use crate::{Cluster, Result};

const API_VERSION: &str = "admissionregistration.k8s.io/v1";
const POLICIES: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies";
pub(crate) const BINDINGS: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings";

pub(crate) struct Policy {
    pub name: String,
    manager: &'static str,
}

impl Policy {
    /// The policy that `manager` keeps for one CRD.
    pub fn new(manager: &'static str, crd: &str) -> Self {
        Self { name: format!("{manager}.{}", safe_name(crd)), manager }
    }

    /// Of the policy, and of its binding.
    pub fn paths(&self) -> [String; 2] {
        [POLICIES, BINDINGS].map(|collection| format!("{collection}/{}", encode(&self.name)))
    }

    /// Fails with a 404 before Kubernetes 1.30.
    pub async fn install(&self, cluster: &Cluster, spec: Value, annotations: Value) -> Result<()> {
        let binding = value!({"policyName": &self.name, "validationActions": ["Deny"]});
        let parts = [("ValidatingAdmissionPolicy", spec), ("ValidatingAdmissionPolicyBinding", binding)];
        let labels = value!({"app.kubernetes.io/managed-by": "crdplane"});
        let metadata = value!({"name": &self.name, "labels": labels, "annotations": annotations});
        for (path, (kind, spec)) in self.paths().iter().zip(parts) {
            let object = value!({"apiVersion": API_VERSION, "kind": kind, "metadata": &metadata, "spec": spec});
            cluster.apply_as(self.manager, path, &object).await?;
        }
        Ok(())
    }

    /// Says whether there was anything to remove.
    pub async fn remove(&self, cluster: &Cluster) -> Result<bool> {
        let mut was_found = false;
        for path in self.paths().iter().rev() {
            match cluster.delete(path).await {
                Err(error) if error.has_code(404) => {}
                deleted => was_found = deleted.map(|_| true)?,
            }
        }
        Ok(was_found)
    }

    /// A server picks policies up in the background, so this tries to delete `path` in a dry run until the answer is
    /// as it should be. Returns the server's words if something else refuses that.
    pub async fn wait(&self, cluster: &Cluster, path: &str, should_refuse: bool) -> Result<Option<String>> {
        let (name, mut obstacle) = (format!("'{}'", self.name), None);
        wait_until(&format!("the server has taken note of the policy {name}"), async || {
            match cluster.delete(&format!("{path}?dryRun=All")).await {
                Ok(_) => Ok(!should_refuse),
                Err(error) if error.brief().contains(&name) => Ok(should_refuse),
                Err(error) => {
                    obstacle = Some(format!("cannot tell whether {name} is in force: {}", error.answer()?));
                    Ok(true)
                }
            }
        })
        .await?;
        Ok(obstacle)
    }
}
