//! Three replicas on a three-member etcd, with members and replicas killed and paused.

use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use crdplane_conformance::pki::Authority;
use crdplane_conformance::{Client, Process};
use crdplane_object::{value, yaml};
use rustix::process::{Pid, Signal, kill_process};

use super::check::check;
use super::workload::{Load, REGISTERS, define};
use super::{Node, seeded};
use crate::etcd::Cluster;
use crate::project::wait_until;

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillMember,
    PauseMember,
    KillReplica,
    PauseReplica,
    LoseQuorum,
}

pub fn long(etcd: &Path) -> Result<()> {
    super::upkeep::faults(etcd)?;
    faults(etcd, 8)
}

pub fn faults(etcd: &Path, rounds: usize) -> Result<()> {
    let mut cluster = Cluster::start(etcd, 3)?;
    let mut nodes = start_replicas(&cluster)?;
    check_sharing(&nodes)?;
    let mut random = seeded()?;
    let history = Load::during(nodes.iter().map(Node::kubeconfig).collect(), &mut random.fork(), |load| {
        for _ in 0..rounds {
            use Fault::*;
            let mut faults = [KillMember, PauseMember, KillReplica, PauseReplica, LoseQuorum];
            random.shuffle(&mut faults);
            for fault in faults {
                load.progress(50)?;
                // Some outlast a lease, an election and a compaction, and some do not.
                let length = Duration::from_millis(random.u64(200..6000));
                let target = random.usize(..3);
                let suffered = suffer(fault, target, length, load, &mut cluster, &mut nodes);
                suffered.with_context(|| format!("{fault:?} {target} for {length:?}"))?;
                wait_until("all replicas are ready", || Ok(nodes.iter().all(Node::is_ready)))?;
            }
        }
        load.progress(50)
    })?;
    println!("{} faults: {history}", 5 * rounds);
    check(&history)
}

fn start_replicas(cluster: &Cluster) -> Result<Vec<Node>> {
    let authority = Authority::new()?;
    let mut urls = cluster.urls().to_vec();
    let start = |_| {
        // Each prefers another member.
        urls.rotate_left(1);
        let mut node = Node::new(|command, folder| {
            command.args(["--etcd-servers", &urls.join(","), "--etcd-compaction-interval", "1s"]);
            command.arg("--ca-file").arg(folder.join("ca.pem"));
        })?;
        fs::write(node.path("ca.pem"), authority.certificate.clone() + &authority.key_pem())?;
        node.start().map(|()| node)
    };
    (0..3).map(start).collect()
}

/// One replica's kubeconfig works on another, which also serves the type that the first was given.
fn check_sharing(nodes: &[Node]) -> Result<()> {
    let read = |node: &Node| anyhow::Ok(yaml::parse(&fs::read(node.kubeconfig())?)?);
    let mut mixed = read(&nodes[1])?;
    mixed.set("users", &read(&nodes[0])?["users"]);
    fs::write(nodes[1].path("mixed"), mixed.to_string())?;
    let mut other = Client::new(&nodes[1].path("mixed"))?;
    ensure!(other.get("/api/v1/namespaces").status == 200, "a replica refuses the certificate from another");
    define(&mut nodes[0].client()?)?;
    let defined = Instant::now();
    wait_until("another replica serves the new type", || Ok(other.get(REGISTERS).status == 200))?;
    println!("another replica served a new type after {:.1?}", defined.elapsed());
    Ok(())
}

fn suffer(
    fault: Fault,
    target: usize,
    length: Duration,
    load: &Load,
    etcd: &mut Cluster,
    nodes: &mut [Node],
) -> Result<()> {
    // With one of three gone, writes must go on.
    let endure = || {
        sleep(length);
        load.progress(10)
    };
    let another = (target + 1) % 3;
    match fault {
        Fault::KillMember => {
            etcd.kill(target);
            endure()?;
            etcd.revive(target)
        }
        Fault::PauseMember => paused(etcd.process(target), endure),
        Fault::KillReplica => {
            nodes[target].kill()?;
            endure()?;
            nodes[target].start()
        }
        // All clients may be waiting for this one.
        Fault::PauseReplica => paused(nodes[target].process.as_ref(), || {
            sleep(length);
            ensure!(nodes[another].is_ready(), "a paused replica holds up another");
            Ok(())
        }),
        Fault::LoseQuorum => {
            etcd.kill(target);
            etcd.kill(another);
            check_refusal(&nodes[target])?;
            etcd.revive(target)?;
            etcd.revive(another)
        }
    }
}

fn paused(process: Option<&Process>, meanwhile: impl FnOnce() -> Result<()>) -> Result<()> {
    let id = Pid::from_child(&process.context("it is not running")?.0);
    kill_process(id, Signal::STOP)?;
    let outcome = meanwhile();
    kill_process(id, Signal::CONT)?;
    outcome
}

fn check_refusal(node: &Node) -> Result<()> {
    let namespace = value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "no-quorum-"}});
    let calls = [("GET", "/readyz", None), ("GET", REGISTERS, None), ("POST", "/api/v1/namespaces", Some(&namespace))];
    std::thread::scope(|scope| {
        let call = |(method, path, body)| {
            scope.spawn(move || {
                let (mut client, began) = (node.client()?, Instant::now());
                let status = client.call(method, path, body).status;
                println!("without a quorum, {method} {path}: {status} after {:.1?}", began.elapsed());
                ensure!(status >= 500, "{method} {path} must fail without a quorum");
                Ok(())
            })
        };
        calls.map(call).into_iter().try_for_each(|call| call.join().ok().context("a client panicked")?)
    })
}
