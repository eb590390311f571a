//! Generated writes of every built-in kind: recorded on kube-apiserver, then played on crdplane.
//!
//! The objects of `conformance/builtins/seeds.yaml` grow, led by the facts table, until each field is set in an object
//! that kube-apiserver accepts. Those are then spoiled and changed at random. `SEED` picks other changes, and `COUNT`
//! says how many. `REPLAY` names a recording to play in place of a new one, such as the last run's differences.

mod exchange;
mod generator;
mod place;
mod reach;
mod values;

use std::{env, fs};

use anyhow::{Result, ensure};
use crdplane_conformance::Outcome;
use crdplane_object::{Release, Value, json, manifests};

use self::exchange::{ask, is_stored};
use self::generator::Generator;
use self::reach::Reach;
use crate::{kubernetes, project, reference};

const LEAST_REACH: f64 = 0.95;

fn number(variable: &str, default: u64) -> Result<u64> {
    Ok(env::var(variable).map_or(Ok(default), |text| text.parse())?)
}

fn keep(name: &str, exchanges: &[Value]) -> Result<()> {
    let folder = project::path("target/generated/builtins");
    fs::create_dir_all(&folder)?;
    Ok(fs::write(folder.join(name), exchanges.iter().map(|exchange| format!("{exchange}\n")).collect::<String>())?)
}

/// The exchanges, and the fields that they reach.
fn record(seeds: &str, flags: &[&str], count: u64) -> Result<(Vec<Value>, Reach)> {
    let (seed, release) = (number("SEED", 1)?, kubernetes::chosen()?);
    let reference = reference::start_api_server(&kubernetes::etcd(release)?, flags)?;
    let read = |name: &str| -> Result<_> {
        Ok(manifests::parse(&fs::read(project::path(&format!("conformance/builtins/{name}.yaml")))?)?)
    };
    let mut objects = read(seeds)?;
    if seeds == "seeds" && release == Release::NEWEST {
        objects.extend(read("seeds-newest")?);
    }
    let is_served = |release, seed: &Value| crdplane_builtins::find(release, seed.api_version(), seed.kind()).is_some();
    objects.retain(|seed| is_served(release, seed) || !is_served(Release::NEWEST, seed));
    let (exchanges, reach) =
        Generator::new(reference.client()?, release, seed).run(&objects, number("COUNT", count)?)?;
    keep(&format!("{seeds}-{seed}.jsonl"), &exchanges)?;
    Ok((exchanges, reach))
}

fn play(exchanges: Vec<Value>, flags: &[&str]) -> Result<()> {
    let server = project::serve(flags)?;
    let (mut client, mut outcome, mut kept) = (server.client()?, Outcome::default(), Vec::new());
    let mut differing = 0;
    for mut exchange in exchanges {
        let got = ask(&mut client, &exchange);
        outcome.add(exchange["name"].text(), &exchange["want"], &got, false);
        let mismatch = outcome.mismatches.pop().filter(|mismatch| mismatch.in_behaviour);
        if let Some(mismatch) = &mismatch {
            println!("{mismatch}");
            differing += 1;
        }
        if mismatch.is_some() || is_stored(&exchange) {
            exchange.set("got", got);
            kept.push(exchange);
        }
    }
    // A later check that passes must not erase the evidence.
    if differing > 0 {
        keep("differences.jsonl", &kept)?;
    }
    println!("{}", outcome.score);
    ensure!(differing == 0, "{differing} replies differ: see target/generated/builtins/differences.jsonl");
    Ok(())
}

pub fn builtins() -> Result<()> {
    if let Some(path) = env::var_os("REPLAY") {
        let lines = fs::read_to_string(path)?;
        return play(lines.lines().map(|line| json::parse(line.as_bytes())).collect::<Result<_, _>>()?, &[]);
    }
    let (exchanges, reach) = record("seeds", &[], 20_000)?;
    println!("{reach}");
    play(exchanges, &[])?;
    ensure!(reach.share() >= LEAST_REACH, "too few fields are reached: add a seed that sets those named above");
    Ok(())
}

pub fn dual_stack() -> Result<()> {
    let flags = ["--service-cluster-ip-range=10.0.0.0/24,fd00::/112"];
    play(record("dual-stack", &flags, 2_000)?.0, &flags)
}
