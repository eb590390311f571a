use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{ArgGroup, Args, ValueEnum};
use crdplane_object::text::counted;
use crdplane_server::{Config, Storage};
use crdplane_shake::{Campaign, Outcome as Found, Progress, Setup, Subject, Workload};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::signal::unix::{SignalKind, signal};

use crate::console::show;
use crate::failure::{Failure, Outcome, verdict};
use crate::limit_flags::duration;
use crate::node_flags::NodeFlags;
use crate::report_flags::{self, has_extension};
use crate::server_flags::ServerFlags;

/// A run mostly waits.
const JOBS_PER_CORE: usize = 8;
/// Each run has its own copy of the operator in memory.
const MAX_DEFAULT_JOBS: usize = 64;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

/// Find an operator's crash and race bugs: run a workload many times, each with one fault, and compare the outcomes
#[derive(Args)]
#[command(group(ArgGroup::new("workload").required(true)), after_help = "Examples:
  crdplane shake --apply config/crd --steps test/steps -- bin/manager
  crdplane shake --apply deploy --image busybox=sh --steps test/steps
  crdplane shake --apply config/crd --test ./e2e.sh -o junit -- python operator.py")]
pub struct Shake {
    /// The workload: files that are applied in the order of their names; one called *.delete.yaml is deleted
    #[arg(long, value_name = "DIR", group = "workload")]
    steps: Option<PathBuf>,
    /// The workload: a shell command, which gets KUBECONFIG and must succeed
    #[arg(long, value_name = "COMMAND", group = "workload")]
    test: Option<String>,
    /// How the findings are printed
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Try only the plan with this id
    #[arg(long, value_name = "ID")]
    only: Option<String>,
    /// Do not fail on the finding with this id
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    waive: Vec<String>,
    /// How many runs go side by side [default: 8 for each core, up to 64]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// The silence after which the operator is taken to have finished; a failure is repeated with three times as much
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "4s")]
    settle: Duration,
    /// Begin no plan after this long
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "15m")]
    budget: Duration,
    /// The operator and its arguments; it gets KUBECONFIG
    #[arg(last = true, required_unless_present = "image", conflicts_with = "image", value_name = "OPERATOR")]
    operator: Vec<OsString>,
    #[command(flatten)]
    node: NodeFlags,
    #[command(flatten)]
    flags: ServerFlags,
}

impl Shake {
    pub fn run(mut self) -> Outcome {
        self.flags.builtins.simulate_workloads = true;
        let campaign = self.campaign()?;
        self.flags.log.install_for_many_servers();
        crate::runtime::block_on(async {
            let bar = ProgressBar::new(0).with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} plans")?);
            let progress = |progress| match progress {
                Progress::Learning => eprintln!("Learning from runs without faults"),
                Progress::OwnNetworks => {
                    eprintln!(
                        "Two copies of the operator do not start side by side, so each gets a network of its own"
                    );
                }
                Progress::OneAtATime => {
                    eprintln!("Two copies of the operator do not start side by side, so runs go one at a time");
                }
                Progress::Planned(plans) => {
                    eprintln!("Trying {}", counted(plans, "plan"));
                    bar.set_length(plans as u64);
                }
                Progress::Tried => bar.inc(1),
                Progress::Repeating { failures } => {
                    bar.finish_and_clear();
                    eprintln!("Repeating {} with more time", counted(failures, "failure"));
                }
            };
            // The operators are in process groups of their own, and end when their runs are dropped.
            let [mut interrupt, mut terminate, mut hangup] =
                [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?];
            let found = tokio::select! {
                found = campaign.run(progress) => found.map_err(|error| match error {
                    crdplane_shake::Error::Server(error) => Failure::of_start(error),
                    other => other.into(),
                })?,
                _ = interrupt.recv() => return Ok(ExitCode::from(130)),
                _ = terminate.recv() => return Ok(ExitCode::from(143)),
                _ = hangup.recv() => return Ok(ExitCode::from(129)),
            };
            bar.finish_and_clear();
            self.deliver(&found)
        })
    }

    fn campaign(&self) -> Result<Campaign, Failure> {
        let server = self.flags.configure(Config::default());
        let is_shared =
            !matches!(server.storage, Storage::Memory) || server.etcd.is_some() || server.listen.port() != 0;
        if is_shared || self.flags.write_kubeconfig.is_some() {
            return Err(Failure::wrong_usage(
                "each run has a server of its own: leave out --data-dir, --etcd-servers, --listen and --write-kubeconfig",
            ));
        }
        if self.flags.report.judges_clients() {
            return Err(Failure::wrong_usage(
                "--fail-on, --roles and --write-roles are about one run: use them with `crdplane dev`",
            ));
        }
        let workload = match &self.steps {
            Some(folder) => Workload::of_folder(folder)?,
            None => Workload::of_test(self.test.clone().unwrap_or_default()),
        };
        let operator = if self.operator.is_empty() {
            Subject::Pods(self.node.node())
        } else {
            Subject::Command { words: self.operator.clone(), may_isolate: self.node.allows_own_network() }
        };
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Ok(Campaign {
            setup: Setup { server, operator, workload },
            jobs: self.jobs.map_or(MAX_DEFAULT_JOBS.min(cores * JOBS_PER_CORE), NonZero::get),
            patience: self.settle,
            budget: self.budget,
            only: self.only.clone(),
            waived: self.waive.clone(),
        })
    }

    fn deliver(&self, found: &Found) -> Outcome {
        let json = format!("{}\n", found.to_value());
        show(&match self.output {
            Format::Text => found.to_string(),
            Format::Json => json.clone(),
            Format::Junit => found.to_junit(),
        })?;
        for path in &self.flags.report.report {
            if has_extension(path, "html") {
                for finding in found.open_findings() {
                    let page = path.with_extension(format!("{}.html", finding.id));
                    report_flags::write(&page, &crdplane_console::saved(&finding.page_data))?;
                    eprintln!("The timeline of {} is in {}", finding.id, page.display());
                }
            } else {
                report_flags::write(path, &if has_extension(path, "json") { json.clone() } else { found.to_string() })?;
            }
        }
        if found.has_tried_nothing() {
            return Err(Failure::could_not_run("the time ran out before any fault was tried: raise --budget"));
        }
        Ok(verdict(found.open_findings().next().is_none()))
    }
}
