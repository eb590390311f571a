apiVersion: v1
kind: Service
metadata:
  name: ${NAME}
spec:
  ports:
  - port: ${PORT} # error: 70000
    targetPort: 80
