use std::io;
use std::path::Path;

use kube::runtime::finalizer;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Kit(#[from] crdplane_operator::Error),
    #[error("cannot update the finalizer: {0}")]
    Finalizer(#[source] Box<finalizer::Error<Error>>),
    #[error("cannot {action} {path}: {source}")]
    File { action: &'static str, path: String, source: io::Error },
    #[error("{program} failed: {output}")]
    Program { program: String, output: String },
    #[error("PostgreSQL: {}", .0.as_db_error().map_or_else(|| .0.to_string(), |error| error.message().to_owned()))]
    Sql(#[from] tokio_postgres::Error),
    #[error("cannot make a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    #[error(transparent)]
    Unfit(#[from] crate::plan::backups::Unfit),
    #[error("cannot restore from Backup {backup:?}: {source}")]
    Restore { backup: String, source: Box<Error> },
    /// A server could not run with the spec's settings.
    #[error("{0}")]
    Rejected(Box<Error>),
    #[error("gave up waiting for {0}")]
    Timeout(&'static str),
    #[error("another process is at work in {0}")]
    Busy(String),
    /// Something that a person must change.
    #[error("{0}")]
    Refused(String),
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        Self::Kit(error.into())
    }
}

impl From<finalizer::Error<Error>> for Error {
    fn from(error: finalizer::Error<Error>) -> Self {
        match error {
            finalizer::Error::ApplyFailed(error) | finalizer::Error::CleanupFailed(error) => error,
            other => Self::Finalizer(Box::new(other)),
        }
    }
}

/// Names the file in an I/O error.
pub trait Doing<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> Doing<T> for Result<T, E> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { action, path: path.display().to_string(), source: source.into() })
    }
}
