use std::path::{Path, PathBuf};

use crdplane_object::{ApiError, manifests};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command could not run to its end. What it found on the way is a result, not an error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Client(#[from] crdplane_client::Error),
    #[error("cannot reach {server}: {why}")]
    Unreachable { server: String, why: String },
    #[error("{request}: {}{}", status.message, advice(status))]
    Api { request: String, status: ApiError },
    #[error("{}: {error}", path.display())]
    Io { path: PathBuf, error: std::io::Error },
    #[error(transparent)]
    Load(#[from] manifests::LoadError),
    #[error(transparent)]
    Repository(#[from] crdplane_repository::Error),
    /// The arguments, or the files that they name, make no sense.
    #[error("{0}")]
    Input(String),
    /// The cluster is not in a state in which the work can go on.
    #[error("{0}")]
    State(String),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self + use<> {
        let path = path.to_owned();
        |error| Self::Io { path, error }
    }

    /// The server's answer, if it gave one.
    pub fn status(&self) -> Option<&ApiError> {
        if let Self::Api { status, .. } = self { Some(status) } else { None }
    }

    pub(crate) fn has_code(&self, code: u16) -> bool {
        self.status().is_some_and(|status| status.code == code)
    }

    /// Unlike the 404 of a type that is no longer served.
    pub(crate) fn is_about_missing_object(&self) -> bool {
        let names_object = |status: &ApiError| status.details.as_ref().is_some_and(|details| !details.name.is_empty());
        self.has_code(404) && self.status().is_some_and(names_object)
    }

    /// The words of a server that refused one request. Any other error ends the whole command.
    pub(crate) fn answer(self) -> Result<String> {
        if self.status().is_some_and(|status| status.code != 401) { Ok(self.brief()) } else { Err(self) }
    }

    /// The server's words alone, for a report that already names the object.
    pub(crate) fn brief(&self) -> String {
        self.status().map_or_else(|| self.to_string(), |status| status.message.clone())
    }
}

fn advice(status: &ApiError) -> &'static str {
    match status.code {
        401 => " (the kubeconfig's credentials were not accepted)",
        429 => " (the server kept turning the request away; try again later)",
        _ => "",
    }
}

/// An error with its causes.
pub(crate) fn chain(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}
