//! Why a server did not start.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use crdplane_object::release::{GateError, UnknownRelease};
use crdplane_object::{ApiError, Release};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot listen on {address}: {source}")]
    Listen { address: SocketAddr, source: io::Error },
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("{}: {problem}", path.display())]
    Content { path: PathBuf, problem: String },
    #[error("--authorization-webhook-config-file and Webhook in --authorization-mode need each other")]
    UnpairedWebhook,
    #[error("cannot make a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot set up the metrics: {0}")]
    Metrics(#[from] prometheus::Error),
    #[error(transparent)]
    Store(#[from] crdplane_store::OpenError),
    #[error(transparent)]
    Gate(#[from] GateError),
    #[error("the store is on a release that this crdplane does not have: {0}")]
    Release(#[from] UnknownRelease),
    #[error(
        "the store is on Kubernetes {from}, and {count} of its objects would lose data on {to}: {examples}. \
         Change or delete those first, or restore the snapshot from before the upgrade"
    )]
    StepBack { from: Release, to: Release, count: usize, examples: String },
    #[error("a snapshot is saved before a store changes its release: give --data-dir as a place for it")]
    NoPlaceForSnapshot,
    #[error("cannot create the server's own objects: {0}")]
    Bootstrap(#[from] ApiError),
    #[error(transparent)]
    Manifests(#[from] crdplane_repository::Error),
    #[error("cannot apply {place}: {source}")]
    Manifest { place: String, source: ApiError },
}

impl Error {
    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }

    pub(crate) fn content(path: &Path, problem: impl ToString) -> Self {
        Self::Content { path: path.to_owned(), problem: problem.to_string() }
    }
}
