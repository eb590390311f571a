//! From a piece of input to the reports on its documents.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use crdplane_object::manifests::{self, Chunk, Document, is_manifest, may_be_secret, may_hold_secret};
use crdplane_object::{Value, split_api_version};
use crdplane_repository::{Builder, Role, syntax_hint};
use crdplane_resource::Shape;

use crate::catalog::{CURE, Catalog, Served, is_crd};
use crate::input::{Gap, Piece, id_of};
use crate::locate::Locator;
use crate::placeholders::Placeholders;
use crate::previous::Previous;
use crate::repeats::Identity;
use crate::report::{Code, Finding, Position, Report, Status};
use crate::surroundings::{self, Surroundings};
use crate::trace::Tracer;
use crate::validation::Options;
use crate::write::Wanted;
use crate::{advice, partial, placeholders, recognise, unknowns};

/// Of one document. More help nobody, and each takes a search of the text.
const MAX_FINDINGS: usize = 100;
/// Ends the server's list of errors when they kept its rules from running. It is no fault of its own.
const RULES_NOT_RUN: &str = "some validation rules were not checked because the object was invalid";

const NO_MANIFEST: &str = "not a manifest";

pub struct Judge {
    pub options: Arc<Options>,
    pub catalog: Catalog,
    pub previous: Previous,
    pub surroundings: Surroundings,
    pub tracer: Tracer,
    pub built: partial::Built,
}

impl Judge {
    pub fn piece(&self, piece: &Piece, reports: &mut Vec<Report>) {
        let chunk = match &piece.chunk {
            Ok(chunk) => chunk,
            Err(gap) => return reports.push(of_gap(piece, gap)),
        };
        let documents = match chunk.documents() {
            Ok(documents) => documents,
            Err(error) => return reports.push(self.of_bad_syntax(piece, chunk, &error)),
        };
        let mut locator = Locator::new(chunk, documents.iter().any(|document| may_be_secret(&document.value)));
        for mut document in documents {
            let object = if piece.build.is_some() { document.value.clone() } else { document.value.take() };
            let mut report = Report {
                file: piece.file.clone(),
                position: locator.advance(document.offset),
                api_version: object.api_version().into(),
                kind: object.kind().into(),
                namespace: object.namespace().into(),
                name: object.name().into(),
                ..Report::default()
            };
            let shape = self.object(object, piece, chunk.text(), &mut report);
            // kustomize refuses a key that stands twice, whatever a patch would complete.
            if report.status == Status::Skipped && piece.role != Role::Part {
                document.duplicates.clear();
            }
            if self.options.is_lenient {
                document.duplicates.clear();
                report.findings.retain(|finding| finding.code != Code::UnknownField);
            }
            // Helm sends the last value of a key, and many a chart relies on that to override a label.
            let is_helms = piece.build.as_ref().is_some_and(|build| build.builder == Builder::Helm);
            let duplicate = if is_helms { Code::RepeatedField } else { Code::DuplicateField };
            finish(&mut report, &document, shape, duplicate, &mut locator);
            match piece.role {
                Role::Unused => partial::excuse_unused(&mut report),
                Role::Apart if self.built.may_be_patched_by(&report) => partial::excuse_unused(&mut report),
                Role::Found | Role::Apart => placeholders::excuse(&mut report, chunk),
                Role::Named | Role::Part => {}
            }
            if let Some(build) = &piece.build {
                self.tracer.trace(&mut report, &document.value, chunk, build);
            }
            reports.push(report);
        }
    }

    fn of_bad_syntax(&self, piece: &Piece, chunk: &Chunk, error: &manifests::Error) -> Report {
        let is_other_yaml =
            piece.role.is_found() && !piece.follows_manifest && !recognise::may_be_manifest(chunk.text());
        if is_other_yaml || piece.role == Role::Unused {
            let position = Position { line: chunk.first_line(), column: 1 };
            let notes = vec![NO_MANIFEST.to_owned()];
            return Report { file: piece.file.clone(), position, status: Status::Skipped, notes, ..Report::default() };
        }
        let hint = syntax_hint(chunk.text(), error.offset);
        let mut finding = match piece.role.is_found() && recognise::is_template(chunk.text()) {
            true => Finding::new(Code::NotChecked, "", "not checked, because it is a template outside a chart"),
            false => Finding::new(Code::Syntax, "", error.to_string()).hinting(hint),
        };
        Locator::new(chunk, may_hold_secret(chunk.text())).mark(&mut finding, error.offset..error.offset);
        let mut report = of_finding(piece, finding);
        if piece.role.is_found() {
            placeholders::excuse(&mut report, chunk);
        }
        if let Some(build) = &piece.build {
            self.tracer.trace(&mut report, &Value::Null, chunk, build);
        }
        report
    }

