//! For people: each finding with its line of the source.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::AnsiColor;
use crdplane_object::Str;
use unicode_width::UnicodeWidthStr;

use super::{Printer, Style, Tally, Visible};
use crate::catalog::CURE;
use crate::report::{Code, Excerpt, Finding, Position, Report, Status};

/// The server prints a whole schema in some messages, and what is wrong with it at the end.
const MAX_MESSAGE_BYTES: usize = 1000;

pub struct Text {
    style: Style,
    /// For each API version and kind without a schema: how many objects, and where the first is.
    missing: BTreeMap<(Str, Str), (usize, String)>,
}

impl Printer for Text {
    fn report(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        if report.lacks_schema {
            let first = || (0, format!("{}:{}", report.file, report.position.line));
            self.missing.entry((report.api_version.clone(), report.kind.clone())).or_insert_with(first).0 += 1;
        }
        let is_summed_up = |finding: &Finding| report.lacks_schema && finding.code == Code::MissingSchema;
        let is_shown = |finding: &Finding| !finding.is_repeat && !is_summed_up(finding);
        for (index, finding) in report.findings.iter().enumerate().filter(|(_, finding)| is_shown(finding)) {
            let notes = if index + 1 == report.findings.len() { &report.notes[..] } else { &[] };
            self.finding(report, finding, notes, out)?;
        }
        let verdict = match report.status {
            Status::Valid if self.style.verbose => "is valid".to_owned(),
            Status::Skipped if self.style.verbose => format!("skipped: {}", report.message()),
            _ => return Ok(()),
        };
        let line =
            format!("{}:{} - {}", report.file, report.position.line, format!("{} {verdict}", report.subject()).trim());
        writeln!(out, "{}", Visible(&line))
    }

    fn finish(&mut self, tally: &Tally, out: &mut dyn Write) -> io::Result<()> {
        let accent = self.paint(AnsiColor::BrightRed);
        for ((api_version, kind), (count, first)) in &self.missing {
            let more = if *count > 1 { format!(" and {} more", count - 1) } else { String::new() };
            let line = format!("could not find schema for {kind} in {api_version} ({first}{more}): {CURE}");
            writeln!(out, "{accent}error{accent:#}: {}", shown(&line))?;
        }
        if self.style.summary { writeln!(out, "{tally}") } else { Ok(()) }
    }
}

impl Text {
    pub const fn new(style: Style) -> Self {
        Self { style, missing: BTreeMap::new() }
    }

    fn paint(&self, colour: AnsiColor) -> anstyle::Style {
        if self.style.colour { colour.on_default().bold() } else { anstyle::Style::new() }
    }

    fn finding(&self, report: &Report, finding: &Finding, notes: &[String], out: &mut dyn Write) -> io::Result<()> {
        let (level, accent) = match finding.code.is_warning() {
            true => ("warning", self.paint(AnsiColor::Yellow)),
            false => ("error", self.paint(AnsiColor::BrightRed)),
        };
        let Position { line, column } = finding.position;
        let (frame, margin) = (self.paint(AnsiColor::BrightBlue), " ".repeat(line.to_string().len()));
        let subject = Some(report.subject()).filter(|it| !it.is_empty()).map_or(String::new(), |it| shown(&it) + ": ");
        // A rule that does not compile comes with an excerpt of its own, on lines that start with a bar.
        let message = finding.message.split("\n | ").map(shown).collect::<Vec<_>>().join("\n    | ");
        writeln!(out, "{accent}{level}{accent:#}: {subject}{message}")?;
        if finding.code != Code::Unreadable {
            writeln!(out, "{margin}{frame}-->{frame:#} {}:{line}:{column}", Visible(report.file_of(finding)))?;
        }
        if let Some(Excerpt { before, marked, after }) = &finding.excerpt {
            let [before, marked, after] = [before, marked, after].map(|part| Visible(part).to_string());
            let (indent, carets) = (" ".repeat(before.width()), "^".repeat(marked.width().max(1)));
            writeln!(out, "{frame}{line} |{frame:#} {before}{marked}{after}")?;
            writeln!(out, "{margin} {frame}|{frame:#} {indent}{accent}{carets}{accent:#}")?;
        }
        let hint = finding.hint.iter().map(|hint| ("hint", hint));
        for (label, text) in hint.chain(notes.iter().map(|note| ("note", note))) {
            writeln!(out, "{margin} {frame}= {label}:{frame:#} {}", shown(text))?;
        }
        writeln!(out)
    }
}

fn shown(text: &str) -> String {
    if text.len() <= MAX_MESSAGE_BYTES {
        return Visible(text).to_string();
    }
    let head = &text[..text.floor_char_boundary(MAX_MESSAGE_BYTES / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - MAX_MESSAGE_BYTES / 2)..];
    format!("{} … {}", Visible(head), Visible(tail))
}
