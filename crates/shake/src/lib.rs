//! Finds an operator's crash and race bugs: learns what a workload does without faults, then tries one fault a run.
//!
//! `campaign` leads. A `run` plays the `workload` on a server of its own, under one of the `plan`s, which the `probe` carries
//! out. The `model` of the clean runs judges it. Internal to crdplane: no stability is promised.

mod campaign;
mod error;
mod model;
mod operator;
mod outcome;
mod plan;
mod probe;
mod process;
mod run;
mod state;
mod workload;

pub use campaign::{Campaign, Progress};
pub use error::Error;
pub use operator::Subject;
pub use outcome::{Finding, Outcome};
pub use run::Setup;
pub use workload::Workload;
