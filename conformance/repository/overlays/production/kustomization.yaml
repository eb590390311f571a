namespace: shop
resources: [../../base, namespace.yaml]
patches:
- target: {kind: Deployment}
  patch: |
    - op: add
      path: /spec/template/spec/containers/1/image
      value: web
    - op: add
      path: /spec/minReadySeconds
      value: -5 # error: must be greater than or equal to 0
