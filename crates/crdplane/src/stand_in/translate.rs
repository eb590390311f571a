//! From kube-apiserver's flags to those of `crdplane serve`, which keeps the names of the ones that it has.

use std::collections::BTreeSet;

use clap::{Args, Command, FromArgMatches};
use crdplane_server::{AdmissionPlugins, PluginError};

use super::flags::{Flag, last};
use super::{API_SERVER, warn_ignored};
use crate::failure::Failure;
use crate::server_flags::ServerFlags;

/// The least `-v` at which kube-apiserver logs every request.
const REQUEST_VERBOSITY: u8 = 3;

/// Warns once of each flag that has no effect, or not all of it.
pub fn translate(flags: &[Flag], has_real_etcd: bool) -> Result<ServerFlags, Failure> {
    let command = ServerFlags::augment_args(Command::new(API_SERVER)).no_binary_name(true).args_override_self(true);
    let mut arguments = differing_defaults(flags);
    for name in flags.iter().map(|flag| &*flag.name).collect::<BTreeSet<_>>() {
        let given = || flags.iter().filter(|flag| flag.name == name && !flag.value.is_empty() && !is_honoured(flag));
        let Some(latest) = given().next_back() else { continue };
        let items = || given().flat_map(Flag::items);
        let mut pass = |value: &str| arguments.push(format!("--{name}={value}"));
        let mut lacking = Vec::new();
        let ours = command.get_arguments().find(|argument| argument.get_long() == Some(name));
        match (name, ours.filter(|_| has_real_etcd || !name.starts_with("etcd-"))) {
            ("etcd-servers", None) => {}
            ("authorization-mode", _) => {
                let known: Vec<_>;
                (known, lacking) =
                    items().partition(|mode| matches!(*mode, "RBAC" | "AlwaysAllow" | "AlwaysDeny" | "Webhook"));
                pass(&if known.is_empty() { "RBAC".into() } else { known.join(",") });
            }
            ("enable-admission-plugins", _) => {
                items().for_each(|plugin| if is_absent(plugin) { lacking.push(plugin) } else { pass(plugin) });
            }
            ("service-cluster-ip-range", _) => {
                latest.items().take(1).for_each(pass);
                lacking.extend(latest.items().skip(1));
            }
            ("v", _) => {
                let logs_requests = latest.value.parse().is_ok_and(|level: u8| level >= REQUEST_VERBOSITY);
                arguments.extend(logs_requests.then(|| "--log-level=debug".into()));
            }
            (_, Some(ours)) if ours.get_action().takes_values() => given().for_each(|flag| pass(&flag.value)),
            (_, Some(_)) => arguments.extend((latest.value != "false").then(|| format!("--{name}"))),
            // Without its value, which may be a secret.
            (_, None) => warn_ignored(&format!("--{name}")),
        }
        if !lacking.is_empty() {
            warn_ignored(&format!("--{name}={}", lacking.join(",")));
        }
    }
    match command.try_get_matches_from(arguments).and_then(|matches| ServerFlags::from_arg_matches(&matches)) {
        Ok(server_flags) => Ok(server_flags),
        Err(error) => {
            let text = error.to_string();
            Err(Failure::wrong_usage(text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ")))
        }
    }
}

/// The caller reads the first four. The others have a value here that changes nothing.
fn is_honoured(flag: &Flag) -> bool {
    matches!(
        (&*flag.name, &*flag.value),
        ("bind-address" | "cert-dir" | "fault" | "secure-port", _)
            | ("advertise-address", "127.0.0.1")
            | ("allow-privileged", "true")
    )
}

/// What kube-apiserver does unasked, and `crdplane serve` does not.
fn differing_defaults(flags: &[Flag]) -> Vec<String> {
    let mut disabled = flags.iter().filter(|flag| flag.name == "disable-admission-plugins").flat_map(Flag::items);
    let defaults = [
        last(flags, "authorization-mode")
            .or_else(|| last(flags, "authorization-config"))
            .is_none()
            .then_some("--authorization-mode=AlwaysAllow"),
        disabled.all(|plugin| plugin != "ServiceAccount").then_some("--enable-admission-plugins=ServiceAccount"),
    ];
    defaults.into_iter().flatten().map(Into::into).collect()
}

fn is_absent(plugin: &str) -> bool {
    matches!(AdmissionPlugins::new(&[plugin], &[""]), Err(PluginError::Absent(_)))
}
