//! The second tier of tests: crdplane with real clients and servers. One file a subject, one line a check.

pub mod access;
mod aggregation;
mod clients;
mod dev;
mod encryption;
mod generated;
mod guide;
mod lifecycle;
mod load;
pub mod logins;
mod manual;
mod newcomer;
mod on_etcd;
mod operators;
mod policy_status;
mod protobuf;
mod reporting;
mod repository;
mod robustness;
mod shaking;
mod spoiled;
mod suites;
mod upstream;
mod validate;
mod yaml;

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::etcd;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Tier {
    /// Runs with `--quick`, and so in CI.
    Quick,
    Full,
}

type Check = (&'static str, Tier, fn() -> Result<()>);

const CHECKS: &[Check] = &[
    ("tutorial", Tier::Quick, || clients::script("tutorial")),
    ("kubectl", Tier::Quick, || clients::script("kubectl")),
    ("helm", Tier::Quick, || clients::script("helm")),
    ("python", Tier::Quick, || clients::script("python")),
    ("java", Tier::Quick, || clients::script("java")),
    ("node", Tier::Quick, || clients::script("node")),
    ("validate-on-reference", Tier::Full, validate::on_reference),
    ("validate-pre-commit", Tier::Full, validate::pre_commit),
    ("repository", Tier::Quick, repository::planted_errors),
    ("release-files", Tier::Full, repository::release_files),
    ("github-action", Tier::Full, repository::github_action),
    ("yaml", Tier::Full, yaml::beside_kubernetes),
    ("controller-manager", Tier::Quick, access::controller_manager),
    ("lint", Tier::Full, || crate::lint::run(false)),
    ("access-walk", Tier::Full, access::walk_on_reference),
    ("logins", Tier::Quick, logins::check),
    ("logins-on-reference", Tier::Full, logins::on_reference),
    ("encryption", Tier::Quick, encryption::on_etcd),
    ("default-roles", Tier::Full, crate::default_roles::check),
    ("simulation", Tier::Quick, clients::simulation),
    ("dev", Tier::Quick, dev::pods),
    ("dev-jobset", Tier::Full, dev::jobset),
    ("dev-leader-worker-set", Tier::Full, dev::leader_worker_set),
    ("dev-chainsaw", Tier::Full, dev::chainsaw),
    ("dev-kubebuilder", Tier::Full, dev::kubebuilder),
    ("api-machinery", Tier::Full, upstream::api_machinery),
    ("protobuf", Tier::Quick, protobuf::examples),
    ("spoiled-builtins", Tier::Full, spoiled::builtins),
    ("spoiled-dual-stack", Tier::Full, spoiled::dual_stack),
    ("guide-go", Tier::Quick, guide::go),
    ("guide-python", Tier::Quick, guide::python),
    ("guide-java", Tier::Quick, guide::java),
    ("controller-runtime", Tier::Full, || suites::check(&suites::RUNTIME)),
    ("controller-runtime-newest", Tier::Full, || suites::check(&suites::NEWEST_RUNTIME)),
    ("gateway-standard", Tier::Full, || suites::check(&suites::GATEWAY_STANDARD)),
    ("gateway-experimental", Tier::Full, || suites::check(&suites::GATEWAY_EXPERIMENTAL)),
    ("jobset", Tier::Full, || suites::check(&suites::JOBSET)),
    ("leader-worker-set", Tier::Full, || suites::check(&suites::LEADER_WORKER_SET)),
    ("lifecycle", Tier::Quick, lifecycle::with_clients),
    ("lifecycle-on-reference", Tier::Full, lifecycle::on_reference),
    ("lifecycle-accidents", Tier::Full, lifecycle::after_accidents),
    ("lifecycle-at-scale", Tier::Full, lifecycle::at_scale),
    ("clients-on-reference", Tier::Full, clients::on_reference),
    ("aggregation", Tier::Full, aggregation::check),
    ("aggregation-on-reference", Tier::Full, aggregation::on_reference),
    ("policy-status", Tier::Full, policy_status::check),
    ("generated-expressions", Tier::Full, generated::expressions),
    ("generated-schemas", Tier::Full, generated::schemas),
    ("kills", Tier::Quick, || robustness::single::kills(20)),
    ("failing-disk", Tier::Quick, || robustness::single::failing_disk(1)),
    ("planted-loss", Tier::Quick, robustness::single::planted_loss),
    ("damage", Tier::Quick, || robustness::damage::check(4)),
    ("replicas", Tier::Quick, || robustness::replicas::faults(&etcd::oldest()?, 1)),
    ("store-on-etcd", Tier::Quick, || on_etcd::store(&etcd::oldest()?)),
    ("watches", Tier::Quick, load::churn::brief),
    ("churn", Tier::Full, load::churn::long),
    ("growth-objects", Tier::Full, load::growth::objects),
    ("growth-definitions", Tier::Full, load::growth::definitions),
    ("growth-collection", Tier::Full, load::growth::collection),
    ("kills-long", Tier::Full, || robustness::single::kills(500)),
    ("failing-disk-long", Tier::Full, || robustness::single::failing_disk(25)),
    ("damage-long", Tier::Full, || robustness::damage::check(1000)),
    ("replicas-long", Tier::Full, || etcd::with_both(robustness::replicas::long)),
    ("store-on-current-etcd", Tier::Full, || on_etcd::store(&etcd::current()?)),
    ("scenarios-on-etcd", Tier::Full, || etcd::with_both(on_etcd::scenarios)),
    ("operator-guide", Tier::Quick, operators::guide),
    ("new", Tier::Quick, operators::new),
    ("operators-on-reference", Tier::Full, operators::on_reference),
    ("operator-in-cluster", Tier::Full, operators::in_cluster),
    ("thousand-foos", Tier::Full, operators::thousand_foos),
    ("postgres", Tier::Full, operators::postgres),
    ("shake", Tier::Quick, shaking::brief),
    ("shake-planted", Tier::Full, shaking::planted_bugs),
    ("shake-sound", Tier::Full, shaking::sound_twins),
    ("shake-operators", Tier::Full, shaking::bundled),
    ("shake-database", Tier::Full, shaking::database),
    ("report-operators", Tier::Full, reporting::bundled),
    ("page", Tier::Quick, crate::page::test),
    ("guides", Tier::Quick, manual::guides),
    ("release", Tier::Full, manual::from_packages),
    ("readme", Tier::Quick, newcomer::readme),
    ("install", Tier::Full, newcomer::install),
    ("packages", Tier::Full, newcomer::packages),
];

#[derive(clap::Args)]
pub struct Options {
    /// Leave out the checks that take long
    #[arg(long)]
    quick: bool,
    /// Run only these
    #[arg(value_name = "CHECK", value_parser = clap::builder::PossibleValuesParser::new(CHECKS.iter().map(|check| check.0)))]
    checks: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let is_chosen = |(name, tier, _): &&Check| match &options.checks[..] {
        [] => *tier == Tier::Quick || !options.quick,
        named => named.iter().any(|it| it == name),
    };
    let (mut passed, mut failed) = (0, Vec::new());
    for (name, _, check) in CHECKS.iter().filter(is_chosen) {
        println!("== {name}");
        let start = Instant::now();
        match check() {
            Ok(()) => {
                println!("== {name} passed in {:.0?}", start.elapsed());
                passed += 1;
            }
            Err(error) => {
                println!("== {name} FAILED: {error:#}");
                failed.push(*name);
            }
        }
    }
    println!("interop: {passed} passed, {} failed", failed.len());
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}
