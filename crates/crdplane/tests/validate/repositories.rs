//! Folders as teams keep them, with no kustomize or Helm at hand. `cargo xtask interop repository` has those.

use super::{Project, fixture};

const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n";

#[test]
fn what_kubectl_would_refuse_is_not_taken_for_other_yaml() {
    let project = Project::new()
        .with("a/array.json", r#"[{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}]"#)
        .with("a/cut.yaml", format!("{SETTINGS}---\ndata: {{level: debug}}"))
        .with("a/gone.yaml", "apiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {name: a}")
        .with("a/slip.yaml", "apiVersion: networking.k8s.io/v1\nkind: Ingres\nmetadata: {name: a}");
    let expected = [
        "a/array.json:1 no-manifest",
        "a/cut.yaml:5 no-manifest",
        "a/gone.yaml:2 missing-schema",
        "a/slip.yaml:2 missing-schema",
    ];
    assert_eq!(project.findings("a --ignore-missing-schemas"), expected);
}

#[test]
fn without_its_tool_a_build_is_named_and_only_lasting_faults_count() {
    let base = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n";
    let project = Project::new()
        .with("app/kustomization.yaml", "resources: [base.yaml, slip.yaml]\npatches: [{path: patch.yaml}]")
        .with("app/base.yaml", base)
        .with("app/patch.yaml", base)
        .with("app/slip.yaml", format!("{SETTINGS}dta: {{}}"))
        .with("app/unused.yaml", format!("{base}spec: {{replica: 1, $patch: merge}}"))
        .with("chart/Chart.yaml", "apiVersion: v2\nname: web")
        .with("chart/templates/a.yaml", "kind: {{ .Values.kind }}: a");
    let expected =
        ["app/kustomization.yaml:1 not-checked", "app/slip.yaml:4 unknown-field", "app/unused.yaml:4 unused-file"];
    assert_eq!(project.findings("app"), expected);
    assert_eq!(project.run("chart crd.yaml").code, 0);
    let alone = project.run("chart");
    assert!(alone.code == 1 && alone.out.contains("helm is not on the PATH"), "{}", alone.out);
}

#[test]
fn examples_far_below_a_kustomization_are_judged_unless_they_may_be_patches() {
    let project = Project::new()
        .with("app/kustomization.yaml", "resources: ['http://127.0.0.1:1/base.yaml']")
        .with("app/examples/web/slip.yaml", format!("{SETTINGS}dta: {{}}"))
        .with("app/examples/web/part.yaml", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}")
        .with("app/patches/web/slip.yaml", format!("{SETTINGS}dta: {{}}"));
    let expected = [
        "app/kustomization.yaml:1 not-checked",
        "app/examples/web/slip.yaml:4 unknown-field",
        "app/patches/web/slip.yaml:4 unused-file",
    ];
    assert_eq!(project.findings("app"), expected);
}

#[test]
fn a_remote_base_is_not_fetched() {
    let project = Project::new().with("app/kustomization.yaml", "resources: ['http://127.0.0.1:1/base.yaml']");
    assert!(project.run("app").out.contains("needs http://127.0.0.1:1/base.yaml from the network"));
}

#[test]
fn gitignore_hides_nothing_that_is_named() {
    let broken = format!("{SETTINGS}dta: {{}}");
    let project = Project::new()
        .with(".git/HEAD", "")
        .with(".gitignore", "out/\n*.local.yaml")
        .with("app/.gitignore", "!kept.local.yaml")
        .with("app/kept.local.yaml", SETTINGS)
        .with("app/mine.local.yaml", &broken)
        .with("out/all.yaml", &broken);
    assert_eq!(project.statuses("."), "Valid Valid Valid");
    assert_eq!(project.statuses("app"), "Valid");
    assert_eq!(project.statuses("out app/mine.local.yaml"), "Invalid Invalid");
}

#[test]
fn around_an_unknown_value_all_the_rest_is_checked() {
    let service = "apiVersion: v1\nkind: Service\nmetadata:\n  name: ${NAME}\nspec:\n  ports:\n  - port: ${PORT}\n";
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nsops: {version: 3.9.0}\ndata:\n  a: ENC[AES256_GCM,data:AA]\n";
    let project = Project::new()
        .with("service.yaml", service)
        .with("faulty.yaml", format!("{service}  type: Nodeport"))
        .with("secret.yaml", secret)
        .with("mixed.yaml", format!("{secret}  b: not base64"));
    assert_eq!(project.statuses("service.yaml secret.yaml"), "Valid Valid");
    assert_eq!(
        project.findings("faulty.yaml"),
        ["faulty.yaml:8 invalid", "faulty.yaml:4 not-checked", "faulty.yaml:7 not-checked"]
    );
    assert_eq!(project.findings("mixed.yaml"), ["mixed.yaml:7 invalid"]);
}

#[test]
fn an_object_that_stands_twice_fails_only_in_one_output() {
    let rendered = format!("---\n# Source: web/templates/a.yaml\n{SETTINGS}").repeat(2);
    let project = Project::new()
        .with("again.yaml", fixture("route.yaml"))
        .with("staging/route.yaml", fixture("route.yaml"))
        .with("helm.txt", format!("Pulled: example.com/web:1\nDigest: sha256:00\n{rendered}"));
    assert_eq!(project.findings("."), ["route.yaml:1 repeated-object"]);
    assert_eq!(project.findings("helm.txt"), ["helm.txt:10 duplicate-object"]);
    assert_eq!((project.run(".").code, project.run("helm.txt").code), (0, 1));
}

#[test]
fn a_template_outside_a_chart_fails_only_if_it_is_named() {
    let project = Project::new().with("hack/map.yaml", format!("{{{{- if .Enabled }}}}\n{SETTINGS}"));
    assert_eq!(project.findings("."), ["hack/map.yaml:1 not-checked"]);
    assert_eq!((project.run(".").code, project.run("hack/map.yaml").code), (0, 1));
}

#[test]
fn an_object_stands_twice_only_within_its_folder() {
    let files = ["a.yaml", "b/a.yaml", "b/c/a.yaml", "b/d.yaml", "c/a.yaml", "d.yaml"];
    let project =
        files.into_iter().fold(Project::new(), |project, file| project.with(&format!("all/{file}"), SETTINGS));
    assert_eq!(project.findings("all"), ["all/b/d.yaml:1 repeated-object", "all/d.yaml:1 repeated-object"]);
}

#[test]
fn an_example_below_a_kustomization_has_no_say_over_other_files() {
    let labels = "{pod-security.kubernetes.io/enforce: restricted}";
    let strict = format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: default, labels: {labels}}}}}");
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}";
    let project = Project::new().with("app/kustomization.yaml", "resources: ['http://127.0.0.1:1/base.yaml']");
    let project = project.with("app/examples/strict/namespace.yaml", strict).with("pod.yaml", pod);
    assert_eq!(project.findings("."), ["app/kustomization.yaml:1 not-checked"]);
}

