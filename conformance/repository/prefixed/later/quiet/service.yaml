# A patch that is switched off. It needs the Service's type, so as a whole object it would be refused.
apiVersion: v1
kind: Service
metadata: {name: front}
spec:
  ports: [{port: 80, nodePort: 30080}]
