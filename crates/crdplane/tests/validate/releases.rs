use super::Project;

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: a}]}\n";
const POLICIES: &str = r#"
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: team}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  reinvocationPolicy: Never
  mutations:
  - patchType: ApplyConfiguration
    applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'team': 'blue'}}}"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: team}
spec: {policyName: team}
"#;

#[test]
fn a_finding_names_the_releases_that_have_it() {
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: 1a}\nspec: {ports: [{port: 80}]}\n";
    let project = Project::new().with("a.yaml", service);
    assert_eq!(project.statuses("a.yaml"), "Valid");
    assert_eq!(project.statuses("a.yaml --kubernetes-version 1.35"), "Invalid");
    let ran = project.run("a.yaml --kubernetes-version 1.34,1.35,1.36,1.37");
    assert!(ran.code == 1 && ran.out.matches("(needs 1.36 or later)").count() == 1, "{}", ran.out);
}

#[test]
fn a_repository_s_mutating_policies_are_run() {
    let project = Project::new().with("pod.yaml", POD).with("policies.yaml", POLICIES);
    let resources = project.resources("pod.yaml policies.yaml --print");
    assert_eq!(resources[0]["object"].labels()["team"], "blue");
}
