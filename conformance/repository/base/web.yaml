# It has no image until an overlay gives it one.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: proxy
        image: proxy
        imagePullPolicy: Sometimes # error: Unsupported value
      - name: web
---
apiVersion: v1
kind: Pod
metadata:
  name: debug # error: violates PodSecurity
spec:
  hostPID: true
  containers: [{name: shell, image: shell}]
