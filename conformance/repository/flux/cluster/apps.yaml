apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./flux/apps
  components: [../ports]
  patches:
  - target: {kind: Service}
    patch: |
      apiVersion: v1
      kind: Service
      metadata: {name: any}
      spec:
        internalTrafficPolicy: Nearby # error: Unsupported value
  postBuild:
    substitute: {PORT: "70000"}
    substituteFrom: [{kind: Secret, name: in-the-cluster-only}]
