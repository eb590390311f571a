//! What is wrong with CRDs themselves.

use std::collections::HashSet;

use crdplane_object::Value;
use crdplane_resource::definition::{CLEANUP_FINALIZER, is_true};

use super::{Finding, Level, objects};
use crate::migrate::guard;
use crate::text::shell_word;
use crate::{ApiType, Cluster, Crd, Result};

pub(super) const STALE: &str = "stale-stored-version";
pub(super) const DOWNGRADED: &str = "downgraded";
const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

/// Why a CRD is not served as it asks to be.
pub(super) fn not_served(cluster: &Cluster, crd: &Crd) -> Option<Finding> {
    let unmet = |name| crd.condition(name).filter(|condition| condition["status"] == "False");
    let (check, message) = match unmet("NamesAccepted") {
        Some(conflict) => {
            ("name-conflict", format!("another CRD of its group has one of its names: {}", conflict["message"].text()))
        }
        None if crd.is_established() => return None,
        None => {
            let why =
                unmet("Established").map_or("the server has not said why", |condition| condition["message"].text());
            ("not-established", format!("it is not established, and so not served: {why}"))
        }
    };
    let edit = cluster.command(format!("kubectl edit crd {}", shell_word(crd.name())));
    let is_unsettled = |crd: &Value| !is_true(crd, "Established") || !is_true(crd, "NamesAccepted");
    Some(Finding::new(check, crd.name(), message, edit).if_it_lasts(crd.path(), is_unsettled))
}

pub(super) fn health(cluster: &Cluster, crd: &Crd) -> Vec<Finding> {
    let (mut findings, name) = (Vec::from_iter(not_served(cluster, crd)), shell_word(crd.name()));
    let storage = crd.storage_version();
    let stale: Vec<_> = crd.stored_versions().filter(|&version| version != storage).collect();
    if !stale.is_empty() {
        let message = format!(
            "it stores {storage}, but storedVersions still lists {}: a release that drops that cannot be installed",
            stale.join(" and ")
        );
        let migrate = cluster.command(format!("crdplane migrate {name}"));
        findings.push(Finding::new(STALE, crd.name(), message, migrate));
    }
    if let Some(newer) = crd.abandoned_version() {
        let message = format!(
            "it went back from storing {newer} to {storage}, as when an older release overwrites it. Put the newer one \
             back before its objects are written:"
        );
        findings.push(Finding::new(DOWNGRADED, crd.name(), message, install_newer(cluster)));
    }
    if crd.is_deleting() {
        let crds = ApiType::core("crd", false);
        let finding = match crd.finalizers().find(|&finalizer| finalizer != CLEANUP_FINALIZER) {
            Some(_) => objects::stuck(cluster, &crds, crd),
            None => {
                let message = "it is being deleted, and waits for its objects to go; this saves those that are left";
                let export = cluster.command(format!("crdplane export {name} --to {name}"));
                Finding::new(objects::STUCK, crd.name(), message, export)
            }
        };
        findings.push(finding.if_it_lasts(crd.path(), Value::is_deleting));
    }
    findings
}

pub(super) fn install_newer(cluster: &Cluster) -> String {
    cluster.command("crdplane install PATH-TO-THE-NEWER-RELEASE".to_owned())
}

pub(super) fn left_guarded(cluster: &Cluster, crd: &Crd, bindings: &HashSet<String>) -> Option<Finding> {
    let policy = guard::policy(crd.name());
    let message =
        "a migration is checking its conversion webhook, or was killed doing so; its objects cannot be written";
    let migrate = cluster.command(format!("crdplane migrate {}", shell_word(crd.name())));
    bindings.contains(&policy.name).then(|| Finding::new("migration-unfinished", crd.name(), message, migrate))
}

/// A rule for all groups does not count: it is for administrators and for Kubernetes' own controllers.
pub(super) async fn granted_to_nobody(cluster: &Cluster, crds: &[Crd]) -> Result<Vec<Finding>> {
    let mut left: Vec<_> = crds.iter().filter(|crd| crd.is_established() && !crd.is_deleting()).collect();
    for (collection, is_global) in [("clusterroles", true), ("roles", false)] {
        if left.is_empty() {
            break;
        }
        for role in cluster.list(&format!("{RBAC}/{collection}")).await? {
            let can_apply = |crd: &Crd| is_global || crd["spec"]["scope"] == "Namespaced";
            left.retain(|crd| !can_apply(crd) || !role["rules"].items().iter().any(|rule| grants(rule, crd)));
        }
    }
    let finding = |crd: &Crd| {
        let (name, role) = (shell_word(crd.name()), shell_word(&format!("{}-edit", crd.name())));
        let verbs = "get,list,watch,create,update,patch,delete";
        let fix = [
            format!("kubectl create clusterrole {role} --verb={verbs} --resource={name}"),
            format!("kubectl label clusterrole {role} rbac.authorization.k8s.io/aggregate-to-edit=true"),
        ];
        let message = "no role grants it, so only cluster administrators can use it";
        let fix = fix.map(|command| cluster.command(command)).into();
        Finding { level: Level::Note, fix, ..Finding::new("no-role", crd.name(), message, String::new()) }
    };
    Ok(left.into_iter().map(finding).collect())
}

fn grants(rule: &Value, crd: &Crd) -> bool {
    rule["apiGroups"].strings().any(|group| group == crd.group())
        && rule["resources"].strings().any(|resource| resource == "*" || crd["spec"]["names"]["plural"] == resource)
}
