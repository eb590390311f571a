//! What only shows across documents: an object that stands twice, and one fault that several overlays inherit.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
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
}

#[derive(Default)]
pub struct Repeats {
    /// The file, the line and the version of the first with each identity.
    objects: HashMap<u64, (Arc<str>, usize, u32)>,
    findings: HashSet<(Arc<str>, Position, String)>,
}

impl Repeats {
    pub fn review(&mut self, report: &mut Report) {
        if let Some(identity) = report.identity {
            match self.objects.entry(identity.hash) {
                Entry::Vacant(free) => drop(free.insert((report.file.clone(), report.position.line, identity.version))),
                Entry::Occupied(first) => stands_twice(report, identity, first.get()),
            }
        }
        for finding in report.findings.iter_mut().filter(|finding| finding.file.is_some()) {
            let file = finding.file.clone().unwrap_or_default();
            // Patches move the items of a list, so the field may have another name.
            let problem = finding.message.replacen(&finding.field, "", 1);
            finding.is_repeat = !self.findings.insert((file, finding.position, problem));
        }
    }
}

fn stands_twice(report: &mut Report, identity: Identity, (file, line, version): &(Arc<str>, usize, u32)) {
    // A sample in each version of its kind can be applied, and Kubebuilder writes such.
    let is_error = identity.must_be_unique && identity.version == *version;
    let code = if is_error { Code::DuplicateObject } else { Code::RepeatedObject };
    let message = format!("this object is also defined at {file}:{line}, and one would replace the other");
    report.findings.push(Finding { position: report.position, ..Finding::new(code, "metadata.name", message) });
    if is_error && report.status == Status::Valid {
        (report.status, report.stored) = (Status::Invalid, None);
    }
}
