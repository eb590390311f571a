---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kites.layout.example.com
spec:
  conversion:
    strategy: None
  group: layout.example.com
  names:
    kind: Kite
    listKind: KiteList
    plural: kites
    singular: kite
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
