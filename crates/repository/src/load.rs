//! Every object of some paths, for a command that needs them all.

use std::fs;
use std::io;
use std::path::Path;

use crdplane_object::manifests::{self, Chunks, LoadError, Manifest};

use crate::hints;
use crate::source::{Build, Options, Problem, Role, Source};
use crate::survey::survey;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{error}{}", hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default())]
    File { error: Box<LoadError>, hint: Option<String> },
    #[error(transparent)]
    Build(#[from] Box<Problem>),
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        let hint = match &error {
            LoadError::Syntax { path, error } if path.is_file() => fs::read(path).ok().and_then(|bytes| {
                let chunk = Chunks::new(&bytes[..]).flatten().take_while(|it| it.first_line() <= error.line).last()?;
                hints::for_syntax(chunk.text(), error.offset)
            }),
            _ => None,
        };
        Self::File { error: error.into(), hint }
    }
}

#[derive(Debug, Default)]
pub struct Loaded {
    pub manifests: Vec<Manifest>,
    /// What was not built.
    pub warnings: Vec<String>,
}

/// Reads files, folders and `-` for standard input. A folder that has a kustomization or is a chart gives what that
/// builds. In any other folder, documents that are no manifests are left out.
pub fn load(paths: &[impl AsRef<Path>]) -> Result<Loaded, Error> {
    let options = Options { expects_flux: true, only_top: true, ..Options::default() };
    let (mut loaded, mut last_gap) = (Loaded::default(), None);
    for source in paths.iter().flat_map(|path| survey(path.as_ref(), &options)) {
        match source {
            Source::File(_, Role::Unused | Role::Apart) => {}
            // Without its patches, an object is not the one that the user means.
            Source::File(_, Role::Part) => last_gap.take().map_or(Ok(()), Err)?,
            Source::File(path, role) => {
                let found = manifests::load(&[path])?.into_iter();
                loaded.manifests.extend(found.filter(|it| role == Role::Named || manifests::is_manifest(&it.value)));
            }
            Source::Unreadable(path, kind, why) => {
                return Err(LoadError::Read { path, error: io::Error::new(kind, &*why) }.into());
            }
            Source::Built(build) => add_build(&build, &mut loaded.manifests)?,
            Source::Problem(problem) if problem.is_fault => return Err(problem.into()),
            Source::Problem(problem) => {
                loaded.warnings.push(problem.to_string());
                last_gap = Some(problem);
            }
        }
    }
    match last_gap {
        Some(gap) if loaded.manifests.is_empty() => Err(gap.into()),
        _ => Ok(loaded),
    }
}

fn add_build(build: &Build, all: &mut Vec<Manifest>) -> Result<(), LoadError> {
    for document in &build.documents {
        let path = document.origin.as_ref().unwrap_or(&build.recipe);
        let values = manifests::parse(document.text.as_bytes());
        let values = values.map_err(|error| LoadError::Syntax { path: path.clone(), error })?;
        all.extend(values.into_iter().map(|value| Manifest { path: path.clone(), line: 1, value }));
    }
    Ok(())
}
