apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {level: info, level: debug}
