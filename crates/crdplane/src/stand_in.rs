//! Called `etcd` or `kube-apiserver`, the binary stands in for that program as controller-runtime's envtest runs it.

mod api_server;
mod etcd;
mod flags;
mod translate;

use std::io::{self, Write};
use std::os::unix::process::parent_id;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};

use self::flags::Flag;
use crate::failure::Outcome;

pub const API_SERVER: &str = "kube-apiserver";
pub const ETCD: &str = "etcd";
/// Links beside the two programs, whose targets are releases: the one that `crdplane envtest` was told, or that it found.
pub const NAMED_RELEASE: &str = "named-release";
pub const FOUND_RELEASE: &str = "found-release";

const PARENT_POLL: Duration = Duration::from_millis(100);

/// Runs the program that the binary was called as, if it is one of the two.
pub fn run() -> Option<Outcome> {
    let called = std::env::args_os().next()?;
    let (help, version, serve): (_, _, fn(Vec<Flag>, Parent) -> Outcome) =
        match Path::new(&called).file_name()?.to_str()? {
            API_SERVER => (api_server::HELP, api_server::version(), api_server::run),
            ETCD => (etcd::HELP, format!("crdplane {}", env!("CARGO_PKG_VERSION")), etcd::run),
            _ => return None,
        };
    let parent = Parent(parent_id());
    Some(flags::parse(std::env::args_os().skip(1)).and_then(|flags| {
        let is_given = |name| flags.iter().any(|flag| flag.name == name);
        let text = match () {
            () if is_given("help") || is_given("h") => help,
            () if is_given("version") => &version,
            () => return serve(flags, parent),
        };
        writeln!(io::stdout(), "{text}")?;
        Ok(ExitCode::SUCCESS)
    }))
}

/// The process that started this one.
struct Parent(u32);

impl Parent {
    /// Completes when this process is told to stop, or its parent is gone.
    fn or_signal(self) -> io::Result<impl Future<Output = ()>> {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        // Linux's parent-death signal will not do: it fires when the parent's thread ends, and Go ends threads.
        let orphaned = async move {
            while parent_id() == self.0 {
                tokio::time::sleep(PARENT_POLL).await;
            }
        };
        Ok(async move {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
                () = orphaned => {}
            }
        })
    }
}

/// The one line for a flag, or the part of it, whose effect is lacking.
fn warn_ignored(flag: &str) {
    // Whoever started the process need not read its output.
    let _ = writeln!(io::stderr(), "warning: crdplane ignores {}", flag.escape_debug());
}
