//! The report on the bundled operators, and the role that it writes for Foo.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use crdplane_object::{Value, json, manifests, value};
use tempfile::TempDir;

use super::operators;
use crate::project;
use crate::tools::{self, KUBECTL};

/// Plays the steps in `$1`, and waits for the condition `$2` after each.
const WORKLOAD: &str = r#"
for step in "$1"/*; do
  case $step in
    *.delete.yaml) kubectl delete -f "$step" ;;
    *) kubectl apply -f "$step" && sleep 1 && kubectl wait -f "$step" --timeout=10s --for="jsonpath={.status.conditions[?(@.type=='$2')].observedGeneration}" ;;
  esac
done
"#;

/// Whether the workload got through, and the findings.
fn run(name: &str, condition: &str, manifests: &Path, role: &Path) -> Result<(bool, Vec<Value>)> {
    let (report, steps) = (role.with_extension("json"), project::path(&format!("operators/{name}/tests/steps")));
    let mut dev = tools::command(project::binary()?, &[KUBECTL])?;
    dev.args(["dev", &operators::image_flag(name)?]);
    dev.arg("--apply").arg(manifests).arg("--report").arg(&report).arg("--write-roles").arg(role);
    let output = dev.args(["--", "sh", "-ec", WORKLOAD, "sh"]).arg(steps).arg(condition).output()?;
    Ok((output.status.success(), json::parse(&fs::read(report)?)?["findings"].items().to_vec()))
}

pub fn bundled() -> Result<()> {
    let folder = TempDir::new()?;
    let written = folder.path().join("role.yaml");
    for (name, condition) in [("crontab", "Scheduled"), ("foo", "Synced")] {
        let (passed, findings) = run(name, condition, &project::path(&format!("operators/{name}/deploy")), &written)?;
        ensure!(passed && findings.is_empty(), "{name} failed, or has findings: {findings:?}");
    }

    let mut smallest = manifests::load(&[&written])?.remove(0).value;
    smallest.entry("metadata").set("name", "foo-operator");
    let installed = manifests::load(&[project::path("operators/foo/deploy")])?.into_iter().map(|it| it.value);
    let others: Vec<_> = installed.filter(|it| !matches!(it.kind(), "ClusterRole" | "Role" | "RoleBinding")).collect();
    let run_with = |role: &Value| {
        let items: Vec<_> = others.iter().chain([role]).cloned().collect();
        let file = folder.path().join("manifests.json");
        fs::write(&file, value!({"apiVersion": "v1", "kind": "List", "items": items}).to_string())?;
        run("foo", "Synced", &file, &written)
    };
    let (passed, findings) = run_with(&smallest)?;
    ensure!(passed && findings.is_empty(), "the written role is not enough: {findings:?}");
    for (index, rule) in smallest["rules"].items().iter().enumerate() {
        for verb in rule["verbs"].strings() {
            let mut smaller = smallest.clone();
            let rules = smaller.entry("rules").make_list();
            rules[index].entry("verbs").make_list().retain(|other| *other != verb);
            rules.retain(|rule| !rule["verbs"].items().is_empty());
            let is_denied = run_with(&smaller)?.1.iter().any(|finding| finding["check"] == "denied");
            ensure!(is_denied, "{verb} on {} is not needed", rule["resources"]);
            println!("{verb} on {} is needed", rule["resources"]);
        }
    }
    Ok(())
}
