apiVersion: crd.example.com/v1
kind: Foo
metadata: {name: shop}
spec: {deploymentName: web, replicas: 1}
