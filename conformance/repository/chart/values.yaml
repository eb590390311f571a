service:
  kind: Nodeport # error: Unsupported value
ports:
- port: 80
  protocl: TCP # error: unknown field
