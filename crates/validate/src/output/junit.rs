//! JUnit XML: one test case for each document.

use std::io::{self, BufWriter, Seek, Write};

use tempfile::SpooledTempFile;

use super::{Printer, Tally, Visible};
use crate::input::SPOOL_MEMORY_BYTES;
use crate::report::{Finding, Position, Report, Status};

pub struct Junit {
    /// The counts come first, so the cases wait here.
    cases: BufWriter<SpooledTempFile>,
}

impl Junit {
    pub fn new() -> Self {
        Self { cases: BufWriter::new(SpooledTempFile::new(SPOOL_MEMORY_BYTES)) }
    }
}

impl Printer for Junit {
    fn report(&mut self, report: &Report, _: &mut dyn Write) -> io::Result<()> {
        let (out, file, line) = (&mut self.cases, escape(&report.file), report.position.line);
        // Viewers merge cases that have the same name.
        let name = escape(format!("{} (line {line})", report.subject()).trim());
        write!(out, r#"    <testcase classname="{file}" name="{name}" file="{file}" line="{line}">"#)?;
        let (message, errors) = (escape(&report.message()), lines(report, report.errors()));
        match report.status {
            Status::Valid => {}
            Status::Invalid => write!(out, r#"<failure message="{message}">{errors}</failure>"#)?,
            Status::Error => write!(out, r#"<error message="{message}">{errors}</error>"#)?,
            Status::Skipped => write!(out, r#"<skipped message="{message}"/>"#)?,
        }
        if report.warnings().next().is_some() {
            write!(out, "<system-out>{}</system-out>", lines(report, report.warnings()))?;
        }
        writeln!(out, "</testcase>")
    }

    fn finish(&mut self, tally: &Tally, out: &mut dyn Write) -> io::Result<()> {
        let (tests, Tally { invalid, errors, skipped, .. }) = (tally.documents(), tally);
        let counts = format!(r#"name="crdplane validate" tests="{tests}" failures="{invalid}" errors="{errors}""#);
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, "<testsuites {counts}>\n  <testsuite {counts} skipped=\"{skipped}\">")?;
        self.cases.rewind()?;
        io::copy(self.cases.get_mut(), out)?;
        writeln!(out, "  </testsuite>\n</testsuites>")
    }
}

fn lines<'a>(report: &Report, findings: impl Iterator<Item = &'a Finding>) -> String {
    let line = |finding: &Finding| {
        let Position { line, column } = finding.position;
        escape(&format!("{}:{line}:{column}: {}", report.file_of(finding), finding.full_message()))
    };
    findings.map(line).collect::<Vec<_>>().join("\n")
}

/// XML has no way to write most control characters, so they are spelled out as in the terminal.
fn escape(text: &str) -> String {
    Visible(text).to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
