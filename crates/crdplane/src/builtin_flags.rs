//! The flags that concern built-in kinds.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::error::ErrorKind;
use crdplane_server::{AddressRange, AdmissionPlugins, Config, Pods, PortRange};

use crate::limit_flags::duration;

#[derive(Args)]
#[command(next_help_heading = "Built-in kinds")]
pub struct BuiltinFlags {
    /// A simulation: give workloads Pods and report those as running, though no container runs
    #[arg(long)]
    pub simulate_workloads: bool,
    /// Simulate cert-manager as well as workloads; the simulation does so by itself if what --apply names needs it
    #[arg(long)]
    simulate_cert_manager: bool,
    /// How long a Pod of the simulation stays pending on its node
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = duration)]
    pod_start_delay: Duration,
    /// What `kubectl logs` and `kubectl exec` answer for Pods of the simulation
    #[arg(long, value_name = "FILE")]
    pod_rules: Option<PathBuf>,
    /// Admission plugins to add to the default ones, by kube-apiserver's names
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    enable_admission_plugins: Vec<String>,
    /// Admission plugins to leave out
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    disable_admission_plugins: Vec<String>,
    /// Where cluster IPs come from: one range, or an IPv4 and an IPv6 range for dual-stack; a data folder keeps the range of its first start
    #[arg(long, value_name = "CIDR", default_value_t)]
    service_cluster_ip_range: AddressRange,
    /// Where node ports come from
    #[arg(long, value_name = "FIRST-LAST", default_value_t)]
    service_node_port_range: PortRange,
    /// How long an Event stays after its last change; 0s is for ever
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = duration)]
    event_ttl: Duration,
}

impl BuiltinFlags {
    /// Ends the process, as for any wrong usage, if the names of plugins cannot be honoured.
    pub fn config(&self) -> Config {
        const ACCOUNTS: &str = "ServiceAccount";
        let simulate_workloads = self.simulate_workloads || self.simulate_cert_manager;
        let mut enabled = self.enable_admission_plugins.clone();
        // Without the simulation nothing makes the account `default`, which this plugin demands.
        if simulate_workloads && self.disable_admission_plugins.iter().all(|name| name != ACCOUNTS) {
            enabled.push(ACCOUNTS.into());
        }
        Config {
            admission_plugins: AdmissionPlugins::new(&enabled, &self.disable_admission_plugins)
                .unwrap_or_else(|error| clap::Error::raw(ErrorKind::InvalidValue, format!("{error}\n")).exit()),
            service_addresses: self.service_cluster_ip_range,
            node_ports: self.service_node_port_range,
            event_lifetime: self.event_ttl,
            simulate_workloads,
            pods: Pods {
                start_delay: self.pod_start_delay,
                rules_file: self.pod_rules.clone(),
                simulates_cert_manager: self.simulate_cert_manager,
                runtime: None,
            },
            ..Config::default()
        }
    }
}
