//! The workloads, and what they cost one server. CPU and memory are read from Linux's `/proc`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use crdplane_conformance::{Client, Dialer, Process, Request, Server, wait_until};
use crdplane_object::{Value, value, yaml};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::objects::{Crd, route};
use crate::project;
use crate::tools::Tool;

const WRK: Tool = Tool("wrk=4.2.0");
const WRITERS: usize = 4;
/// wrk's script. The values come through the environment.
const SCRIPT: &str = r#"
local path, body, names, serial = os.getenv("TARGET"), os.getenv("BODY"), tonumber(os.getenv("NAMES")), 0
wrk.method = os.getenv("METHOD")
wrk.headers["Authorization"] = "Bearer " .. os.getenv("TOKEN")
wrk.headers["Content-Type"] = wrk.method == "PATCH" and "application/apply-patch+yaml" or "application/json"
function request()
  serial = serial + 1
  local values = {NAME = "r" .. serial % names, SERIAL = "v" .. serial}
  return wrk.format(nil, (path:gsub("@(%u+)", values)), nil, wrk.method ~= "GET" and body:gsub("@(%u+)", values) or nil)
end
function done(summary)
  local errors = summary.errors
  print(summary.requests, summary.duration, errors.status + errors.connect + errors.read + errors.write + errors.timeout)
end
"#;

pub struct Load {
    server: Server,
    client: Client,
}

impl Load {
    pub fn on(server: Server) -> Result<Self> {
        Ok(Self { client: server.client()?, server })
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.server.kubeconfig()
    }

    fn cluster(&self) -> Result<Value> {
        Ok(yaml::parse(&fs::read(self.kubeconfig())?)?["clusters"][0]["cluster"].clone())
    }

    /// As a `caBundle`.
    pub fn authority(&self) -> Result<Value> {
        Ok(self.cluster()?["certificate-authority-data"].clone())
    }

    pub fn client(&self) -> Result<Client> {
        self.server.client()
    }

    /// A client without credentials of its own.
    pub fn stranger(&self) -> Result<Client> {
        let path = self.server.folder().join("stranger");
        fs::write(&path, value!({"clusters": [{"cluster": self.cluster()?}]}).to_string())?;
        Client::new(&path)
    }

    /// Resident, in MiB.
    pub fn memory(&self) -> Result<f64> {
        let bytes: u64 = self.server.processes.iter().map(Process::resident_bytes).sum::<Result<_>>()?;
        Ok(bytes as f64 / f64::from(1 << 20))
    }

    pub fn cpu_microseconds(&self) -> Result<f64> {
        let time: Duration = self.server.processes.iter().map(Process::cpu_time).sum::<Result<_>>()?;
        Ok(time.as_secs_f64() * 1e6)
    }

    /// Returns once each has judged an object.
    pub fn install(&mut self, crds: &[Crd]) -> Result<()> {
        for crd in crds {
            let path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions".into();
            let request = Request { method: "POST".into(), path, body: Some(crd.json.clone()), ..Request::default() };
            let reply = self.client.send(&request);
            ensure!(reply.status == 201, "a CRD was refused: {}", reply.body());
        }
        crds.iter().try_for_each(|crd| {
            let path = format!("{}?dryRun=All", crd.collection);
            wait_until("a CRD is served", || Ok(self.client.create(&path, &crd.smallest_object).is_ok()))
        })
    }

    /// The path of the routes in a new namespace.
    pub fn collection(&mut self, namespace: &str) -> Result<String> {
        self.client.create("/api/v1/namespaces", &value!({"metadata": {"name": namespace}}))?;
        Ok(format!("/apis/bench.example.com/v1/namespaces/{namespace}/routes"))
    }

