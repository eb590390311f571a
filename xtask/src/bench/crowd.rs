//! What one client's load costs the others.

use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crdplane_conformance::{Client, Dialer, Request, open_crd};
use crdplane_object::{Value, json, value};
use futures_util::future::try_join_all;

use super::load::Load;
use super::objects::{Crd, pod};
use super::{Cost, Start, milliseconds};

const PODS: &str = "/api/v1/namespaces/default/pods";
const BY_NODE: &str = "/api/v1/namespaces/default/pods?fieldSelector=spec.nodeName%3Dn1";
const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
const HOOKS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
/// For a load to reach its full strength.
const WARMING: Duration = Duration::from_secs(2);

pub fn measure(start: Start<'_>) -> Result<Vec<Cost>> {
    let mut load = Load::on(start()?)?;
    let (noisy, quiet) = (load.token_of("noisy")?, load.token_of("quiet")?);
    load.fill_with(PODS, 2000, |number| pod(&format!("p{number}"), &format!("n{}", number / 10)))?;
    let listing = request("GET", BY_NODE, None, &noisy);
    let costly = request("POST", &format!("{}?dryRun=All", costly_type(&mut load)?), Some(&costly_object()), &noisy);
    let flood = request(
        "POST",
        PODS,
        Some(&value!({"metadata": {"generateName": "f"}, "spec": pod("", "f")["spec"].clone()})),
        &noisy,
    );

    let mut lease = load.client()?.create(LEASES, &value!({"metadata": {"name": "leader"}, "spec": {}}))?;
    let mut holder = load.stranger()?;
    let mut renew = || {
        let transitions = lease["spec"]["leaseTransitions"].as_i64().unwrap_or(0);
        lease.entry("spec").set("leaseTransitions", transitions + 1);
        let reply = holder.send(&request("PUT", &format!("{LEASES}/leader"), Some(&lease), &quiet));
        ensure!(reply.status == 200, "a renewal got {}", reply.body());
        lease = reply.body();
        Ok(())
    };
    let probe = || {
        let reply = load.client()?.get("/livez");
        ensure!(reply.status == 200, "/livez got {}", reply.body());
        Ok(())
    };
    let ahead = |name, amount| Cost { name, target: 1, amount };
    Ok(vec![
        ahead("list 10 of 2,000 Pods by node, CPU µs", list_cost(&load)?),
        ahead("write to event beside 100 idle watchers, ms", write_to_event(&load)?),
        ahead("/livez beside 16 listing clients, ms", beside(&load, &listing, 16, || percentile(50, 21, probe))?),
        ahead(
            "lease beside 8 clients with costly CEL, ms",
            beside(&load, &costly, 8, || percentile(50, 21, &mut renew))?,
        ),
        ahead(
            "lease under a flood, 99th percentile, ms",
            beside(&load, &flood, 64, || percentile(99, 200, &mut renew))?,
        ),
        ahead("delete a hung webhook with 210 writes on it, ms", delete_hung_webhook(&load, &noisy)?),
    ])
}

/// For a [`Load::stranger`], who is then the holder of `token`.
fn request(method: &str, path: &str, body: Option<&Value>, token: &str) -> Request {
    let headers = vec![("authorization".into(), format!("Bearer {token}"))];
    Request { method: method.into(), path: path.into(), headers, body: body.map(json::to_vec), anonymous: false }
}

fn percentile(rank: usize, samples: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..samples {
        times.push(milliseconds(&mut work)?.0);
        thread::sleep(Duration::from_millis(10));
    }
    Ok(ranked(rank, times))
}

fn ranked(percent: usize, mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() * percent).div_ceil(100) - 1]
}

/// Measures while `clients` repeat a request. It may be turned away for overload, but not refused.
fn beside(load: &Load, request: &Request, clients: usize, measure: impl FnOnce() -> Result<f64>) -> Result<f64> {
    let is_over = AtomicBool::new(false);
    let repeat = |mut client: Client| {
        while !is_over.load(Ordering::Relaxed) {
            let reply = client.send(request);
            ensure!(matches!(reply.status, 200 | 201 | 429), "{} got {}", request.path, reply.body());
        }
        Ok(())
    };
    let clients = (0..clients).map(|_| load.stranger()).collect::<Result<Vec<_>>>()?;
    thread::scope(|scope| {
        let threads: Vec<_> = clients.into_iter().map(|client| scope.spawn(move || repeat(client))).collect();
        thread::sleep(WARMING);
        let measured = measure();
        is_over.store(true, Ordering::Relaxed);
        threads.into_iter().try_for_each(|thread| thread.join().ok().context("a client panicked")?).and(measured)
    })
}

