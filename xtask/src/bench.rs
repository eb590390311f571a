//! Measures crdplane beside kube-apiserver with etcd, both syncing every write. Every figure is a cost.

mod chart;
mod crowd;
mod load;
pub mod objects;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::ValueEnum;
use crdplane_conformance::Server;
use crdplane_object::Value;

use self::load::Load;
use crate::{etcd, project, reference};

const CRDS: usize = 56;
const CONNECTIONS: usize = 32;
const OBJECTS: usize = 10_000;
/// So many that no name comes twice.
const ALL_NEW: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// The start, memory, and installing CRDs
    Footprint,
    /// Reads and writes of custom objects
    Traffic,
    /// Writes of Pods and Deployments, and HTTP/2
    Builtins,
    /// One client beside the load of others
    Crowd,
    /// crdplane on etcd, whose costs count too
    Etcd,
}

#[derive(clap::Args)]
pub struct Options {
    /// Measure only these
    #[arg(value_name = "PART")]
    parts: Vec<Part>,
    /// Use this etcd, and build none
    #[arg(long, value_name = "PROGRAM")]
    etcd: Option<PathBuf>,
    /// Also draw the ratios into this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

struct Cost {
    name: &'static str,
    /// How many times lower crdplane's is meant to be.
    target: u32,
    amount: f64,
}

type Start<'a> = &'a dyn Fn() -> Result<Server>;

pub fn run(options: &Options) -> Result<()> {
    let (binary, etcd) = (project::build("release")?, options.etcd.clone().map_or_else(etcd::current, Ok)?);
    println!("| cost | kube-apiserver + etcd | crdplane | times lower | target |\n| --- | ---: | ---: | ---: | --- |");
    let mut bars = Vec::new();
    for &part in Part::value_variants().iter().filter(|part| options.parts.is_empty() || options.parts.contains(part)) {
        let measure = match part {
            Part::Footprint => footprint,
            Part::Traffic => traffic,
            Part::Builtins => builtins,
            Part::Crowd => crowd::measure,
            Part::Etcd => on_etcd,
        };
        let theirs = measure(&|| reference::start_api_server(&etcd, &[]))?;
        let ours = measure(&|| {
            if part == Part::Etcd { beside_etcd(&binary, &etcd) } else { Server::durable_crdplane(&binary) }
        })?;
        for (Cost { name, target, amount: theirs }, Cost { amount: ours, .. }) in theirs.into_iter().zip(ours) {
            let ratio = theirs / ours;
            let missed = if ratio < f64::from(target) { ", missed" } else { "" };
            println!("| {name} | {theirs:.1} | {ours:.1} | {ratio:.1} | {target}{missed} |");
            bars.push(chart::Bar { name, ratio, target: target.into() });
        }
    }
    options.chart.iter().try_for_each(|path| Ok(std::fs::write(path, chart::draw(&bars))?))
}

fn beside_etcd(binary: &Path, etcd: &Path) -> Result<Server> {
    let mut server = Server::prepare()?;
    let (mut command, url) = reference::etcd(etcd, server.folder())?;
    server.spawn(&mut command)?;
    let data = format!("--data-dir={}", server.folder().join("keys").display());
    server.serve(binary, &[format!("--etcd-servers={url}"), data])
}

fn milliseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    work().map(|outcome| (start.elapsed().as_secs_f64() * 1e3, outcome))
}

fn median_of_five<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    let mut times = (0..5).map(|_| Ok(milliseconds(&mut work)?.0)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[2])
}

