//! Variables and placeholders: values that are filled in later.

use super::Project;

const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n";

#[test]
fn a_placeholder_excuses_only_its_own_value_of_a_file_that_is_not_named() {
    let map = |name: &str, more: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n{more}");
    let project = Project::new().with("docs/a.yaml", map("__NAME__", "")).with("docs/b.yaml", map("{PREFIX}.b", ""));
    assert_eq!(project.findings("docs"), ["docs/a.yaml:4 not-checked", "docs/b.yaml:4 not-checked"]);
    assert_eq!((project.run(".").code, project.run("docs/a.yaml").code), (0, 1));
    let project = project.with("more/c.yaml", map("<your name>", "  namespace: a_b # <a remark>"));
    assert_eq!(project.findings("more"), ["more/c.yaml:5 invalid", "more/c.yaml:4 not-checked"]);
    assert_eq!(project.run(".").code, 1);
}

#[test]
fn a_placeholder_for_a_number_leaves_the_rest_checked() {
    for placeholder in ["__PORT__", "<your port>", "{PORT}", "$(PORT)"] {
        let service = |name: &str| {
            format!(
                "apiVersion: v1\nkind: Service\nmetadata:\n  name: {name}\nspec:\n  ports:\n  - port: {placeholder}"
            )
        };
        let project = Project::new().with("good/a.yaml", service("a")).with("bad/a.yaml", service("a_b"));
        assert_eq!(project.findings("good"), ["good/a.yaml:7 not-checked"], "{placeholder}");
        assert_eq!(project.findings("bad"), ["bad/a.yaml:4 invalid", "bad/a.yaml:7 not-checked"], "{placeholder}");
    }
}

#[test]
fn what_stands_in_for_an_unknown_value_raises_no_alarm() {
    let scaler = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: a}\nspec:\n  \
        scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}\n  maxReplicas: 5\n  minReplicas:";
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  \
        - {name: a, image: a, volumeMounts: [{name: a, mountPath: /a}]}\n  volumes:";
    for unknown in ["__VALUE__", "${VALUE}"] {
        for start in [scaler, pod] {
            let project = Project::new().with("all/a.yaml", format!("{start} {unknown}"));
            assert_eq!(project.findings("all"), ["all/a.yaml:7 not-checked"], "{start} {unknown}");
        }
    }
}

#[test]
fn a_policy_denies_only_what_no_value_would_mend() {
    let policy = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: a}, spec: {\
        matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [services]}]}, \
        validations: [{expression: \"object.spec.ports[0].port < 100 && object.metadata.name != 'bad'\"}]}}\n---\n\
        apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicyBinding\nmetadata: {name: a}\n\
        spec: {policyName: a, validationActions: [Deny]}";
    for (name, code) in [("good", 0), ("bad", 1)] {
        let service =
            format!("apiVersion: v1\nkind: Service\nmetadata: {{name: {name}}}\nspec: {{ports: [{{port: __PORT__}}]}}");
        assert_eq!(
            Project::new().with("all/a.yaml", service).with("all/b.yaml", policy).run("all").code,
            code,
            "{name}"
        );
    }
}

#[test]
fn a_fault_near_an_unknown_value_is_found() {
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n  ports:\n  - {name: a, port: 99999, targetPort: 1}";
    for unknown in ["__VALUE__", "${VALUE}"] {
        for field in ["  externalIPs:", "  - name: b\n    port:", "  publishNotReadyAddresses:"] {
            let findings = Project::new().with("all/a.yaml", format!("{service}\n{field} {unknown}")).findings("all");
            assert!(findings.len() == 2 && findings[0] == "all/a.yaml:6 invalid", "{field} {unknown}: {findings:?}");
        }
    }
    let slip = format!("{service}\n  externalIPs:\n    ADDRESS: # <a remark>");
    assert_eq!(Project::new().with("all/a.yaml", slip).findings("all"), ["all/a.yaml:7 invalid"]);
}

#[test]
fn a_fault_beside_a_variable_or_a_template_is_still_an_error() {
    let pod =
        "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - name: a\n    image: a\n    args:";
    let faulty = [
        format!(r#"{pod} ["--port", 8080, "--ip=$(POD_IP)"]"#),
        format!("{pod}\n    - echo starting: $HOSTNAME"),
        format!("{pod}\n    - \"echo \"$HOME\"\""),
        r#"{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"A","annotations":{"a":"<br>"}}}"#.to_owned(),
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n namespace: b\ndata:\n  a: |\n    {{ .Name }}"
            .to_owned(),
    ];
    for text in faulty {
        assert_eq!(Project::new().with("a.yaml", &text).with("b.yaml", SETTINGS).run(".").code, 1, "{text}");
    }
}
