use std::fs;

use crdplane_conformance::Process;
use crdplane_object::value;

use super::site::Site;
use crate::eventually;

#[test]
fn the_timeline_shows_writers_events_dependents_and_trouble() {
    let site = Site::new();
    site.define(&site.definition(&[("v1*", "size: {type: integer}")]));
    let (widget, _) = (site.add("v1", "a", value!({"size": 0})), site.add("v1", "other", value!({})));
    let log = site.folder.path().join("log");
    let _trace = Process::spawn(&mut site.command("trace CRD/a -n NS"), &log).unwrap();
    let shown =
        || Vec::from_iter(fs::read_to_string(&log).unwrap().split(' ').filter(|word| !word.is_empty())).join(" ");
    let expect = |text: &str| eventually(text, || shown().contains(&text.replace("NS", &site.id)));
    expect("1 object now");

    let write = |path: &str, manager: &str, body| {
        site.merge(&format!("{}?fieldManager={manager}", site.path("v1", path)), body)
    };
    write("other", "bystander", value!({"spec": {"size": 1}}));
    write("a/status", "operator", value!({"status": {"phase": "Ready"}}));
    expect(r#"changed Widget NS/a operator .status.phase: "Ready""#);
    write("a", "alice", value!({"spec": {"size": 7}}));
    expect("changed Widget NS/a alice .spec.size: 0 → 7");

    let reference = value!({"apiVersion": widget.api_version(), "kind": "Widget", "name": "a", "uid": widget.uid()});
    let core = format!("/api/v1/namespaces/{}", site.id);
    let secret = value!({"metadata": {"name": "key", "ownerReferences": [&reference]}});
    site.create(&format!("{core}/secrets?fieldManager=operator"), &secret);
    expect("created └ Secret NS/key operator");
    let mut event = value!({"metadata": {"name": "e"}, "type": "Warning", "reason": "Slow", "message": "a\u{1b}[2J"});
    event.set("involvedObject", reference);
    event.entry("involvedObject").set("namespace", &site.id);
    site.create(&format!("{core}/events"), &event);
    expect(r"event Widget NS/a Warning Slow: a\u{1b}[2J");

    for (manager, size) in [("gitops", 1), ("autoscaler", 2)].repeat(3) {
        write("a", manager, value!({"spec": {"size": size}}));
    }
    expect(".spec.size: autoscaler and gitops keep overwriting each other");
    site.delete(&site.path("v1", "a"));
    expect("deleted Widget NS/a");
    assert!(!shown().contains("bystander"));
    site.run("trace nonsense", 3).says("no type");
}
