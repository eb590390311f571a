namespace: shop
resources: [../../base]
replicas:
- name: web
  count: -1 # error: must be greater than or equal to 0
patches:
- path: image.yaml
