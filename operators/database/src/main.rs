//! The Database operator: PostgreSQL as processes on the operator's own (Linux) host.
//!
//! Each pass observes the instances (`cluster`), asks `plan` for the one next step, and takes it. What must survive a
//! crash is in a `record` beside the data, so any step can be cut off and the next operator carries on.
#![allow(clippy::duplicated_attributes, reason = "two printer columns may have one type")]

mod api;
mod backup;
mod cluster;
mod control;
mod error;
mod host;
mod memory;
mod origin;
mod plan;
mod reconcile;
mod record;
mod report;
mod settings;
mod snapshots;
mod sql;
mod version;
mod wal;

use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use crdplane_operator::{CommandLine, Operator};
use k8s_openapi::api::core::v1::Secret;
use kube::CustomResourceExt;
use kube::runtime::controller::Config;

use crate::api::{Backup, Database, v1alpha1};
use crate::host::{Flags, Host};

/// Runs PostgreSQL on this host, as Database objects ask
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    host: Flags,
    #[command(flatten)]
    kit: CommandLine,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    match operator(&arguments) {
        Ok(operator) => operator.execute(arguments.kit),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(3)
        }
    }
}

fn operator(arguments: &Arguments) -> Result<Operator, Box<dyn std::error::Error>> {
    // Printing the manifests must leave no folders behind.
    let host = Arc::new(if arguments.kit.runs_operator() { Host::prepare(&arguments.host)? } else { Host::default() });
    let databases = Arc::new(reconcile::Databases::new(host.clone()));
    let backups = Arc::new(backup::Backups::new(host));
    Ok(Operator::new("database-operator")
        .on_host()
        .crd(api::database_crd()?)
        .crd(Backup::crd())
        .convert(v1alpha1::to_v1)
        .convert(v1alpha1::from_v1)
        .allow::<Database>(&["patch"])
        .allow::<Backup>(&["create", "patch"])
        .allow::<Secret>(&["get", "create", "patch"])
        // No limit on concurrency: one database's long copy must not hold up another's failover.
        .controller(move |db, cx| databases.clone().reconcile(db, cx), |queue, _| queue.with_config(Config::default()))
        .controller(move |backup, cx| backups.clone().reconcile(backup, cx), |queue, _| queue))
}
