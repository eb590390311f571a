//! The lifecycle commands, each against a fresh crdplane. With `LIFECYCLE_KUBECONFIG` they all run against that
//! server instead, which is how `cargo xtask interop lifecycle` holds them to kube-apiserver.

mod backup;
mod connection;
mod diff;
mod doctor;
mod hidden;
mod install;
mod list;
mod migrate;
mod neighbours;
mod protect;
mod restore;
mod site;
mod trace;
