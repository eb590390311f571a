//! Why an operator could not be shaken.

use std::io;
use std::path::PathBuf;

use crdplane_object::ApiError;
use crdplane_object::manifests::LoadError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Server(#[from] crdplane_server::Error),
    #[error(transparent)]
    Manifests(#[from] LoadError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{} holds no step: each is a YAML or JSON file", .0.display())]
    NoSteps(PathBuf),
    #[error("the step {step} is refused: {source}")]
    Step { step: String, source: ApiError },
    #[error("cannot run {program}: {source}")]
    Spawn { program: String, source: io::Error },
    #[error("the operator {problem}. Its output:\n{output}")]
    Operator { problem: &'static str, output: String },
    #[error("the test fails without any fault. Its output:\n{0}")]
    Test(String),
    #[error("no plan has the id {0:?}")]
    NoSuchPlan(String),
}
