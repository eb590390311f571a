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
        volumeMounts:
        - name: data
          mountPath: /data
          mountPropagation: Host # error: Unsupported value
      - name: web
      volumes: [{name: data, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: debug # error: violates PodSecurity
spec:
  hostPID: true
  containers: [{name: shell, image: shell}]
