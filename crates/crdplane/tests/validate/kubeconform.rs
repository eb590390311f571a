use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use super::{Project, Ran};
use crate::BINARY;

#[test]
fn under_kubeconforms_name_its_flags_work_as_typed() {
    let project = Project::new().with("a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndta: {}");
    let link = project.0.path().join("kubeconform");
    symlink(BINARY, &link).unwrap();
    let run = |arguments: &str| {
        Ran::of(Command::new(&link).current_dir(project.0.path()).stdin(Stdio::null()).args(arguments.split(' ')))
    };
    let report = run("-strict -summary -output json -n 8 .").json();
    assert_eq!((report["resources"].items().len(), report["summary"]["valid"].as_i64()), (1, Some(2)));
    for (arguments, code, out) in [
        ("a.yaml", 0, ""),
        ("-strict=false -verbose a.yaml", 0, "a.yaml - ConfigMap a is valid\n"),
        ("--strict a.yaml", 1, "a.yaml - ConfigMap a is invalid: unknown field \"dta\" (did you mean \"data\"?)\n"),
        ("-output=tap a.yaml", 0, "TAP version 13\nok 1 - a.yaml (v1/ConfigMap//a)\n1..1\n"),
        ("-schema-location default -kubernetes-version 1.34.0 -ignore-missing-schemas route.yaml", 0, ""),
        ("-no-such-flag", 1, ""),
    ] {
        let ran = run(arguments);
        assert_eq!((ran.code, ran.out.as_str()), (code, out), "{arguments}: {}", ran.err);
    }
    assert_eq!(run("absent.yaml").code, 1);
    assert_eq!(run("-strict -exit-on-error a.yaml route.yaml").out.lines().count(), 1);
}
