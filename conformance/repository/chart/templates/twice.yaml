apiVersion: v1
kind: ConfigMap # error: also defined at
metadata: {name: settings}
