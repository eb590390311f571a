//! What the recorded scenarios cannot show of watches: streamed lists, and the end of the history.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use crdplane_object::{Value, json, value};
use futures_util::future::join;
use tempfile::TempDir;

use crate::widgets::*;

const STREAMED: &str = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";

#[test]
fn a_streamed_list_has_the_present_state_then_a_bookmark_then_the_changes() {
    talk(&serve(&[]), async |api| {
        api.create(CRDS, widget_crd()).await;
        let old = api.create(WIDGETS, widget("a")).await;
        api.create(WIDGETS, widget("unlabelled")).await;
        let labelled = api.patch(&format!("{WIDGETS}/a"), value!({"metadata": {"labels": {"on": ""}}})).await;
        let mut watches = Vec::new();
        for revision in ["", "0", old.resource_version()] {
            let mut events =
                api.watch(WIDGETS, &format!("{STREAMED}&labelSelector=on&resourceVersion={revision}")).await;
            assert_eq!(next_event(&mut events).await, ("ADDED".into(), labelled.clone()));
            let (event_type, end) = next_event(&mut events).await;
            assert_eq!((&*event_type, end.kind()), ("BOOKMARK", "Widget"));
            assert_eq!(end.resource_version(), labelled.resource_version());
            assert_eq!(*end.annotations(), value!({"k8s.io/initial-events-end": "true"}));
            watches.push(events);
        }
        let changed = api.patch(&format!("{WIDGETS}/a"), value!({"spec": 1})).await;
        for events in &mut watches {
            assert_eq!(next_event(events).await, ("MODIFIED".into(), changed.clone()));
        }
        let mut of_nothing = api.watch(WIDGETS, &format!("{STREAMED}&labelSelector=absent")).await;
        assert_eq!(next_event(&mut of_nothing).await.0, "BOOKMARK");
    });
}

#[test]
fn a_list_that_is_streamed_during_writes_misses_and_repeats_none() {
    const COUNT: usize = 200;
    talk(&serve(&[]), async |api| {
        api.create(CRDS, widget_crd()).await;
        let widgets = |range: std::ops::Range<usize>| range.map(|index| widget(&format!("w{index}")));
        api.create_all(WIDGETS, widgets(0..COUNT / 4)).await;
        let (mut events, ()) =
            join(api.watch(WIDGETS, STREAMED), api.create_all(WIDGETS, widgets(COUNT / 4..COUNT))).await;
        let mut seen = Vec::new();
        while seen.len() <= COUNT {
            seen.push(next_event(&mut events).await);
        }
        let end = seen.iter().position(|(event_type, _)| event_type == "BOOKMARK").unwrap();
        let revisions: Vec<u64> = seen.iter().map(|(_, object)| object.resource_version().parse().unwrap()).collect();
        assert!(revisions[..end].iter().all(|&revision| revision <= revisions[end]));
        assert!(revisions[end..].is_sorted_by(|earlier, later| earlier < later));
        seen.remove(end);
        let mut names: Vec<_> = seen.iter().map(|(_, object)| object.name().to_owned()).collect();
        names.sort();
        assert_eq!(names, api.names(WIDGETS).await);
    });
}

#[test]
fn a_recent_position_outlasts_large_writes_but_not_a_restart() {
    let folder = TempDir::new().unwrap();
    let first = talk(&serve_folder(folder.path(), &[]), async |api| {
        api.create(CRDS, widget_crd()).await;
        let mut revisions =
            vec![api.create(WIDGETS, heavy_widget("a", 1400 << 10)).await.resource_version().to_owned()];
        let query = format!("resourceVersion={}", revisions[0]);
        for count in 0..13 {
            let patched = api.patch(&format!("{WIDGETS}/a"), value!({"count": count})).await;
            revisions.push(patched.resource_version().to_owned());
            // A client that reads pages keeps the history, however slowly this machine writes.
            api.get(&format!("{WIDGETS}?{query}&resourceVersionMatch=Exact&labelSelector=absent")).await;
        }
        assert_eq!(next_event(&mut api.watch(WIDGETS, &query).await).await.1.resource_version(), revisions[1]);
        query
    });
    talk(&serve_folder(folder.path(), &[]), async |api| {
        let mut events = api.watch(WIDGETS, &first).await;
        let (event_type, status) = next_event(&mut events).await;
        assert_eq!((&*event_type, &status["code"]), ("ERROR", &value!(410)));
        assert_eq!(events.next().await.unwrap(), None);
    });
}

#[test]
fn a_list_is_continued_for_five_minutes_and_then_only_in_the_present() {
    talk(&serve(&[]), async |api| {
        api.create(CRDS, widget_crd()).await;
        api.create_all(WIDGETS, ["a", "b"].into_iter().map(widget)).await;
        let next_page = |token: &str| format!("{WIDGETS}?limit=1&continue={token}");
        let first = api.get(&next_page("")).await;
        let aged = |seconds: i64| {
            let mut token =
                json::parse(&URL_SAFE_NO_PAD.decode(first["metadata"]["continue"].text()).unwrap()).unwrap();
            token.set("began", token["began"].as_i64().unwrap() - seconds);
            next_page(&URL_SAFE_NO_PAD.encode(json::to_vec(&token)))
        };
        assert_eq!(api.names(&aged(60)).await, ["b"]);
        let refusal = api.http.call("GET", &aged(301), None).await.unwrap();
        assert_eq!(refusal.status, 410);
        assert_eq!(api.names(&next_page(refusal.body()["metadata"]["continue"].text())).await, ["b"]);
    });
}

#[test]
fn a_watched_pod_whose_deletion_times_out_does_not_stay_terminating() {
    const PODS: &str = "/api/v1/namespaces/default/pods";
    talk(&serve(&[]), async |api| {
        let _events = api.watch(PODS, "").await;
        let spec = value!({"containers": [{"name": "main", "image": "example.com/main"}]});
        for milliseconds in 1..30 {
            api.create(PODS, value!({"metadata": {"name": format!("p{milliseconds}")}, "spec": &spec})).await;
            api.http.call("DELETE", &format!("{PODS}/p{milliseconds}?timeout={milliseconds}ms"), None).await.unwrap();
        }
        let is_settled = async || !api.get(PODS).await["items"].items().iter().any(Value::is_deleting);
        eventually("no Pod is terminating", is_settled).await;
    });
}
