apiVersion: v1
kind: Service
metadata:
  name: once
  name: twice # error: duplicate field
