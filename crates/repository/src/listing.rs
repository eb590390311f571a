//! The files below a folder.

use std::path::{Path, PathBuf};

use crdplane_object::manifests::{KUSTOMIZATION_FILES, LoadError, walk_where};
use ignore::gitignore::Gitignore;

use crate::source::{Options, Role, Source};

pub const CHART_FILE: &str = "Chart.yaml";

pub fn is_kustomization(path: &Path) -> bool {
    path.file_name().is_some_and(|name| KUSTOMIZATION_FILES.iter().any(|known| name == *known))
}

/// Whether a file tells a tool what to build.
pub fn is_recipe(path: &Path) -> bool {
    is_kustomization(path) || path.file_name().is_some_and(|name| name == CHART_FILE)
}

/// Every file as a plain one.
pub fn list(root: &Path, options: &Options) -> impl Iterator<Item = Source> {
    let mut rules = (options.honours_gitignore && root.is_dir()).then(|| Rules::above(root));
    let is_wanted = move |path: &Path, is_folder| {
        rules.as_mut().is_none_or(|rules| !(is_folder && holds_libraries(path)) && rules.allow(root, path, is_folder))
    };
    let source = move |found| match found {
        Ok(path) | Err(LoadError::Read { path, .. }) if options.ignores(&path) => None,
        Ok(path) if PathBuf::as_path(&path).as_os_str() == root.as_os_str() => Some(Source::File(path, Role::Named)),
        Ok(path) => Some(Source::File(path, Role::Found)),
        Err(LoadError::Read { path, error }) => Some(Source::Unreadable(path, error.kind(), error.to_string().into())),
        Err(LoadError::Syntax { .. }) => None,
    };
    walk_where(root, is_wanted).filter_map(source)
}

/// Go and npm keep copies of other projects there, with those projects' test data.
fn holds_libraries(folder: &Path) -> bool {
    // The path of a Go module starts with a host's name. Other folders in `vendor` are the user's.
    let is_vendor = |above: &Path| above.ends_with("vendor") && above.join("modules.txt").is_file();
    folder.ends_with("node_modules") || folder.extension().is_some() && folder.parent().is_some_and(is_vendor)
}

pub fn is_kept_out_of_git(file: &Path) -> bool {
    let folder = folder_of(file);
    folder.is_dir() && !Rules::above(folder).allow(folder, file, false)
}

/// The `.gitignore` files of the folders that lead to where a walk is, outermost first.
struct Rules {
    real_root: PathBuf,
    open: Vec<Gitignore>,
}

impl Rules {
    fn above(root: &Path) -> Self {
        let mut rules = Self { real_root: real(root), open: Vec::new() };
        let real_root = rules.real_root.clone();
        let folders: Vec<_> = real_root.ancestors().collect();
        let top = folders.iter().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        for folder in folders[..=top].iter().rev() {
            // What the command line names is read, so rules that would hide it do not count.
            if rules.ignore(folder, true) {
                rules.open.clear();
            }
            rules.enter(folder);
        }
        rules.open.retain(|file| !file.matched(real_root.join("any.yaml"), false).is_ignore());
        rules
    }

    fn enter(&mut self, folder: &Path) {
        // Like git, this passes over a line that is no pattern.
        let (file, _) = Gitignore::new(folder.join(".gitignore"));
        self.open.extend((!file.is_empty()).then_some(file));
    }

    fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.open.iter().rev().map(|file| file.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    fn allow(&mut self, root: &Path, path: &Path, is_folder: bool) -> bool {
        if self.open.is_empty() && !is_folder {
            return true;
        }
        let path = self.real_root.join(path.strip_prefix(root).unwrap_or(path));
        self.open.retain(|file| path.starts_with(file.path()));
        let is_allowed = !self.ignore(&path, is_folder);
        if is_allowed && is_folder {
            self.enter(&path);
        }
        is_allowed
    }
}

/// The path without links and dots, by which files are compared.
pub fn real(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The way from one real folder to a real path.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(left, right)| left == right).count();
    let up = from.components().skip(shared).map(|_| std::path::Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}