fn list_cost(load: &Load) -> Result<f64> {
    const LISTS: u32 = 200;
    let (mut client, path) = (load.client()?, format!("{BY_NODE}&resourceVersion=0"));
    thread::sleep(WARMING);
    let before = load.cpu_microseconds()?;
    for _ in 0..LISTS {
        ensure!(client.get(&path).body()["items"].items().len() == 10, "the list is not of ten Pods");
    }
    Ok((load.cpu_microseconds()? - before) / f64::from(LISTS))
}

/// Each watcher follows the Pods of one node.
fn write_to_event(load: &Load) -> Result<f64> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let since = load.client()?.get(&format!("{PODS}?limit=1")).body().resource_version().to_owned();
    let path = |node| format!("{PODS}?watch=true&resourceVersion={since}&fieldSelector=spec.nodeName%3Dn{node}");
    let (http, _idle, mut events) = runtime.block_on(async {
        let dialer = Dialer::new(&load.kubeconfig())?;
        let idle = try_join_all((1..=100).map(async |node| dialer.http2().await?.watch(&path(node)).await)).await?;
        let http = dialer.http2().await?;
        let events = http.watch(&path(0)).await?;
        anyhow::Ok((http, idle, events))
    })?;
    let (mut round, target) = (0, format!("{PODS}/p0"));
    percentile(50, 101, || {
        round += 1;
        let patch = value!({"metadata": {"labels": {"round": format!("r{round}")}}});
        let (_, event) =
            runtime.block_on(async { tokio::try_join!(http.demand("PATCH", &target, Some(&patch)), events.next()) })?;
        event.map(drop).context("the watch has ended")
    })
}

/// Returns its collection.
fn costly_type(load: &mut Load) -> Result<String> {
    let numbers = value!({"type": "array", "maxItems": 300, "items": {"type": "integer"}});
    let rule = value!({"rule": "!has(self.numbers) || self.numbers.all(a, self.numbers.all(b, a + b >= 0))"});
    let spec = value!({"type": "object", "properties": {"numbers": numbers}, "x-kubernetes-validations": [rule]});
    let mut crd = open_crd("bench.example.com", "Sum");
    let schema = value!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    crd.entry("spec").entry("versions").items_mut()[0].set("schema", schema);
    let crd = Crd::new(&crd);
    load.install(std::slice::from_ref(&crd)).map(|()| crd.collection)
}

fn costly_object() -> Value {
    let spec = value!({"numbers": (0..300_i64).collect::<Value>()});
    value!({"apiVersion": "bench.example.com/v1", "kind": "Sum", "metadata": {"name": "costly"}, "spec": spec})
}

fn delete_hung_webhook(load: &Load, token: &str) -> Result<f64> {
    const WRITES: usize = 210;
    // It takes connections into its backlog, and never answers.
    let (hung, mut admin) = (TcpListener::bind("127.0.0.1:0")?, load.client()?);
    let rule =
        value!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]});
    let webhook = value!({
        "name": "hung.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"], "timeoutSeconds": 10,
        "clientConfig": {"url": format!("https://{}/", hung.local_addr()?), "caBundle": load.authority()?}, "rules": [rule],
    });
    let configuration = value!({"metadata": {"name": "hung"}, "webhooks": [webhook]});
    admin.create(HOOKS, &configuration)?;
    thread::sleep(WARMING);
    let write = &request(
        "POST",
        "/api/v1/namespaces/default/configmaps",
        Some(&value!({"metadata": {"generateName": "c"}})),
        token,
    );
    let (answered, answers) = mpsc::channel();
    thread::scope(|scope| {
        for _ in 0..WRITES {
            let (mut client, answered) = (load.stranger()?, answered.clone());
            scope.spawn(move || answered.send(client.send(write).status));
        }
        thread::sleep(2 * WARMING);
        ensure!(answers.try_iter().all(|status| status == 429), "a write did not wait for the webhook");
        // The writes go on waiting, so the deletion can be repeated.
        let delete = |_| {
            let (time, reply) = milliseconds(|| Ok(admin.call("DELETE", &format!("{HOOKS}/hung"), None)))?;
            ensure!(reply.status == 200, "the deletion got {}", reply.body());
            admin.create(HOOKS, &configuration).map(|_| time)
        };
        Ok(ranked(50, (0..21).map(delete).collect::<Result<_>>()?))
    })
}
