resources:
- nameless.yaml # error: kustomize cannot build
- web.yaml
patches:
- patch: '[{"op": "add", "path": "/spec/ports", "value": [{"port": 80}]}]'
  target: {kind: Service}
