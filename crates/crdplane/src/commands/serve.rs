use std::io::Write;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use crdplane_lifecycle::text::shell_word;
use crdplane_server::{Config, Storage};
use tokio::signal::unix::{SignalKind, signal};

use crate::failure::{Failure, Outcome};
use crate::reported::Reported;
use crate::server_flags::ServerFlags;

pub const DEFAULT_FOLDER: &str = ".crdplane";
const DEFAULT_PORT: u16 = 6443;

/// Run the API server until it is stopped
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane serve --apply examples
  crdplane serve --in-memory --listen 127.0.0.1:0 --write-kubeconfig kubeconfig")]
pub struct Serve {
    #[command(flatten)]
    flags: ServerFlags,
}

impl Serve {
    pub fn run(self) -> Outcome {
        self.flags.log.install();
        crate::runtime::block_on(self.serve())
    }

    async fn serve(self) -> Outcome {
        let config = self.flags.configure(Config {
            storage: Storage::Folder { path: DEFAULT_FOLDER.into(), synced: true },
            listen: (Ipv4Addr::LOCALHOST, DEFAULT_PORT).into(),
            ..Config::default()
        });
        let kubeconfig_in_data_folder = self.flags.write_kubeconfig.is_none();
        let kubeconfig = self.flags.write_kubeconfig.unwrap_or_else(|| match &config.storage {
            Storage::Folder { path, .. } => path.join("kubeconfig"),
            _ => PathBuf::from(DEFAULT_FOLDER).join("kubeconfig"),
        });
        let config = Config { kubeconfig_file: Some(kubeconfig.clone()), kubeconfig_in_data_folder, ..config };
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let mut stopped = async || {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        };
        // The start may be waiting for etcd.
        let reported = tokio::select! {
            reported = Reported::start(config, &self.flags.report) => reported?,
            () = stopped() => return Ok(ExitCode::SUCCESS),
        };
        tracing::info!("listening on {}", reported.server.url());
        // Whoever started the server need not read its output.
        let _ = writeln!(
            std::io::stdout(),
            "export KUBECONFIG={}",
            shell_word(&std::path::absolute(kubeconfig)?.to_string_lossy())
        );
        let is_superseded = tokio::select! {
            () = stopped() => false,
            () = reported.server.superseded() => true,
        };
        let code = reported.finish(ExitCode::SUCCESS).await?;
        if is_superseded {
            return Err(Failure::could_not_run(
                "another replica has moved the store to another release of Kubernetes: start this one again to follow it",
            ));
        }
        Ok(code)
    }
}
