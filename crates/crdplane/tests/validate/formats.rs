use crdplane_object::value;

use super::{Project, fixture};

fn faulty() -> Project {
    let project = Project::new().with("route.yaml", fixture("route.yaml").replace("name: shop", "name: mall"));
    project.with("a b,c.yaml", fixture("route.yaml").replace("public", "14.5"))
}

const MESSAGE: &str = r#"spec.gateway: Invalid value: "number": spec.gateway in body must be of type string: "number""#;
const HINT: &str = r#"YAML does not read 14.5 as a string: quote it, "14.5""#;
const NOTE: &str = "some validation rules were not checked because the object was invalid";

#[test]
fn text_shows_the_line() {
    let expected = format!(
        "\
error: Route shop: {MESSAGE}
 --> ./a b,c.yaml:8:12
8 |   gateway: 14.5
  |            ^^^^
  = hint: {HINT}
  = note: {NOTE}

./crd.yaml:2 - CustomResourceDefinition routes.edge.example.com is valid
./route.yaml:1 - Route mall is valid
Summary: 3 resources found in 3 files - Valid: 2, Invalid: 1, Errors: 0, Skipped: 0
"
    );
    assert_eq!(faulty().run(". --summary --verbose").out, expected);
}

#[test]
fn json_has_kubeconforms_shape() {
    let report = faulty().run(". -o json --summary").json();
    let error = value!({
        "path": "/spec/gateway", "field": "spec.gateway", "msg": MESSAGE, "hint": HINT, "code": "invalid", "line": 8, "column": 12,
    });
    let expected = value!({
        "filename": "./a b,c.yaml", "kind": "Route", "name": "shop", "version": "edge.example.com/v1", "line": 1, "column": 1,
        "status": "statusInvalid", "msg": format!("{MESSAGE} ({HINT}); {NOTE}"), "validationErrors": vec![error],
    });
    assert_eq!(report["resources"][0], expected);
    assert_eq!(report["summary"], value!({"valid": 2, "invalid": 1, "errors": 0, "skipped": 0}));
    assert_eq!(faulty().run("- -o json").json(), value!({"resources": []}));
}

#[test]
fn ci_formats_carry_the_place() {
    let project = faulty();
    let github = format!("::error file=a b%2Cc.yaml,line=8,col=12,title=Route shop::{MESSAGE} ({HINT})\n");
    assert_eq!(project.run(". -o github").out, github);

    let sarif = &project.run(". -o sarif").json()["runs"][0];
    let place = value!({"artifactLocation": {"uri": "a%20b%2Cc.yaml"}, "region": {"startLine": 8, "startColumn": 12}});
    assert_eq!(sarif["results"][0]["locations"][0]["physicalLocation"], place);
    assert_eq!(sarif["results"][0]["ruleId"], sarif["tool"]["driver"]["rules"][0]["id"]);
    let rule = &sarif["tool"]["driver"]["rules"][0];
    assert!(["shortDescription", "fullDescription", "help"].iter().all(|key| !rule[*key]["text"].text().is_empty()));
    let moved = faulty().with("a b,c.yaml", format!("# note\n{}", fixture("route.yaml").replace("public", "14.5")));
    let fingerprints = &sarif["results"][0]["partialFingerprints"];
    assert!(fingerprints["primaryLocationLineHash"].text().ends_with(":1"));
    assert_eq!(moved.run(". -o sarif").json()["runs"][0]["results"][0]["partialFingerprints"], *fingerprints);

    let junit = project.run(". -o junit").out;
    assert!(junit.contains(r#"tests="3" failures="1" errors="0" skipped="0""#), "{junit}");
    assert!(junit.contains(">./a b,c.yaml:8:12: spec.gateway: Invalid value: &quot;number&quot;"), "{junit}");
    assert_eq!(junit.matches("<testcase ").count(), 3);
}

#[test]
fn manifest_text_stays_text() {
    let key = r#""\e[2J\n::error::a\u202E</failure>[b](c)%0A""#;
    let manifest =
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {key}}}\n{key}: 1 # \u{202E}\n---\n\u{1b}[2J");
    let project = Project::new().with("\u{1b}[2J\n::error::.yaml", manifest);
    for format in ["text", "junit", "github"] {
        let out = project.run(&format!(". -o {format}")).out;
        assert!(!out.contains(['\u{1b}', '\u{202E}']) && out.contains(r"\u{1b}[2J"), "{out}");
        assert!(out.lines().all(|line| !line.trim_start().starts_with("::error::")), "{out}");
    }
    assert_eq!(project.run(". -o junit").out.matches("</failure>").count(), 1);
    assert!(project.run(". -o github").out.contains("(c)%250A"));
    assert!(!project.run(". -o sarif").out.contains("[b](c)"));
    assert_eq!(project.resources(".")[0]["name"], "\u{1b}[2J\n::error::a\u{202E}</failure>[b](c)%0A");
}

#[test]
fn a_secret_is_not_quoted() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {pin: 271828}\ndata: {key: hunter2!}";
    let out = Project::new().with("secret.yaml", secret).run("secret.yaml").out;
    assert!(out.contains("secret.yaml:4:19") && out.contains("secret.yaml:5:13") && out.contains("quote it"), "{out}");
    assert!(!out.contains("271828") && !out.contains("hunter2"), "{out}");
}

#[test]
fn a_faulty_secret_is_not_quoted() {
    let secret = |rest| format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nstringData:\n  key: {rest}\n");
    let values =
        ["hunter2: word", "*hunter2", "!!int hunter2", "&hunter2 [*hunter2]", "\"hunter2", "a\n---\nhunter2: b: c"];
    let others = [
        r#"{"apiVersion":"v1","kind":"Secret","data":{"a":"hunter2" x}}"#,
        r#"{"kind":"List","items":[{"apiVersion":"v1","kind":"Secret","data":{"a":"hunter2"}},{"kind":"Other"}]}"#,
        r#"[{"apiVersion":"v1","kind":"Secret","data":{"a":"hunter2"}}]"#,
        "{apiVersion: v2, kind: secret, data: {a: hunter2}}",
        "{apiVersion: v1, metadata: {name: a}, data: {a: hunter2}}",
    ];
    for text in values.map(secret).into_iter().chain(others.map(String::from)) {
        let project = Project::new().with("secret.yaml", &text);
        for format in ["text", "json", "sarif"] {
            let out = project.run(&format!("secret.yaml -o {format}")).out;
            assert!(out.contains("secret.yaml") && !out.contains("hunter2"), "{text}\n{out}");
        }
    }
    let out = Project::new().with("map.yaml", "kind: ConfigMap\ndata:\n  key: shown: word").run("map.yaml").out;
    assert!(out.contains("key: shown: word"), "{out}");
}
