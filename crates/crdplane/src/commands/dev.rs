use std::ffi::OsString;
use std::sync::Arc;

use clap::Args;

use crate::failure::Outcome;
use crate::fault_flags::FaultFlags;
use crate::node_flags::NodeFlags;
use crate::server_flags::ServerFlags;
use crate::supervise::supervise;

/// Run an operator from its own manifests: workloads are simulated, and the images that you name run as local programs
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane dev --apply config/default
  crdplane dev --image busybox=sh -- kubectl run hello --image=busybox

With --image controller=bin/manager, the program bin/manager runs wherever a Pod has the image controller.")]
pub struct Dev {
    #[command(flatten)]
    node: NodeFlags,
    /// A command to run with KUBECONFIG set, whose exit code becomes this one's; without one, the server stays up
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    flags: ServerFlags,
    #[command(flatten)]
    faults: FaultFlags,
}

impl Dev {
    pub fn run(mut self) -> Outcome {
        self.flags.log.install();
        self.flags.builtins.simulate_workloads = true;
        let node = Arc::new(self.node.node());
        crate::runtime::block_on(async {
            let outcome = supervise(&self.flags, &self.faults, &self.command, Some(&node)).await;
            // A start that failed may have begun some Pods.
            if outcome.is_err() {
                node.shutdown().await;
            }
            outcome
        })
    }
}
