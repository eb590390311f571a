//! `crdplane shake` on the operators of `conformance/planted`, and on the bundled ones.

use std::env;
use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use crdplane_object::{Value, json};

use super::operators;
use crate::project;
use crate::tools::{self, NODE};

/// The operator, its bug, a plan that shows it, and what is then said.
const PLANTED: [(&str, &str, &str, &str); 13] = [
    ("store.py", "status-first", "2-kill-update-stores-shop-status-1", "configmaps/shop-shard-2 is left over"),
    ("store.py", "new-password", "1-kill-create-secrets-shop-auth-1", "of secrets/shop-auth was replaced"),
    ("store.py", "creates-twice", "1-lost-reply-create-secrets-shop-auth-1", "is missing"),
    ("store.py", "no-retry", "2-500-delete-configmaps-shop-shard-2-1", "configmaps/shop-shard-2 is left over"),
    ("store.py", "finalizer-first", "3-kill-update-stores-shop-1", "clusterroles/shop-reader is left over"),
    ("store.py", "trusts-cache", "1-late-events-configmaps", "configmaps/* are"),
    ("store.py", "remembers-size", "2-down-1", "configmaps/shop-shard-2 is left over"),
    ("store.py", "no-relist", "2-expired-watch-stores.example.com", "configmaps/shop-shard-2 is left over"),
    ("store.py", "old-view", "4-older-view-3", "clusterroles/shop-reader was deleted"),
    ("store.py", "restart-rolls", "1-restart", ".metadata.labels.session of configmaps/shop-digest was changed"),
    ("store.py", "observes-once", "1-kill-update-stores-shop-status-1", "has nothing at .status.observedGeneration"),
    ("store.mjs", "two-tokens", "1-kill-create-configmaps-shop-server-1", "no longer agrees with"),
    ("store.mjs", "forgets-volume", "2-kill-delete-configmaps-shop-layout-1", r#"shop-volume has "3" at .data.size"#),
];

fn shake(manifests: &Path, steps: &Path, flags: &[&str], operator: &[&OsStr]) -> Result<Value> {
    let mut command = tools::command(project::binary()?, &Vec::from_iter(tools::unless_installed(NODE, "node")))?;
    command.args(["shake", "-o", "json", "--apply"]).arg(manifests).arg("--steps").arg(steps);
    let output = command.args(flags).arg("--").args(operator).env("PYTHONDONTWRITEBYTECODE", "1").output()?;
    let outcome = json::parse(&output.stdout).with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
    let code = i32::from(!outcome["findings"].items().is_empty());
    ensure!(output.status.code() == Some(code), "shake ended with {} after {outcome}", output.status);
    Ok(outcome)
}

fn planted(script: &str, bug: &str, flags: &[&str]) -> Result<Value> {
    let folder = project::path("conformance/planted");
    let (interpreter, script) = (if script == "store.py" { "python3" } else { "node" }, folder.join(script));
    shake(
        &folder.join("crd.yaml"),
        &folder.join("steps"),
        flags,
        &[interpreter.as_ref(), script.as_ref(), bug.as_ref()],
    )
}

fn expect_finding((script, bug, id, text): (&str, &str, &str, &str), flags: &[&str]) -> Result<()> {
    let outcome = planted(script, bug, flags)?;
    let is_it = |finding: &&Value| finding["id"] == id || finding["also"].strings().any(|other| other == id);
    let found = outcome["findings"].items().iter().find(is_it);
    ensure!(
        found.is_some_and(|it| it["differences"].strings().any(|it| it.contains(text))),
        "{bug} is not found: {outcome}"
    );
    println!("{bug}: found in {} runs", outcome["runs"]);
    Ok(())
}

fn expect_none(name: &str, outcome: &Value) -> Result<()> {
    ensure!(outcome["findings"].items().is_empty() && outcome["notTried"].items().is_empty(), "{name}: {outcome}");
    println!("{name}: nothing in {} runs", outcome["runs"]);
    Ok(())
}

/// One bug, under the one plan that shows it.
pub fn brief() -> Result<()> {
    let flags = ["--settle=2s", "--only", PLANTED[0].2];
    expect_finding(PLANTED[0], &flags)?;
    expect_none("its sound twin", &planted(PLANTED[0].0, "", &flags)?)
}

pub fn planted_bugs() -> Result<()> {
    PLANTED.into_iter().try_for_each(|planted| expect_finding(planted, &[]))
}

/// `COUNT` says how often.
pub fn sound_twins() -> Result<()> {
    let campaigns = ["store.py", "store.mjs"].repeat(env::var("COUNT").map_or(Ok(1), |count| count.parse())?);
    campaigns.into_iter().try_for_each(|script| expect_none(script, &planted(script, "", &[])?))
}

/// Each as its own manifests install it.
pub fn bundled() -> Result<()> {
    for name in ["foo", "crontab"] {
        let folder = project::path("operators").join(name);
        let image = operators::image_flag(name)?;
        expect_none(name, &shake(&folder.join("deploy"), &folder.join("tests/steps"), &[&image], &[])?)?;
    }
    Ok(())
}

/// Each run takes ports of its own, and keeps them over a restart: ten for the database, and one for the webhook.
const DATABASE: &str = r#"cd "$CRDPLANE_RUN_DIR" && chmod 755 .
port=26000
until [ -e port ]; do mkdir "$1/port-$port" 2>/dev/null && echo $port > port; port=$((port + 11)); done
exec "$0" --postgres "$1" --data-dir "$PWD/data" --first-port "$(cat port)" --webhook-listen "127.0.0.1:$(($(cat port) + 10))""#;

pub fn database() -> Result<()> {
    let (folder, postgres) =
        (project::path("operators/database"), operators::install_postgres(&operators::POSTGRES[..1])?);
    let binary = operators::build("database")?;
    let operator = ["sh".as_ref(), "-c".as_ref(), DATABASE.as_ref(), binary.as_os_str(), postgres.path().as_os_str()];
    let flags = ["--settle=10s", "--jobs=4", "--budget=1h"];
    let mut outcome = shake(&folder.join("deploy/crd.yaml"), &folder.join("tests/steps"), &flags, &operator)?;
    // A kill takes PostgreSQL along, and the right answer to a dead primary is another one.
    let failover = r#"databases/orders has "orders-1" at .status.primary, and "orders-0" without the fault"#;
    let is_failover = |finding: &Value| finding["differences"].strings().eq([failover]);
    let others = Vec::from_iter(outcome["findings"].items().iter().filter(|it| !is_failover(it)).cloned());
    outcome.set("findings", others);
    expect_none("database", &outcome)
}
