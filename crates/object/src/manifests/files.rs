//! Finding manifests on disk.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::{Chunks, Error, is_manifest};
use crate::Value;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read {}: {error}", path.display())]
    Read { path: PathBuf, error: io::Error },
    #[error("{}:{}:{}: {}", path.display(), error.line, error.column, error.problem)]
    Syntax { path: PathBuf, error: Error },
}

/// An object, and where it was found.
#[derive(Debug, Clone)]
pub struct Manifest {
    pub path: PathBuf,
    pub line: usize,
    pub value: Value,
}

pub const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Whether a file in a folder is read, by its extension.
pub fn is_manifest_file(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["yaml", "yml", "json"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// The file itself, or the YAML and JSON files below a folder in the order of their names.
///
/// Hidden folders are passed over, and a folder that links lead to twice is read once.
pub fn walk(root: &Path) -> impl Iterator<Item = Result<PathBuf, LoadError>> + use<> {
    walk_where(root, |_, _| true)
}

/// [`walk`], without what `is_wanted` refuses. It gets each path below the root, and whether that is a folder.
pub fn walk_where<F: FnMut(&Path, bool) -> bool>(
    root: &Path,
    mut is_wanted: F,
) -> impl Iterator<Item = Result<PathBuf, LoadError>> + use<F> {
    // Each open folder with the names that are left in it, last first. Whole paths would take twice the memory.
    let mut open: Vec<(PathBuf, Vec<Child>)> =
        vec![(PathBuf::new(), vec![(root.as_os_str().into(), root != "-" && root.is_dir())])];
    let mut visited = HashSet::new();
    std::iter::from_fn(move || {
        loop {
            let (folder, names) = open.last_mut()?;
            let Some((name, is_folder)) = names.pop() else {
                open.pop();
                continue;
            };
            let path = folder.join(&*name);
            if open.len() > 1 && !is_wanted(&path, is_folder) {
                continue;
            }
            if !is_folder {
                return Some(Ok(path));
            }
            let is_new = path.canonicalize().map(|real| visited.insert(real));
            match is_new.and_then(|is_new| if is_new { children(&path) } else { Ok(Vec::new()) }) {
                Ok(children) => open.push((path, children)),
                Err(error) => return Some(Err(LoadError::Read { path, error })),
            }
        }
    })
}

/// A name, and whether it is a folder's.
type Child = (Box<OsStr>, bool);

/// The entries worth a look, last first.
fn children(folder: &Path) -> io::Result<Vec<Child>> {
    let mut children = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        let is_folder = kind.is_dir() || kind.is_symlink() && path.is_dir();
        let is_wanted = if is_folder {
            !entry.file_name().as_encoded_bytes().starts_with(b".")
        } else {
            (kind.is_file() || kind.is_symlink()) && (is_manifest_file(&path) || path.ends_with("Kustomization"))
        };
        children.extend(is_wanted.then(|| (entry.file_name().into_boxed_os_str(), is_folder)));
    }
    children.sort_unstable_by(|left, right| right.cmp(left));
    Ok(children)
}

/// Reads files, folders and `-` for standard input. In a folder, documents that are no manifests are left out.
pub fn load(paths: &[impl AsRef<Path>]) -> Result<Vec<Manifest>, LoadError> {
    let mut manifests = Vec::new();
    for root in paths.iter().map(AsRef::as_ref) {
        for path in walk(root) {
            let path = path?;
            let unreadable = |error| LoadError::Read { path: path.clone(), error };
            let input: Box<dyn BufRead> = if path == Path::new("-") {
                Box::new(io::stdin().lock())
            } else {
                Box::new(BufReader::new(File::open(&path).map_err(unreadable)?))
            };
            for chunk in Chunks::new(input) {
                let chunk = chunk.map_err(unreadable)?;
                let documents = chunk.documents().map_err(|error| LoadError::Syntax { path: path.clone(), error })?;
                let (mut line, mut counted) = (chunk.first_line(), 0);
                for document in documents.into_iter().filter(|document| path == root || is_manifest(&document.value)) {
                    line += chunk.text().get(counted..document.offset).unwrap_or_default().matches('\n').count();
                    counted = counted.max(document.offset);
                    manifests.push(Manifest { path: path.clone(), line, value: document.value });
                }
            }
        }
    }
    Ok(manifests)
}
