//! Seeded expressions and schemas: recorded on kube-apiserver, then played on crdplane. `SEED` picks other ones.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use crdplane_conformance::{Scenario, Score};

use crate::{project, reference, tools};

const COUNT: &str = "600";
const PATIENCE: Duration = Duration::from_secs(10);

fn seed() -> String {
    std::env::var("SEED").unwrap_or_else(|_| "1".to_owned())
}

pub fn expressions() -> Result<()> {
    let folder = empty_folder("expressions")?;
    let mut generator = tools::go("go")?;
    generator.current_dir(project::path("tools/cel-cases")).args(["run", ".", "-seed", &seed(), "-count", COUNT]);
    fs::write(folder.join("cases.jsonl"), project::output(&mut generator)?)?;
    compare(&folder, &["--expressions", "cases.jsonl"])
}

pub fn schemas() -> Result<()> {
    compare(&empty_folder("schemas")?, &["--seed", &seed(), "--count", COUNT])
}

fn empty_folder(name: &str) -> Result<PathBuf> {
    let folder = project::path("target/generated").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn compare(folder: &Path, arguments: &[&str]) -> Result<()> {
    let (reference, crdplane) = (reference::start(&[])?, project::serve(&[])?);
    let round = |name: &str| -> Result<Score> {
        let mut generator = Command::new(project::path("tools/generated-scenarios/generate.py"));
        project::run(generator.current_dir(folder).args([name, "."]).args(arguments))?;
        let mut score = Score::default();
        for scenario in Scenario::find(&folder.join(name).with_extension("yaml"))? {
            scenario.record(&mut reference.client()?)?;
            let outcome = scenario.check(&mut crdplane.client()?, PATIENCE)?;
            outcome.mismatches.iter().for_each(|mismatch| println!("{name}: {mismatch}"));
            score += outcome.score;
        }
        println!("{name}: {score}");
        Ok(score)
    };
    let (definitions, objects) = (round("definitions")?, round("objects")?);
    let agrees = |score: &Score| score.total > 0 && score.wording == score.total;
    ensure!(
        agrees(&definitions) && agrees(&objects),
        "the servers differ; the requests and kube-apiserver's replies are in {}",
        folder.display()
    );
    Ok(())
}
