//! Which containers run as local programs, for `dev` and `shake`.

use clap::Args;
use crdplane_node::{Image, Node, Settings};

#[derive(Args)]
pub struct NodeFlags {
    /// Run PROGRAM for each container whose image is NAME or ends in /NAME, whatever its tag
    #[arg(long, value_name = "NAME=PROGRAM")]
    pub image: Vec<Image>,
    /// Give those programs this machine's network, so that they reach outside services; their ports are then its own
    #[arg(long)]
    host_network: bool,
    /// Run them without namespaces, as happens where those are not allowed
    #[arg(long)]
    no_namespaces: bool,
}

impl NodeFlags {
    pub fn node(&self) -> Node {
        let (images, host_network) = (self.image.clone(), self.host_network);
        Node::new(Settings { images, host_network, uses_namespaces: !self.no_namespaces })
    }

    pub const fn allows_own_network(&self) -> bool {
        !self.host_network && !self.no_namespaces
    }
}
