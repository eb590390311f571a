//! Other projects' envtest suites, unedited, on crdplane and on the reference.
//!
//! `SUITES=cache,client` chooses packages by the ends of their names. Logs stay in `target/suites`, and
//! `KEEP_REFERENCE=1` compares with the reference's last run instead of repeating it.

mod build;
pub mod outcome;
mod run;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use crdplane_object::Release;

use self::outcome::Outcome;
use self::run::Side;

/// Modules that are built together, so that Kubernetes' client libraries are compiled once for all of them.
type Generation = &'static [&'static str];

const ON_1_34: (Release, Generation) = (
    Release::OLDEST,
    &["sigs.k8s.io/controller-runtime@v0.22.5", "sigs.k8s.io/gateway-api@v1.4.1", "sigs.k8s.io/jobset@v0.10.1"],
);
const NEWEST: (Release, Generation) = (
    Release::NEWEST,
    &["sigs.k8s.io/controller-runtime@v0.25.3", "sigs.k8s.io/lws@v0.10.0", "k8s.io/component-helpers@v0.37.0"],
);

pub struct Project {
    generation: Generation,
    /// Both servers are of the release that its libraries are for.
    release: Release,
    module: &'static str,
    packages: &'static [&'static str],
    /// Set for a suite that would download its server, and so gets a running one: its build tag, and its CRDs.
    channel: Option<(&'static str, &'static str)>,
}

/// Those that start a control plane.
const RUNTIME_PACKAGES: &[&str] = &[
    "pkg/builder",
    "pkg/cache",
    "pkg/client",
    "pkg/client/apiutil",
    "pkg/cluster",
    "pkg/controller",
    "pkg/controller/controllerutil",
    "pkg/envtest",
    "pkg/handler",
    "pkg/internal/controller",
    "pkg/internal/recorder",
    "pkg/internal/testing/controlplane",
    "pkg/manager",
    "pkg/manager/internal/integration",
    "pkg/metrics/filters",
    "pkg/reconcile",
    "pkg/source",
    "pkg/webhook",
];

const fn project(
    (release, generation): (Release, Generation),
    index: usize,
    packages: &'static [&'static str],
) -> Project {
    Project { generation, release, module: generation[index], packages, channel: None }
}

const GATEWAY: Project = project(ON_1_34, 1, &["pkg/test/cel"]);

pub const RUNTIME: Project = project(ON_1_34, 0, RUNTIME_PACKAGES);
pub const NEWEST_RUNTIME: Project = project(NEWEST, 0, RUNTIME_PACKAGES);
pub const GATEWAY_STANDARD: Project = Project { channel: Some(("standard", "config/crd/standard")), ..GATEWAY };
pub const GATEWAY_EXPERIMENTAL: Project =
    Project { channel: Some(("experimental", "config/crd/experimental")), ..GATEWAY };
pub const JOBSET: Project = project(ON_1_34, 2, &["test/integration/controller", "test/integration/webhook"]);
pub const LEADER_WORKER_SET: Project =
    project(NEWEST, 1, &["test/integration/controllers", "test/integration/webhooks"]);

pub fn check(project: &Project) -> Result<()> {
    let filter = std::env::var("SUITES").unwrap_or_default();
    let is_chosen = |package: &&&str| filter.split(',').any(|end| package.ends_with(end));
    let packages: Vec<_> = project.packages.iter().filter(is_chosen).collect();
    ensure!(!packages.is_empty(), "SUITES={filter} names no package of {}", project.module);

    println!("| {} | passed, failed and seconds on the reference | on crdplane |", project.module);
    let (mut problems, mut totals) = (Vec::new(), [Figures::default(); 2]);
    for package in packages {
        let suite = build::suite(project, package)?;
        let (theirs, ours) = (run::on(Side::Reference, &suite)?, run::on(Side::Crdplane, &suite)?);
        let figures = [&theirs, &ours].map(Figures::of);
        print_row(package, figures);
        totals = [0, 1].map(|side| totals[side].plus(figures[side]));
        for name in theirs.failed.keys() {
            let here = if ours.passed.contains(name) { "passes" } else { "does not pass" };
            println!("  no verdict, since it fails on the reference; it {here} on crdplane: {name}");
        }
        problems.extend(judge(&theirs, &ours).into_iter().map(|problem| format!("{package}: {problem}")));
    }
    print_row("all", totals);
    ensure!(problems.is_empty(), "\n{}", problems.join("\n"));
    Ok(())
}

#[derive(Clone, Copy, Default)]
struct Figures {
    passed: usize,
    failed: usize,
    seconds: f64,
}

impl Figures {
    fn of(outcome: &Outcome) -> Self {
        Self { passed: outcome.passed.len(), failed: outcome.failed.len(), seconds: outcome.seconds }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            passed: self.passed + other.passed,
            failed: self.failed + other.failed,
            seconds: self.seconds + other.seconds,
        }
    }
}

fn print_row(name: &str, sides: [Figures; 2]) {
    let [theirs, ours] =
        sides.map(|side| format!("{} passed, {} failed, {:.1} s", side.passed, side.failed, side.seconds));
    println!("| {name} | {theirs} | {ours} |");
}

fn judge(theirs: &Outcome, ours: &Outcome) -> BTreeSet<String> {
    let mut problems = BTreeSet::new();
    let not_run = theirs.passed.difference(&ours.passed).filter(|name| !ours.failed.contains_key(*name)).count();
    if not_run > 0 {
        problems.insert(format!("{not_run} specs did not run"));
    }
    for (name, reason) in ours.failed.iter().filter(|(name, _)| !theirs.failed.contains_key(*name)) {
        problems.insert(format!("{name}: {reason}"));
    }
    if ours.requests_to_crdplane == 0 {
        problems.insert("crdplane served no request".into());
    }
    if theirs.requests_to_crdplane > 0 {
        problems.insert("crdplane served the reference's run".into());
    }
    if theirs.passed.is_empty() || theirs.passed.len() * 10 < ours.passed.len() * 9 {
        problems.insert("too little passed on the reference for a comparison".into());
    }
    problems
}
