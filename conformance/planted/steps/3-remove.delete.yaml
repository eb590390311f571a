apiVersion: example.com/v1
kind: Store
metadata: {name: shop}
