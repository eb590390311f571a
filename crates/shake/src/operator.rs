//! The operator of one run: a command, or the Pods that a node runs.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::sync::Arc;

use crdplane_cluster::access::service_account_of;
use crdplane_node::Node;
use crdplane_object::Str;
use crdplane_server::OPERATOR;

use crate::error::Error;
use crate::process::{Log, Process};

/// What is shaken.
pub enum Subject {
    Command {
        /// The program and its arguments.
        words: Vec<OsString>,
        /// Whether copies that collide may be given networks of their own.
        may_isolate: bool,
    },
    /// Each run gets a node like this one.
    Pods(Node),
}

pub fn is_operator(user: &str) -> bool {
    user == OPERATOR || service_account_of(user).is_some()
}

pub enum Operator {
    Command(Box<Process>),
    Pods { node: Arc<Node>, is_held: bool, crashes_told: usize },
}

impl Operator {
    /// Does nothing while a killed Pod still runs.
    pub fn start(&mut self) -> Result<(), Error> {
        match self {
            Self::Command(process) => return process.start(),
            Self::Pods { node, .. } if node.census().dying > 0 => {}
            Self::Pods { node, is_held, .. } => {
                node.release();
                *is_held = false;
            }
        }
        Ok(())
    }

    /// Of an operator with several programs, only those that run as one of `users`.
    pub fn kill(&mut self, users: &BTreeSet<Str>) {
        match self {
            Self::Command(process) => process.kill(),
            Self::Pods { node, is_held, .. } => {
                node.hold(|user| users.contains(user));
                *is_held = true;
            }
        }
    }

    pub fn end(&mut self) {
        match self {
            Self::Command(process) => process.kill(),
            Self::Pods { node, .. } => node.abandon(),
        }
    }

    /// Whether it has ended by itself since the last call.
    pub fn has_crashed(&mut self, log: &Log) -> bool {
        match self {
            Self::Command(process) => {
                process.exit().inspect(|status| log.remark(&format!("ended by itself: {status}"))).is_some()
            }
            Self::Pods { node, crashes_told, .. } => {
                let crashes = node.census().crashes;
                std::mem::replace(crashes_told, crashes) < crashes
            }
        }
    }

    pub const fn is_down(&self) -> bool {
        match self {
            Self::Command(process) => !process.is_running(),
            Self::Pods { is_held, .. } => *is_held,
        }
    }

    /// The workload may be what installs the Pods.
    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Pods { node, .. } if node.census().containers == 0)
    }

    pub fn is_getting_ready(&self) -> bool {
        matches!(self, Self::Pods { node, .. } if node.census().unready > 0)
    }
}
