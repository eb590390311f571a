use std::ffi::OsString;
use std::sync::Arc;

use clap::Args;
use crdplane_node::{Image, Node, Settings};

use crate::failure::Outcome;
use crate::fault_flags::FaultFlags;
use crate::server_flags::ServerFlags;
use crate::supervise::supervise;

/// Run an operator from its own manifests: workloads are simulated, and the images that you name run as local programs
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane dev --apply config/default
  crdplane dev --image busybox=sh -- kubectl run hello --image=busybox

With --image controller=bin/manager, the program bin/manager runs wherever a Pod has the image controller.")]
pub struct Dev {
    /// Run PROGRAM for each container whose image is NAME or ends in /NAME, whatever its tag
    #[arg(long, value_name = "NAME=PROGRAM")]
    image: Vec<Image>,
    /// Give those programs this machine's network, so that they reach outside services; their ports are then its own
    #[arg(long)]
    host_network: bool,
    /// Run them without namespaces, as happens where those are not allowed
    #[arg(long)]
    no_namespaces: bool,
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
        let settings =
            Settings { images: self.image, host_network: self.host_network, uses_namespaces: !self.no_namespaces };
        let node = Arc::new(Node::new(settings));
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
