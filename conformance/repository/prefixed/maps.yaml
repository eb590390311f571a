apiVersion: v1
kind: ConfigMap
metadata:
  name: Loud # error: a lowercase RFC 1123 subdomain
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: labelled
  labels:
    fine: one
    spaced: one two # error: a valid label must be
