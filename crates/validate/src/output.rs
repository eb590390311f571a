//! Printing reports as they come.

mod github;
mod json;
mod junit;
mod kubeconform;
mod sarif;
mod text;

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};
use std::sync::Arc;

use crdplane_object::go;

use crate::report::{Code, Report, Status};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Json,
    Junit,
    Sarif,
    Github,
    /// kubeconform's text.
    Lines,
    Tap,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    pub format: Format,
    /// End with the counts.
    pub summary: bool,
    /// In text, name the valid and the skipped documents too.
    pub verbose: bool,
    pub colour: bool,
    /// In JSON, list only the documents that fail.
    pub only_failures: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub valid: u64,
    pub invalid: u64,
    pub errors: u64,
    pub skipped: u64,
    pub files: u64,
    /// Those of the errors that are files which could not be read.
    pub unreadable: u64,
    /// Those of the skipped that the options say to skip.
    pub waived: u64,
}

impl Tally {
    /// Nothing got a verdict, and not because the user asked for that.
    pub const fn is_blank(&self) -> bool {
        self.valid + self.invalid + self.errors + self.waived == 0
    }

    pub const fn documents(&self) -> u64 {
        self.valid + self.invalid + self.errors + self.skipped
    }
}

/// In kubeconform's words, which scripts look for.
impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { valid, invalid, errors, skipped, files, .. } = *self;
        let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let (resources, files) = (counted(self.documents(), "resource"), counted(files, "file"));
        write!(f, "Summary: {resources} found in {files} - ")?;
        write!(f, "Valid: {valid}, Invalid: {invalid}, Errors: {errors}, Skipped: {skipped}")
    }
}

/// One format.
trait Printer {
    fn report(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()>;

    fn finish(&mut self, tally: &Tally, out: &mut dyn Write) -> io::Result<()>;
}

pub struct Reporter<W> {
    out: W,
    printer: Box<dyn Printer>,
    tally: Tally,
    last_file: Option<Arc<str>>,
}

impl<W: Write> Reporter<W> {
    pub fn new(style: Style, out: W) -> Self {
        let printer: Box<dyn Printer> = match style.format {
            Format::Text => Box::new(text::Text::new(style)),
            Format::Json => Box::new(json::Json::new(style)),
            Format::Junit => Box::new(junit::Junit::new()),
            Format::Sarif => Box::new(sarif::Sarif::new()),
            Format::Lines | Format::Tap => Box::new(kubeconform::Lines { style, count: 0 }),
            Format::Github => Box::new(github::Github(style)),
        };
        Self { out, printer, tally: Tally::default(), last_file: None }
    }

    pub fn add(&mut self, reports: &[Report]) -> io::Result<()> {
        for report in reports {
            let tally = &mut self.tally;
            *match report.status {
                Status::Valid => &mut tally.valid,
                Status::Invalid => &mut tally.invalid,
                Status::Error => &mut tally.errors,
                Status::Skipped => &mut tally.skipped,
            } += 1;
            tally.unreadable += u64::from(report.errors().any(|finding| finding.code == Code::Unreadable));
            tally.waived += u64::from(report.is_waived);
            tally.files += u64::from(self.last_file.replace(report.file.clone()).as_ref() != Some(&report.file));
            self.printer.report(report, &mut self.out)?;
        }
        self.out.flush()
    }

    pub fn finish(mut self) -> io::Result<Tally> {
        self.printer.finish(&self.tally, &mut self.out)?;
        self.out.flush().map(|()| self.tally)
    }
}

/// Shows control characters and other invisible ones as escapes, so that a manifest cannot steer what displays it.
struct Visible<'a>(&'a str);

impl Display for Visible<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match go::is_printable(character) {
            true => f.write_char(character),
            false => write!(f, "{}", character.escape_default()),
        })
    }
}

/// A JSON document whose one long list is written an item at a time.
struct JsonList {
    /// All that comes before the first item, until it is written.
    opening: Option<String>,
}

impl JsonList {
    fn push(&mut self, item: &crdplane_object::Value, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{}\n  {item}", self.opening.take().as_deref().unwrap_or(","))
    }

    fn close(&mut self, closing: &str, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}\n{closing}", self.opening.take().unwrap_or_default())
    }
}
