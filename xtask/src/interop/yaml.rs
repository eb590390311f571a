//! The YAML reader beside `sigs.k8s.io/yaml`, on seeded documents.
//!
//! `SEED` and `COUNT` choose them. `YAML_SUITE` names a checkout of github.com/yaml/yaml-test-suite to read as well.

use std::io::{Seek, Write};
use std::path::Path;
use std::{env, fs};

use anyhow::{Result, ensure};
use crdplane_object::{Value, json, manifests, value, yaml};
use fastrand::Rng;

use crate::{project, tools};

const SAMPLES: [&str; 8] = [
    "# top\na: 1 # one\nb:\n  c: yes\n  d:\n  - e: f#g\n    h: 0644\n  -   i\n\n  on:\nj:\n    - -k\n    - {}\n    - []\n",
    "a: one\n  two - x\n\n  é:y\nb:\n- three\n  four\n- c: 'it''s \\\n    five'\n  d: ~",
    "a: \"x\\n\\\"y\\\" \\\n  \\ z \n\n  w\\x41\\u00e9\" # c\nb: ''\n",
    "a: |\n  one\n\n   # two\n\nb:\n- >-\n three\n four\n\n  five\n# c\n- c: |+2\n     d: e\n\n  f: 1.0\n",
    "a: {b: c, d: [1, 'e', {f: g}], h}\ni: [j: k, ? l : m,\n  n o, http://p]\n",
    "a: &x {b: 1}\nc:\n  <<: *x\n  d: &y !!str 2\ne: [*y, !own f, !!int '3']\n",
    "%YAML 1.1\n%TAG !e! tag:yaml.org,2002:\n---\n? a\n: - !e!float 1\n? |\n  b\n...\n",
    "- - a\n  - b: c\n    d:\n- ? e\n- \"f\": 1e3\n  1_0: 0x1F\n- 2001-01-01\n",
];
const EDITS: [&str; 52] = [
    "", "", "", " ", "  ", "\n", "\n ", "\n  ", "\n\n", ":", ": ", "#", " #", "-", "- ", "'", "\"", "\\", "|", "|-\n",
    ">", "a", "a: ", "1", "{}", "[", "]", "{", "}", ",", "&", "&x ", "*", "*x", "!", "!!", "?", "? ", "\t", "\r",
    "\r\n", "%", "@", "/", ".", "+", "\n---\n", "\n...\n", "<<", "\u{A0}", "\u{85}", "\u{2028}",
];

pub fn beside_kubernetes() -> Result<()> {
    let number = |name, default| env::var(name).map_or(Ok(default), |text| text.parse());
    let mut random = Rng::with_seed(number("SEED", 1)?);
    let mut documents = Vec::from_iter((0..number("COUNT", 10_000)?).map(|_| mutant(&mut random)));
    if let Some(folder) = env::var_os("YAML_SUITE") {
        documents.extend(suite(Path::new(&folder))?);
    }
    let mut questions = tempfile::tempfile()?;
    // The oracle reads its questions as YAML, to which a line break beyond ASCII is no text.
    let text = value!({"read yaml": documents.clone()}).to_string();
    let text = text.replace('\u{85}', "\\N").replace('\u{2028}', "\\L").replace('\u{FEFF}', "\\uFEFF");
    questions.write_all(text.as_bytes())?;
    questions.rewind()?;
    let oracle = project::path("crates/object/tests/oracle");
    let answers = project::output(tools::go("go")?.current_dir(oracle).args(["run", "."]).stdin(questions))?;
    let (mut accepted, mut reworded, mut wrong) = (0, 0, Vec::new());
    for (document, line) in documents.iter().zip(answers.lines()) {
        let theirs = json::parse(line.as_bytes())?[2].clone();
        match (yaml::parse(document.as_bytes()), theirs["error"].as_str()) {
            (Ok(ours), None) if ours == theirs[0] => accepted += 1,
            (Err(ours), Some(refusal)) => reworded += usize::from(ours.to_string() != refusal),
            (ours, _) => {
                wrong.push(format!("{document:?}\n  want {theirs}\n  got  {:?}", ours.map(|it| it.to_string())))
            }
        }
    }
    let count = documents.len();
    ensure!(answers.lines().count() == count, "the oracle did not answer all {count} documents");
    ensure!(wrong.is_empty(), "{} of {count} differ:\n{}", wrong.len(), wrong[..wrong.len().min(20)].join("\n"));
    println!("{count} documents read the same: {accepted} accepted, and {reworded} refused in other words");
    Ok(())
}

fn mutant(random: &mut Rng) -> String {
    let mut text = SAMPLES[random.usize(..SAMPLES.len())].to_owned();
    for _ in 0..random.usize(1..4) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.ceil_char_boundary(start + random.usize(..3));
        text.replace_range(start..end, EDITS[random.usize(..EDITS.len())]);
    }
    text
}

/// The suite writes white space with visible signs.
fn suite(folder: &Path) -> Result<Vec<String>> {
    let mut documents = Vec::new();
    for file in manifests::walk(&folder.join("src")) {
        let cases = yaml::parse(&fs::read(file?)?)?;
        documents.extend(cases.items().iter().filter_map(|case| case.get("yaml")).map(Value::text).map(|text| {
            let text = text.replace('␣', " ").replace(['—', '↵'], "").replace('»', "\t").replace('←', "\r");
            text.replace('⇔', "\u{FEFF}").replace("∎\n", "")
        }));
    }
    ensure!(!documents.is_empty(), "{} holds no case", folder.display());
    Ok(documents)
}
