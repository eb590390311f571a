//! The server's log, on standard error.

use std::io::{IsTerminal, stderr};

use clap::{Args, ValueEnum};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Logging")]
pub struct LogFlags {
    /// How log lines are written
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    logging_format: Format,
    /// The least that is logged: error, warn, info, or debug for a line a request
    #[arg(long, value_name = "LEVEL", default_value = "info", env = "CRDPLANE_LOG")]
    log_level: Level,
}

impl LogFlags {
    pub fn install(&self) {
        self.install_at(self.log_level);
    }

    /// Each of them would say the same, and meet faults on purpose.
    pub fn install_for_many_servers(&self) {
        self.install_at(if self.log_level == Level::INFO { Level::ERROR } else { self.log_level });
    }

    fn install_at(&self, level: Level) {
        let lines = tracing_subscriber::fmt::layer().with_writer(stderr).with_target(false);
        let lines = match self.logging_format {
            Format::Text => lines.with_ansi(stderr().is_terminal()).boxed(),
            Format::Json => lines.json().flatten_event(true).boxed(),
        };
        let ours_only = Targets::new().with_target("crdplane", level).with_default(level.min(Level::WARN));
        // It would warn whenever the page asks `doctor`, which reaches this very process without checking its certificate.
        tracing_subscriber::registry().with(lines).with(ours_only.with_target("kube_client", Level::ERROR)).init();
    }
}
