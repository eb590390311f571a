//! The same work at one size and at ten times that. It is judged by the server's CPU time and memory; wall times are
//! only shown. `GROWTH_CRDS` names manifests whose CRDs are multiplied in place of the examples'.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use crdplane_conformance::{Events, Http2};
use crdplane_object::{Value, value};
use futures_util::future::try_join_all;

use super::{ALL_CRON_TABS, CRDS, Subject, cron_tab, cron_tabs, definitions_in, each, mebibytes, post, prepare};
use crate::project;

/// Caches miss more at the larger size. Work in proportion to the size would make it ten.
const FLAT: f64 = 1.5;
const NAMESPACES: usize = 100;
/// The namespace in which costs are measured. It has the same objects at every size.
const PROBED: usize = NAMESPACES;
const PROBES: usize = 200;
const ROUNDS: usize = 15;
/// Until the server has given back the memory that a burst has freed.
const SETTLING: Duration = Duration::from_secs(3);
const REQUESTS: [&str; 5] = ["create", "patch", "get", "list a namespace", "delete"];

#[derive(Default)]
struct Report {
    missed: Vec<String>,
}

impl Report {
    fn judge(&mut self, is_met: bool, line: String) {
        println!("{line}");
        self.missed.extend((!is_met).then_some(line));
    }

    fn flat(&mut self, what: &str, small: Duration, large: Duration) {
        let ratio = large.div_duration_f64(small);
        self.judge(ratio < FLAT, format!("  {what}: {small:.1?} and {large:.1?} of CPU, {ratio:.2} times"));
    }

    fn requests(&mut self, heading: &str, small: &[Duration], large: &[Duration]) {
        println!("{heading}");
        (0..REQUESTS.len()).for_each(|index| self.flat(REQUESTS[index], small[index], large[index]));
    }

    fn memory(&mut self, when: &str, resident: u64, stored: u64) {
        let (resident, stored) = (mebibytes(resident), mebibytes(stored));
        let allowed = 2.0 * stored + 30.0;
        let line = format!("{when}: {resident:.0} MiB resident for {stored:.0} MiB of JSON, of {allowed:.0} allowed");
        self.judge(resident < allowed, line);
    }

    /// Restarts the server, and reads all of `collection`.
    fn restart(&mut self, subject: &mut Subject, collection: &str) -> Result<()> {
        let (ready, cpu) = (subject.restart()?, subject.cpu()?);
        self.judge(cpu < Duration::from_secs(1), format!("a restart: ready after {ready:.0?}, and {cpu:.0?} of CPU"));
        let began = Instant::now();
        subject.talk(async |http| http.demand("GET", &format!("{collection}?limit=1"), None).await)?;
        println!("  the first page {:.0?} later, after {:.0?} of CPU in all", began.elapsed(), subject.cpu()?);
        let stored = subject.talk(async |http| json_bytes(http, collection).await)?;
        self.memory("after the restart and a list", subject.resident_bytes()?, stored);
        Ok(())
    }

    fn finish(self) -> Result<()> {
        ensure!(self.missed.is_empty(), "missed:\n{}", self.missed.join("\n"));
        Ok(())
    }
}

async fn json_bytes(http: &Http2, collection: &str) -> Result<u64> {
    Ok(http.demand("GET", collection, None).await?.bytes.len() as u64)
}

fn median(mut figures: Vec<Duration>) -> Duration {
    figures.sort();
    figures[figures.len() / 2]
}

/// The CPU time of one of each of [`REQUESTS`].
async fn request_costs(subject: &Subject, http: &Http2) -> Result<Vec<Duration>> {
    let (collection, patch) = (cron_tabs(PROBED), value!({"spec": {"replicas": 2}}));
    let mut costs = vec![Vec::new(); REQUESTS.len()];
    for index in (0..REQUESTS.len()).cycle().take(ROUNDS * REQUESTS.len()) {
        let request = async |number| {
            let path = format!("{collection}/job-{number}");
            match REQUESTS[index] {
                "create" => http.demand("POST", &collection, Some(&cron_tab(number))).await,
                "patch" => http.demand("PATCH", &path, Some(&patch)).await,
                "get" => http.demand("GET", &path, None).await,
                "delete" => http.demand("DELETE", &path, None).await,
                _ => http.demand("GET", &collection, None).await,
            }
            .map(drop)
        };
        costs[index].push(subject.cpu_for(each(0..PROBES, request)).await? / PROBES as u32);
    }
    Ok(costs.into_iter().map(median).collect())
}

pub fn objects() -> Result<()> {
    let (mut subject, mut report) = (Subject::start("release")?, Report::default());
    subject.talk(async |http| {
        prepare(http, NAMESPACES + 1).await?;
        let create = async |number| post(http, &cron_tabs(number % NAMESPACES), cron_tab(number)).await;
        each(0..10_000, create).await?;
        let small = request_costs(&subject, http).await?;
        each(10_000..100_000, create).await?;
        let large = request_costs(&subject, http).await?;
        report.requests("among 10,000 and 100,000 objects", &small, &large);
        report.memory("after the writes", subject.resident_bytes()?, json_bytes(http, ALL_CRON_TABS).await?);

        let (connections, resident) = (subject.connections_for(5000).await?, subject.resident_bytes()?);
        let _watches = try_join_all((0..5000).map(async |index| {
            let elsewhere = if index % 2 == 0 { cron_tabs(index % NAMESPACES) } else { "/api/v1/configmaps".into() };
            changes(&connections[index % connections.len()], &elsewhere).await
        }))
        .await?;
        println!("5,000 watches take {:.0} MiB", mebibytes(subject.resident_bytes()?.saturating_sub(resident)));
        let watched = request_costs(&subject, http).await?;
        report.requests("without and with 5,000 watches of other namespaces and types", &large, &watched);
        Ok(())
    })?;
    report.restart(&mut subject, ALL_CRON_TABS)?;
    report.finish()
}

