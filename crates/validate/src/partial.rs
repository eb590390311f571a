//! Objects that are not whole: patches, and resources of a kustomization that was not built.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crdplane_object::{Str, manifests};
use crdplane_repository::{Build, Builder};

use crate::report::{Code, Finding, Reason, Report, Status};
use crate::write::Written;

/// The objects of the kustomizations, which a file that none of them uses may be a patch for.
pub struct Built {
    builds: Vec<Arc<Build>>,
    /// Kinds and names, as they are built and as their files have them.
    names: OnceLock<HashSet<(Str, Str)>>,
}

impl Built {
    pub fn by<'a>(builds: impl Iterator<Item = &'a Arc<Build>>) -> Self {
        Self { builds: builds.filter(|it| it.builder != Builder::Helm).cloned().collect(), names: OnceLock::new() }
    }

    pub fn may_be_patched_by(&self, report: &Report) -> bool {
        report.status == Status::Invalid
            && self.names.get_or_init(|| self.read_names()).contains(&(report.kind.clone(), report.name.clone()))
    }

    fn read_names(&self) -> HashSet<(Str, Str)> {
        let documents = || self.builds.iter().flat_map(|build| &build.documents);
        let files = HashSet::<&Path>::from_iter(documents().filter_map(|document| document.origin.as_deref()));
        let written =
            files.into_iter().flat_map(|file| manifests::load(&[file]).unwrap_or_default()).map(|it| it.value);
        let built = documents().flat_map(|document| manifests::parse(document.text.as_bytes()).unwrap_or_default());
        written.chain(built).map(|object| (object.kind().into(), object.name().into())).collect()
    }
}

/// For an object that may be incomplete. Returns whether it is faulty as it stands.
pub fn keep_what_no_patch_mends(written: &mut Written, report: &mut Report) -> bool {
    if written.findings.iter().all(|finding| finding.code.is_warning()) {
        return false;
    }
    let is_lasting = |finding: &Finding| match finding.code {
        // A patch has directives such as `$patch`, and removes a field with null.
        Code::UnknownField => !finding.field.contains('$'),
        _ => !written.is_decoded || finding.is_about_type() && !finding.message.contains("\"null\""),
    };
    report.findings = written.findings.iter().filter(|finding| is_lasting(finding)).cloned().collect();
    if report.findings.is_empty() {
        (report.status, report.notes) =
            (Status::Skipped, vec!["a patch, or an object that patches may complete".to_owned()]);
    }
    true
}

/// Whether nothing is missing from the object, so that it is hardly a patch.
pub fn looks_whole(written: &Written) -> bool {
    let tells_of_a_patch = |finding: &Finding| finding.is(Reason::Required) || finding.field.contains('$');
    !written.findings.iter().any(tells_of_a_patch)
}

/// No cluster will see the file, so nothing in it fails the run.
pub fn excuse_unused(report: &mut Report) {
    report.findings.retain(|finding| !finding.code.is_warning() && report.status == Status::Invalid);
    report.findings.iter_mut().for_each(|finding| finding.code = Code::UnusedFile);
    if report.status != Status::Valid {
        (report.status, report.lacks_schema) = (Status::Skipped, false);
        report.notes = vec!["no kustomization uses this file".to_owned()];
    }
}
