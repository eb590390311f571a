//! What is said about the clients of a server, and where.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use crdplane_object::{Value, manifests};
use crdplane_report::{Check, Recorder, Report, Roles, UnknownCheck};

use crate::failure::Failure;

#[derive(Args, Clone)]
#[command(next_help_heading = "Report")]
pub struct ReportFlags {
    /// At the end, write what the clients did wrong: JSON for .json, a page for .html, otherwise text; - is standard error
    #[arg(long, value_name = "FILE")]
    pub report: Vec<PathBuf>,
    /// Exit with 1 if one of these checks, or any, finds something
    #[arg(long, value_name = "CHECK,...|any", value_delimiter = ',', value_parser = check_or_any)]
    fail_on: Vec<Option<Check>>,
    /// Compare the requests with the roles in this file or folder
    #[arg(long, value_name = "PATH")]
    roles: Option<PathBuf>,
    /// Write the smallest ClusterRole that would have served, with Kubebuilder's markers for it
    #[arg(long, value_name = "FILE")]
    write_roles: Option<PathBuf>,
}

fn check_or_any(name: &str) -> Result<Option<Check>, UnknownCheck> {
    if name == "any" { Ok(None) } else { name.parse().map(Some) }
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

pub fn write(path: &Path, text: &str) -> Result<(), Failure> {
    if path == Path::new("-") {
        eprint!("{text}");
        return Ok(());
    }
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    let written = folder.and_then(|()| std::fs::write(path, text));
    written.map_err(|error| Failure::could_not_run(format!("cannot write {}: {error}", path.display())))
}

impl ReportFlags {
    /// Whether anything is asked for that is about one run's clients.
    pub const fn judges_clients(&self) -> bool {
        !self.fail_on.is_empty() || self.roles.is_some() || self.write_roles.is_some()
    }

    pub fn wants_page(&self) -> bool {
        self.report.iter().any(|path| has_extension(path, "html"))
    }

    /// `None` if nothing is asked for, so that the journal costs nothing.
    pub fn recorder(&self, is_live: bool) -> Result<Option<Arc<Recorder>>, Failure> {
        let needs_roles = |check: &Option<Check>| matches!(check, Some(Check::MissingVerb | Check::UnusedVerb));
        if self.roles.is_none() && self.fail_on.iter().any(needs_roles) {
            return Err(Failure::wrong_usage("missing-verb and unused-verb are found only with --roles"));
        }
        let read = |path: &PathBuf| {
            let roles = Roles::among(manifests::load(&[path])?.iter().map(|manifest| &manifest.value));
            roles.map_err(|error| Failure::wrong_usage(format!("--roles {}: {error}", path.display())))
        };
        let recorder = Recorder::new(self.roles.as_ref().map(read).transpose()?, is_live || self.wants_page());
        Ok((is_live || self.judges_clients() || !self.report.is_empty()).then(|| recorder.into()))
    }

    /// Writes what was asked for, and says whether the report is fine.
    pub fn deliver(&self, report: &Report, page_data: impl Fn() -> Value) -> Result<bool, Failure> {
        for path in &self.report {
            let text = match () {
                () if has_extension(path, "json") => format!("{}\n", report.to_value()),
                () if has_extension(path, "html") => crdplane_console::saved(&page_data()),
                () => report.to_string(),
            };
            write(path, &text)?;
        }
        self.write_roles.iter().try_for_each(|path| write(path, &report.smallest_role()))?;
        let fails = |check| self.fail_on.iter().any(|wanted| wanted.is_none_or(|wanted| wanted == check));
        if !self.report.iter().any(|path| path == Path::new("-")) {
            // Whatever decides the exit code is said, and so is what would otherwise go nowhere.
            let has_no_place = self.report.is_empty() && self.roles.is_some();
            report
                .findings
                .iter()
                .filter(|it| has_no_place || fails(it.check))
                .for_each(|finding| eprintln!("{finding}"));
        }
        Ok(!report.findings.iter().any(|finding| fails(finding.check)))
    }
}
