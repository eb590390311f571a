use std::time::Duration;

use crdplane_object::value;

use super::entry::What::{self, *};
use super::*;

fn timeline(api_version: &str, kind: &str) -> Timeline {
    let api_type = ApiType { api_version: api_version.into(), kind: kind.into(), ..ApiType::default() };
    Timeline::new(Subject { api_type, name: "a".into() })
}

fn written(revision: usize, manager: &str) -> Value {
    let managers = value!([{"manager": manager, "fieldsV1": {"f:data": {"f:n": {}}}}]);
    let metadata =
        value!({"name": "a", "uid": "1", "resourceVersion": revision.to_string(), "managedFields": managers});
    value!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"n": revision}})
}

/// The warnings that writes by these managers, this many seconds apart, bring on.
fn warnings(managers: &str, pause: f64) -> Vec<What> {
    let (mut timeline, start) = (timeline("v1", "Secret"), Instant::now());
    timeline.subject_changed(written(0, "creator"), false, start);
    let write = |(count, manager): (usize, char)| {
        let now = start + Duration::from_secs_f64(pause * count as f64);
        timeline.subject_changed(written(count, &manager.to_string()), false, now)
    };
    (1..).zip(managers.chars()).flat_map(write).map(|entry| entry.what).filter(|what| *what != Changed).collect()
}

#[test]
fn a_fight_needs_managers_that_come_back_soon() {
    assert_eq!(warnings("ababab", 1.0), [Fight]);
    assert_eq!(warnings("ababab", 600.0), []);
    assert_eq!(warnings("aabba", 1.0), []);
    assert_eq!(warnings("abacad", 1.0), []);
}

#[test]
fn a_hot_loop_is_fast_and_is_told_once() {
    assert_eq!(warnings(&"a".repeat(50), 0.1), [HotLoop]);
    assert_eq!(warnings(&"a".repeat(50), 1.0), []);
}

#[test]
fn a_secret_shows_no_value() {
    let mut timeline = timeline("v1", "Secret");
    timeline.subject_changed(written(1234, "a"), false, Instant::now());
    let entry = timeline.subject_changed(written(5678, "b"), false, Instant::now()).remove(0);
    assert_eq!((&*entry.path, &*entry.manager), (".data.n", "b"));
    assert_eq!([entry.old, entry.new], [Some("(hidden)".into()), Some("(hidden)".into())]);
}

#[test]
fn ownership_is_followed_through_others_and_out_of_circles() {
    let mut timeline = timeline("x.y/v1", "Foo");
    let mut create = |uid: &str, owner_kind: &str, owner: &str| {
        let owners = value!([{"apiVersion": "x.y/v2", "kind": owner_kind, "name": owner, "uid": owner}]);
        let object = value!({"metadata": {"uid": uid, "ownerReferences": owners}});
        timeline.dependent_changed(&object, false, Instant::now()).len()
    };
    assert_eq!(
        [create("child", "Foo", "a"), create("grandchild", "Bar", "child"), create("other", "Foo", "b")],
        [1, 1, 0]
    );
    assert_eq!([create("p", "Bar", "q"), create("q", "Bar", "p"), create("r", "Bar", "q")], [0, 0, 0]);
}

#[test]
fn a_removal_is_blamed_only_on_a_manager_that_is_seen_to_write() {
    let state = |revision: &str, data: Value, managers: Value| value!({"metadata": {"name": "a", "uid": "1", "resourceVersion": revision, "managedFields": managers}, "data": data});
    let entry = |manager: &str, data: Value| value!({"manager": manager, "fieldsV1": {"f:data": data}});
    let (emptied, remover) = (entry("creator", value!({})), entry("remover", value!({"f:c": {}})));
    for (data, managers, culprit) in
        [(value!({"c": 3}), value!([&emptied, remover]), "remover"), (value!({}), value!([&emptied]), "")]
    {
        let (mut timeline, creator) = (timeline("v1", "ConfigMap"), entry("creator", value!({".": {}, "f:b": {}})));
        timeline.subject_changed(state("1", value!({"b": 2}), value!([creator])), false, Instant::now());
        let removal = timeline.subject_changed(state("2", data, managers), false, Instant::now()).remove(0);
        assert_eq!((&*removal.path, &*removal.manager), (".data.b", culprit));
    }
}
