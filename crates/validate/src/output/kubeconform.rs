//! kubeconform's own formats, which have one line for each document.

use std::io::{self, Write};

use super::{Format, Printer, Style, Tally, Visible};
use crate::report::{Report, Status};

pub struct Lines {
    pub style: Style,
    pub count: u64,
}

impl Printer for Lines {
    fn report(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        let (Report { file, api_version, kind, namespace, name, .. }, message) = (report, report.message());
        self.count += 1;
        let subject = if kind.is_empty() { String::new() } else { format!("{kind} {name} ") };
        let test = || format!("{} - {file} ({api_version}/{kind}/{namespace}/{name})", self.count).replace('#', "\\#");
        let line = match (self.style.format, report.status) {
            (Format::Tap, Status::Valid) => format!("ok {}", test()),
            (Format::Tap, Status::Skipped) => format!("ok {} # skip", test()),
            (Format::Tap, _) => format!("not ok {}: {}", test(), message.replace('#', "\\#")),
            (_, Status::Invalid) => format!("{file} - {subject}is invalid: {message}"),
            (_, Status::Error) => format!("{file} - {subject}failed validation: {message}"),
            _ if !self.style.verbose => return Ok(()),
            (_, Status::Valid) => format!("{file} - {subject}is valid"),
            (_, Status::Skipped) => format!("{file} - {name} {kind} skipped"),
        };
        if self.style.format == Format::Tap && self.count == 1 {
            writeln!(out, "TAP version 13")?;
        }
        writeln!(out, "{}", Visible(&line))
    }

    fn finish(&mut self, tally: &Tally, out: &mut dyn Write) -> io::Result<()> {
        match self.style.format {
            Format::Tap => writeln!(out, "1..{}", self.count),
            _ if self.style.summary => writeln!(out, "{tally}"),
            _ => Ok(()),
        }
    }
}
