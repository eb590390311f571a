use std::path::PathBuf;

/// Boxed, so that the types of crdplane's internal crates are no part of this API.
type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why a test server did not start, or did not take a manifest.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The server or its client could not be set up.
    #[error("cannot start the test server: {0}")]
    Start(Cause),
    /// A manifest is missing or malformed.
    #[error(transparent)]
    Read(Cause),
    /// The kubeconfig could not be written.
    #[error(transparent)]
    Write(Cause),
    /// The rule for a fault is malformed.
    #[error(transparent)]
    Fault(Cause),
    /// A path that should hold CRDs holds none.
    #[error("{} holds no CustomResourceDefinition", path.display())]
    NoDefinitions {
        /// The file or folder.
        path: PathBuf,
    },
    /// The server refused an object.
    #[error("cannot apply {object}: {reason}")]
    Refused {
        /// Its kind and name, and its place if it came from a file.
        object: String,
        /// The server's message.
        reason: String,
    },
}

impl Error {
    pub(crate) fn start(cause: impl Into<Cause>) -> Self {
        Self::Start(cause.into())
    }

    pub(crate) fn read(cause: impl Into<Cause>) -> Self {
        Self::Read(cause.into())
    }
}