    /// Adds the findings, yet to be located, and returns the type that the object was held against.
    fn object(&self, object: Value, piece: &Piece, text: &str, report: &mut Report) -> Option<Shape<'_>> {
        let rules = self.choose_rules(&object, piece);
        if !matches!(rules, Err(Unchecked::Foreign(_))) {
            report.identity = self.identity(&object, piece, text, rules.as_ref().ok());
        }
        match rules {
            Ok(served) => {
                self.submit(object, served, piece, text, report);
                return Some(served.resource().rules.shape());
            }
            Err(Unchecked::Foreign(why)) => (report.status, report.notes) = (Status::Skipped, vec![why.to_owned()]),
            Err(Unchecked::Waived(why)) => {
                (report.status, report.notes, report.is_waived) = (Status::Skipped, vec![why], true)
            }
            Err(Unchecked::Failed(finding)) => {
                report.lacks_schema = finding.hint.as_deref() == Some(CURE);
                report.status = if finding.code.is_warning() { Status::Skipped } else { Status::Error };
                report.findings = vec![*finding];
            }
        }
        None
    }

    fn identity(&self, object: &Value, piece: &Piece, text: &str, served: Option<&Served<'_>>) -> Option<Identity> {
        let is_from_helm = piece.role == Role::Named && text.trim_start().starts_with("# Source: ");
        let must_be_unique = piece.build.is_some() || is_from_helm;
        // Helm replaces a hook at each step, and two CRDs for one kind have a warning of their own.
        let may_repeat = object.annotations().get("helm.sh/hook").is_some() || is_crd(object) && !must_be_unique;
        if may_repeat || object.name().is_empty() || matches!(piece.role, Role::Part | Role::Unused | Role::Apart) {
            return None;
        }
        let namespace = match object.namespace() {
            _ if served.is_some_and(|served| !served.resource().namespaced) => "",
            "" => self.options.namespace(),
            named => named,
        };
        let output = (id_of(piece.build.as_ref()), (is_from_helm && piece.build.is_none()).then_some(&piece.file));
        let parts = (output, split_api_version(object.api_version()).0, object.kind(), namespace, object.name());
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        Some(Identity {
            hash: hasher.hash_one(parts),
            version: hasher.hash_one(object.api_version()) as u32,
            must_be_unique,
            is_local: piece.role.is_found(),
        })
    }

    fn choose_rules(&self, object: &Value, piece: &Piece) -> Result<Served<'_>, Unchecked> {
        let (api_version, kind) = (object.api_version(), object.kind());
        let absent = [("apiVersion", api_version), ("kind", kind)].into_iter().find(|(_, text)| text.is_empty());
        if let Some((key, _)) = absent {
            let is_meant = piece.role == Role::Named || piece.follows_manifest || recognise::is_broken_manifest(object);
            return Err(
                match is_meant && piece.role != Role::Unused && kind != "Kustomization" || is_manifest(object) {
                    true => Unchecked::Failed(recognise::untyped(object, key, piece.follows_manifest).into()),
                    false => Unchecked::Foreign(NO_MANIFEST),
                },
            );
        }
        if !is_manifest(object) {
            return Err(Unchecked::Foreign(NO_MANIFEST));
        }
        let is_among = |kinds: &[String]| {
            kinds.iter().any(|named| named == kind || named.rsplit_once('/') == Some((api_version, kind)))
        };
        if is_among(&self.options.skip) {
            return Err(Unchecked::Waived(format!("the kind {kind} is skipped")));
        }
        if is_among(&self.options.reject) {
            let message = format!("prohibited resource kind {kind}");
            return Err(Unchecked::Failed(Finding::new(Code::Rejected, "kind", message).into()));
        }
        self.catalog.find(api_version, kind, id_of(piece.build.as_ref())).map_err(|missing| match () {
            () if unknowns::may_be_in(api_version) || unknowns::may_be_in(kind) => {
                Unchecked::Foreign("its type is not known yet")
            }
            () if surroundings::is_optional(object) => {
                let message =
                    "not checked and not run, because Kubernetes does not serve this version of the kind by default";
                Unchecked::Failed(Finding::new(Code::NotChecked, "kind", message).into())
            }
            () if piece.role != Role::Named && recognise::is_for_a_tool(object) => {
                Unchecked::Foreign("meant for a tool")
            }
            () if missing.is_unknown && self.options.ignore_missing_schemas => {
                Unchecked::Waived(missing.finding.message)
            }
            () => Unchecked::Failed(missing.finding),
        })
    }

    fn submit(&self, object: Value, served: Served<'_>, piece: &Piece, text: &str, report: &mut Report) {
        let namespace = self.options.namespace();
        let old = self.previous.of(&object, served, &self.catalog, namespace).unwrap_or_else(|why| {
            let message = format!("checked as a new object and not as an update, because {why}");
            report.findings.push(Finding::new(Code::UncheckedUpdate, "apiVersion", message));
            None
        });
        let crd = is_crd(&object).then(|| object.clone());
        let cluster = self.surroundings.of(id_of(piece.build.as_ref())).unwrap_or(&self.catalog.server);
        let wanted = if self.options.keep_objects { Wanted::Object } else { Wanted::Verdict };
        let placeholders = if piece.role.is_found() { Placeholders::of(text) } else { Placeholders::default() };
        let mut written = if crd.is_none() && (!placeholders.is_empty() || unknowns::may_be_in(text)) {
            let submit = |object| cluster.submit(served.endpoint, object, old.clone(), namespace, wanted);
            let (written, excuses) = unknowns::submit_around(object, &placeholders, submit);
            // Flux will fill them in. Of a plain file that is not known.
            let is_for_flux = piece.build.as_ref().is_some_and(|build| build.builder == Builder::Flux);
            report.findings.extend(excuses.into_iter().filter(|_| !is_for_flux));
            written
        } else {
            cluster.submit(served.endpoint, object, old, namespace, wanted)
        };
        self.surroundings.doubt_denials(&mut written.findings);
        let may_be_partial = piece.role == Role::Part || piece.role.is_unused() && !partial::looks_whole(&written);
        if may_be_partial && partial::keep_what_no_patch_mends(&mut written, report) {
            return;
        }
        report.findings.extend(written.findings);
        if let Some(crd) = crd {
            advice::add(&crd, &self.catalog, &mut report.findings);
            // Each build has its own CRDs.
            report
                .findings
                .retain(|it| it.code != Code::ShadowedCrd || piece.build.is_none() && !piece.role.is_unused());
        }
        if let Some(object) = written.object.filter(|_| self.options.keep_objects && report.errors().next().is_none()) {
            let mut stored = served.read_back(object.value());
            // What differs from run to run would hide what changed.
            stored.metadata_mut().make_map().retain(|key, _| match key {
                "name" => !report.name.is_empty(),
                _ => !matches!(key, "uid" | "creationTimestamp" | "resourceVersion" | "managedFields"),
            });
            report.stored = Some(stored);
        }
    }
}

