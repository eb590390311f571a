//! Marks in a plain file that a script or a reader is meant to replace, such as `__HOST__` or `<your domain>`.

use std::sync::LazyLock;

use crdplane_object::manifests::Chunk;
use crdplane_re2::Regex;

use crate::report::{Code, Report, Status};

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let named =
        [("__", "__"), (r"\(\(", r"\)\)"), (r"\$\(", r"\)"), (r"\{", r"\}"), ("%", "%"), ("@", "@"), (r"\$", r"\b")];
    let named = named.map(|(open, close)| format!("{open}[A-Z][A-Z0-9_]{{2,}}{close}")).join("|");
    Regex::new(&format!("{named}|<[A-Za-z][A-Za-z0-9 _-]+>")).expect("the pattern is valid")
});

/// An error in a line with a placeholder becomes a warning. The findings have their positions in `chunk`.
pub fn excuse(report: &mut Report, chunk: &Chunk) {
    let mut is_excused = false;
    for finding in report.findings.iter_mut().filter(|it| matches!(it.code, Code::Invalid | Code::Syntax)) {
        let line = chunk.text().lines().nth(finding.position.line.saturating_sub(chunk.first_line()));
        if line.and_then(|line| line.split(" #").next()).is_some_and(|line| PLACEHOLDER.is_match(line)) {
            finding.message = "not checked, because it has a placeholder that must be replaced first".to_owned();
            (finding.code, finding.hint, is_excused) = (Code::NotChecked, None, true);
        }
    }
    if is_excused && report.errors().next().is_none() {
        report.status = Status::Skipped;
    }
}
