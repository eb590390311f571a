use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use crdplane_node::Node;
use crdplane_server::{Config, Server};
use futures_util::{StreamExt, stream};
use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

use crate::console;
use crate::failure::{Failure, Outcome};
use crate::server_flags::ServerFlags;

const FORWARDED: [Signal; 6] = [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM, Signal::USR1, Signal::USR2];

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
}

impl Run {
    pub fn run(self) -> Outcome {
        self.flags.log.install();
        crate::runtime::block_on(supervise(&self.flags, &self.command, None))
    }
}

/// Serves while `command` runs, or without one until a signal comes. The `node` runs its Pods.
pub async fn supervise(flags: &ServerFlags, command: &[OsString], node: Option<&Arc<Node>>) -> Outcome {
    // Caught before anything exists that would have to be cleaned up.
    let mut signals = stream::SelectAll::new();
    for forwarded in FORWARDED {
        let mut caught = signal(SignalKind::from_raw(forwarded.as_raw()))?;
        signals.push(stream::poll_fn(move |context| caught.poll_recv(context)).map(move |()| forwarded));
    }
    let folder = tempfile::Builder::new().prefix("crdplane-").tempdir()?;
    let kubeconfig = flags.write_kubeconfig.clone().unwrap_or_else(|| folder.path().join("kubeconfig"));
    let mut config = Config { kubeconfig_file: Some(kubeconfig.clone()), ..flags.configure(Config::default()) };
    config.pods.runtime = node.map(|node| node.clone() as _);
    // The start may be waiting for etcd.
    let server = tokio::select! {
        server = Server::start(config) => server?,
        Some(caught) = signals.next() => return Ok(exit_code(Some(128 + caught.as_raw()))),
    };

    let stop = async |server: Server| {
        // First, so that the programs can still give up their leases.
        if let Some(node) = node {
            node.shutdown().await;
        }
        server.shutdown().await;
    };
    let kubeconfig = std::path::absolute(kubeconfig)?;
    let Some((program, arguments)) = command.split_first() else {
        console::say(format_args!(
            "Serving at {}. To use it: export KUBECONFIG={}",
            server.url(),
            kubeconfig.display()
        ));
        signals.next().await;
        stop(server).await;
        return Ok(ExitCode::SUCCESS);
    };
    let mut child = Command::new(program)
        .args(arguments)
        .env("KUBECONFIG", kubeconfig)
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| Failure::could_not_run(format!("cannot run {}: {error}", program.display())))?;
    let pid = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
    let status = loop {
        tokio::select! {
            status = child.wait() => break status?,
            // It fails only if the command has just ended.
            Some(caught) = signals.next() => drop(pid.map(|pid| kill_process(pid, caught))),
        }
    };
    stop(server).await;
    // As a shell reports it.
    Ok(exit_code(status.code().or(status.signal().map(|signal| 128 + signal))))
}

fn exit_code(code: Option<i32>) -> ExitCode {
    code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}