enum Unchecked {
    /// It is not for a cluster.
    Foreign(&'static str),
    /// The options say to skip it.
    Waived(String),
    Failed(Box<Finding>),
}

fn of_finding(piece: &Piece, finding: Finding) -> Report {
    let status = if finding.code.is_warning() { Status::Skipped } else { Status::Error };
    Report {
        file: piece.file.clone(),
        status,
        position: finding.position,
        findings: vec![finding],
        ..Report::default()
    }
}

fn of_gap(piece: &Piece, gap: &Gap) -> Report {
    let finding = match gap {
        Gap::Unreadable(error) => Finding::new(Code::Unreadable, "", format!("cannot read {}: {error}", piece.file)),
        Gap::Unbuilt(problem) => Finding {
            file: Some(piece.file.clone()),
            position: Position { line: problem.line, column: 1 },
            hint: problem.hint.clone(),
            ..Finding::new(if problem.is_fault { Code::BuildFailed } else { Code::NotChecked }, "", &problem.message)
        },
    };
    of_finding(piece, finding)
}

/// Adds what only the text shows, gives each finding its place, and settles the status.
fn finish(
    report: &mut Report,
    document: &Document,
    shape: Option<Shape<'_>>,
    duplicate: Code,
    locator: &mut Locator<'_>,
) {
    let mut seen = HashSet::new();
    // kubectl resolves merge keys before it sends an object, so a key that overrides a merged one is no duplicate.
    let duplicates =
        Vec::from_iter(document.duplicates.iter().filter(|it| !it.is_merged && seen.insert(it.span.start)));
    if report.findings.is_empty() && duplicates.is_empty() {
        return;
    }
    let mut findings = std::mem::take(&mut report.findings);
    if findings.extract_if(.., |finding| finding.field.is_empty() && finding.message.contains(RULES_NOT_RUN)).count()
        > 0
    {
        report.notes.push(RULES_NOT_RUN.to_owned());
    }
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(finding.message.clone()));
    findings.sort_by_key(|finding| finding.code.is_warning());
    let total = findings.len() + duplicates.len();
    findings.truncate(MAX_FINDINGS.saturating_sub(duplicates.len()));

    let is_crd = split_api_version(&report.api_version).0 == crdplane_resource::definition::GROUP;
    let text = locator.document(document);
    findings.iter_mut().for_each(|finding| text.locate(finding, shape, is_crd));
    findings.extend(
        duplicates.into_iter().take(MAX_FINDINGS).map(|key| Finding { code: duplicate, ..text.duplicate(key) }),
    );
    findings.sort_by_key(|finding| finding.position);
    if total > findings.len() {
        report.notes.push(format!("{} more findings are left out", total - findings.len()));
    }
    report.findings = findings;
    if matches!(report.status, Status::Valid | Status::Skipped) && report.errors().next().is_some() {
        (report.status, report.stored) = (Status::Invalid, None);
    }
}
