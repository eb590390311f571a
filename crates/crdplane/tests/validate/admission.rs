use super::{Project, fixture};

const POLICY: &str = "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: gateways}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [edge.example.com], apiVersions: [v1], operations: [CREATE], resources: [routes]}]
  validations: [{expression: object.spec.gateway == params.data.gateway, message: wrong gateway}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: gateways}
spec:
  policyName: gateways
  validationActions: [Deny]
  paramRef: {name: allowed, namespace: default, parameterNotFoundAction: Deny}
  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}}
";

#[test]
fn the_repositorys_policy_runs_with_its_parameters() {
    let allowing = |gateway: &str| {
        let params =
            format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: allowed}}\ndata: {{gateway: {gateway}}}");
        Project::new().with("policy.yaml", POLICY).with("params.yaml", params)
    };
    assert_eq!(allowing("public").findings("."), [""; 0]);
    let ran = allowing("private").run(".");
    assert!(ran.code == 1 && ran.out.contains("denied request: wrong gateway"), "{}", ran.out);
    let elsewhere = fixture("route.yaml").replace("name: shop", "name: shop\n  namespace: other");
    assert_eq!(allowing("private").with("route.yaml", elsewhere).run(".").code, 0);
    assert_eq!(Project::new().with("policy.yaml", POLICY).findings("."), ["route.yaml:1 not-checked"]);
}

#[test]
fn pods_are_held_to_their_namespaces_labels_and_limits() {
    let pod = |name: &str, more: &str| {
        let container = format!("{{name: a, image: a, {more}}}");
        format!(
            "apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}, namespace: shop}}\nspec: {{containers: [{container}]}}"
        )
    };
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}";
    let range = "apiVersion: v1\nkind: LimitRange\nmetadata: {name: a, namespace: shop}\nspec: {limits: [{type: Container, max: {cpu: 1}}]}";
    let project = Project::new()
        .with("fine.yaml", pod("fine", ""))
        .with("greedy.yaml", pod("greedy", "resources: {limits: {cpu: 2}}"))
        .with("root.yaml", pod("root", "securityContext: {privileged: true}"))
        .with("shop.yaml", format!("{namespace}\n---\n{range}"));
    assert_eq!(project.findings("."), ["greedy.yaml:3 denied", "root.yaml:3 denied"]);
    let stored = &project.resources("fine.yaml shop.yaml --print")[0]["object"];
    assert_eq!(stored["spec"]["containers"][0]["resources"]["limits"]["cpu"], "1");
}
