//! One file for each command.

mod completions;
mod credentials;
mod dev;
mod diff;
mod doctor;
mod envtest;
mod export;
mod install;
mod kubeconfig;
mod list;
mod migrate;
mod new;
mod protect;
mod restore;
mod run;
mod serve;
mod shake;
mod snapshot;
mod trace;
mod ui;
mod validate;

use clap::Subcommand;

use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Serve(serve::Serve),
    Run(run::Run),
    Dev(dev::Dev),
    Shake(shake::Shake),
    Envtest(envtest::Envtest),
    Validate(validate::Validate),
    Diff(diff::Diff),
    Install(install::Install),
    Export(export::Export),
    Restore(restore::Restore),
    Protect(protect::Protect),
    Migrate(migrate::Migrate),
    List(list::List),
    Doctor(doctor::Doctor),
    Trace(trace::Trace),
    Ui(ui::Ui),
    Snapshot(snapshot::Snapshot),
    Kubeconfig(kubeconfig::Kubeconfig),
    Credentials(credentials::Credentials),
    New(new::New),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Serve(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Dev(command) => command.run(),
            Self::Shake(command) => command.run(),
            Self::Ui(command) => command.run(),
            Self::Validate(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Install(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Restore(command) => command.run(),
            Self::Protect(command) => command.run(),
            Self::Migrate(command) => command.run(),
            Self::List(command) => command.run(),
            Self::Envtest(command) => command.run(),
            Self::Doctor(command) => command.run(),
            Self::Trace(command) => command.run(),
            Self::Snapshot(command) => command.run(),
            Self::Kubeconfig(command) => command.run(),
            Self::Credentials(command) => command.run(),
            Self::New(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
