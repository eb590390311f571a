---
apiVersion: layout.example.com/v1
kind: Kite
metadata:
  annotations:
    crdplane.io/owners: '[{"apiVersion":"layout.example.com/v1","controller":true,"kind":"Kite","name":"red"}]'
  name: blue
  namespace: sky
spec:
  size: 1
---
apiVersion: layout.example.com/v1
kind: Kite
metadata:
  name: red
  namespace: sky
spec:
  size: 2
status:
  height: 30
