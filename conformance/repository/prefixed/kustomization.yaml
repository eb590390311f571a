namePrefix: shop-
resources: [maps.yaml]
