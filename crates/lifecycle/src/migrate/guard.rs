//! Holding off other writers while a conversion webhook is on trial.
//!
//! A server shows a webhook's round trip only once the storage version has moved, and from then on a faulty webhook
//! would damage every object that someone writes.

use crdplane_object::{Value, value};

use crate::cluster::Detail;
use crate::policy::Policy;
use crate::text::shell_word;
use crate::{Cluster, Crd, Error, Result};

const FORMER_STORAGE: &str = "crdplane.io/former-storage-version";
const FORMER_STORED: &str = "crdplane.io/former-stored-versions";

/// The state to go back to if the webhook fails its trial.
#[derive(Clone)]
pub(super) struct Former {
    pub storage: String,
    pub stored: Vec<String>,
}

impl Former {
    pub fn of(crd: &Crd) -> Self {
        Self { storage: crd.storage_version().into(), stored: crd.stored_versions().map(String::from).collect() }
    }
}

pub(crate) fn policy(crd: &str) -> Policy {
    Policy::new("crdplane-migrate", crd)
}

/// What a run that was killed during its trial started from.
pub(super) async fn left_behind(cluster: &Cluster, crd: &Crd) -> Result<Option<Former>> {
    let [_, binding] = policy(crd.name()).paths();
    let read = |binding: Value| {
        let [storage, stored] = [FORMER_STORAGE, FORMER_STORED].map(|key| binding.annotations()[key].text());
        Former { storage: storage.into(), stored: stored.split(',').map(String::from).collect() }
    };
    match cluster.find(&binding).await {
        Err(error) if error.has_code(403) => Ok(None),
        found => Ok(found?.map(read)),
    }
}

/// Returns once the server refuses every write to the CRD's objects but a dry-run update.
pub(super) async fn raise(cluster: &Cluster, crd: &Crd, former: &Former) -> Result<()> {
    let plural = crd["spec"]["names"]["plural"].text();
    let rule = value!({
        "apiGroups": [crd.group()], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE", "DELETE"],
        "resources": [plural, format!("{plural}/status"), format!("{plural}/scale")],
    });
    let message = format!(
        "crdplane is checking the conversion webhook; try again shortly. If this lasts, run: crdplane migrate {}",
        shell_word(crd.name())
    );
    let expression = "request.operation == 'UPDATE' && has(request.dryRun) && request.dryRun";
    let spec = value!({
        "failurePolicy": "Fail",
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": expression, "message": message, "reason": "Forbidden"}],
    });
    policy(crd.name())
        .install(cluster, spec, value!({(FORMER_STORAGE): &former.storage, (FORMER_STORED): former.stored.join(",")}))
        .await?;
    wait(cluster, crd, true).await?.map_or(Ok(()), |obstacle| Err(Error::State(obstacle)))
}

pub(super) async fn lower(cluster: &Cluster, crd: &Crd) -> Result<()> {
    policy(crd.name()).remove(cluster).await?;
    wait(cluster, crd, false).await.map(drop)
}

async fn wait(cluster: &Cluster, crd: &Crd, should_refuse: bool) -> Result<Option<String>> {
    let Some(api_type) = crd.readable_version()?.map(|version| crd.api_type(version)) else { return Ok(None) };
    let page = cluster.pages(&api_type.collection(""), Detail::Metadata).next_of(1).await?.unwrap_or_default();
    let Some(object) = page.first() else { return Ok(None) };
    policy(crd.name()).wait(cluster, &api_type.path_of(object), should_refuse).await
}
