//! Replicas on an etcd that starts late, is restored, runs out of space or is far away.

use std::fs;
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crdplane_conformance::Client;
use crdplane_object::{Value, value};

use super::Node;
use super::slow_link::SlowLink;
use crate::etcd::Cluster;
use crate::project::wait_until;

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const OFTEN: &str = "--etcd-compaction-interval=1s";

type Check = fn(&Path) -> Result<()>;

pub fn faults(etcd: &Path) -> Result<()> {
    let checks: [(&str, Check); 6] = [
        ("an etcd that starts late", late_start),
        ("a restore with a bump", restore),
        ("NOSPACE", no_space),
        ("a compaction that fails", failed_compaction),
        ("a slow link", slow_link),
        ("200 node ports", node_ports),
    ];
    checks.into_iter().try_for_each(|(name, check)| check(etcd).context(name).map(|()| println!("{name}: holds")))
}

fn replica(url: &str, flags: &[&str]) -> Result<Node> {
    let mut node = Node::new(|command, folder| {
        command.args(["--etcd-servers", url]).args(flags).arg("--data-dir").arg(folder.join("keys"));
    })?;
    node.start().map(|()| node)
}

fn map(name: &str, bytes: usize) -> Value {
    value!({"metadata": {"name": name}, "data": {"text": "x".repeat(bytes)}})
}

/// `None` while the replica refuses.
fn names(client: &mut Client) -> Option<Vec<String>> {
    let list = Some(client.get(MAPS)).filter(|reply| reply.status == 200)?.body();
    Some(list["items"].items().iter().map(|item| item.name().to_owned()).collect())
}

/// The first list that the replica serves.
fn first_names(node: &Node) -> Result<Vec<String>> {
    let (mut client, mut served) = (node.client()?, None);
    wait_until("the replica serves a list", || {
        served = names(&mut client);
        Ok(served.is_some())
    })?;
    Ok(served.unwrap_or_default())
}

fn late_start(program: &Path) -> Result<()> {
    let mut etcd = Cluster::start(program, 1)?;
    let url = etcd.urls()[0].clone();
    // An etcd that is killed between listening and its first answer may never start again.
    etcd.revision()?;
    etcd.kill(0);
    let node = thread::spawn(move || replica(&url, &[]));
    thread::sleep(Duration::from_secs(10));
    etcd.revive(0)?;
    node.join().ok().context("the start panicked")?.map(drop)
}

fn restore(program: &Path) -> Result<()> {
    let mut etcd = Cluster::start(program, 1)?;
    let url = etcd.urls()[0].clone();
    let mut nodes = vec![replica(&url, &[])?, replica(&url, &[])?];
    let mut client = nodes[0].client()?;
    client.create(MAPS, &map("before", 1))?;
    etcd.control(&["snapshot", "save", "snapshot.db"])?;
    let lost = client.create(MAPS, &map("after", 1))?;
    ensure!(client.call("DELETE", &format!("{MAPS}/before"), None).status == 200, "cannot delete");
    ensure!(first_names(&nodes[1])? == ["after"], "the second replica lags");
    etcd.restore_with_bump("snapshot.db")?;
    nodes.push(replica(&url, &[])?);
    for node in &nodes {
        let served = first_names(node)?;
        ensure!(served == ["before"], "a replica serves {served:?}");
        let watch = format!("{MAPS}?watch=true&timeoutSeconds=1&resourceVersion={}", lost.resource_version());
        ensure!(
            node.client()?.get(&watch).body()["object"]["code"] == value!(410),
            "a watch from a lost write goes on"
        );
    }
    client.create(MAPS, &map("later", 1))?;
    for node in &nodes {
        ensure!(first_names(node)? == ["before", "later"], "a later write is missing");
    }
    Ok(())
}

fn no_space(program: &Path) -> Result<()> {
    let etcd = Cluster::start_with(program, 1, &["--quota-backend-bytes=8000000"])?;
    let url = &etcd.urls()[0];
    let (mut leader, other) = (replica(url, &[OFTEN])?, replica(url, &[OFTEN])?);
    let mut client = leader.client()?;
    let filler = value!({"metadata": {"generateName": "m"}, "data": {"text": "x".repeat(100_000)}});
    wait_until("etcd is out of space", || Ok(client.create(MAPS, &filler).is_err()))?;
    ensure!(etcd.control(&["alarm", "list"])?.contains("NOSPACE"), "etcd has no alarm");
    // No other can be elected now.
    leader.kill()?;
    leader.start()?;
    wait_until("the lease has ended", || Ok(etcd.control(&["get", "/crdplane/leader"])?.is_empty()))?;
    let (mut client, before) = (leader.client()?, etcd.revision()?);
    for name in first_names(&other)? {
        let path = format!("{MAPS}/{name}");
        let deleted = client.call("DELETE", &path, None);
        ensure!(deleted.status == 200, "{}", deleted.body());
        ensure!(other.client()?.get(&path).status == 404, "the other replica still has {name}");
    }
    let last = format!("--rev={}", etcd.revision()? - 1);
    ensure!(etcd.revision()? > before, "nothing was deleted");
    wait_until("etcd is compacted", || {
        Ok(etcd.control(&["get", "any", &last]).is_err_and(|error| error.to_string().contains("compacted")))
    })?;
    etcd.control(&["defrag"])?;
    etcd.control(&["alarm", "disarm"])?;
    client.create(MAPS, &map("again", 1_000_000))?;
    ensure!(first_names(&other)? == ["again"], "the other replica lacks the new object");
    Ok(())
}

fn failed_compaction(program: &Path) -> Result<()> {
    let mut etcd = Cluster::start(program, 1)?;
    let node = replica(&etcd.urls()[0], &[OFTEN])?;
    node.client()?.create(MAPS, &map("a", 1))?;
    etcd.kill(0);
    let is_warning = |line: &str| line.contains("WARN") && line.contains("etcd was not compacted");
    wait_until("the log has a warning", || Ok(fs::read_to_string(node.path("log"))?.lines().any(is_warning)))
}

fn slow_link(program: &Path) -> Result<()> {
    let etcd = Cluster::start(program, 1)?;
    let url = &etcd.urls()[0];
    let link = SlowLink::to(url.trim_start_matches("http://").parse()?)?;
    // As with several members, there is another to turn to.
    let (near, far) = (replica(url, &[])?, replica(&format!("{0},{0}", link.url), &[])?);
    link.set_cut(true);
    let mut client = near.client()?;
    for index in 0..50 {
        client.create(MAPS, &map(&format!("m{index}"), 1_000_000))?;
    }
    link.set_cut(false);
    wait_until("the far replica has caught up", || Ok(far.is_ready()))?;
    ensure!(far.client()?.get(&format!("{MAPS}/m49")).status == 200, "it lacks the last object");
    Ok(())
}

fn node_ports(program: &Path) -> Result<()> {
    const SERVICES: &str = "/api/v1/namespaces/default/services";
    let etcd = Cluster::start(program, 1)?;
    let node = replica(&etcd.urls()[0], &[])?;
    let ports: Vec<_> = (1..=200).map(|port| value!({"name": format!("p{port}"), "port": port})).collect();
    let service = value!({"metadata": {"name": "wide"}, "spec": {"type": "NodePort", "ports": ports}});
    node.client()?.create(SERVICES, &service)?;
    ensure!(node.client()?.call("DELETE", &format!("{SERVICES}/wide"), None).status == 200, "cannot delete it");
    Ok(())
}
