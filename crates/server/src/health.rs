//! `/healthz`, `/livez`, `/readyz` and `/version`.

use std::fmt::Write;

use crdplane_object::value;
use crdplane_store::Store;
use tokio_util::sync::CancellationToken;

use crate::http::media::Media;
use crate::http::reply::{self, Reply};
use crate::http::request::Request;

/// The Kubernetes release whose answers the server gives, and its own.
pub const GIT_VERSION: &str = concat!("v1.34.3+crdplane.", env!("CARGO_PKG_VERSION"));

pub struct Health {
    pub store: Store,
    pub stopping: CancellationToken,
}

impl Health {
    pub async fn check(&self, request: &Request<'_>, segments: &[&str]) -> Reply {
        let mut checks = vec![("ping", true)];
        if segments[0] != "livez" {
            checks.push(("storage", self.store.ready().await.is_ok()));
        }
        if segments[0] == "readyz" {
            checks.push(("shutdown", !self.stopping.is_cancelled()));
        }
        checks.retain(|(name, _)| match segments {
            [_] => request.query.all("exclude").all(|excluded| excluded != *name),
            _ => segments[1..] == [*name],
        });
        if segments.len() > 1 && checks.is_empty() {
            return reply::page_not_found();
        }
        let healthy = checks.iter().all(|(_, passed)| *passed);
        if healthy && request.query.get("verbose").is_none() {
            return reply::text(200, "ok");
        }
        let mut report = String::new();
        for (name, passed) in checks {
            let _ = if passed {
                writeln!(report, "[+]{name} ok")
            } else {
                writeln!(report, "[-]{name} failed: reason withheld")
            };
        }
        let _ = writeln!(report, "{} check {}", segments[0], if healthy { "passed" } else { "failed" });
        reply::text(if healthy { 200 } else { 500 }, report)
    }
}

pub fn version() -> Reply {
    use std::env::consts::{ARCH, OS};
    let os = if OS == "macos" { "darwin" } else { OS };
    let architecture = match ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    let version = value!({
        "major": "1", "minor": "34", "emulationMajor": "1", "emulationMinor": "34",
        "minCompatibilityMajor": "1", "minCompatibilityMinor": "33",
        "gitVersion": GIT_VERSION, "gitCommit": "", "gitTreeState": "", "buildDate": "1970-01-01T00:00:00Z",
        "goVersion": "", "compiler": "rustc", "platform": format!("{os}/{architecture}"),
    });
    reply::encoded(200, &version, Media { pretty: true, ..Media::default() })
}
