apiVersion: v1
kind: Service
metadata: {name: half}
spec:
  type: Cluster # error: Unsupported value
