apiVersion: example.com/v1
kind: Database
metadata: {name: orders}
spec: {engine: postgresql, version: "14", deletionPolicy: Delete, replicas: 2}
