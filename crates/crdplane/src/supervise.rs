//! A throw-away server that lives as long as a command does.

use std::ffi::OsString;
use std::mem::replace;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use crdplane_node::{Node, exit_code};
use crdplane_server::Config;
use futures_util::{Stream, StreamExt, stream};
use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

use crate::bystander::Bystander;
use crate::console;
use crate::failure::{Failure, Outcome};
use crate::fault_flags::FaultFlags;
use crate::reported::Reported;
use crate::server_flags::ServerFlags;

const FORWARDED: [Signal; 6] = [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM, Signal::USR1, Signal::USR2];

/// Serves while `command` runs, or without one until a signal comes. With a `node`, that runs the Pods and the page is served.
pub async fn supervise(
    flags: &ServerFlags,
    faults: &FaultFlags,
    command: &[OsString],
    node: Option<&Arc<Node>>,
) -> Outcome {
    // Caught before anything exists that would have to be cleaned up.
    let mut signals = stream::SelectAll::new();
    for forwarded in FORWARDED {
        let mut caught = signal(SignalKind::from_raw(forwarded.as_raw()))?;
        signals.push(stream::poll_fn(move |context| caught.poll_recv(context)).map(move |()| forwarded));
    }
    let folder = tempfile::Builder::new().prefix("crdplane-").tempdir()?;
    let kubeconfig = flags.write_kubeconfig.clone().unwrap_or_else(|| folder.path().join("kubeconfig"));
    let kubeconfig = std::path::absolute(kubeconfig)?;
    let mut config = flags.configure(Config::default());
    config.kubeconfig_file = Some(kubeconfig.clone());
    config.faults = faults.faults();
    config.pods.runtime = node.map(|node| node.clone() as _);
    let start = async {
        match node {
            Some(_) => Reported::start_live(config, &flags.report).await,
            None => Reported::start(config, &flags.report).await,
        }
    };
    // The start may be waiting for etcd.
    let reported = tokio::select! {
        reported = start => reported?,
        Some(caught) = signals.next() => return Ok(exit_with(128 + caught.as_raw())),
    };

    let code = if let Some((program, arguments)) = command.split_first() {
        run_to_end(program, arguments, &kubeconfig, folder.path(), &mut signals).await?
    } else {
        let url = reported.server.url();
        console::say(format_args!("Serving at {url}. To use it: export KUBECONFIG={}", kubeconfig.display()));
        signals.next().await;
        ExitCode::SUCCESS
    };
    // First, so that the programs can still give up their leases.
    if let Some(node) = node {
        node.shutdown().await;
    }
    reported.finish(code).await
}

async fn run_to_end(
    program: &OsString,
    arguments: &[OsString],
    kubeconfig: &Path,
    folder: &Path,
    signals: &mut (impl Stream<Item = Signal> + Unpin),
) -> Outcome {
    let mut bystander = Bystander::start(folder);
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
            Some(caught) = signals.next() => {
                let is_in_our_group = pid.is_some_and(|pid| getpgid(Some(pid)) == Ok(getpgrp()));
                let has_it = replace(&mut bystander, Bystander::start(folder)).got(caught) && is_in_our_group;
                // It fails only if the command has just ended.
                let _ = pid.filter(|_| !has_it).map(|pid| kill_process(pid, caught));
            }
        }
    };
    Ok(exit_with(exit_code(status)))
}

fn exit_with(code: i32) -> ExitCode {
    u8::try_from(code).map_or(ExitCode::FAILURE, ExitCode::from)
}
