//! `/healthz`, `/livez`, `/readyz` and `/version`.

use std::collections::BTreeSet;
use std::fmt::Write;

use crdplane_object::release::Change;
use crdplane_object::{Release, go, value};
use crdplane_store::Store;
use tokio_util::sync::CancellationToken;

use crate::http::media::Media;
use crate::http::reply::{self, Reply};
use crate::http::request::Request;

/// The Kubernetes release whose answers the server gives, and its own.
pub fn git_version(release: Release) -> String {
    format!("v{}+crdplane.{}", release.patch_version(), env!("CARGO_PKG_VERSION"))
}

pub struct Health {
    pub release: Release,
    pub store: Store,
    pub stopping: CancellationToken,
}

/// What one of kube-apiserver's named checks stands for here.
#[derive(Clone, Copy)]
enum Check {
    /// Something that is done before this server takes its first request.
    Started,
    Store,
    NotStopping,
}

/// Probes and scripts name these, so they are kube-apiserver's.
const START_HOOKS: &str = "start-apiserver-admission-initializer generic-apiserver-start-informers \
    priority-and-fairness-config-consumer priority-and-fairness-filter storage-object-count-tracker-hook \
    start-apiextensions-informers start-apiextensions-controllers crd-informer-synced \
    start-system-namespaces-controller peer-endpoint-reconciler-controller start-cluster-authentication-info-controller \
    start-kube-apiserver-identity-lease-controller start-kube-apiserver-identity-lease-garbage-collector \
    storage-readiness start-legacy-token-tracking-controller start-service-ip-repair-controllers rbac/bootstrap-roles \
    scheduling/bootstrap-system-priority-classes priority-and-fairness-config-producer bootstrap-controller \
    start-kubernetes-service-cidr-controller start-kube-aggregator-informers \
    apiservice-status-local-available-controller apiservice-status-remote-available-controller \
    apiservice-registration-controller apiservice-discovery-controller kube-apiserver-autoregistration";
const LATE_START_HOOKS: &str = "apiservice-openapi-controller apiservice-openapiv3-controller";

const LATER_CHECKS: [&str; 3] = [
    "loopback-serving-certificate",
    "poststarthook/peer-endpoint-reconciler-controller",
    "poststarthook/storage-readiness",
];

fn checks(probe: &str, release: Release) -> Vec<(String, Check)> {
    let hooks = |names: &'static str| names.split(' ').map(|name| (format!("poststarthook/{name}"), Check::Started));
    let for_readiness = |name: &str, check| (probe == "readyz").then(|| (name.to_owned(), check));
    // A restart mends no store, so a store that fails leaves the server alive.
    let store = if probe == "livez" { Check::Started } else { Check::Store };
    let first = [("ping", Check::Started), ("log", Check::Started), (LATER_CHECKS[0], Check::Started), ("etcd", store)]
        .map(|(name, check)| (name.to_owned(), check));
    first
        .into_iter()
        .filter(|(name, _)| probe != "readyz" || name != LATER_CHECKS[0])
        .chain(for_readiness("etcd-readiness", Check::Store))
        .chain(for_readiness("informer-sync", Check::Started))
        .chain(hooks(START_HOOKS))
        .chain([("autoregister-completion".to_owned(), Check::Started)])
        .chain(hooks(LATE_START_HOOKS))
        .chain(for_readiness("shutdown", Check::NotStopping))
        .filter(|(name, _)| release.has(Change::MoreHealthChecks) || !LATER_CHECKS.contains(&name.as_str()))
        .collect()
}

/// Those of the probes and of their checks.
pub fn paths(release: Release) -> impl Iterator<Item = String> {
    ["healthz", "livez", "readyz"].into_iter().flat_map(move |probe| {
        checks(probe, release).into_iter().map(move |(name, _)| format!("/{probe}/{name}")).chain([format!("/{probe}")])
    })
}

impl Health {
    pub async fn check(&self, request: &Request<'_>, segments: &[&str]) -> Reply {
        let (probe, only, mut checks) = (segments[0], segments[1..].join("/"), checks(segments[0], self.release));
        checks.retain(|(name, _)| only.is_empty() || *name == only && !request.path.ends_with('/'));
        let is_store_ready = probe == "livez" || self.store.ready().await.is_ok();
        let passes = |check: Check| match check {
            Check::Started => true,
            Check::Store => is_store_ready,
            Check::NotStopping => !self.stopping.is_cancelled(),
        };
        match checks[..] {
            [] => return reply::page_not_found(),
            [(_, check)] if passes(check) => return reply::text(200, "ok"),
            [(ref name, _)] => return reply::text(500, format!("internal server error: {name} failed\n")),
            _ => {}
        }
        let mut unknown: BTreeSet<_> =
            request.query.all("exclude").flat_map(|names| names.split(',')).map(str::trim).collect();
        let (mut report, mut is_healthy) = (String::new(), true);
        for (name, check) in checks {
            let (sign, verdict) = match unknown.remove(name.as_str()) {
                true => ('+', "excluded: ok"),
                false if passes(check) => ('+', "ok"),
                false => ('-', "failed: reason withheld"),
            };
            is_healthy &= sign == '+';
            let _ = writeln!(report, "[{sign}]{name} {verdict}");
        }
        if is_healthy && request.query.get("verbose").is_none() {
            return reply::text(200, "ok");
        }
        if !unknown.is_empty() {
            let names: Vec<_> = unknown.into_iter().map(go::quote).collect();
            let _ = writeln!(report, "warn: some health checks cannot be excluded: no matches for {}", names.join(","));
        }
        let _ = writeln!(report, "{probe} check {}", if is_healthy { "passed" } else { "failed" });
        reply::text(if is_healthy { 200 } else { 500 }, report)
    }
}

pub fn version(release: Release) -> Reply {
    use std::env::consts::{ARCH, OS};
    let os = if OS == "macos" { "darwin" } else { OS };
    let architecture = match ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    let version = value!({
        "major": "1", "minor": release.minor().to_string(), "emulationMajor": "1", "emulationMinor": release.minor().to_string(),
        "minCompatibilityMajor": "1", "minCompatibilityMinor": (release.minor() - 1).to_string(),
        "gitVersion": git_version(release), "gitCommit": "", "gitTreeState": "", "buildDate": "1970-01-01T00:00:00Z",
        "goVersion": "", "compiler": "rustc", "platform": format!("{os}/{architecture}"),
    });
    reply::encoded(200, &version, Media { pretty: true, ..Media::default() })
}
