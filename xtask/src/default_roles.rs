//! Records kube-apiserver's default roles, bindings, flow schemas and priority levels, which the server starts with.

use std::fmt::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use crdplane_object::{Release, Value};

use crate::{project, reference};

const TABLE: &str = "crates/controllers/src/default_objects.tsv";
const LABEL: &str = "kubernetes.io/bootstrapping";
const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
const FLOW_CONTROL: &str = "flowcontrol.apiserver.k8s.io";
const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

/// Each line once, after the first and the last release that have it.
fn table() -> Result<String> {
    let mut lines = Vec::<(Release, Release, String)>::new();
    for release in Release::all() {
        for line in objects(release)?.lines() {
            match lines.iter_mut().find(|(_, last, known)| last.index() + 1 == release.index() && known == line) {
                Some((_, last, _)) => *last = release,
                None => lines.push((release, release, line.to_owned())),
            }
        }
    }
    let end = |last: &Release| if *last == Release::NEWEST { String::new() } else { last.to_string() };
    Ok(lines.iter().map(|(first, last, line)| format!("{first}\t{}\t{line}\n", end(last))).collect())
}

fn objects(release: Release) -> Result<String> {
    let server = reference::start_release(release, &[])?;
    let mut client = server.client()?;
    // `admin` is complete once the rules of `view` have reached it through `edit`.
    for _ in 0..300 {
        let mut rules =
            |role: &str| client.get(&format!("{RBAC}/clusterroles/{role}")).body()["rules"].items().to_vec();
        let (view, admin) = (rules("view"), rules("admin"));
        if !view.is_empty() && view.iter().all(|rule| admin.contains(rule)) {
            break;
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    let mut table = String::new();
    for (group, plural, kind) in [
        (RBAC_GROUP, "clusterroles", "ClusterRole"),
        (RBAC_GROUP, "clusterrolebindings", "ClusterRoleBinding"),
        (RBAC_GROUP, "roles", "Role"),
        (RBAC_GROUP, "rolebindings", "RoleBinding"),
        (FLOW_CONTROL, "prioritylevelconfigurations", "PriorityLevelConfiguration"),
        (FLOW_CONTROL, "flowschemas", "FlowSchema"),
    ] {
        let selector = if group == RBAC_GROUP { LABEL } else { "" };
        for listed in client.get(&format!("/apis/{group}/v1/{plural}?labelSelector={selector}")).body()["items"].items()
        {
            let mut object: Value = listed.clone();
            object.metadata_mut().make_map().retain(|key, _| matches!(key, "labels" | "annotations" | "generation"));
            object.get_mut("status").into_iter().for_each(|status| status.make_map().retain(|_, _| false));
            object.set("apiVersion", format!("{group}/v1"));
            object.set("kind", kind);
            writeln!(table, "{plural}.{group}\t{}\t{}\t{object}", listed.namespace(), listed.name())?;
        }
    }
    Ok(table)
}

pub fn record() -> Result<()> {
    Ok(std::fs::write(project::path(TABLE), table()?)?)
}

pub fn check() -> Result<()> {
    ensure!(
        std::fs::read_to_string(project::path(TABLE))? == table()?,
        "{TABLE} is stale: run `cargo xtask default-roles`"
    );
    Ok(())
}
