//! Records which functions a server runs, for `crates/crdplane/build.rs`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crdplane_conformance::{Dialer, Request, Server};
use crdplane_object::{json, value};
use rustix::process::{Pid, Signal, kill_process};

use crate::bench::objects::{Crd, route, route_crd};
use crate::project;

/// What depends on the processor or on contention, and so may not run under valgrind.
const UNSEEN: [&str; 3] = ["_ZN9crc32fast", "parking_lot", "9scheduler12multi_thread6worker"];

pub fn record() -> Result<()> {
    let binary = project::build("profiling")?;
    let (idle, busy) = (functions_run(&binary, start_and_rest)?, functions_run(&binary, serve_an_operator)?);
    let symbols = project::output(Command::new("nm").args(["--portability", "--radix=d"]).arg(&binary))?;
    let sizes: Vec<(&str, u64)> = (symbols.lines().map(|line| line.split(' ').collect::<Vec<_>>()))
        .filter_map(|words| Some((words[0], words.get(3)?.parse().ok()?)))
        .collect();

    let mut text = String::from("# Made by `cargo xtask link-order`.\n");
    let mut listed = BTreeSet::new();
    for (heading, run) in [("What a server runs until it is idle", idle), ("And for common requests", busy)] {
        // A pattern takes in every instance of a generic function. Those that are mostly unused go last.
        let mut bytes = BTreeMap::<String, (u64, u64)>::new();
        for &(name, size) in &sizes {
            let (used, all) = bytes.entry(pattern(name)).or_default();
            (*used, *all) = (
                *used + if run.contains(name) || UNSEEN.iter().any(|part| name.contains(part)) { size } else { 0 },
                *all + size,
            );
        }
        let mut patterns: Vec<_> =
            bytes.into_iter().filter(|(name, (used, _))| *used > 0 && listed.insert(name.clone())).collect();
        patterns.sort_by_key(|(_, (used, all))| (all / used).ilog2());
        ensure!(!patterns.is_empty(), "{} has no symbols", binary.display());
        text += &format!("# {heading}:\n");
        text.extend(patterns.iter().map(|(name, _)| format!("{name}\n")));
    }
    Ok(fs::write(project::path("crates/crdplane/link-order.txt"), text)?)
}

/// A symbol without what differs from build to build.
fn pattern(symbol: &str) -> String {
    match symbol.rsplit_once("17h").filter(|_| symbol.starts_with("_ZN")) {
        Some((path, _)) => format!("{path}17h*"),
        None if symbol.starts_with("_R") => format!("{}*", symbol.split('.').next().unwrap_or(symbol)),
        None => symbol.to_owned(),
    }
}

fn start_and_rest(_: &Server) -> Result<()> {
    std::thread::sleep(Duration::from_secs(6));
    Ok(())
}

fn serve_an_operator(server: &Server) -> Result<()> {
    let (mut client, crd) = (server.client()?, Crd::new(&route_crd()?));
    client.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &route_crd()?)?;
    client.create("/api/v1/namespaces", &value!({"metadata": {"name": "operator"}}))?;
    let (routes, one) = (&crd.collection, format!("{}/one", crd.collection));
    let apply = Request {
        method: "PATCH".into(),
        path: format!("{one}?fieldManager=operator&force=true"),
        headers: vec![("Content-Type".into(), "application/apply-patch+yaml".into())],
        body: Some(json::to_vec(&route("one", "applied"))),
        ..Request::default()
    };
    client.create(routes, &route("one", "created"))?;
    ensure!(client.send(&apply).status == 200, "the apply failed");
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let http = Dialer::new(&server.kubeconfig())?.http2().await?;
        let mut events = http.watch(&format!("{routes}?watch=true")).await?;
        http.demand("PATCH", &one, Some(&route("one", "patched"))).await?;
        for path in ["/apis", "/apis/bench.example.com/v1", routes, &one] {
            http.demand("GET", path, None).await?;
        }
        http.demand("DELETE", &one, None).await?;
        events.next().await.map(drop)
    })
}

fn functions_run(binary: &Path, work: impl FnOnce(&Server) -> Result<()>) -> Result<BTreeSet<String>> {
    let mut server = Server::prepare()?;
    let mut valgrind = Command::new("valgrind");
    valgrind.current_dir(server.folder()).args(["--tool=callgrind", "--callgrind-out-file=calls"]);
    valgrind.args(["--demangle=no", "--compress-strings=no", "--separate-recs=1", "--fair-sched=yes"]).arg(binary);
    server.spawn(valgrind.args(["serve", "--listen=127.0.0.1:0", "--write-kubeconfig=kubeconfig"]))?;
    server.wait_until_ready()?;
    work(&server)?;
    let process = &mut server.processes[0].0;
    kill_process(Pid::from_child(process), Signal::TERM)?;
    process.wait()?;

    let calls = fs::read_to_string(server.folder().join("calls")).context("valgrind wrote no profile")?;
    Ok(calls.lines().filter_map(|line| line.strip_prefix("fn=")).map(Into::into).collect())
}
