//! Records which functions a server runs, for `crates/crdplane/build.rs`.

use std::collections::BTreeSet;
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

pub fn record() -> Result<()> {
    let binary = project::build("profiling")?;
    let idle = functions_run(&binary, |_| {
        std::thread::sleep(Duration::from_secs(3));
        Ok(())
    })?;
    let busy = functions_run(&binary, serve_an_operator)?;
    let mut text = String::from("# Made by `cargo xtask link-order`. What a server runs until it is idle:\n");
    text.extend(idle.iter().map(|function| format!("{function}\n")));
    text += "\n# And for the most common requests:\n";
    text.extend(busy.difference(&idle).map(|function| format!("{function}\n")));
    Ok(fs::write(project::path("crates/crdplane/link-order.txt"), text)?)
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

/// As patterns for the linker, without the hashes that differ from build to build.
fn functions_run(binary: &Path, work: impl FnOnce(&Server) -> Result<()>) -> Result<BTreeSet<String>> {
    let mut server = Server::prepare()?;
    let mut valgrind = Command::new("valgrind");
    valgrind.current_dir(server.folder()).args(["--tool=callgrind", "--callgrind-out-file=calls"]);
    valgrind.args(["--demangle=no", "--compress-strings=no", "--separate-recs=1"]).arg(binary);
    server.spawn(valgrind.args(["serve", "--listen=127.0.0.1:0", "--write-kubeconfig=kubeconfig"]))?;
    server.wait_until_ready()?;
    work(&server)?;
    let process = &mut server.processes[0].0;
    kill_process(Pid::from_child(process), Signal::TERM)?;
    process.wait()?;

    let calls = fs::read_to_string(server.folder().join("calls")).context("valgrind wrote no profile")?;
    let own = calls.split("\nob=").filter(|part| part.lines().next().is_some_and(|file| Path::new(file) == binary));
    let names = own.flat_map(str::lines).filter_map(|line| line.strip_prefix("fn="));
    let pattern = |name: &str| match name.rsplit_once("17h").filter(|_| name.starts_with("_ZN")) {
        Some((path, _)) => format!("{path}17h*"),
        None if name.starts_with("_R") => format!("{}*", name.split('.').next().unwrap_or(name)),
        None => name.to_owned(),
    };
    let functions: BTreeSet<_> = names.filter(|name| !name.starts_with(['0', '('])).map(pattern).collect();
    ensure!(!functions.is_empty(), "{} has no symbols", binary.display());
    Ok(functions)
}
