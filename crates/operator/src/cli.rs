use std::io::{self, IsTerminal, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use crdplane_client::Target;
use kube::Client;
use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;

use crate::{Error, Operator};

const DEFAULT_LEASE_SECONDS: u16 = 15;
const DEFAULT_WEBHOOK_LISTEN: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// How one replica runs.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Options {
    /// Act only on objects in this namespace [default: all]
    #[arg(long, value_name = "NAMESPACE")]
    pub watch_namespace: Option<String>,
    /// How long a silent leader keeps the Lease
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_LEASE_SECONDS, value_parser = clap::value_parser!(u16).range(2..))]
    pub lease_seconds: u16,
    /// Serve /healthz, /readyz and /metrics here
    #[arg(long, value_name = "ADDR:PORT")]
    pub health_listen: Option<SocketAddr>,
    /// Serve webhooks here, if the operator has any
    #[arg(long, value_name = "ADDR:PORT", default_value_t = DEFAULT_WEBHOOK_LISTEN)]
    pub webhook_listen: SocketAddr,
    /// Have webhooks called through port 443 of this Service, not at the listening address
    #[arg(long, value_name = "NAME")]
    pub webhook_service: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            watch_namespace: None,
            lease_seconds: DEFAULT_LEASE_SECONDS,
            health_listen: None,
            webhook_listen: DEFAULT_WEBHOOK_LISTEN,
            webhook_service: None,
        }
    }
}

/// The command line that all operators share. To add flags, flatten it into your own parser and call
/// [`Operator::execute`].
#[derive(Parser, Debug)]
#[command(about = "Runs the operator until it is interrupted", long_about = None)]
pub struct CommandLine {
    /// The kubeconfig [default: $KUBECONFIG, ~/.kube/config, then the Pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The operator's own namespace, which holds its Lease [default: the context's; in manifests, the operator's name]
    #[arg(long, short, global = true)]
    namespace: Option<String>,
    /// error, warn, info, debug or trace
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: Level,
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand, Debug)]
enum Command {
    /// Print the manifests that install the operator
    Manifests {
        /// Write them as files into this folder instead
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
    },
}

impl CommandLine {
    /// Whether the operator is to run, and not just to print its manifests.
    pub fn runs_operator(&self) -> bool {
        self.command.is_none()
    }

    async fn client(&self) -> Result<Client, Error> {
        const ACTION: &str = "reach the cluster";
        let target = Target { kubeconfig: self.kubeconfig.clone(), context: self.context.clone() };
        let mut config = target.config().map_err(Error::setup(ACTION))?;
        if let Some(namespace) = &self.namespace {
            config.default_namespace.clone_from(namespace);
        }
        crdplane_client::connect(config).await.map_err(Error::setup(ACTION))
    }
}

impl Operator {
    /// The whole of an operator's `main`: reads the command line, and runs until SIGINT or SIGTERM.
    pub fn main(self) -> ExitCode {
        self.execute(CommandLine::parse())
    }

    /// Like [`main`](Self::main), with a command line that the caller parsed. Exits with 3 if it cannot run.
    pub fn execute(self, command_line: CommandLine) -> ExitCode {
        let result = match &command_line.command {
            Some(Command::Manifests { to }) => self.write_manifests(command_line.namespace.as_deref(), to.as_ref()),
            None => tokio::runtime::Runtime::new()
                .map_err(Error::setup("start the runtime"))
                .and_then(|runtime| runtime.block_on(self.run(&command_line))),
        };
        result.map_or_else(
            |error| {
                eprintln!("error: {error}");
                ExitCode::from(3)
            },
            |()| ExitCode::SUCCESS,
        )
    }

    async fn run(self, command_line: &CommandLine) -> Result<(), Error> {
        let logs = tracing_subscriber::fmt().with_max_level(command_line.log_level).with_target(false);
        // A subscriber that the caller installed stays.
        logs.with_ansi(io::stderr().is_terminal()).with_writer(io::stderr).try_init().ok();
        let mut terminate = signal(SignalKind::terminate()).map_err(Error::setup("handle signals"))?;
        let mut running = self.start(command_line.client().await?, &command_line.options).await?;
        tokio::select! {
            _ = tokio::signal::ctrl_c() => {}
            _ = terminate.recv() => {}
            error = running.crash() => return Err(error),
        }
        tracing::info!("stopping");
        running.stop().await;
        Ok(())
    }

    fn write_manifests(&self, namespace: Option<&str>, folder: Option<&PathBuf>) -> Result<(), Error> {
        for manifest in self.manifests(namespace.unwrap_or(&self.name))? {
            let written = match folder {
                Some(folder) => std::fs::create_dir_all(folder)
                    .and_then(|()| std::fs::write(folder.join(manifest.file_name), &manifest.yaml)),
                None => write!(io::stdout(), "---\n{}", manifest.yaml),
            };
            match written {
                Err(source) if source.kind() != io::ErrorKind::BrokenPipe => {
                    return Err(Error::Io { action: format!("write {}", manifest.file_name), source });
                }
                _ => {}
            }
        }
        Ok(())
    }
}
