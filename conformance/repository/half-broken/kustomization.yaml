resources:
- nameless.yaml # error: kustomize cannot build
- twice.yaml
- web.yaml
patches:
- patch: '[{"op": "add", "path": "/spec/ports", "value": [{"port": 80}]}]'
  target: {kind: Service}
