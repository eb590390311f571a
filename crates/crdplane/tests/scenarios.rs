//! The conformance suite. `SCENARIOS=schema/,rest/patch` plays only the files whose names start so, and
//! `SCENARIOS_ETCD=URL` plays them on that etcd, which must be empty.
//! Each is played on the releases whose recordings differ. `RELEASES=1.35,1.36` plays it on those instead.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, thread};

use anyhow::Result;
use crdplane_conformance::{Outcome, Scenario, Score, Server};
use crdplane_object::Release;

use crate::{BINARY, checkout};

/// Scenarios mostly wait, for watches to end and webhooks to time out.
const AT_ONCE: usize = 12;
/// Each new server writes a hundred objects at once, and gives up on an etcd that takes seconds over one.
const AT_ONCE_ON_ETCD: usize = 4;
/// For a busy machine: a poll that succeeds ends at once.
const PATIENCE: Duration = Duration::from_secs(10);

/// Each scenario has a server to itself, since some change what the whole server does.
fn play(scenario: &Scenario, release: Release) -> Result<Outcome> {
    let mut flags = match env::var("SCENARIOS_ETCD") {
        Ok(urls) => vec![format!("--etcd-servers={urls}"), format!("--etcd-prefix=/{release}/{}", scenario.name())],
        Err(_) => vec!["--in-memory".into()],
    };
    flags.push(format!("--kubernetes-version={release}"));
    let server = Server::crdplane(Path::new(BINARY), &flags)?;
    let outcome = scenario.check(&mut server.client()?, PATIENCE)?;
    let log = server.log_tail();
    anyhow::ensure!(!log.contains("panicked"), "the server panicked:\n{log}");
    Ok(outcome)
}

fn releases(scenario: &Scenario) -> Vec<Release> {
    let Ok(named) = env::var("RELEASES") else { return scenario.telling_releases().unwrap() };
    named.split(',').map(|it| it.parse().unwrap()).filter(|it| *it >= scenario.since().unwrap()).collect()
}

#[test]
fn every_reply_is_the_recorded_one() {
    let mut scenarios = Scenario::find(&checkout("conformance/scenarios")).unwrap();
    let chosen = env::var("SCENARIOS").unwrap_or_default();
    scenarios.retain(|scenario| chosen.split(',').any(|start| scenario.name().starts_with(start)));
    assert!(!scenarios.is_empty(), "SCENARIOS={chosen} matches no scenario");

    let games: Vec<_> =
        scenarios.iter().flat_map(|it| releases(it).into_iter().map(move |release| (it, release))).collect();
    let at_once = if env::var_os("SCENARIOS_ETCD").is_some() { AT_ONCE_ON_ETCD } else { AT_ONCE };
    let next = AtomicUsize::new(0);
    let play_some = || {
        let mine = std::iter::from_fn(|| games.get(next.fetch_add(1, Ordering::Relaxed)));
        mine.map(|(scenario, release)| (format!("{} on {release}", scenario.name()), play(scenario, *release)))
            .collect::<Vec<_>>()
    };
    let mut results: Vec<_> = thread::scope(|scope| {
        let players: Vec<_> = (0..at_once).map(|_| scope.spawn(play_some)).collect();
        players.into_iter().flat_map(|player| player.join().unwrap()).collect()
    });
    results.sort_by(|left, right| left.0.cmp(&right.0));

    let (mut score, mut faults) = (Score::default(), Vec::new());
    for (name, result) in results {
        let Ok(outcome) = result.map_err(|error| faults.push(format!("{name}: {error:#}"))) else { continue };
        outcome.mismatches.iter().for_each(|mismatch| println!("{name}: {mismatch}"));
        if !outcome.mismatches.is_empty() {
            faults.push(format!("{name}: {}", outcome.score));
        }
        score += outcome.score;
    }
    println!("{score}");
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}
