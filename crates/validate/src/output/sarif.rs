//! SARIF 2.1.0, for code scanning.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};

use crdplane_object::{Value, value};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{JsonList, Printer, Tally};
use crate::download::sha256;
use crate::report::{Code, Report};

const OPENING: &str = concat!(
    r#"{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "#,
    r#""runs": [{"columnKind": "unicodeCodePoints", "results": ["#,
);

pub struct Sarif {
    results: JsonList,
    rules: BTreeSet<Code>,
    /// How often each fingerprint has been given.
    fingerprints: HashMap<String, usize>,
}

impl Sarif {
    pub fn new() -> Self {
        Self {
            results: JsonList { opening: Some(OPENING.to_owned()) },
            rules: BTreeSet::new(),
            fingerprints: HashMap::new(),
        }
    }
}

impl Printer for Sarif {
    fn report(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        for finding in report.news() {
            self.rules.insert(finding.code);
            let uri = uri(report.file_of(finding));
            // It has no line in it, so that an alert keeps its identity when the text above it changes.
            let identity = format!("{uri}\n{}\n{}\n{}", report.subject(), finding.code.name(), finding.field);
            let hash = sha256(identity.as_bytes())[..16].to_owned();
            let count = self.fingerprints.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1);
            let fingerprint = format!("{hash}:{count}");
            let text =
                without_links(format!("{}: {}", report.subject(), finding.full_message()).trim_start_matches(": "));
            let region = value!({"startLine": finding.position.line, "startColumn": finding.position.column});
            let location = value!({"artifactLocation": {"uri": uri}, "region": region});
            let result = value!({
                "ruleId": finding.code.name(),
                "level": level(finding.code),
                "partialFingerprints": {"primaryLocationLineHash": fingerprint},
                "message": {"text": text},
                "locations": [{"physicalLocation": location}],
            });
            self.results.push(&result, out)?;
        }
        Ok(())
    }

    fn finish(&mut self, _: &Tally, out: &mut dyn Write) -> io::Result<()> {
        let rules: Value = self.rules.iter().copied().map(rule).collect();
        let driver = value!({"name": "crdplane", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
        self.results.close(&format!(r#"], "tool": {{"driver": {driver}}}}}]}}"#), out)
    }
}

const fn level(code: Code) -> &'static str {
    if code.is_warning() { "warning" } else { "error" }
}

fn rule(code: Code) -> Value {
    value!({
        "id": code.name(),
        "shortDescription": {"text": code.title()},
        "fullDescription": {"text": format!("{}. {}", code.title(), code.help())},
        "help": {"text": code.help()},
        "defaultConfiguration": {"level": level(code)},
    })
}

fn uri(file: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(file.strip_prefix("./").unwrap_or(file), RESERVED))
}

/// SARIF reads `[text](target)` as a link, even in plain text, and many a pattern looks like one.
fn without_links(text: &str) -> String {
    match text.contains("](") {
        true => text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]"),
        false => text.to_owned(),
    }
}
