//! Development tasks that need programs other than cargo. `docs/contributing.md` describes them.

mod bench;
mod default_roles;
mod etcd;
mod fuzz;
mod interop;
mod kubernetes;
mod lint;
mod page;
mod programs;
mod project;
mod reference;
mod release;
mod scenarios;
mod tools;
mod validate_bench;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Development tasks")]
enum Task {
    /// Records which routes kube-apiserver opens to callers with few rights
    AccessWalk,
    /// Records what kube-apiserver answers with an identity provider and webhooks
    Logins,
    /// Measures the server beside kube-apiserver with etcd
    Bench(bench::Options),
    /// Measures `crdplane validate` beside kubeconform
    BenchValidate(validate_bench::Options),
    /// Fuzzes the parsers
    Fuzz(fuzz::Options),
    /// Runs real clients and servers against crdplane
    Interop(interop::Options),
    /// Checks the Go, Python and TypeScript sources, the workflows, and the dependency graph
    Lint {
        /// Do not vet the Go modules that build on Kubernetes' server libraries
        #[arg(long)]
        quick: bool,
    },
    /// Plays scenarios on a running server, and prints where it differs from the recordings
    Play {
        #[arg(long)]
        kubeconfig: PathBuf,
        /// Scenario files or folders
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Records kube-apiserver's replies beside each scenario, on every release or on the one in `CRDPLANE_KUBERNETES_VERSION`
    Record {
        /// A running kube-apiserver, in place of a fresh one
        #[arg(long)]
        kubeconfig: Option<PathBuf>,
        /// Scenario files or folders
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Records the roles and bindings that kube-apiserver starts with, as the server's own
    DefaultRoles,
    /// Builds the archives and wheels of a release, with their checksums
    Release(release::Options),
    /// Generates the tables and records all that depends on the release, as after adding one
    RecordAll,
    /// Runs a command against a fresh kube-apiserver, with kubectl and helm on its PATH
    Reference {
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::AccessWalk => interop::access::record_walk(),
        Task::Logins => interop::logins::record(),
        Task::Bench(options) => bench::run(&options),
        Task::BenchValidate(options) => validate_bench::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::Interop(options) => interop::run(&options),
        Task::DefaultRoles => default_roles::record(),
        Task::Lint { quick } => lint::run(quick),
        Task::Play { kubeconfig, paths } => scenarios::play(&kubeconfig, &paths),
        Task::Record { kubeconfig, paths } => scenarios::record(kubeconfig.as_deref(), &paths),
        Task::Release(options) => release::run(&options),
        Task::RecordAll => record_all(),
        Task::Reference { command } => reference::run(&command),
    }
}

fn record_all() -> Result<()> {
    project::run(tools::go("go")?.current_dir(project::path("tools/facts")).args(["run", "."]))?;
    default_roles::record()?;
    interop::access::record_walk()?;
    scenarios::record(None, &[project::path("conformance/scenarios")])
}
