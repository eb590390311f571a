//! The `crdplane` command. Each subcommand parses its arguments and prints; the work is in the other crates.

mod access_flags;
mod audit_flags;
mod builtin_flags;
mod bystander;
mod cluster_flags;
mod commands;
mod console;
mod diagnosis;
mod etcd_flags;
mod failure;
mod fault_flags;
mod kubeconform;
mod limit_flags;
mod logging;
mod node_flags;
mod oidc_flags;
#[cfg(test)]
mod reference;
mod release_flags;
mod report_flags;
mod reported;
mod runtime;
mod server_flags;
mod stand_in;
mod supervise;

use std::process::ExitCode;

use clap::Parser;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Kubernetes' custom resources and operators in one small binary, with no cluster.
#[derive(Parser)]
#[command(version, bin_name = invoked_as(), after_help = "Examples:
  crdplane serve --apply examples
  crdplane run --apply config/crd -- go test ./...
  crdplane validate --crds config/crd deploy/

Exit codes: 0 fine, 1 findings or a refusal, 2 wrong usage, 3 could not run.")]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
}

/// kubectl runs a program named `kubectl-crdplane` as its plugin.
fn invoked_as() -> &'static str {
    let is_plugin =
        std::env::args_os().next().is_some_and(|path| std::path::Path::new(&path).ends_with("kubectl-crdplane"));
    if is_plugin { "kubectl crdplane" } else { "crdplane" }
}

fn main() -> ExitCode {
    if let Some(code) = crdplane_node::run_if_helper() {
        return code;
    }
    stand_in::run()
        .or_else(kubeconform::run)
        .unwrap_or_else(|| Arguments::parse().command.run())
        .unwrap_or_else(|failure| failure.report())
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_has_examples_that_parse() {
        let program = Arguments::command();
        for command in program.get_subcommands().chain([&program]) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let calls: Vec<_> =
                help.split("crdplane ").skip(1).filter_map(|rest| rest.split(['\n', ')', '>', '&']).next()).collect();
            assert!(!calls.is_empty(), "{} has no example", command.get_name());
            for call in calls {
                let parsed = Arguments::try_parse_from(["crdplane"].into_iter().chain(call.split_whitespace()));
                assert_eq!(parsed.err().map(|error| error.to_string()), None, "crdplane {call}");
            }
        }
    }
}
