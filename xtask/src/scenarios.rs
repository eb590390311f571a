//! Playing and recording scenarios on a server of the caller's choice.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use crdplane_conformance::{Client, Scenario, Score};

use crate::{kubernetes, reference};

/// Long enough for kube-apiserver's controllers.
const PATIENCE: Duration = Duration::from_secs(60);

fn find(paths: &[PathBuf]) -> Result<Vec<Scenario>> {
    Ok(paths.iter().map(|path| Scenario::find(path)).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

pub fn play(kubeconfig: &Path, paths: &[PathBuf]) -> Result<()> {
    let (mut client, mut score) = (Client::new(kubeconfig)?, Score::default());
    for scenario in find(paths)? {
        if scenario.since()? > client.release()? {
            println!("{}: is for later releases", scenario.name());
            continue;
        }
        let outcome = scenario.check(&mut client, PATIENCE)?;
        outcome.mismatches.iter().for_each(|mismatch| println!("{}: {mismatch}", scenario.name()));
        score += outcome.score;
    }
    println!("{score}");
    ensure!(score.behaviour == score.total, "the server behaves otherwise than the recordings say");
    Ok(())
}

pub fn record(kubeconfig: Option<&Path>, paths: &[PathBuf]) -> Result<()> {
    let scenarios = find(paths)?;
    if let Some(kubeconfig) = kubeconfig {
        return record_on(&mut Client::new(kubeconfig)?, &scenarios);
    }
    for release in kubernetes::chosen_or_all()? {
        for together in scenarios.chunk_by(|_, next| !next.needs_fresh_server()) {
            let fresh = reference::start_release(release, &[])?;
            record_on(&mut fresh.client()?, together)?;
        }
    }
    Ok(())
}

fn record_on(client: &mut Client, scenarios: &[Scenario]) -> Result<()> {
    let (version, release) = (client.get("/version").body(), client.release()?);
    ensure!(
        !version["gitVersion"].text().contains("crdplane"),
        "recordings come from kube-apiserver, never from crdplane"
    );
    for scenario in scenarios {
        if scenario.since()? <= release {
            println!("{} on {release}: recorded {} steps", scenario.name(), scenario.record(client)?);
        }
    }
    Ok(())
}