    /// With it, requests pay for authentication and RBAC as an operator's do.
    pub fn token_of(&mut self, name: &str) -> Result<String> {
        const ACCOUNTS: &str = "/api/v1/namespaces/default/serviceaccounts";
        self.client.create(ACCOUNTS, &value!({"metadata": {"name": name}}))?;
        self.client.create(
            "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
            &value!({
                "metadata": {"name": name},
                "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
                "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": "default"}],
            }),
        )?;
        let issued = self.client.create(&format!("{ACCOUNTS}/{name}/token"), &value!({"spec": {}}))?;
        Ok(issued["status"]["token"].text().into())
    }

    pub fn fill(&self, collection: &str, count: usize) -> Result<()> {
        self.fill_with(collection, count, |number| route(&format!("r{number}"), &format!("{number}")))
    }

    pub fn fill_with(&self, collection: &str, count: usize, object: impl Fn(usize) -> Value + Sync) -> Result<()> {
        let write_share = |first: usize| {
            let mut client = self.server.client()?;
            (first..count).step_by(WRITERS).try_for_each(|number| client.create(collection, &object(number)).map(drop))
        };
        thread::scope(|scope| {
            let writers: Vec<_> = (0..WRITERS).map(|first| scope.spawn(move || write_share(first))).collect();
            writers.into_iter().try_for_each(|writer| writer.join().ok().context("a writer panicked")?)
        })
    }

    /// The server's CPU microseconds for one create and its delivery to every watcher.
    pub fn create_watched(&mut self, watchers: usize, creates: usize) -> Result<f64> {
        let collection = self.collection("watched")?;
        let since = self.client.get(&collection).body().resource_version().to_owned();
        let path = format!("{collection}?watch=true&resourceVersion={since}&timeoutSeconds=30");
        let (request, delivered) = (Request { method: "GET".into(), path, ..Request::default() }, AtomicUsize::new(0));
        let watch = |mut client: Client| {
            let mut seen = 0;
            client.stream(&request, |so_far| {
                let news = String::from_utf8_lossy(&so_far[seen..]);
                delivered.fetch_add(news.matches('\n').count(), Ordering::Relaxed);
                seen = so_far.len();
            });
        };
        thread::scope(|scope| {
            for _ in 0..watchers {
                let client = self.server.client()?;
                scope.spawn(|| watch(client));
            }
            // The handshakes are not part of the cost.
            thread::sleep(Duration::from_secs(3));
            let before = self.cpu_microseconds()?;
            self.fill(&collection, creates)?;
            wait_until("every event has arrived", || Ok(delivered.load(Ordering::Relaxed) == watchers * creates))?;
            Ok((self.cpu_microseconds()? - before) / creates as f64)
        })
    }

    /// Server CPU microseconds a request, for 5 seconds, with `streams` at once on one HTTP/2 connection.
    pub fn multiplex(
        &self,
        streams: usize,
        method: &str,
        request: impl Fn(usize) -> (String, Option<Value>),
    ) -> Result<f64> {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let http = Dialer::new(&self.kubeconfig())?.http2().await?;
            let (before, began) = (self.cpu_microseconds()?, Instant::now());
            let requests = (0..).take_while(|_| began.elapsed() < Duration::from_secs(5)).map(request);
            let replies =
                stream::iter(requests).map(async |(path, body)| http.demand(method, &path, body.as_ref()).await);
            let count = replies.buffer_unordered(streams).try_fold(0, async |count, _| Ok(count + 1)).await?;
            Ok((self.cpu_microseconds()? - before) / f64::from(count))
        })
    }

    /// Wall and server CPU microseconds a request, for 5 seconds, over `names` objects.
    pub fn hammer(
        &self,
        token: &str,
        (method, path, body): (&str, &str, &Value),
        names: usize,
        connections: usize,
    ) -> Result<[f64; 2]> {
        let script = self.server.folder().join("load.lua");
        fs::write(&script, SCRIPT)?;
        let mut wrk = WRK.command("wrk")?;
        wrk.args(["-t1", &format!("-c{connections}"), "-d5s", "--timeout=5s", "-s"]).arg(script);
        wrk.arg(self.cluster()?["server"].text());
        wrk.envs([("TOKEN", token), ("METHOD", method), ("TARGET", path), ("NAMES", &names.to_string())]);
        wrk.env("BODY", body.to_string());
        let before = self.cpu_microseconds()?;
        let report = project::output(&mut wrk)?;
        let spent = self.cpu_microseconds()? - before;
        let totals: Vec<f64> = report.lines().last().unwrap_or_default().split('\t').flat_map(str::parse).collect();
        let [requests, microseconds, 0.0] = totals[..] else { anyhow::bail!("{method} {path} failed:\n{report}") };
        Ok([microseconds / requests, spent / requests])
    }
}
