namePrefix: shop-
resources: [maps.yaml, front.yaml]
