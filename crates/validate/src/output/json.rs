//! kubeconform's JSON, with every document and with positions.

use std::io::{self, Write};

use crdplane_object::{Value, value};

use super::{JsonList, Printer, Style, Tally};
use crate::report::{Finding, Report, Status};

pub struct Json {
    resources: JsonList,
    style: Style,
}

impl Json {
    pub fn new(style: Style) -> Self {
        Self { resources: JsonList { opening: Some(r#"{"resources": ["#.to_owned()) }, style }
    }
}

impl Printer for Json {
    fn report(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        let status = match report.status {
            Status::Valid | Status::Skipped if self.style.only_failures => return Ok(()),
            Status::Valid => "statusValid",
            Status::Invalid => "statusInvalid",
            Status::Error => "statusError",
            Status::Skipped => "statusSkipped",
        };
        let mut resource = value!({
            "filename": &*report.file,
            "line": report.position.line,
            "column": report.position.column,
            "kind": &report.kind,
            "name": &report.name,
            "version": &report.api_version,
            "status": status,
            "msg": report.message(),
        });
        let list = |findings: Vec<Value>| Some(findings).filter(|findings| !findings.is_empty());
        resource.set_or_remove("namespace", Some(&report.namespace).filter(|namespace| !namespace.is_empty()));
        resource.set_or_remove("validationErrors", list(report.errors().map(entry).collect()));
        resource.set_or_remove("warnings", list(report.warnings().map(entry).collect()));
        resource.set_or_remove("object", report.stored.as_ref());
        self.resources.push(&resource, out)
    }

    fn finish(&mut self, tally: &Tally, out: &mut dyn Write) -> io::Result<()> {
        let Tally { valid, invalid, errors, skipped, .. } = tally;
        let counts = format!(r#""valid": {valid}, "invalid": {invalid}, "errors": {errors}, "skipped": {skipped}"#);
        let closing = if self.style.summary { format!(r#"], "summary": {{{counts}}}}}"#) } else { "]}".to_owned() };
        self.resources.close(&closing, out)
    }
}

fn entry(finding: &Finding) -> Value {
    let mut entry = value!({
        "path": finding.pointer.as_str(),
        "field": finding.field.as_str(),
        "msg": finding.message.as_str(),
        "code": finding.code.name(),
        "line": finding.position.line,
        "column": finding.position.column,
    });
    entry.set_or_remove("hint", finding.hint.as_deref());
    entry.set_or_remove("filename", finding.file.as_deref());
    entry
}
