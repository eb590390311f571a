//! What a folder turns out to hold.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crdplane_object::Release;
use crdplane_re2::Regex;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub honours_gitignore: bool,
    /// Files whose path matches are left out.
    pub ignored: Vec<Regex>,
    /// Lets kustomize and Helm download remote bases and charts.
    pub may_fetch: bool,
    pub values: Vec<Values>,
    /// Look for Flux Kustomizations even among plain files, which takes one more reading of each.
    pub expects_flux: bool,
    /// Take every file for plain manifests.
    pub builds_nothing: bool,
    /// If the named folder has a kustomization or is a chart, take nothing else from it.
    pub only_top: bool,
    /// What charts are told of the cluster.
    pub release: Release,
}

impl Options {
    pub(crate) fn ignores(&self, path: &Path) -> bool {
        self.ignored.iter().any(|pattern| pattern.is_match(&path.to_string_lossy()))
    }
}

/// A file of Helm values.
#[derive(Debug, Clone)]
pub struct Values {
    /// The chart's folder. Without one, the file is for every chart.
    pub chart: Option<PathBuf>,
    pub file: PathBuf,
}

#[derive(Debug, Clone)]
pub enum Source {
    File(PathBuf, Role),
    Unreadable(PathBuf, io::ErrorKind, Box<str>),
    Built(Arc<Build>),
    Problem(Box<Problem>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Asked for by name, so all of it is meant to be manifests.
    Named,
    /// Found in a folder, so it may be any YAML.
    Found,
    /// A resource of a kustomization that was not built. Patches may complete its objects.
    Part,
    /// Below a kustomization, and used by none. It may be a patch that is switched off.
    Unused,
    /// The same, but far from all that they use, as examples are. It is judged unless it looks like a patch.
    Apart,
}

impl Role {
    /// Whether it is a plain file that nobody named.
    pub const fn is_found(self) -> bool {
        matches!(self, Self::Found | Self::Apart)
    }

    /// Whether it stands below a kustomization that does not use it. It then has no say over other files.
    pub const fn is_unused(self) -> bool {
        matches!(self, Self::Unused | Self::Apart)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builder {
    Kustomize,
    Flux,
    Helm,
}

/// The output of one run of a tool.
#[derive(Debug)]
pub struct Build {
    pub builder: Builder,
    /// The file that asks for it.
    pub recipe: PathBuf,
    pub documents: Vec<Rendered>,
    /// The files that change objects, the one with the last word first: kustomizations and patches, or values.
    pub layers: Vec<PathBuf>,
}

impl Build {
    /// Two builds from one base are for different clusters or namespaces.
    pub fn shares_a_source_with(&self, other: &Self) -> bool {
        let own: BTreeSet<_> = self.documents.iter().filter_map(|it| it.origin.as_ref()).collect();
        other.documents.iter().filter_map(|it| it.origin.as_ref()).any(|origin| own.contains(origin))
    }
}

/// One YAML document of a build.
#[derive(Debug)]
pub struct Rendered {
    pub text: String,
    /// The file or the template that it comes from.
    pub origin: Option<PathBuf>,
}

/// Why something was not built.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}:{line}: {message}{}", path.display(), hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default())]
pub struct Problem {
    pub path: PathBuf,
    pub line: usize,
    pub message: String,
    pub hint: Option<String>,
    /// The files are at fault. Otherwise a tool, a download or a value is lacking.
    pub is_fault: bool,
}

impl Problem {
    pub(crate) fn gap(path: impl Into<PathBuf>, message: impl Into<String>, hint: &str) -> Self {
        Self { path: path.into(), line: 1, message: message.into(), hint: Some(hint.to_owned()), is_fault: false }
    }

    pub(crate) fn fault(path: impl Into<PathBuf>, line: usize, message: impl Into<String>) -> Self {
        Self { path: path.into(), line, message: message.into(), hint: None, is_fault: true }
    }
}
