//! The flags that choose which Kubernetes to answer as.

use std::fmt::Display;

use clap::Args;
use clap::error::ErrorKind;
use crdplane_object::Release;
use crdplane_server::{ReleaseChoice, RuntimeConfig};

#[derive(Args)]
#[command(next_help_heading = "Kubernetes")]
pub struct ReleaseFlags {
    /// The release to answer as, such as 1.36; a store is moved to it, after a snapshot [default: the store's, then $CRDPLANE_KUBERNETES_VERSION, then the newest]
    #[arg(long, value_name = "RELEASE")]
    kubernetes_version: Option<Release>,
    /// Open or close feature gates, as on kube-apiserver
    #[arg(long, value_name = "NAME=BOOL", value_delimiter = ',')]
    feature_gates: Vec<String>,
    /// Turn built-in APIs on or off, as on kube-apiserver
    #[arg(long, value_name = "API=BOOL", value_delimiter = ',')]
    runtime_config: Vec<String>,
}

impl ReleaseFlags {
    /// `defaults` with what the flags and the variable say. Ends the process, as for any wrong usage, if they are malformed.
    pub fn choice(&self, defaults: &ReleaseChoice) -> ReleaseChoice {
        let named = self.kubernetes_version.or(defaults.named);
        ReleaseChoice {
            named,
            preferred: named.or_else(from_variable).unwrap_or(defaults.preferred),
            feature_gates: self.feature_gates.clone(),
            runtime_config: RuntimeConfig::new(&self.runtime_config).unwrap_or_else(|error| refuse(error)),
        }
    }
}

/// Ends the process if the variable names no release.
pub fn from_variable() -> Option<Release> {
    Release::from_environment().unwrap_or_else(|error| refuse(format_args!("${}: {error}", Release::VARIABLE)))
}

fn refuse(why: impl Display) -> ! {
    clap::Error::raw(ErrorKind::InvalidValue, format!("{why}\n")).exit()
}
