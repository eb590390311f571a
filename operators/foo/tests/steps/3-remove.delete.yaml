apiVersion: crd.example.com/v1
kind: Foo
metadata: {name: shop}
spec: {deploymentName: front, replicas: 2}
