//! `/metrics`, under kube-apiserver's names. The requests are counted from the journal.

use std::hash::BuildHasher;
use std::sync::Arc;

use crdplane_cluster::journal::{Entry, Outcome, Reader, Stage, Target};
use crdplane_cluster::registry::Registry;
use crdplane_object::ApiError;
use crdplane_object::time::Timestamp;
use crdplane_store::Store;
use foldhash::{HashMap, HashSet};
use parking_lot::{Mutex, RwLock};
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, TextEncoder,
};

use crate::health::git_version;
use crate::http::reply::{self, Reply};

/// Upper bounds in seconds: those that dashboards for kube-apiserver name, after three of our own.
const BUCKETS: [f64; 26] = [
    0.0001, 0.0005, 0.001, 0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0, 1.25, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0,
    10.0, 15.0, 20.0, 30.0, 45.0, 60.0,
];
/// Types come and go. Past this many series, new ones are counted without their type.
const MAX_SERIES: usize = 20_000;
const LABELS: [&str; 7] = ["dry_run", "group", "resource", "scope", "subresource", "verb", "version"];

pub struct Metrics {
    store: Store,
    registry: Arc<Registry>,
    started: Timestamp,
    /// The values of [`LABELS`] that are in use, each set joined into one text.
    series: Mutex<HashSet<String>>,
    /// By the hash of their labels and code, so that counting a request builds no text.
    known: RwLock<HashMap<u64, (IntCounter, Histogram)>>,
    answered: IntCounterVec,
    durations: HistogramVec,
    open_watches: IntGaugeVec,
}

impl Metrics {
    pub fn new(store: Store, registry: Arc<Registry>) -> prometheus::Result<Self> {
        let about = |name, help| Opts::new(name, help).const_label("component", "apiserver");
        let durations = about("apiserver_request_duration_seconds", "Time until the reply begins.");
        Ok(Self {
            store,
            registry,
            started: Timestamp::now(),
            series: Mutex::default(),
            known: RwLock::default(),
            answered: IntCounterVec::new(
                about("apiserver_request_total", "Answered requests."),
                &[&["code"], &LABELS[..]].concat(),
            )?,
            durations: HistogramVec::new(HistogramOpts::from(durations).buckets(BUCKETS.into()), &LABELS)?,
            open_watches: IntGaugeVec::new(about("apiserver_longrunning_requests", "Open watches."), &LABELS[1..])?,
        })
    }

    pub fn page(&self) -> Result<Reply, ApiError> {
        let text = self.encode().map_err(ApiError::internal)?;
        Ok(reply::reply(200, "text/plain; version=0.0.4; charset=utf-8", text))
    }

    fn encode(&self) -> prometheus::Result<String> {
        let page = prometheus::Registry::new();
        page.register(Box::new(self.answered.clone()))?;
        page.register(Box::new(self.durations.clone()))?;
        page.register(Box::new(self.open_watches.clone()))?;
        let stored =
            IntGaugeVec::new(Opts::new("apiserver_storage_objects", "Stored objects of each type."), &["resource"])?;
        for resource in self.store.resources() {
            stored.with_label_values(&[&resource]).set(self.store.count(&resource) as i64);
        }
        page.register(Box::new(stored))?;

        let gauge = |about: Opts, value: i64| {
            let gauge = IntGauge::with_opts(about)?;
            gauge.set(value);
            page.register(Box::new(gauge))
        };
        let build = Opts::new("kubernetes_build_info", "The server's version, in the labels.");
        let release = self.registry.release();
        let build = build.const_label("git_version", git_version(release)).const_label("major", "1");
        gauge(build.const_label("minor", release.minor().to_string()), 1)?;
        gauge(Opts::new("process_start_time_seconds", "When the server started."), self.started.as_second())?;
        if let Some(bytes) = resident_bytes() {
            gauge(Opts::new("process_resident_memory_bytes", "Memory in use."), bytes)?;
        }
        TextEncoder::new().encode_to_string(&page.gather())
    }

    /// The values of [`LABELS`]. A caller must not be able to invent any, so a type that is not served goes unnamed.
    fn labels<'e>(&self, entry: &'e Entry) -> [&'e str; 7] {
        let named = labels_of(entry);
        let (key, mut series) = (named.join("\n"), self.series.lock());
        if entry.target.path.is_some()
            || series.contains(&key)
            || series.len() < MAX_SERIES && self.is_served(&entry.target) && series.insert(key)
        {
            return named;
        }
        let [dry_run, _, _, scope, _, verb, _] = named;
        [dry_run, "", "", scope, "", verb, ""]
    }

    fn count(&self, entry: &Entry, outcome: Outcome) {
        let add = |(answered, durations): &(IntCounter, Histogram)| {
            answered.inc();
            durations.observe(outcome.took.as_secs_f64());
        };
        let (named, known) = (labels_of(entry), self.known.read());
        let hash = known.hasher().hash_one((named, outcome.code));
        if let Some(series) = known.get(&hash) {
            return add(series);
        }
        drop(known);
        let (labels, code) = (self.labels(entry), http::StatusCode::from_u16(outcome.code).unwrap_or_default());
        let answered = self.answered.with_label_values(&[&[code.as_str()], &labels[..]].concat());
        let series = (answered, self.durations.with_label_values(&labels));
        add(&series);
        if labels == named {
            self.known.write().insert(hash, series);
        }
    }

    fn is_served(&self, target: &Target) -> bool {
        self.registry.find(&target.group, &target.version, &target.resource).is_some_and(|endpoint| {
            matches!(&*target.subresource, "" | "status" | "scale")
                || endpoint.resource.subresources.iter().any(|subresource| subresource.name == target.subresource)
        })
    }
}

impl Reader for Metrics {
    /// A request counts once its reply begins, and a watch also for as long as it lasts.
    fn read(&self, stage: Stage, entry: &Entry) {
        let Some(outcome) = entry.outcome else { return };
        if stage == Stage::Streaming || !outcome.is_stream {
            self.count(entry, outcome);
        }
        if outcome.is_stream && entry.target.verb == "watch" {
            self.open_watches.with_label_values(&self.labels(entry)[1..]).add(if stage == Stage::Streaming {
                1
            } else {
                -1
            });
        }
    }
}

fn labels_of(entry: &Entry) -> [&str; 7] {
    let target = &entry.target;
    if let Some(asked) = &target.path {
        let known = ["/healthz", "/livez", "/readyz", "/metrics", "/version", "/apis", "/api", "/openapi"];
        let path = known.into_iter().find(|path| asked.starts_with(path)).unwrap_or_default();
        return ["", "", "", "", path, if target.verb == "get" { "GET" } else { "other" }, ""];
    }
    let verb = match &*target.verb {
        "get" => "GET",
        "list" => "LIST",
        "watch" => "WATCH",
        "create" => "POST",
        "update" => "PUT",
        "patch" if entry.is_apply => "APPLY",
        "patch" => "PATCH",
        "delete" | "deletecollection" => "DELETE",
        _ => "other",
    };
    let scope = match target {
        _ if !target.name.is_empty() || verb == "POST" => "resource",
        _ if target.namespace.is_empty() => "cluster",
        _ => "namespace",
    };
    let dry_run = if entry.dry_run { "All" } else { "" };
    [dry_run, &target.group, &target.resource, scope, &target.subresource, verb, &target.version]
}

/// Known on Linux only.
fn resident_bytes() -> Option<i64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<i64>().ok()? * 1024)
}
