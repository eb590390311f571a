use std::ffi::OsString;

use clap::Args;

use crate::failure::Outcome;
use crate::fault_flags::FaultFlags;
use crate::server_flags::ServerFlags;
use crate::supervise::supervise;

/// Run one command against a throw-away server, with KUBECONFIG set, and exit with its code
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane run --apply config/crd -- go test ./...
  crdplane run --apply examples -- kubectl get crontabs")]
pub struct Run {
    /// The command and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    flags: ServerFlags,
    #[command(flatten)]
    faults: FaultFlags,
}

impl Run {
    pub fn run(self) -> Outcome {
        self.flags.log.install();
        crate::runtime::block_on(supervise(&self.flags, &self.faults, &self.command, None))
    }
}
