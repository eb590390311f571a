//! Marks in a plain file that a script or a reader is meant to replace, such as `__HOST__` or `<your domain>`.

use std::collections::HashSet;
use std::sync::LazyLock;

use crdplane_object::Value;
use crdplane_object::manifests::Chunk;
use crdplane_re2::Regex;

use crate::report::{Code, Finding, Reason, Report, Status};

pub const EXCUSE: &str = "not checked, because it has a placeholder that must be replaced first";

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let named =
        [("__", "__"), (r"\(\(", r"\)\)"), (r"\$\(", r"\)"), (r"\{", r"\}"), ("%", "%"), ("@", "@"), (r"\$", r"\b")];
    let named = named.map(|(open, close)| format!("{open}[A-Z][A-Z0-9_]{{2,}}{close}")).join("|");
    // `(?<name>` and `(?P<name>` belong to a regular expression.
    Regex::new(&format!("{named}|(^|[^?P])<[A-Za-z][A-Za-z0-9 _-]+>")).expect("the pattern is valid")
});

/// Those in the text of a document.
#[derive(Default)]
pub struct Placeholders<'a>(HashSet<&'a str>);

impl<'a> Placeholders<'a> {
    pub fn of(text: &'a str) -> Self {
        Self(PLACEHOLDER.find_all(text).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn include(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => !self.is_empty() && !text.contains('\n') && PLACEHOLDER.is_match(text),
            // To YAML, `{NAME}` is a mapping.
            Value::Map(map) if map.len() == 1 => {
                map.iter().all(|(key, value)| value.is_null() && self.0.contains(&*format!("{{{key}}}")))
            }
            _ => false,
        }
    }
}

/// The value that `text` starts with.
fn first_value(text: &str) -> &str {
    let quoted = |quote| text.strip_prefix(quote)?.split(quote).next();
    let is_end = |&(at, mark): &(usize, &str)| match mark {
        "#" => text[..at].ends_with(' '),
        ":" => text[at..].starts_with(": "),
        _ => true,
    };
    let end = || text.match_indices(['#', ':', ',', '\n']).find(is_end).map_or(text.len(), |(at, _)| at);
    quoted('"').or_else(|| quoted('\'')).unwrap_or_else(|| &text[..end()])
}

/// Only a placeholder at the start of a value can spoil the syntax of its line.
fn spoils_syntax(text: &str, offset: usize) -> bool {
    let start = text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    let value = line.split_once(": ").map_or(line, |(_, value)| value).trim_start_matches([' ', '-']);
    value.starts_with(['<', '_', '(', '{', '%', '@']) && PLACEHOLDER.is_match(first_value(value))
}

fn is_to_blame(finding: &Finding, text: &str) -> bool {
    match finding.code {
        // The server refuses a label in a selector, and then the whole selector.
        Code::Invalid if finding.message.ends_with("invalid label selector") => PLACEHOLDER.is_match(&finding.message),
        Code::Invalid => text.get(finding.offset..).is_some_and(|rest| PLACEHOLDER.is_match(first_value(rest))),
        Code::Syntax => spoils_syntax(text, finding.offset),
        _ => false,
    }
}

/// An error in a value with a placeholder becomes a warning. The findings have their positions in `chunk`.
pub fn excuse(report: &mut Report, chunk: &Chunk) {
    for finding in &mut report.findings {
        if is_to_blame(finding, chunk.text()) {
            finding.message = EXCUSE.to_owned();
            (finding.code, finding.reason, finding.hint) = (Code::NotChecked, Some(Reason::Placeholder), None);
        }
    }
    if report.warnings().any(|it| it.is(Reason::Placeholder)) && report.errors().next().is_none() {
        report.status = Status::Skipped;
    }
}
