//! Records kube-apiserver's default roles and bindings, which the server starts with.

use std::fmt::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use crdplane_object::Value;

use crate::{project, reference};

const TABLE: &str = "crates/controllers/src/default_roles.tsv";
const LABEL: &str = "kubernetes.io/bootstrapping";
const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

fn table() -> Result<String> {
    let server = reference::start(&[])?;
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
    for (plural, kind) in [
        ("clusterroles", "ClusterRole"),
        ("clusterrolebindings", "ClusterRoleBinding"),
        ("roles", "Role"),
        ("rolebindings", "RoleBinding"),
    ] {
        for listed in client.get(&format!("{RBAC}/{plural}?labelSelector={LABEL}")).body()["items"].items() {
            let (mut object, mut labels): (Value, Value) = (listed.clone(), listed.labels().clone());
            labels.remove(LABEL);
            object.remove("metadata");
            if labels.entries().next().is_some() {
                object.metadata_mut().set("labels", labels);
            }
            object.set("kind", kind);
            writeln!(table, "{plural}\t{}\t{}\t{object}", listed.namespace(), listed.name())?;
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
