//! Workflow commands, which GitHub Actions shows as annotations.

use std::io::{self, Write};

use super::{Printer, Style, Tally, Visible};
use crate::report::{Position, Report};

pub struct Github(pub Style);

impl Printer for Github {
    fn report(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        for finding in report.news() {
            let level = if finding.code.is_warning() { "warning" } else { "error" };
            let Position { line, column } = finding.position;
            let file = property(report.file_of(finding).trim_start_matches("./"));
            let subject = report.subject();
            let title = property(if subject.is_empty() { finding.code.name() } else { &subject });
            writeln!(
                out,
                "::{level} file={file},line={line},col={column},title={title}::{}",
                data(&finding.full_message())
            )?;
        }
        Ok(())
    }

    fn finish(&mut self, tally: &Tally, out: &mut dyn Write) -> io::Result<()> {
        if self.0.summary { writeln!(out, "{tally}") } else { Ok(()) }
    }
}

fn data(text: &str) -> String {
    Visible(&text.replace('%', "%25").replace('\n', "%0A").replace('\r', "%0D")).to_string()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
