//! Measures crdplane beside kube-apiserver with etcd, both syncing every write. Every figure is a cost.

mod chart;
mod load;
pub mod objects;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use crdplane_conformance::Server;

use self::load::Load;
use crate::{etcd, project, reference};

/// Each cost, and how many times lower crdplane's is meant to be.
const TARGETS: [(&str, u32); 13] = [
    ("start to ready, ms", 100),
    ("idle memory, MiB", 15),
    ("install 56 CRDs, ms", 20),
    ("memory with them, MiB", 15),
    ("memory with 10,000 objects, MiB", 15),
    ("list them, ms", 30),
    ("create with 100 watchers, CPU µs", 10),
    ("get, wall µs", 15),
    ("get, CPU µs", 30),
    ("apply, wall µs", 20),
    ("apply, CPU µs", 30),
    ("create, wall µs", 20),
    ("create, CPU µs", 30),
];
const CRDS: usize = 56;
const CONNECTIONS: usize = 32;
const OBJECTS: usize = 10_000;

#[derive(clap::Args)]
pub struct Options {
    /// Also draw the ratios into this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let (binary, etcd) = (project::build("release")?, etcd::current()?);
    let theirs = measure(&|| reference::start_api_server(&etcd, &[]))?;
    let ours = measure(&|| Server::durable_crdplane(&binary))?;
    println!("| cost | kube-apiserver + etcd | crdplane | times lower | target |\n| --- | ---: | ---: | ---: | --- |");
    let mut bars = Vec::new();
    for ((name, target), (theirs, ours)) in TARGETS.into_iter().zip(theirs.into_iter().zip(ours)) {
        let ratio = theirs / ours;
        let missed = if ratio < f64::from(target) { ", missed" } else { "" };
        println!("| {name} | {theirs:.0} | {ours:.1} | {ratio:.1} | {target}{missed} |");
        bars.push(chart::Bar { name, ratio, target: target.into() });
    }
    options.chart.iter().try_for_each(|path| Ok(std::fs::write(path, chart::draw(&bars))?))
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

/// In the order of [`TARGETS`].
fn measure(start: &dyn Fn() -> Result<Server>) -> Result<Vec<f64>> {
    const SETTLING: Duration = Duration::from_secs(3);
    let mut costs = vec![median_of_five(start)?];

    let mut load = Load::on(start()?)?;
    std::thread::sleep(SETTLING);
    costs.push(load.memory()?);
    let crds = (0..CRDS).map(objects::large_crd).collect::<Result<Vec<_>>>()?;
    costs.push(milliseconds(|| load.install(&crds))?.0);
    std::thread::sleep(SETTLING);
    costs.push(load.memory()?);
    drop(load);

    let mut load = Load::on(start()?)?;
    load.install(&[objects::Crd::new(&objects::route_crd()?)])?;
    let (token, stored) = (load.operator_token()?, load.collection("stored")?);
    load.fill(&stored, OBJECTS)?;
    costs.push(load.memory()?);
    costs.push(load.hammer(&token, "GET", &stored, 1, 1)?[0] / 1e3);
    costs.push(load.create_watched(100, 1000)?);
    let (one, created) = (format!("{stored}/@NAME"), load.collection("created")?);
    costs.extend(load.hammer(&token, "GET", &one, OBJECTS, CONNECTIONS)?);
    costs.extend(load.hammer(
        &token,
        "PATCH",
        &format!("{one}?fieldManager=bench&force=true"),
        OBJECTS,
        CONNECTIONS,
    )?);
    costs.extend(load.hammer(&token, "POST", &created, 1 << 30, CONNECTIONS)?);
    Ok(costs)
}
