//! The write sequence by itself, on a cluster in memory.

#![allow(clippy::unwrap_used, reason = "a failed step fails the test")]

use std::sync::Arc;

use crdplane_cluster::access::SYSTEM;
use crdplane_cluster::journal::{Entry, Journal, Reader, Stage};
use crdplane_cluster::{AdmitAll, Call, Cluster, DEFAULT_MAX_OBJECT_BYTES, Edit, Notes, Origin, PatchType, Pipeline};
use crdplane_object::time::Clock;
use crdplane_object::{Ids, Release, Value, json, value};
use crdplane_resource::deletion::DeleteOptions;
use crdplane_store::Key;
use parking_lot::Mutex;

fn pipeline(cluster: Cluster) -> Pipeline {
    Pipeline::new(cluster.into(), Box::new(AdmitAll), &[], DEFAULT_MAX_OBJECT_BYTES)
}

/// Creates a ConfigMap, patches it twice in one way, and deletes it twice. Returns it as it was created.
async fn live_and_go(pipeline: &Pipeline, origin: Origin) -> Value {
    let (cluster, notes) = (pipeline.cluster(), Notes::default());
    let endpoint = cluster.registry.find_kind("v1", "ConfigMap").unwrap();
    let call = Call { namespace: "a", ..Call::new(cluster, &endpoint, &SYSTEM, &notes, origin) };
    let new = value!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"generateName": "c-"}, "data": {"k": "1"}});
    let created = json::parse(&pipeline.create(&call, new).await.unwrap().json).unwrap();
    let call = Call { name: created.name(), ..call };
    for _ in 0..2 {
        pipeline.update(&call, Edit::Patch(PatchType::Merge, br#"{"data": {"k": "2"}}"#)).await.unwrap();
    }
    pipeline.delete(&call, &DeleteOptions::default()).await.unwrap();
    assert!(pipeline.delete(&call, &DeleteOptions::default()).await.is_err());
    created
}

#[tokio::test]
async fn a_fixed_clock_and_seed_give_the_same_object() {
    let created = async |seed| {
        let clock = Clock::new(|| "2001-02-03T04:05:06Z".parse().unwrap());
        live_and_go(
            &pipeline(Cluster { clock, ids: Ids::seeded(seed), ..Cluster::offline(Release::NEWEST) }),
            Origin::Server,
        )
        .await
    };
    let (first, again, other) = (created(1).await, created(1).await, created(2).await);
    assert_eq!(first, again);
    assert_eq!(first.metadata()["creationTimestamp"], "2001-02-03T04:05:06Z");
    assert_eq!(first.metadata()["managedFields"][0]["time"], "2001-02-03T04:05:06Z");
    assert!(first.uid() != other.uid() && first.name() != other.name());
}

#[derive(Default)]
struct Lines(Mutex<Vec<String>>);

impl Reader for Lines {
    fn read(&self, stage: Stage, entry: &Entry) {
        let Some(outcome) = entry.outcome.filter(|_| stage == Stage::Complete) else { return };
        let data = |object: &Option<Arc<crdplane_store::Object>>| {
            object.as_ref().map(|it| it.value()["data"]["k"].to_string())
        };
        let changes: Vec<_> = entry
            .changes
            .iter()
            .map(|it| [&it.before, &it.after].map(data).map(Option::unwrap_or_default).join(">"))
            .collect();
        self.0.lock().push(format!(
            "{} {} {} {}",
            entry.target.verb,
            entry.target.resource,
            outcome.code,
            changes.concat()
        ));
    }
}

#[tokio::test]
async fn the_journal_has_each_of_the_servers_own_writes_once() {
    let lines = Arc::new(Lines::default());
    let pipeline =
        pipeline(Cluster { journal: Journal::new(vec![lines.clone()]), ..Cluster::offline(Release::NEWEST) });
    // Whoever serves a request keeps its entry.
    live_and_go(&pipeline, Origin::Request).await;
    live_and_go(&pipeline, Origin::Server).await;
    let direct = pipeline.cluster().creation(Key::new("secrets", "a", "s"), value!({"data": {"k": "3"}}));
    pipeline.cluster().commit(direct).await.unwrap();
    let expected = [
        r#"create configmaps 201 >"1""#,
        r#"patch configmaps 200 "1">"2""#,
        "patch configmaps 200 ",
        r#"delete configmaps 200 "2">"#,
        "delete configmaps 404 ",
        r#"create secrets 201 >"3""#,
    ];
    assert_eq!(*lines.0.lock(), expected);
}
