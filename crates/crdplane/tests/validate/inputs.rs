use std::io::Write;
use std::process::Stdio;

use super::{Project, Ran, fixture};

fn piped(project: &Project, arguments: &str, input: String) -> Ran {
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::thread::spawn(move || writer.write_all(input.as_bytes()));
    Ran::of(project.command(arguments).stdin(reader))
}

#[test]
fn a_pipe_may_bring_its_crd_last_and_keeps_its_order() {
    let padded = format!("{}# {}\n---\n", fixture("route.yaml"), "x".repeat(4000));
    let routes: String = (0..300).map(|index| padded.replace("name: shop", &format!("name: r{index}"))).collect();
    for path in ["-", "/dev/stdin"] {
        let ran = piped(&Project::new(), &format!("{path} -o json --summary"), routes.clone() + &fixture("crd.yaml"));
        let report = ran.json();
        assert_eq!((ran.code, report["summary"]["valid"].as_i64()), (0, Some(301)));
        assert!((0..300).all(|index| report["resources"][index]["name"] == format!("r{index}").as_str()));
        assert_eq!(report["resources"][299]["line"].as_i64(), Some(299 * 24 + 1));
    }
}

#[test]
fn a_broken_document_or_file_stops_no_other() {
    let route = fixture("route.yaml");
    let project = Project::new()
        .with("a.yaml", format!("{route}---\nkind: a: b\n---\n{route}"))
        .with("b.yaml", "kind: ConfigMap\ndata:\n  {{- range .Values.a }}\n  b: c\n")
        .with("c.yaml", b"kind: \xFF\n");
    let resources = project.resources(".");
    assert_eq!(project.statuses("."), "Valid Error Valid Skipped Error Valid Valid");
    assert!(resources[1]["msg"].text().starts_with("line 24: mapping values are not allowed"), "{}", resources[1]);
    let named = project.resources("b.yaml");
    assert!(named[0]["msg"].text().contains("looks like a template"), "{}", named[0]);
    assert_eq!(project.run(".").code, 1);

    assert_eq!(project.statuses("absent.yaml crd.yaml"), "Error Valid");
    assert_eq!(project.run("absent.yaml crd.yaml").code, 3);
    let ran = project.run("route.yaml --old a.yaml");
    assert!(ran.code == 3 && ran.err.contains("a.yaml:24:8"), "{}", ran.err);
}

#[test]
fn a_syntax_error_from_pasting_names_its_cause() {
    for (text, cause) in [
        ("apiVersion:\u{A0}v1\nkind: Secret", "no-break space"),
        ("// note\n{\n  \"kind\": \"Secret\"\n}", "// comments"),
        ("```yaml\nkind: Secret\n```", "Markdown fence"),
        ("metadata:\n\tname: a", "not tabs"),
        ("note: see: this", "quote a value"),
    ] {
        let resource = &Project::new().with("a.yaml", text).resources("a.yaml")[0];
        assert!(resource["validationErrors"][0]["hint"].text().contains(cause), "{resource}");
    }
}

#[test]
fn yaml_that_is_no_manifest_is_skipped_in_a_folder() {
    let project = Project::new()
        .with("chart/values.yaml", "replicas: 1\nreplicas: 2")
        .with("chart/list.yml", "- a")
        .with("chart/tsconfig.json", "// comment\n{\"a\": 1,\n\"b\": c: d}")
        .with("chart/kind.yaml", "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster")
        .with("chart/zz.yaml", "apiversion: v1\nKind: Secret\nmetadata: {name: a}");
    assert_eq!(project.statuses("chart"), "Skipped Skipped Skipped Skipped Error");
    assert_eq!(project.statuses("chart/values.yaml chart/list.yml chart/kind.yaml"), "Error Error Error");
    assert_eq!(project.resources("chart")[4]["msg"], r#"missing 'apiVersion' key (did you mean "apiVersion"?)"#);
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let clean = fixture("cases.yaml");
    let report = |bytes: Vec<u8>| Project::new().with("a.yaml", bytes).run("a.yaml --crds crd.yaml").out;
    let windows = format!("\u{FEFF}{}", clean.replace('\n', "\r\n"));
    let expected = report(clean.into_bytes());
    assert_eq!(report(windows.encode_utf16().flat_map(u16::to_le_bytes).collect()), expected);
    assert_eq!(report(windows.into_bytes()), expected);
}

#[test]
fn what_is_too_large_or_too_many_is_cut_short() {
    let object =
        |content: String| format!("apiVersion: edge.example.com/v1\nkind: Route\nmetadata: {{name: a}}\n{content}");
    let sized = |bytes| object(format!("spec: {{gateway: a, revision: {}}}", "x".repeat(bytes)));
    let unknown = (0..150).map(|index| format!("key{index}: 1\n")).collect::<String>() + "spec: {gateway: a}";
    let project =
        Project::new().with("a.yaml", sized(2 << 20)).with("b.yaml", sized(4 << 20)).with("c.yaml", object(unknown));
    let resources = project.resources("a.yaml b.yaml c.yaml --crds crd.yaml");
    assert_eq!(resources[0]["validationErrors"][0]["msg"], "etcdserver: request is too large");
    assert_eq!(resources[1]["msg"], "Request entity too large: limit is 3145728");
    assert_eq!(resources[2]["validationErrors"].items().len(), 100);
    assert!(resources[2]["msg"].text().ends_with("50 more findings are left out"));
}

#[test]
fn an_object_that_only_its_defaults_make_too_large_is_refused() {
    let item = format!("{{type: object, properties: {{a: {{type: string, default: {}}}}}}}", "x".repeat(1000));
    let crd = format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: as.b.c}}\nspec:\n  \
         group: b.c\n  scope: Cluster\n  names: {{kind: A, plural: as}}\n  versions:\n  - {{name: v1, served: true, \
         storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{all: {{type: array, items: {item}}}}}}}}}}}"
    );
    let object = |count| {
        format!("{{apiVersion: b.c/v1, kind: A, metadata: {{name: a{count}}}, all: [{}]}}", "{},".repeat(count))
    };
    let project = Project::new().with("a/crd.yaml", crd).with("a/a.yaml", object(1500)).with("a/b.yaml", object(1600));
    assert_eq!(project.findings("a"), ["a/b.yaml:1 too-large"]);
}

#[test]
fn mistakes_in_the_command_are_named() {
    let project = Project::new();
    for (arguments, code, says) in [
        ("- --crds -", 2, "only once"),
        (". --ignore-filename-pattern (", 2, "missing closing )"),
        (". --crds absent", 3, "cannot read absent"),
        ("crd.yaml --crds route.yaml", 0, "route.yaml holds no CRD"),
        ("-", 1, "holds no document"),
    ] {
        let ran = project.run(arguments);
        assert!(ran.code == code && ran.err.contains(says), "{arguments}: {}", ran.err);
    }
}

#[test]
fn a_reader_that_leaves_does_not_change_the_verdict() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = Project::new().command(". -o json").stdout(writer).stderr(Stdio::inherit()).status().unwrap();
    assert_eq!(status.code(), Some(0));
}
