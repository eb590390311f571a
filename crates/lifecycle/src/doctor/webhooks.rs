//! Conversion webhooks that do not answer, or soon will not be trusted. They are reached only through the API server.

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_object::time::{self, SignedDuration, Timestamp};
use x509_parser::pem::Pem;

use super::Finding;
use crate::cluster::{Detail, encode};
use crate::text::shell_word;
use crate::{Cluster, Crd, Result};

pub(super) const DEAD: &str = "webhook-dead";
const NOTICE: SignedDuration = SignedDuration::from_hours(30 * 24);

pub(super) async fn examine(cluster: &Cluster, crd: &Crd) -> Result<Vec<Finding>> {
    if !crd.has_webhook() {
        return Ok(Vec::new());
    }
    let (config, name) = (&crd["spec"]["conversion"]["webhook"]["clientConfig"], shell_word(crd.name()));
    let mut findings = Vec::new();
    if let Some(end) =
        last_valid(config["caBundle"].text()).filter(|&end| end.duration_since(Timestamp::now()) < NOTICE)
    {
        let verb = if end < Timestamp::now() { "expired" } else { "expires" };
        let message =
            format!("the CA of its conversion webhook {verb} at {}; put a new one in ca.crt, then:", time::format(end));
        let patch = r#"'{"spec":{"conversion":{"webhook":{"clientConfig":{"caBundle":"'"$(base64 <ca.crt | tr -d '\n')"'"}}}}}'"#;
        let fix = cluster.command(format!("kubectl patch crd {name} --type=merge -p {patch}"));
        findings.push(Finding::new("webhook-expiring", crd.name(), message, fix));
    }
    let service = config["service"]["name"].as_str().map(|name| (config["service"]["namespace"].text(), name));
    let failure = match (convert_one(cluster, crd).await?, service) {
        (Probe::Failed(why), _) => Some(why),
        (Probe::NothingToConvert, Some((namespace, name))) => unreachable_service(cluster, namespace, name).await?,
        _ => None,
    };
    if let Some(why) = failure {
        let message = format!("its conversion webhook does not work: {why}. Start it, or correct its address:");
        let mut finding = Finding::new(DEAD, crd.name(), message, cluster.command(format!("kubectl edit crd {name}")));
        if let Some((namespace, name)) = service {
            let describe = format!("kubectl describe service {} -n {}", shell_word(name), shell_word(namespace));
            finding.fix.insert(0, cluster.command(describe));
        }
        findings.push(finding);
    }
    Ok(findings)
}

/// When the last certificate of a bundle expires. The others may have been rotated out.
fn last_valid(ca_bundle: &str) -> Option<Timestamp> {
    let bundle = BASE64_STANDARD.decode(ca_bundle).ok()?;
    let blocks = Pem::iter_from_buffer(&bundle).map_while(Result::ok);
    let ends = blocks.filter_map(|block| Some(block.parse_x509().ok()?.validity().not_after.timestamp()));
    Timestamp::from_second(ends.max()?).ok()
}

enum Probe {
    Answered,
    Failed(String),
    NothingToConvert,
}

/// One object in every served version: at least one of those reads needs the webhook.
async fn convert_one(cluster: &Cluster, crd: &Crd) -> Result<Probe> {
    let mut probe = Probe::NothingToConvert;
    for version in crd.served_versions() {
        match cluster.pages(&crd.api_type(version).collection(""), Detail::Whole).next_of(1).await {
            Err(error) if error.brief().contains("conversion webhook") => return Ok(Probe::Failed(error.brief())),
            page => {
                if page?.is_some_and(|page| !page.is_empty()) {
                    probe = Probe::Answered;
                }
            }
        }
    }
    Ok(probe)
}

pub(super) async fn unreachable_service(cluster: &Cluster, namespace: &str, name: &str) -> Result<Option<String>> {
    let place = format!("namespaces/{}", encode(namespace));
    let Some(service) = cluster.find(&format!("/api/v1/{place}/services/{}", encode(name))).await? else {
        return Ok(Some(format!("the Service {namespace}/{name} does not exist")));
    };
    if service["spec"]["type"] == "ExternalName" {
        return Ok(None);
    }
    let selector = encode(&format!("kubernetes.io/service-name={name}"));
    let slices =
        cluster.list(&format!("/apis/discovery.k8s.io/v1/{place}/endpointslices?labelSelector={selector}")).await?;
    let mut endpoints = slices.iter().flat_map(|slice| slice["endpoints"].items());
    let is_ready = endpoints.any(|endpoint| endpoint["conditions"]["ready"].as_bool() != Some(false));
    Ok((!is_ready).then(|| format!("the Service {namespace}/{name} has no ready endpoint")))
}
