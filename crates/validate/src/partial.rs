//! Objects that are not whole: patches, and resources of a kustomization that was not built.

use std::collections::HashSet;
use std::iter::successors;
use std::sync::{Arc, OnceLock};

use crdplane_object::{Str, Value, manifests};
use crdplane_repository::{Build, Builder};

use crate::report::{Code, Finding, Report, Status};
use crate::write::Written;

/// The objects of the kustomizations, which a file that none of them uses may be a patch for.
pub struct Built {
    builds: Vec<Arc<Build>>,
    /// Kinds and names. A prefix or a suffix may have been added, so each run of a name's words counts too.
    names: OnceLock<HashSet<(Str, Str)>>,
}

impl Built {
    pub fn by<'a>(builds: impl Iterator<Item = &'a Arc<Build>>) -> Self {
        Self { builds: builds.filter(|it| it.builder != Builder::Helm).cloned().collect(), names: OnceLock::new() }
    }

    pub fn has_one_like(&self, object: &Value) -> bool {
        self.names.get_or_init(|| self.read_names()).contains(&(object.kind().into(), object.name().into()))
    }

    fn read_names(&self) -> HashSet<(Str, Str)> {
        /// How many words a prefix or a suffix may have.
        const AFFIX_WORDS: usize = 4;
        let mut names = HashSet::new();
        let documents = self.builds.iter().flat_map(|build| &build.documents);
        for object in documents.flat_map(|it| manifests::parse(it.text.as_bytes()).unwrap_or_default()) {
            let ends = successors(Some(object.name()), |name| Some(name.split_once('-')?.1)).take(AFFIX_WORDS + 1);
            let starts =
                |end| successors(Some(end), |name: &&str| Some(name.rsplit_once('-')?.0)).take(AFFIX_WORDS + 1);
            names.extend(ends.flat_map(starts).map(|name| (object.kind().into(), name.into())));
        }
        names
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
    let tells_of_a_patch =
        |finding: &Finding| finding.message.contains("Required value") || finding.field.contains('$');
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
