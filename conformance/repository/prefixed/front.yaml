apiVersion: v1
kind: Service
metadata: {name: front}
spec:
  type: NodePort
  ports: [{port: 80}]
