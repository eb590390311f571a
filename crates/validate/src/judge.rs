//! From a piece of input to the reports on its documents.

use std::collections::HashSet;

use crdplane_object::manifests::{Document, is_manifest, may_be_secret, may_hold_secret};
use crdplane_object::{Value, split_api_version};
use crdplane_resource::Shape;

use crate::catalog::{Catalog, Served, is_crd};
use crate::input::Piece;
use crate::locate::Locator;
use crate::previous::Previous;
use crate::report::{Code, Finding, Report, Status};
use crate::validation::Options;
use crate::{advice, hints};

/// Of one document. More help nobody, and each takes a search of the text.
const MAX_FINDINGS: usize = 100;
/// Ends the server's list of errors when they kept its rules from running. It is no fault of its own.
const RULES_NOT_RUN: &str = "some validation rules were not checked because the object was invalid";

pub struct Judge {
    pub options: Options,
    pub catalog: Catalog,
    pub previous: Previous,
}

impl Judge {
    pub fn piece(&self, piece: &Piece, reports: &mut Vec<Report>) {
        let blank = || Report { file: piece.file.clone(), ..Report::default() };
        let failed = |finding: Finding| Report {
            status: Status::Error,
            position: finding.position,
            findings: vec![finding],
            ..blank()
        };
        let chunk = match &piece.chunk {
            Ok(chunk) => chunk,
            Err(error) => {
                let message = format!("cannot read {}: {error}", piece.file);
                return reports.push(failed(Finding::new(Code::Unreadable, "", message)));
            }
        };
        let documents = match chunk.documents() {
            Ok(documents) => documents,
            Err(error) => {
                let hint = crdplane_repository::syntax_hint(chunk.text(), error.offset);
                let mut finding = Finding::new(Code::Syntax, "", error.to_string()).hinting(hint);
                Locator::new(chunk, may_hold_secret(chunk.text())).mark(&mut finding, error.offset..error.offset);
                return reports.push(failed(finding));
            }
        };
        let mut locator = Locator::new(chunk, documents.iter().any(|document| may_be_secret(&document.value)));
        for mut document in documents {
            let object = document.value.take();
            let mut report = Report {
                position: locator.advance(document.offset),
                api_version: object.api_version().into(),
                kind: object.kind().into(),
                namespace: object.namespace().into(),
                name: object.name().into(),
                ..blank()
            };
            let shape = self.object(object, piece.is_found, &mut report);
            finish(&mut report, &document, shape, &mut locator);
            reports.push(report);
        }
    }

    /// Adds the findings, yet to be located, and returns the type that the object was held against.
    fn object(&self, object: Value, is_found: bool, report: &mut Report) -> Option<Shape<'_>> {
        match self.choose_rules(&object, is_found) {
            Ok(served) => {
                self.submit(object, served, report);
                return Some(served.resource().rules.shape());
            }
            Err(Unchecked::Skipped(why)) => (report.status, report.notes) = (Status::Skipped, vec![why]),
            Err(Unchecked::Failed(finding)) => (report.status, report.findings) = (Status::Error, vec![*finding]),
        }
        None
    }

    fn choose_rules(&self, object: &Value, is_found: bool) -> Result<Served<'_>, Unchecked> {
        let (api_version, kind) = (object.api_version(), object.kind());
        let absent = [("apiVersion", api_version), ("kind", kind)].into_iter().find(|(_, text)| text.is_empty());
        if !is_manifest(object) && (is_found || absent.is_none()) {
            return Err(Unchecked::Skipped("not a manifest".to_owned()));
        }
        if let Some((key, _)) = absent {
            return Err(Unchecked::Failed(untyped(object, key).into()));
        }
        let is_among = |kinds: &[String]| {
            kinds.iter().any(|named| named == kind || named.rsplit_once('/') == Some((api_version, kind)))
        };
        if is_among(&self.options.skip) {
            return Err(Unchecked::Skipped(format!("the kind {kind} is skipped")));
        }
        if is_among(&self.options.reject) {
            let message = format!("prohibited resource kind {kind}");
            return Err(Unchecked::Failed(Finding::new(Code::Rejected, "kind", message).into()));
        }
        self.catalog.find(api_version, kind).map_err(|missing| {
            match missing.is_unknown && self.options.ignore_missing_schemas {
                true => Unchecked::Skipped(missing.finding.message),
                false => Unchecked::Failed(missing.finding),
            }
        })
    }

    fn submit(&self, object: Value, served: Served<'_>, report: &mut Report) {
        let namespace = self.options.namespace();
        let old = self.previous.of(&object, served, &self.catalog, namespace).unwrap_or_else(|why| {
            let message = format!("checked as a new object and not as an update, because {why}");
            report.findings.push(Finding::new(Code::UncheckedUpdate, "apiVersion", message));
            None
        });
        let crd = is_crd(&object).then(|| object.clone());
        let written = self.catalog.server.submit(served.endpoint, object, old, namespace);
        report.findings.extend(written.findings);
        if let Some(crd) = crd {
            advice::add(&crd, &self.catalog, &mut report.findings);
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
    Skipped(String),
    Failed(Box<Finding>),
}

/// A document whose `apiVersion` or `kind`, named by `key`, is no use.
fn untyped(object: &Value, key: &str) -> Finding {
    if object.as_map().is_none() {
        let message = format!("a manifest is a mapping, and this document is of type {}", object.type_name());
        return Finding::new(Code::NoManifest, "", message);
    }
    if !matches!(object[key], Value::Null | Value::String(_)) {
        return Finding::about(Code::NoManifest, key, "must be a string");
    }
    let misspelt = hints::closest(key, object.entries().map(|(name, _)| name)).filter(|name| *name != key);
    let hint = misspelt.map(|_| format!("did you mean \"{key}\"?"));
    Finding::new(Code::NoManifest, misspelt.unwrap_or(key), format!("missing '{key}' key")).hinting(hint)
}

/// Adds what only the text shows, gives each finding its place, and settles the status.
fn finish(report: &mut Report, document: &Document, shape: Option<Shape<'_>>, locator: &mut Locator<'_>) {
    let mut seen = HashSet::new();
    // kubectl resolves merge keys before it sends an object, so a key that overrides a merged one is no duplicate.
    let duplicates = document.duplicates.iter().filter(|it| !it.is_merged && seen.insert(it.span.start));
    let duplicates: Vec<_> = duplicates.take_while(|_| report.status != Status::Skipped).collect();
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
    findings.extend(duplicates.into_iter().take(MAX_FINDINGS).map(|duplicate| text.duplicate(duplicate)));
    findings.sort_by_key(|finding| finding.position);
    if total > findings.len() {
        report.notes.push(format!("{} more findings are left out", total - findings.len()));
    }
    report.findings = findings;
    if report.status == Status::Valid && report.errors().next().is_some() {
        (report.status, report.stored) = (Status::Invalid, None);
    }
}
