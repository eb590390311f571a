//! What only shows across documents: an object that stands twice, and one fault that several overlays inherit.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::report::{Code, Finding, Position, Report, Status};

/// Equal for two documents that would be one object.
#[derive(Debug, Clone, Copy)]
pub struct Identity {
    pub hash: u64,
    /// Of its API version.
    pub version: u32,
    /// Both are in one output of kustomize or Helm, which is applied as a whole.
    pub must_be_unique: bool,
    /// It is compared only within its folder, since other folders are mostly for other clusters or applications.
    pub is_local: bool,
}

/// Where an object stood first.
struct First {
    /// An index of [`Seen::origins`].
    origin: u32,
    line: u32,
}

/// This is all that grows with the input, so it is kept small.
#[derive(Default)]
struct Seen {
    objects: HashMap<u64, First>,
    /// A file and a version, for each run of objects that share them.
    origins: Vec<(Arc<str>, u32)>,
}

impl Seen {
    fn add(&mut self, report: &mut Report, identity: Identity) {
        match self.objects.entry(identity.hash) {
            Entry::Vacant(free) => {
                if self.origins.last().is_none_or(|last| last.0 != report.file || last.1 != identity.version) {
                    self.origins.push((report.file.clone(), identity.version));
                }
                free.insert(First { origin: self.origins.len() as u32 - 1, line: report.position.line as u32 });
            }
            Entry::Occupied(first) => {
                let First { origin, line } = first.get();
                stands_twice(report, identity, &self.origins[*origin as usize], *line);
            }
        }
    }
}

#[derive(Default)]
pub struct Repeats {
    everywhere: Seen,
    /// The folders that lead to the last file, outermost first. The walk of a path does not return to one that it has left.
    folders: Vec<(PathBuf, Seen)>,
    findings: HashSet<(Arc<str>, Position, String)>,
}

impl Repeats {
    fn beside(&mut self, file: &str) -> &mut Seen {
        let folder = Path::new(file).parent().unwrap_or(Path::new(""));
        if self.folders.last().is_none_or(|(last, _)| last.as_os_str() != folder.as_os_str()) {
            self.folders.retain(|(open, _)| folder.starts_with(open));
            if self.folders.last().is_none_or(|(last, _)| last != folder) {
                self.folders.push((folder.to_owned(), Seen::default()));
            }
        }
        let innermost = self.folders.len() - 1;
        &mut self.folders[innermost].1
    }

    pub fn review(&mut self, report: &mut Report) {
        if let Some(identity) = report.identity {
            let seen = if identity.is_local { self.beside(&report.file) } else { &mut self.everywhere };
            seen.add(report, identity);
        }
        for finding in report.findings.iter_mut().filter(|finding| finding.file.is_some()) {
            let file = finding.file.clone().unwrap_or_default();
            // Patches move the items of a list, so the field may have another name.
            let problem = finding.message.replacen(&finding.field, "", 1);
            finding.is_repeat = !self.findings.insert((file, finding.position, problem));
        }
    }
}

fn stands_twice(report: &mut Report, identity: Identity, (file, version): &(Arc<str>, u32), line: u32) {
    // A sample in each version of its kind can be applied, and Kubebuilder writes such.
    let is_error = identity.must_be_unique && identity.version == *version;
    let code = if is_error { Code::DuplicateObject } else { Code::RepeatedObject };
    let message = format!("this object is also defined at {file}:{line}, and one would replace the other");
    report.findings.push(Finding { position: report.position, ..Finding::new(code, "metadata.name", message) });
    if is_error && report.status == Status::Valid {
        (report.status, report.stored) = (Status::Invalid, None);
    }
}
