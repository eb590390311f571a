//! All that `validate` does with a file that it finds: variables, placeholders, places, hints and output.

use std::fs;

use crdplane_object::json;
use crdplane_validate::{Format, Options, Reading, Reporter, Style, Validation};

pub fn file(input: &[u8]) -> Option<()> {
    let folder = tempfile::tempdir().expect("there is room for a folder");
    fs::write(folder.path().join("a.yaml"), input).expect("there is room for a file");
    // No input may start a tool.
    let options = Options { reading: Reading { builds_nothing: true, ..Reading::default() }, ..Options::default() };
    let mut reports = Vec::new();
    let keep = |more: &[_], _| {
        reports.extend_from_slice(more);
        Ok(())
    };
    Validation::prepare(&[folder.path().into()], options).ok()?.run(keep).expect("every batch is judged");

    let lines = input.split(|byte| *byte == b'\n').count();
    assert!(reports.iter().flat_map(|report| &report.findings).all(|it| (1..=lines + 1).contains(&it.position.line)));
    for format in [Format::Text, Format::Json, Format::Sarif] {
        let mut printed = Vec::new();
        let mut reporter = Reporter::new(Style { format, ..Style::default() }, &mut printed);
        reporter.add(&reports).and_then(|()| reporter.finish()).expect("memory takes all");
        assert!(format == Format::Text || json::parse(&printed).is_ok(), "{}", printed.escape_ascii());
    }
    Some(())
}
