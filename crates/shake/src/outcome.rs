//! What a campaign found.

use std::fmt;

use crdplane_object::text::{Plain, counted};
use crdplane_object::{Value, value};

const SHOWN_LINES: usize = 12;

pub struct Finding {
    /// Of the plan that shows it.
    pub id: String,
    pub fault: String,
    /// What is wrong, the most telling first.
    pub differences: Vec<String>,
    /// The other plans that go wrong in the same way.
    pub also: Vec<String>,
    /// The end of the operator's output.
    pub output: String,
    /// The run's timeline.
    pub page_data: Value,
    pub is_waived: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub runs: usize,
    pub findings: Vec<Finding>,
    /// Plans for which the time ran out.
    pub not_tried: Vec<String>,
    /// Plans whose moment did not come, or that a finalizer or a webhook rules out.
    pub not_applicable: Vec<String>,
    /// Plans that went wrong once, and not again.
    pub not_repeated: Vec<String>,
    /// The ids of the plans that found nothing.
    pub passed: Vec<String>,
}

impl Finding {
    pub fn summary(&self) -> String {
        format!("{}: {}.", self.fault, self.differences.first().map_or("", String::as_str))
    }

    fn to_value(&self) -> Value {
        value!({
            "id": &self.id, "fault": &self.fault, "summary": self.summary(), "differences": self.differences.clone(),
            "also": self.also.clone(), "output": &self.output,
        })
    }
}

/// `text` as the content of an XML element or attribute.
fn xml(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(|line| Plain(line).to_string()).collect();
    lines.join("\n").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

impl Outcome {
    pub fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.is_waived)
    }

    pub fn has_tried_nothing(&self) -> bool {
        self.findings.is_empty() && self.passed.is_empty() && self.not_repeated.is_empty() && !self.not_tried.is_empty()
    }

    pub fn to_value(&self) -> Value {
        let those = |waived: bool| {
            self.findings.iter().filter(|it| it.is_waived == waived).map(Finding::to_value).collect::<Value>()
        };
        value!({
            "runs": self.runs, "findings": those(false), "waived": those(true), "notTried": self.not_tried.clone(),
            "notApplicable": self.not_applicable.clone(), "notRepeated": self.not_repeated.clone(),
        })
    }

    pub fn to_junit(&self) -> String {
        let case = |id: &str, content: &str| {
            format!("  <testcase classname=\"shake\" name=\"{}\">{content}</testcase>\n", xml(id))
        };
        let failure =
            |it: &Finding| format!("<failure message=\"{}\">{}</failure>", xml(&it.summary()), xml(&it.to_string()));
        let waived = self.findings.iter().filter(|finding| finding.is_waived).map(|finding| &finding.id);
        let skipped: Vec<_> =
            self.not_tried.iter().chain(&self.not_applicable).chain(waived).map(|id| case(id, "<skipped/>")).collect();
        let failed: Vec<_> = self.open_findings().map(|finding| case(&finding.id, &failure(finding))).collect();
        let passed: Vec<_> = self.passed.iter().chain(&self.not_repeated).map(|id| case(id, "")).collect();
        let counts = format!(
            r#"tests="{}" failures="{}" skipped="{}""#,
            failed.len() + passed.len() + skipped.len(),
            failed.len(),
            skipped.len()
        );
        let cases = [failed, passed, skipped].concat().concat();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"crdplane shake\" {counts}>\n{cases}</testsuite>\n"
        )
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", Plain(self.summary()))?;
        self.differences
            .iter()
            .skip(1)
            .take(SHOWN_LINES)
            .try_for_each(|text| writeln!(f, "  also, {}", Plain(text)))?;
        if !self.also.is_empty() {
            writeln!(f, "  {} went wrong in the same way", counted(self.also.len(), "other plan"))?;
        }
        let lines: Vec<_> = self.output.lines().collect();
        lines[lines.len().saturating_sub(SHOWN_LINES)..]
            .iter()
            .try_for_each(|line| writeln!(f, "  | {}", Plain(line)))?;
        writeln!(f, "  Run it again with --only {}", self.id)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.open_findings().try_for_each(|finding| writeln!(f, "{finding}"))?;
        for (ids, why) in [
            (&self.not_tried, "not tried, since the time ran out"),
            (&self.not_applicable, "could not be carried out"),
            (&self.not_repeated, "went wrong once, but not again with more time"),
        ] {
            if !ids.is_empty() {
                writeln!(f, "{} {why}: {}", counted(ids.len(), "plan"), crdplane_object::text::some_of(ids))?;
            }
        }
        let open = self.open_findings().count();
        write!(f, "{} in {}", counted(open, "finding"), counted(self.runs, "run"))?;
        if open < self.findings.len() {
            writeln!(f, ", and {} waived", self.findings.len() - open)
        } else {
            writeln!(f)
        }
    }
}
