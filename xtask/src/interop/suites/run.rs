//! One run of a suite, in a network namespace that has only loopback.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use crdplane_object::Release;
use tempfile::TempDir;

use super::build::Suite;
use super::outcome::Outcome;
use crate::kubernetes;
use crate::project::{self, output};
use crate::tools::{self, HELM, KUBECTL};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Reference,
    Crdplane,
}

/// The process namespace ends whatever a suite leaves running.
const ISOLATED: [&str; 10] = [
    "--user",
    "--map-root-user",
    "--net",
    "--pid",
    "--fork",
    "--kill-child",
    "sh",
    "-c",
    r#"ip link set lo up && "$@""#,
    "sh",
];

const WITH_DEFINITIONS: &str = r#"for file in "$0"/*_*.yaml; do kubectl apply --server-side -f "$file" || exit; done
kubectl wait --for=condition=Established --timeout=5m crd --all && "$@""#;

/// Keeps the API server's log, which envtest would discard.
const API_SERVER: &str = "#!/bin/sh\nexec \"$SUITE_SERVER\" $SUITE_SERVER_FLAGS \"$@\" 2>>\"$SUITE_SERVER_LOG\"\n";
/// kube-apiserver looks for a default route unless it is told its address.
const WITHOUT_NETWORK: &str = "--advertise-address=127.0.0.1 --endpoint-reconciler-type=none";
/// These download Kubernetes 1.28, and so test neither server.
const SKIPPED: &str = "/aggregatedDiscovery=false";

const TEST_LOG: &str = "test.log";
const SERVER_LOG: &str = "server.log";
const REPORT: &str = "report.json";
/// Written last, so it also says that the run came to an end.
const SECONDS: &str = "seconds";

pub fn on(side: Side, suite: &Suite) -> Result<Outcome> {
    let logs = project::path("target/suites").join(&suite.name).join(format!("{side:?}").to_lowercase());
    let is_kept =
        side == Side::Reference && std::env::var_os("KEEP_REFERENCE").is_some() && logs.join(SECONDS).exists();
    if !is_kept {
        fs::remove_dir_all(&logs).ok();
        fs::create_dir_all(&logs)?;
        run(side, suite, &logs)?;
    }
    let read = |name| fs::read(logs.join(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let requests_to_crdplane = read(SERVER_LOG)?.matches("DEBUG request method=").count();
    let mut outcome = Outcome { seconds: read(SECONDS)?.parse()?, requests_to_crdplane, ..Outcome::default() };
    outcome.add_go_tests(&read(TEST_LOG)?);
    if let Ok(report) = read(REPORT) {
        outcome.add_ginkgo_report(&crdplane_object::json::parse(report.as_bytes())?);
    }
    Ok(outcome)
}

fn run(side: Side, suite: &Suite, logs: &Path) -> Result<()> {
    let (wrapper, server_log) = (logs.join("kube-apiserver"), logs.join(SERVER_LOG));
    fs::write(&wrapper, API_SERVER)?;
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755))?;

    // Nothing of the caller's environment, which may name a real cluster.
    let (home, cache, binary) = (TempDir::new()?, tools::cache()?, project::binary()?);
    let path = std::env::join_paths([
        KUBECTL.folder()?,
        "/usr/sbin".into(),
        "/usr/bin".into(),
        "/sbin".into(),
        "/bin".into(),
    ])?;
    let mut command = Command::new("unshare");
    command.args(ISOLATED).current_dir(&suite.folder).env_clear().env("PATH", &path);
    command.envs([
        ("HOME", home.path()),
        ("TMPDIR", home.path()),
        ("XDG_CACHE_HOME", cache.parent().unwrap_or(&cache)),
    ]);
    command.envs([("TEST_ASSET_KUBE_APISERVER", &wrapper), ("SUITE_SERVER_LOG", &server_log)]);
    command.envs([
        ("CRDPLANE_LOG", "debug"),
        ("KUBEBUILDER_CONTROLPLANE_START_TIMEOUT", "5m"),
        ("KUBEBUILDER_CONTROLPLANE_STOP_TIMEOUT", "2m"),
    ]);
    command.env(Release::VARIABLE, suite.release.to_string());
    match side {
        Side::Reference => {
            // Installed here, where there is a network.
            HELM.folder()?;
            command
                .env("SUITE_SERVER", kubernetes::command(suite.release, "kube-apiserver")?.get_program())
                .env("SUITE_SERVER_FLAGS", WITHOUT_NETWORK);
            command
                .env("TEST_ASSET_ETCD", kubernetes::etcd(suite.release)?)
                .env("KUBEBUILDER_ASSETS", KUBECTL.folder()?);
            command.env("ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL", "1s");
        }
        Side::Crdplane => {
            let assets =
                output(Command::new(binary).arg("envtest").env("PATH", &path).env("XDG_CACHE_HOME", home.path()))?;
            command
                .env("SUITE_SERVER", format!("{}/kube-apiserver", assets.trim_end()))
                .env("KUBEBUILDER_ASSETS", assets.trim_end());
        }
    }
    if let Some(definitions) = &suite.definitions {
        match side {
            Side::Reference => command.arg(std::env::current_exe()?).arg("reference"),
            Side::Crdplane => command.arg(binary).arg("run"),
        };
        command.args(["--", "sh", "-c", WITH_DEFINITIONS]).arg(definitions);
    }
    command.arg(&suite.binary).args(["-test.v", "-test.timeout=30m", "-test.skip", SKIPPED]);
    if suite.uses_ginkgo {
        command.args(["-ginkgo.seed=1", "-ginkgo.no-color", "-ginkgo.json-report"]).arg(logs.join(REPORT));
    }
    let errors = File::options().create(true).append(true).open(&server_log)?;
    command.stdin(Stdio::null()).stdout(File::create(logs.join(TEST_LOG))?).stderr(errors);

    let start = Instant::now();
    // Its exit code says less than the verdicts do.
    command.status().context("cannot run unshare, which these checks need on Linux, with ip")?;
    Ok(fs::write(logs.join(SECONDS), start.elapsed().as_secs_f64().to_string())?)
}
