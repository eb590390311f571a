resources:
- absent.yaml # error: kustomize cannot build
