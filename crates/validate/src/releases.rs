//! One report on a document from those of several releases.

use crdplane_object::Release;

use crate::report::{Finding, Report, Status};

/// Takes each release's reports on the same documents, oldest release first.
pub fn merge(mut verdicts: Vec<(Release, Vec<Report>)>) -> Vec<Report> {
    let Some((newest, mut merged)) = verdicts.pop() else { return Vec::new() };
    for (index, report) in merged.iter_mut().enumerate().filter(|_| !verdicts.is_empty()) {
        let own = report.clone();
        let older = verdicts.iter().filter_map(|(release, reports)| Some((*release, reports.get(index)?)));
        *report = merge_one(&older.chain([(newest, &own)]).collect::<Vec<_>>());
    }
    merged
}

/// Releases may word one fault differently.
fn is_same(one: &Finding, other: &Finding) -> bool {
    (one.code, &one.field) == (other.code, &other.field)
}

fn merge_one(reports: &[(Release, &Report)]) -> Report {
    let gravity = |report: &&Report| {
        [Status::Valid, Status::Skipped, Status::Error, Status::Invalid].iter().position(|it| *it == report.status)
    };
    let mut merged = reports.iter().map(|(_, report)| *report).max_by_key(gravity).cloned().unwrap_or_default();
    merged.findings.clear();
    for (_, report) in reports.iter().rev() {
        let is_new = |finding: &&Finding| !merged.findings.iter().any(|known| is_same(known, finding));
        let news: Vec<_> = report.findings.iter().filter(is_new).cloned().collect();
        merged.findings.extend(news);
    }
    for finding in &mut merged.findings {
        let has_it = |report: &Report| report.findings.iter().any(|it| is_same(it, finding));
        let (with, without): (Vec<_>, Vec<_>) = reports.iter().partition(|(_, report)| has_it(report));
        let [with, without] =
            [with, without].map(|side| Vec::from_iter(side.into_iter().map(|it: &(Release, _)| it.0)));
        let note = match (with.as_slice(), without.as_slice()) {
            (_, []) => continue,
            ([.., last], [spared, ..]) if last < spared && !finding.code.is_warning() => {
                format!("needs {spared} or later")
            }
            ([first, ..], [.., spared]) if first > spared => format!("from {first} on"),
            _ => format!("on {}", with.iter().map(Release::to_string).collect::<Vec<_>>().join(", ")),
        };
        finding.message = format!("{} ({note})", finding.message);
    }
    merged.findings.sort_by_key(|finding| finding.position);
    merged
}
