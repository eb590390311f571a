//! A server on SQLite under many objects, types and watches, measured through Linux's `/proc`.

pub mod churn;
pub mod growth;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use crdplane_conformance::{Dialer, Http2, Server};
use crdplane_object::{Value, manifests, value};
use futures_util::{StreamExt, TryStreamExt, stream};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::project;

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const NAMESPACES: &str = "/api/v1/namespaces";
const ALL_CRON_TABS: &str = "/apis/stable.example.com/v1/crontabs";
const AT_ONCE: usize = 32;
const WATCHES_ON_A_CONNECTION: usize = 100;

fn cron_tabs(namespace: usize) -> String {
    format!("/apis/stable.example.com/v1/namespaces/team-{namespace}/crontabs")
}

fn cron_tab(number: usize) -> Value {
    value!({
        "apiVersion": "stable.example.com/v1",
        "kind": "CronTab",
        "metadata": {"name": format!("job-{number}"), "labels": {"app": "report", "tier": "batch"}},
        "spec": {"cronSpec": "30 2 * * *", "image": "example.com/report:1.4"},
    })
}

fn definitions_in(path: &Path) -> Result<Vec<Value>> {
    let documents = manifests::load(&[path])?.into_iter().map(|manifest| manifest.value);
    Ok(documents.filter(|document| document.kind() == "CustomResourceDefinition").collect())
}

async fn post(http: &Http2, path: &str, object: Value) -> Result<()> {
    http.demand("POST", path, Some(&object)).await.map(drop)
}

async fn each(numbers: impl Iterator<Item = usize>, request: impl AsyncFn(usize) -> Result<()>) -> Result<()> {
    stream::iter(numbers).map(|number| request(number)).buffer_unordered(AT_ONCE).try_collect().await
}

/// The CronTab type, and namespaces for its objects.
async fn prepare(http: &Http2, namespaces: usize) -> Result<()> {
    for definition in definitions_in(&project::path("examples/crontab.yaml"))? {
        post(http, CRDS, definition).await?;
    }
    let namespace =
        |number| value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": format!("team-{number}")}});
    each(0..namespaces, async |number| post(http, NAMESPACES, namespace(number)).await).await
}

fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

/// The server that is measured.
struct Subject {
    server: Server,
    binary: PathBuf,
    data: TempDir,
}

impl Subject {
    fn start(profile: &str) -> Result<Self> {
        let (binary, data) = (project::build(profile)?, TempDir::new()?);
        Ok(Self { server: Server::crdplane(&binary, &[Path::new("--data-dir"), data.path()])?, binary, data })
    }

    /// After SIGKILL. Returns how long it took to be ready.
    fn restart(&mut self) -> Result<Duration> {
        self.server.processes.clear();
        let began = Instant::now();
        self.server = Server::crdplane(&self.binary, &[Path::new("--data-dir"), self.data.path()])?;
        Ok(began.elapsed())
    }

    /// Returns how long it took to exit.
    fn terminate(&mut self) -> Result<Duration> {
        let (process, began) = (&mut self.server.processes[0].0, Instant::now());
        kill_process(Pid::from_child(process), Signal::TERM)?;
        ensure!(process.wait()?.success(), "the server failed as it stopped");
        Ok(began.elapsed())
    }

    fn talk<T>(&self, conversation: impl AsyncFnOnce(&Http2) -> Result<T>) -> Result<T> {
        runtime()?.block_on(async { conversation(&self.connect().await?).await })
    }

    async fn connect(&self) -> Result<Http2> {
        Dialer::new(&self.server.kubeconfig())?.http2().await
    }

    async fn connections_for(&self, watches: usize) -> Result<Vec<Http2>> {
        stream::iter(0..watches.div_ceil(WATCHES_ON_A_CONNECTION)).then(|_| self.connect()).try_collect().await
    }

    fn cpu(&self) -> Result<Duration> {
        self.server.processes[0].cpu_time()
    }

    async fn cpu_for(&self, work: impl Future<Output = Result<()>>) -> Result<Duration> {
        let before = self.cpu()?;
        work.await?;
        Ok(self.cpu()?.saturating_sub(before))
    }

    fn resident_bytes(&self) -> Result<u64> {
        self.server.processes[0].resident_bytes()
    }

    fn file_bytes(&self) -> Result<u64> {
        fs::read_dir(&self.data)?.map(|file| Ok(file?.metadata()?.len())).sum()
    }
}

fn runtime() -> Result<tokio::runtime::Runtime> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}