fn costs<const N: usize>(names: [(&'static str, u32); N], amounts: [f64; N]) -> Vec<Cost> {
    names.into_iter().zip(amounts).map(|((name, target), amount)| Cost { name, target, amount }).collect()
}

fn footprint(start: Start<'_>) -> Result<Vec<Cost>> {
    const SETTLING: Duration = Duration::from_secs(3);
    let ready = median_of_five(start)?;
    let mut load = Load::on(start()?)?;
    std::thread::sleep(SETTLING);
    let idle = load.memory()?;
    let crds = (0..CRDS).map(objects::large_crd).collect::<Result<Vec<_>>>()?;
    let install = milliseconds(|| load.install(&crds))?.0;
    std::thread::sleep(SETTLING);
    let names = [
        ("start to ready, ms", 150),
        ("idle memory, MiB", 15),
        ("install 56 CRDs, ms", 35),
        ("memory with them, MiB", 18),
    ];
    Ok(costs(names, [ready, idle, install, load.memory()?]))
}

/// A server with `count` routes, an operator's token, and the routes' collection.
fn with_routes(start: Start<'_>, count: usize) -> Result<(Load, String, String)> {
    let mut load = Load::on(start()?)?;
    load.install(&[objects::Crd::new(&objects::route_crd()?)])?;
    let (token, stored) = (load.token_of("bench")?, load.collection("stored")?);
    load.fill(&stored, count)?;
    Ok((load, token, stored))
}

/// Wall and CPU microseconds of a get, an apply and a create.
fn requests(load: &mut Load, token: &str, stored: &str, count: usize) -> Result<[f64; 6]> {
    let (one, created, route) =
        (format!("{stored}/@NAME"), load.collection("created")?, objects::route("@NAME", "@SERIAL"));
    let [get_wall, get] = load.hammer(token, ("GET", &one, &Value::Null), count, CONNECTIONS)?;
    let applied = format!("{one}?fieldManager=bench&force=true");
    let [apply_wall, apply] = load.hammer(token, ("PATCH", &applied, &route), count, CONNECTIONS)?;
    let [create_wall, create] = load.hammer(token, ("POST", &created, &route), ALL_NEW, CONNECTIONS)?;
    Ok([get_wall, get, apply_wall, apply, create_wall, create])
}

fn traffic(start: Start<'_>) -> Result<Vec<Cost>> {
    let (mut load, token, stored) = with_routes(start, OBJECTS)?;
    let (memory, [list, _]) = (load.memory()?, load.hammer(&token, ("GET", &stored, &Value::Null), 1, 1)?);
    let names =
        [("memory with 10,000 objects, MiB", 25), ("list them, ms", 40), ("create with 100 watchers, CPU µs", 15)];
    let mut all = costs(names, [memory, list / 1e3, load.create_watched(100, 1000)?]);
    let names = [
        ("get, wall µs", 20),
        ("get, CPU µs", 50),
        ("apply, wall µs", 30),
        ("apply, CPU µs", 50),
        ("create, wall µs", 25),
        ("create, CPU µs", 50),
    ];
    all.extend(costs(names, requests(&mut load, &token, &stored, OBJECTS)?));
    Ok(all)
}

fn builtins(start: Start<'_>) -> Result<Vec<Cost>> {
    const STORED: usize = 1000;
    const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
    let (mut load, token, stored) = with_routes(start, STORED)?;
    let created = load.collection("created")?;
    let get = load.multiplex(CONNECTIONS, "GET", |number| (format!("{stored}/r{}", number % STORED), None))?;
    let route = |number| Some(objects::route(&format!("r{number}"), "v"));
    let create = load.multiplex(CONNECTIONS, "POST", |number| (created.clone(), route(number)))?;
    let (pod, deployment) = (objects::pod("@NAME", "node"), objects::deployment("@NAME", "@SERIAL"));
    let [_, pods] = load.hammer(&token, ("POST", "/api/v1/namespaces/default/pods", &pod), ALL_NEW, CONNECTIONS)?;
    load.fill_with(DEPLOYMENTS, STORED, |number| objects::deployment(&format!("r{number}"), "v"))?;
    let applied = format!("{DEPLOYMENTS}/@NAME?fieldManager=bench&force=true");
    let [_, deployments] = load.hammer(&token, ("PATCH", &applied, &deployment), STORED, CONNECTIONS)?;
    let names =
        ["get over HTTP/2, CPU µs", "create over HTTP/2, CPU µs", "create a Pod, CPU µs", "apply a Deployment, CPU µs"];
    Ok(costs(names.map(|name| (name, 1)), [get, create, pods, deployments]))
}

fn on_etcd(start: Start<'_>) -> Result<Vec<Cost>> {
    const STORED: usize = 1000;
    let (mut load, token, stored) = with_routes(start, STORED)?;
    let names = [
        "on etcd: get, wall µs",
        "on etcd: get, CPU µs",
        "on etcd: apply, wall µs",
        "on etcd: apply, CPU µs",
        "on etcd: create, wall µs",
        "on etcd: create, CPU µs",
    ];
    Ok(costs(names.map(|name| (name, 1)), requests(&mut load, &token, &stored, STORED)?))
}
