# If this were run, the build would fail.
apiVersion: example.com/v1
kind: Generator
metadata:
  name: secrets
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: "false"
