apiVersion: example.com/v1
kind: Database
metadata: {name: shop}
spec: {engine: postgresql, version: "15", replicas: 1, deletionPolicy: Delete}
