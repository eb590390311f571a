apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shops.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: shops, kind: Shop}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                motto: &motto {type: string, description: "Shown on the door. </script><img src=x onerror=alert(1)>"}
                replicas:
                  type: integer
                  description: How many tills are open.
                  default: 1
                  x-kubernetes-validations: [{rule: self <= 9, message: there are nine tills}]
            status:
              type: object
              properties:
                open: {type: integer}
                conditions: {type: array, items: {type: object, properties: {type: {type: string}, status: {type: string}}}}
    - name: v1beta1
      served: true
      storage: false
      schema:
        openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {motto: *motto}}}}