async fn changes(http: &Http2, collection: &str) -> Result<Events> {
    http.watch(&format!("{collection}?watch=true&sendInitialEvents=false&resourceVersionMatch=NotOlderThan")).await
}

/// With names and a schema of its own. Every other one is in the same group, and the rest each in a new one.
fn variant(templates: &[Value], number: usize) -> Value {
    let mut definition = templates[number % 100 % templates.len()].clone();
    let group = format!("g{}.example.com", number * (number % 2));
    definition.set("metadata", value!({"name": format!("t{number}s.{group}")}));
    let spec = definition.entry("spec");
    spec.set("group", group);
    spec.set("names", value!({"plural": format!("t{number}s"), "kind": format!("T{number}")}));
    spec.remove("conversion");
    for version in spec.entry("versions").items_mut() {
        let properties = version.entry("schema").entry("openAPIV3Schema").entry("properties");
        properties.set(&format!("only{number}"), value!({"type": "string"}));
    }
    definition
}

pub fn definitions() -> Result<()> {
    let source = std::env::var_os("GROWTH_CRDS").map_or_else(|| project::path("examples"), Into::into);
    let templates = definitions_in(&source)?;
    ensure!(!templates.is_empty(), "{} holds no CRD", source.display());
    let (mut subject, mut report) = (Subject::start("release")?, Report::default());
    subject.talk(async |http| {
        prepare(http, NAMESPACES + 1).await?;
        let define = async |numbers: Range<usize>| {
            let mut costs = Vec::new();
            for number in numbers {
                costs.push(subject.cpu_for(post(http, CRDS, variant(&templates, number))).await?);
            }
            anyhow::Ok(costs.iter().sum::<Duration>() / costs.len() as u32)
        };
        let (first, small) = (define(0..100).await?, request_costs(&subject, http).await?);
        define(100..900).await?;
        let (last, large) = (define(900..1000).await?, request_costs(&subject, http).await?);
        report.requests("among 100 and 1,000 CRDs", &small, &large);
        report.flat("one more CRD", first, last);
        tokio::time::sleep(SETTLING).await;
        report.memory("after the writes", subject.resident_bytes()?, json_bytes(http, CRDS).await?);
        Ok(())
    })?;
    report.restart(&mut subject, CRDS)?;
    report.finish()
}

/// Deletes a new owner of `count` dependents. Returns the CPU and the wall time until all that goes has gone.
async fn collect(subject: &Subject, http: &Http2, count: usize, policy: &str) -> Result<(Duration, Duration)> {
    let collection = cron_tabs(0);
    let owner = http.demand("POST", &collection, Some(&cron_tab(0))).await?.body();
    let reference = value!({
        "apiVersion": owner.api_version(), "kind": owner.kind(), "name": owner.name(), "uid": owner.uid(),
        "blockOwnerDeletion": true,
    });
    each(1..=count, async |number| {
        let mut dependent = cron_tab(number);
        dependent.metadata_mut().set("ownerReferences", value!([&reference]));
        post(http, &collection, dependent).await
    })
    .await?;
    let (mut events, began) = (changes(http, &collection).await?, Instant::now());
    let deletion = async {
        http.demand("DELETE", &format!("{collection}/job-0?propagationPolicy={policy}"), None).await?;
        for _ in 0..=if policy == "Orphan" { 0 } else { count } {
            while events.next().await?.context("the watch ended")?["type"] != "DELETED" {}
        }
        Ok(())
    };
    let costs = (subject.cpu_for(deletion).await?, began.elapsed());
    http.demand("DELETE", &collection, None).await?;
    Ok(costs)
}

pub fn collection() -> Result<()> {
    let (subject, mut report) = (Subject::start("release")?, Report::default());
    subject.talk(async |http| {
        prepare(http, 1).await?;
        let mut delays = Vec::new();
        for _ in 0..ROUNDS {
            delays.push(collect(&subject, http, 1, "Background").await?.1);
        }
        println!("from the deletion of an owner to the event for its dependent: {:.1?}", median(delays));
        println!("each of 1,000 and of 10,000 dependents");
        for policy in ["Background", "Foreground", "Orphan"] {
            // Both sizes collect 10,000 in all, so that neither figure rests on a shorter run.
            let mut small = Duration::ZERO;
            for _ in 0..10 {
                small += collect(&subject, http, 1000, policy).await?.0;
            }
            let large = collect(&subject, http, 10_000, policy).await?;
            report.flat(&format!("{policy} (10,000 in {:.0?})", large.1), small / 10_000, large.0 / 10_000);
        }
        Ok(())
    })?;
    report.finish()
}