#[test]
fn copies_of_libraries_are_passed_over_unless_they_are_named() {
    let broken = format!("{SETTINGS}dta: {{}}");
    let project = Project::new().with("vendor/modules.txt", "").with("vendor/example.com/b.yaml", &broken);
    let project = project.with("web/node_modules/c.yaml", &broken);
    assert_eq!((project.run(".").code, project.run("vendor/example.com").code), (0, 1));
    assert_eq!(project.with("vendor/crds/d.yaml", &broken).run(".").code, 1);
}

#[test]
fn mistakes_in_a_crd_get_their_cure() {
    let crd =
        |field: &str| fixture("crd.yaml").replace("revision: {", &format!("size: {field}\n              revision: {{"));
    let says = |crd: String, words: &str| {
        let route = fixture("route.yaml").replace("  gateway:", "  size: 0.5\n  gateway:");
        let out = Project::new().with("crd.yaml", crd).with("route.yaml", route).run(".").out;
        assert!(out.contains(words), "{out}");
    };
    says(crd(r#"{type: string, pattern: "'^[0-9]+$'"}"#), "the quotes are part of the pattern: write ^[0-9]+$");
    says(crd("{x-kubernetes-int-or-string: true}"), r#"quote the fraction, "0.5""#);
    let item = r#"{type: string, allOf: [{maxLength: 9}], x-kubernetes-validations: [{rule: "self.contains('x')"}]}"#;
    says(crd(&format!("{{type: array, maxItems: 100, items: {item}}}")), "does not look inside allOf");
    let webhook = "{conversionReviewVersions: [v1], clientConfig: {url: 'https://localhost', caBundle: Cg==}}";
    let conversion = format!("  conversion: {{strategy: Webhook, webhook: {webhook}}}\n  scope:");
    says(fixture("crd.yaml").replace("  scope:", &conversion), "this is no certificate");
}
